//! The part of libudev that gilrs calls on Linux, loaded when the program runs.
//!
//! The published `libudev-sys` links the library, so nothing that uses gilrs builds without `libudev-dev` or starts
//! without `libudev.so.1`. The workspace's manifest puts this crate in its place. If the library is missing, [`udev_new`]
//! fails, and gilrs reports that gamepads cannot be read.
//!
//! # Safety
//!
//! Each function has the contract of its namesake in `libudev.h`.

#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

use libloading::Library;
use std::{
    ffi::{c_char, c_int, c_void},
    ptr,
    sync::LazyLock,
};

pub type udev = c_void;
pub type udev_device = c_void;
pub type udev_enumerate = c_void;
pub type udev_list_entry = c_void;
pub type udev_monitor = c_void;

// SAFETY: libudev may be loaded at any time, from any thread.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libudev.so.1") }.ok());

/// Null if the library is missing. Every other function needs an object that came from this one.
pub unsafe fn udev_new() -> *mut udev {
    // SAFETY: this is the function's type in `libudev.h`.
    let function = LIBRARY.as_ref().and_then(|it| unsafe { it.get::<extern "C" fn() -> *mut udev>(b"udev_new") }.ok());
    function.map_or(ptr::null_mut(), |function| function())
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        pub unsafe fn $name($($argument: $type),*) -> $result {
            let library = LIBRARY.as_ref().expect("udev_new has succeeded");
            // SAFETY: the type is the one in `libudev.h`, and the caller keeps the function's contract.
            unsafe {
                let function = library.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name).as_bytes());
                function.expect("every libudev.so.1 has it")($($argument),*)
            }
        }
    )*};
}

forward! {
    fn udev_ref(context: *mut udev) -> *mut udev;
    fn udev_unref(context: *mut udev) -> *mut udev;

    fn udev_device_new_from_syspath(context: *mut udev, path: *const c_char) -> *mut udev_device;
    fn udev_device_ref(device: *mut udev_device) -> *mut udev_device;
    fn udev_device_unref(device: *mut udev_device) -> *mut udev_device;
    fn udev_device_get_action(device: *mut udev_device) -> *const c_char;
    fn udev_device_get_devnode(device: *mut udev_device) -> *const c_char;
    fn udev_device_get_syspath(device: *mut udev_device) -> *const c_char;
    fn udev_device_get_properties_list_entry(device: *mut udev_device) -> *mut udev_list_entry;
    fn udev_device_get_property_value(device: *mut udev_device, key: *const c_char) -> *const c_char;

    fn udev_enumerate_new(context: *mut udev) -> *mut udev_enumerate;
    fn udev_enumerate_unref(search: *mut udev_enumerate) -> *mut udev_enumerate;
    fn udev_enumerate_add_match_property(search: *mut udev_enumerate, key: *const c_char, value: *const c_char) -> c_int;
    fn udev_enumerate_add_match_subsystem(search: *mut udev_enumerate, subsystem: *const c_char) -> c_int;
    fn udev_enumerate_scan_devices(search: *mut udev_enumerate) -> c_int;
    fn udev_enumerate_get_list_entry(search: *mut udev_enumerate) -> *mut udev_list_entry;

    fn udev_list_entry_get_name(entry: *mut udev_list_entry) -> *const c_char;
    fn udev_list_entry_get_value(entry: *mut udev_list_entry) -> *const c_char;
    fn udev_list_entry_get_next(entry: *mut udev_list_entry) -> *mut udev_list_entry;

    fn udev_monitor_new_from_netlink(context: *mut udev, source: *const c_char) -> *mut udev_monitor;
    fn udev_monitor_unref(monitor: *mut udev_monitor) -> *mut udev_monitor;
    fn udev_monitor_filter_add_match_subsystem_devtype(
        monitor: *mut udev_monitor, subsystem: *const c_char, device_type: *const c_char
    ) -> c_int;
    fn udev_monitor_enable_receiving(monitor: *mut udev_monitor) -> c_int;
    fn udev_monitor_get_fd(monitor: *mut udev_monitor) -> c_int;
    fn udev_monitor_receive_device(monitor: *mut udev_monitor) -> *mut udev_device;
}
