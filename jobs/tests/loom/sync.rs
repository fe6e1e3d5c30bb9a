//! Loom's stand-ins for all that the protocol knows of threads.

use std::time::Duration;

pub(crate) use loom::model;
pub(crate) use loom::sync::Mutex;
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};
pub(crate) use loom::thread;

/// Every atomic slows a model down, even one that is not used.
pub(crate) const WORDS_PER_CACHE_LINE: usize = 1;

/// One, so that two workers are enough to need one woken by the other.
pub(crate) const WAKES_MAX: usize = 1;

/// A model fails by panicking, and that must reach the test.
pub(crate) fn abort() {}

/// Never times out, so that a time-out cannot hide a lost wake.
pub(crate) fn park_timeout(_: Duration) {
    thread::park();
}

/// Never spins: a spin only repeats a look that loom already tries at every point.
#[derive(Default)]
pub(crate) struct Spin {}

impl Spin {
    pub(crate) fn again(&mut self, _: Duration) -> bool {
        false
    }
}

/// Never expects a frame, so that a time-out cannot hide a lost wake.
#[derive(Default)]
pub(crate) struct NextFrameTime {}

impl NextFrameTime {
    pub(crate) fn park_unless_due(&self) -> bool {
        thread::park();
        false
    }
}

pub(crate) use crate::cores::WorkerCores;
