//! An allocator that lets a test cap its own thread's memory. The crates that test damaged input include it by path.
#![expect(unsafe_code, reason = "the memory cap is an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// A damaged JPEG header may ask for the largest image allowed, 64 MiB, and its decoder for as much again in planes.
const MEMORY_CAP: isize = 256 << 20;

thread_local! {
    /// The bytes that this thread may still allocate.
    static HEADROOM: Cell<isize> = const { Cell::new(isize::MAX / 2) };
}

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

// SAFETY: every block comes from and returns to the system allocator, and null is a permitted refusal.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if HEADROOM.get() < layout.size() as isize {
            return std::ptr::null_mut();
        }
        HEADROOM.set(HEADROOM.get() - layout.size() as isize);
        // SAFETY: the caller's promises about `layout` are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEADROOM.set(HEADROOM.get() + layout.size() as isize);
        // SAFETY: `alloc` took this block from the system with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

/// From here on this thread aborts the tests if it takes more than the cap.
pub fn apply() {
    HEADROOM.set(MEMORY_CAP);
}
