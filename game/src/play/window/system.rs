//! What winit does not say, asked of the window system itself. Each answer is `None` where it cannot be asked.

pub use platform::WindowSystem;

#[cfg(target_os = "linux")]
mod platform {
    use winit::{
        keyboard::KeyCode,
        platform::scancode::PhysicalKeyExtScancode,
        raw_window_handle::{HasWindowHandle, RawWindowHandle},
        window::Window,
    };
    use x11rb::{
        connection::RequestConnection,
        protocol::{
            xkb,
            xproto::{AtomEnum, ConnectionExt},
        },
        rust_connection::RustConnection,
    };

    /// X11 numbers a key this much higher than the kernel does.
    const KEYCODE_OFFSET: u32 = 8;

    /// Under X11, a connection of our own and the window's id.
    pub struct WindowSystem(Option<(RustConnection, u32)>);

    impl WindowSystem {
        pub fn connect(window: &Window) -> Self {
            let Ok(RawWindowHandle::Xlib(handle)) = window.window_handle().map(|handle| handle.as_raw()) else {
                return Self(None);
            };
            Self(x11rb::connect(None).ok().map(|(connection, _)| (connection, handle.window as u32)))
        }

        /// Under X11, winit knows only what it has asked for, and not what the window manager has done since.
        pub fn is_fullscreen(&self) -> Option<bool> {
            let (connection, window) = self.0.as_ref()?;
            let atom = |name: &[u8]| Some(connection.intern_atom(false, name).ok()?.reply().ok()?.atom);
            let (state, fullscreen) = (atom(b"_NET_WM_STATE")?, atom(b"_NET_WM_STATE_FULLSCREEN")?);
            let states = connection.get_property(false, *window, state, AtomEnum::ATOM, 0, 64).ok()?.reply().ok()?;
            Some(states.value32()?.any(|state| state == fullscreen))
        }

        /// What each of `keys` types in the active layout, if it types anything. X11 calls a layout a group.
        pub fn characters(&self, keys: impl Iterator<Item = KeyCode>) -> Option<Vec<(KeyCode, char)>> {
            let (connection, _) = self.0.as_ref()?;
            let device_spec = xkb::ID::USE_CORE_KBD.into();
            xkb::use_extension(connection, 1, 0).ok()?.reply().ok()?;
            let group = u8::from(xkb::get_state(connection, device_spec).ok()?.reply().ok()?.group);
            let request = xkb::GetMapRequest { device_spec, full: xkb::MapPart::KEY_SYMS, ..Default::default() };
            let map = connection.send_trait_request_with_reply(request).ok()?.reply().ok()?;
            let character = |code: KeyCode| {
                let row = (code.to_scancode()? + KEYCODE_OFFSET).checked_sub(map.first_key_sym.into())?;
                let key = map.map.syms_rtrn.as_ref()?.get(row as usize)?;
                // A key that is the same in all layouts has only one group.
                let mut groups = key.syms.chunks(usize::from(key.width).max(1)).cycle();
                Some((code, xkeysym::Keysym::new(groups.nth(group.into())?[0]).key_char()?))
            };
            Some(keys.filter_map(character).collect())
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use winit::{keyboard::KeyCode, window::Window};

    pub struct WindowSystem;

    impl WindowSystem {
        pub fn connect(_: &Window) -> Self {
            Self
        }

        pub fn is_fullscreen(&self) -> Option<bool> {
            None
        }

        #[cfg(not(windows))]
        pub fn characters(&self, _: impl Iterator<Item = KeyCode>) -> Option<Vec<(KeyCode, char)>> {
            None
        }

        #[cfg(windows)]
        #[allow(unsafe_code)]
        pub fn characters(&self, keys: impl Iterator<Item = KeyCode>) -> Option<Vec<(KeyCode, char)>> {
            use windows_sys::Win32::UI::Input::KeyboardAndMouse::{MAPVK_VK_TO_CHAR, MAPVK_VSC_TO_VK, MapVirtualKeyW};
            use winit::platform::scancode::PhysicalKeyExtScancode;
            let character = |code: KeyCode| {
                let scancode = code.to_scancode().filter(|&scancode| scancode <= 0xFF)?;
                // SAFETY: it takes and returns only numbers.
                let typed = unsafe { MapVirtualKeyW(MapVirtualKeyW(scancode, MAPVK_VSC_TO_VK), MAPVK_VK_TO_CHAR) };
                // The top bit marks a dead key.
                Some((code, char::from_u32(typed & 0xFFFF)?))
            };
            Some(keys.filter_map(character).collect())
        }
    }
}
