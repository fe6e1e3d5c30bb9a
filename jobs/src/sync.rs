//! All that `protocol` knows of threads. The loom models compile `protocol` against their own version of this file.

pub(crate) use std::process::abort;
pub(crate) use std::sync::Mutex;
pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};
pub(crate) use std::thread;
use std::time::{Duration, Instant};

/// A short busy wait. It is bounded by time because a pause instruction takes from 1 to 50 ns, depending on the
/// processor, and it never yields because that can give a background job a whole time slice.
pub(crate) struct Spin {
    limit: Duration,
    since: Option<Instant>,
}

impl Spin {
    pub(crate) fn new(limit: Duration) -> Self {
        Self { limit, since: None }
    }

    /// Starts the wait afresh, after useful work.
    pub(crate) fn restart(&mut self) {
        self.since = None;
    }

    /// Pauses for a moment. False once it is time to sleep instead.
    pub(crate) fn again(&mut self) -> bool {
        std::hint::spin_loop();
        self.since.get_or_insert_with(Instant::now).elapsed() < self.limit
    }
}
