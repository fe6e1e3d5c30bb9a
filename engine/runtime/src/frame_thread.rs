//! Marks the threads that are doing the frame's own work, so that a front end's allocator can count what they allocate.

use std::cell::Cell;

thread_local! {
    // Constant and without a destructor, so that reading it never allocates and never fails.
    static IS_FRAME_WORK: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is a frame worker or is running a frame, and is not inside wgpu or the overlay.
/// A global allocator may call this.
#[inline]
pub fn is_frame_work() -> bool {
    IS_FRAME_WORK.get()
}

pub(crate) fn mark_worker() {
    IS_FRAME_WORK.set(true);
}

/// Runs `work` as part of the frame.
pub(crate) fn inside<T>(work: impl FnOnce() -> T) -> T {
    marked(true, work)
}

/// Runs a call into wgpu or the overlay, whose allocations are their own.
pub(crate) fn outside<T>(call: impl FnOnce() -> T) -> T {
    marked(false, call)
}

fn marked<T>(mark: bool, work: impl FnOnce() -> T) -> T {
    let before = IS_FRAME_WORK.replace(mark);
    let result = work();
    IS_FRAME_WORK.set(before);
    result
}
