//! All that `protocol` knows of threads. The loom models compile `protocol` against their own version of this file.

pub(crate) use std::process::abort;
pub(crate) use std::sync::Mutex;
pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};
pub(crate) use std::thread::{self, park_timeout};
use std::time::{Duration, Instant};

pub(crate) use crate::cores::WorkerCores;
pub(crate) use crate::next_frame::NextFrameTime;

/// Of 64 bits each. Processors fetch lines of 64 bytes in pairs, so a line counts as 128.
pub(crate) const WORDS_PER_CACHE_LINE: usize = 16;

/// The most threads that one thread wakes at a time, since each costs it a system call. Those wake more in turn.
pub(crate) const WAKES_MAX: usize = 3;

/// A short busy wait. It is bounded by time because a pause instruction takes from 1 to 50 ns, depending on the
/// processor, and it never yields because that can give a background job a whole time slice.
#[derive(Default)]
pub(crate) struct Spin {
    since: Option<Instant>,
}

impl Spin {
    /// Pauses for a moment. False once `limit` has passed since the first call.
    pub(crate) fn again(&mut self, limit: Duration) -> bool {
        std::hint::spin_loop();
        self.since.get_or_insert_with(Instant::now).elapsed() < limit
    }
}

/// Runs a test of the protocol. Loom's stand-in runs it as a model.
#[cfg(test)]
pub(crate) fn model(test: fn()) {
    test();
}
