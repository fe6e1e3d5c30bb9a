//! The system's clipboard.

use anyhow::{Result, bail};
use std::{panic, sync::Arc};
use winit::window::Window;

pub enum Clipboard {
    /// Wayland serves its clipboard only through a window's own connection, which the window keeps open.
    #[cfg(target_os = "linux")]
    Wayland {
        clipboard: smithay_clipboard::Clipboard,
        _window: Arc<Window>,
    },
    Other(arboard::Clipboard),
    Missing,
}

impl Clipboard {
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn open(window: &Arc<Window>) -> Self {
        #[cfg(target_os = "linux")]
        {
            use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
            if let Ok(RawDisplayHandle::Wayland(handle)) = window.display_handle().map(|handle| handle.as_raw()) {
                #[allow(unsafe_code)]
                // SAFETY: the display stays open while the window lives, and `_window` is dropped after `clipboard`.
                let clipboard = unsafe { smithay_clipboard::Clipboard::new(handle.display.as_ptr()) };
                return Self::Wayland { clipboard, _window: Arc::clone(window) };
            }
        }
        // arboard panics if it cannot start its thread.
        panic::catch_unwind(arboard::Clipboard::new).ok().and_then(Result::ok).map_or(Self::Missing, Self::Other)
    }

    pub fn copy(&mut self, text: &str) -> Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Wayland { clipboard, .. } => clipboard.store(text),
            Self::Other(clipboard) => clipboard.set_text(text)?,
            Self::Missing => bail!("there is no clipboard"),
        }
        Ok(())
    }

    pub fn pasted(&mut self) -> Option<String> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Wayland { clipboard, .. } => clipboard.load().ok(),
            Self::Other(clipboard) => clipboard.get_text().ok(),
            Self::Missing => None,
        }
    }
}
