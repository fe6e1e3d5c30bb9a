//! How long-lived workers borrow a short-lived frame.
//!
//! The slot is open while the frame has unfinished jobs, and counts the workers inside. The frame is over when it is
//! closed and empty, so a frame never waits for a worker that is asleep or still waking.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicPtr, AtomicU32};

const OPEN: u32 = 1 << 31;

pub(super) struct FrameSlot {
    /// `OPEN`, plus the number of workers inside.
    state: AtomicU32,
    frame: AtomicPtr<()>,
}

impl FrameSlot {
    pub(super) fn new() -> Self {
        Self { state: AtomicU32::new(0), frame: AtomicPtr::new(std::ptr::null_mut()) }
    }

    /// Lets workers in to `frame`. The slot must be closed and empty.
    pub(super) fn open(&self, frame: *const ()) {
        self.frame.store(frame.cast_mut(), Relaxed);
        // Release hands the pointer, and all that was written before the frame, to `enter`.
        self.state.store(OPEN, Release);
    }

    /// Lets nobody else in.
    pub(super) fn close(&self) {
        self.state.fetch_and(!OPEN, Relaxed);
    }

    pub(super) fn is_open(&self) -> bool {
        self.state.load(Relaxed) & OPEN != 0
    }

    /// Whether the slot is closed and everybody has left.
    pub(super) fn is_closed_and_empty(&self) -> bool {
        // Acquire pairs with `leave`: all that workers did is visible, and the frame can be freed.
        self.state.load(Acquire) == 0
    }

    /// The frame, if the slot is open. It may be used until the matching `leave`.
    pub(super) fn enter(&self) -> Option<*const ()> {
        // Acquire pairs with `open`. The pointer is read afterwards, so it belongs to the frame that counted us.
        self.state.fetch_update(Acquire, Relaxed, |state| (state & OPEN != 0).then_some(state + 1)).ok()?;
        Some(self.frame.load(Relaxed).cast_const())
    }

    /// True if that left the slot closed and empty.
    pub(super) fn leave(&self) -> bool {
        self.state.fetch_sub(1, Release) == 1
    }
}
