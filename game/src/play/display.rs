//! Connects to the window system, and notices when the connection is lost.
//!
//! On Linux, winit loads the window system's libraries as it goes. It panics without some of them, and takes the lack of
//! others for the lack of a display. It also panics when the X server goes away, unless Xlib has ended the process first.
#![allow(unsafe_code)]

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;
use std::{
    env,
    ffi::{c_int, c_void},
    panic, ptr,
    sync::{
        OnceLock,
        atomic::{AtomicPtr, Ordering::Relaxed},
    },
};
use winit::{
    event_loop::EventLoop,
    raw_window_handle::{HasDisplayHandle, RawDisplayHandle, XlibDisplayHandle},
};

/// Each library with the Debian package that has it. Those that others depend on come first, so that the first to fail
/// is the one at fault.
const X11_LIBRARIES: &[(&str, &str)] = &[
    ("libxcb.so.1", "libxcb1"),
    ("libX11.so.6", "libx11-6"),
    ("libX11-xcb.so.1", "libx11-xcb1"),
    ("libXcursor.so.1", "libxcursor1"),
    ("libXi.so.6", "libxi6"),
    ("libxkbcommon.so.0", "libxkbcommon0"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
];
const WAYLAND_LIBRARIES: &[(&str, &str)] =
    &[("libwayland-client.so.0", "libwayland-client0"), ("libxkbcommon.so.0", "libxkbcommon0")];

/// Says whether the connection to the X server has failed. It is not set under other window systems.
static HAS_X11_FAILED: OnceLock<Box<dyn Fn() -> bool + Send + Sync>> = OnceLock::new();

/// `None` if there is no display: none is named, or nothing answers under the name.
pub fn connect() -> Result<Option<EventLoop<()>>> {
    if cfg!(any(windows, target_os = "macos")) {
        return Ok(Some(EventLoop::new().context("the display cannot be used")?));
    }
    // In the order in which winit chooses.
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let libraries = match (is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET"), is_set("DISPLAY")) {
        (true, _) => WAYLAND_LIBRARIES,
        (false, true) => X11_LIBRARIES,
        (false, false) => return Ok(None),
    };
    for (name, package) in libraries {
        load(name).map_err(|error| {
            anyhow!("the window needs {name} ({error}); on Debian and Ubuntu: sudo apt install --reinstall {package}")
        })?;
    }
    let Ok(event_loop) = EventLoop::new().inspect_err(|error| log::warn!("the display cannot be used: {error}")) else {
        return Ok(None);
    };
    if let RawDisplayHandle::Xlib(XlibDisplayHandle { display: Some(display), .. }) =
        event_loop.display_handle()?.as_raw()
    {
        // SAFETY: winit keeps its display open until the process ends.
        unsafe { watch_x11(display.as_ptr()) }?;
    }
    Ok(Some(event_loop))
}

/// Fails if the X server has gone away. Under Wayland, the event loop itself ends with an error.
pub fn check_connection() -> Result<()> {
    ensure!(!HAS_X11_FAILED.get().is_some_and(|has_failed| has_failed()), "the connection to the X server was lost");
    Ok(())
}

/// The library stays loaded until the process ends.
fn load(name: &str) -> Result<&'static Library, libloading::Error> {
    // SAFETY: these are the libraries that winit is about to load, and loading them has no conditions.
    Ok(Box::leak(Box::new(unsafe { Library::new(name) }?)))
}

/// Keeps Xlib from ending the process when the server goes away, and keeps winit's panics after that out of the log.
///
/// # Safety
/// `display` is an Xlib display that is never closed.
unsafe fn watch_x11(display: *mut c_void) -> Result<()> {
    type Pointer = *mut c_void;
    type OnError = extern "C" fn(Pointer) -> c_int;
    type OnExit = extern "C" fn(Pointer, Pointer);
    extern "C" fn say_nothing(_display: Pointer) -> c_int {
        0
    }
    extern "C" fn go_on(_display: Pointer, _data: Pointer) {}

    let (xlib, xlib_xcb, xcb) = (load("libX11.so.6")?, load("libX11-xcb.so.1")?, load("libxcb.so.1")?);
    // SAFETY: the types are those of the libraries' headers, and the caller keeps the display and so its connection
    // open. XCB may be called from any thread.
    unsafe {
        // Xlib has had this since version 1.7. An older one ends the process with a message of its own.
        if let Ok(set_on_exit) = xlib.get::<unsafe extern "C" fn(Pointer, OnExit, Pointer)>(b"XSetIOErrorExitHandler") {
            set_on_exit(display, go_on, ptr::null_mut());
            xlib.get::<unsafe extern "C" fn(OnError) -> Pointer>(b"XSetIOErrorHandler")?(say_nothing);
        }
        let connection = xlib_xcb.get::<unsafe extern "C" fn(Pointer) -> Pointer>(b"XGetXCBConnection")?(display);
        let connection = AtomicPtr::new(connection);
        let has_error = *xcb.get::<unsafe extern "C" fn(Pointer) -> c_int>(b"xcb_connection_has_error")?;
        HAS_X11_FAILED.get_or_init(|| Box::new(move || has_error(connection.load(Relaxed)) != 0));
    }
    let log_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if check_connection().is_ok() {
            log_panic(panic);
        }
    }));
    Ok(())
}
