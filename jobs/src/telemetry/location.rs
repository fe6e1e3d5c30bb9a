//! Zones for what happens thousands of times in a frame.
//!
//! An ordinary [`zone`](super::zone) copies its name and sends its colour every time. A location is a name and a colour
//! that Tracy knows by their address. `tracy-client` makes those only from literals and without a colour, so this calls
//! Tracy itself: always while it is running, which a [`Client`] proves, and with a location that is never freed.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::marker::PhantomData;

use tracy_client::{Client, sys};

#[derive(Clone, Copy)]
pub(crate) struct ZoneLocation(&'static sys::___tracy_source_location_data);

// SAFETY: a location and the texts that it points to never change.
unsafe impl Send for ZoneLocation {}
// SAFETY: as above.
unsafe impl Sync for ZoneLocation {}

impl ZoneLocation {
    /// Make each once, since it is never freed. `color` is `0xRRGGBB`.
    #[cold]
    pub fn new(name: &str, color: u32) -> Self {
        let name = CString::new(name).unwrap_or_default().into_raw().cast_const();
        let location = sys::___tracy_source_location_data { name, function: name, file: c"".as_ptr(), line: 0, color };
        Self(Box::leak(Box::new(location)))
    }

    /// Begins a zone with a value.
    #[inline]
    pub fn enter(self, client: Client, value: u64) -> StaticZone {
        // SAFETY: as for the module. The value goes to the zone that has just begun.
        let zone = unsafe {
            let zone = sys::___tracy_emit_zone_begin(self.0, 1);
            sys::___tracy_emit_zone_value(zone, value);
            zone
        };
        StaticZone { zone, _client: client, _on_this_thread: PhantomData }
    }
}

/// A zone, which ends when this is dropped.
pub(crate) struct StaticZone {
    zone: sys::___tracy_c_zone_context,
    _client: Client,
    _on_this_thread: PhantomData<*const ()>,
}

impl Drop for StaticZone {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: as for the module. The zone ends once, on the thread that began it.
        unsafe { sys::___tracy_emit_zone_end(self.zone) }
    }
}
