//! Counts the heap allocations of the frame's threads.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static COUNT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    // Constant and without a destructor, so that reading it never allocates and never fails.
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// The system's allocator, with a count.
struct CountingAllocator;

fn note() {
    if IS_COUNTED.get() {
        COUNT.fetch_add(1, Relaxed);
    }
}

// SAFETY: every call goes to `System` unchanged, under the caller's own guarantees.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note();
        // SAFETY: as for the impl.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note();
        // SAFETY: as for the impl.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note();
        // SAFETY: as for the impl.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for the impl.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The allocations of all counted threads so far.
pub fn count() -> u64 {
    COUNT.load(Relaxed)
}

pub fn count_this_thread(is_counted: bool) {
    IS_COUNTED.set(is_counted);
}

/// For calls into wgpu and egui, whose allocations are their own.
pub fn uncounted(call: impl FnOnce()) {
    let was_counted = IS_COUNTED.replace(false);
    call();
    IS_COUNTED.set(was_counted);
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn it_counts_new_and_grown_blocks_of_counted_threads_only() {
        let before = count();
        drop(black_box(vec![1]));
        count_this_thread(true);
        black_box(vec![1]).reserve(100);
        uncounted(|| drop(black_box(vec![1])));
        count_this_thread(false);
        assert_eq!(count() - before, 2);
    }
}
