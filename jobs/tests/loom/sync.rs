//! Loom's stand-ins for all that the protocol knows of threads.

pub(crate) use loom::sync::Mutex;
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};
pub(crate) use loom::thread;

/// A model fails by panicking, and that must reach the test.
pub(crate) fn abort() {}

/// Never spins: a spin only repeats a look that loom already tries at every point.
pub(crate) struct Spin;

impl Spin {
    pub(crate) fn new(_: std::time::Duration) -> Self {
        Self
    }

    pub(crate) fn restart(&mut self) {}

    pub(crate) fn again(&mut self) -> bool {
        false
    }
}
