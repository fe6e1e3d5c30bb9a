//! Sleeping without missing a wake.
//!
//! ```text
//! sleeper:  set my bit        fence   look for a reason not to       wait until my bit is cleared
//! waker:    create a reason   fence   look for set bits              clear one, unpark its thread
//! ```
//!
//! One of the two fences comes first, so either the sleeper sees the reason or the waker sees the bit. The waker
//! clears the bit, so no sleeper is unparked twice.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::sync::thread::{self, Thread};
use crate::sync::{AtomicU64, Mutex, fence};

/// The sleep state of a fixed set of numbered threads.
pub(crate) struct Sleepers {
    asleep: Box<[AtomicU64]>,
    /// Locked only to copy a handle in or out.
    threads: Box<[Mutex<Option<Thread>>]>,
}

impl Sleepers {
    pub(crate) fn new(threads: usize) -> Self {
        Self {
            asleep: (0..threads.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            threads: (0..threads).map(|_| Mutex::new(None)).collect(),
        }
    }

    /// Makes the calling thread number `me`. It must do this before it sleeps.
    pub(crate) fn register(&self, me: usize) {
        *self.threads[me].lock().expect("nothing panics under this lock") = Some(thread::current());
    }

    fn bit(&self, thread: usize) -> (&AtomicU64, u64) {
        (&self.asleep[thread / 64], 1 << (thread % 64))
    }

    /// Whether `thread` is waiting to be woken.
    pub(crate) fn is_asleep(&self, thread: usize) -> bool {
        let (word, bit) = self.bit(thread);
        word.load(Relaxed) & bit != 0
    }

    /// Calls `wait`, which may spin or park, until woken. It returns at once if `reason` finds something that a waker may
    /// have done just before.
    pub(crate) fn wait_unless(&self, me: usize, reason: impl FnOnce() -> bool, mut wait: impl FnMut()) {
        let (word, bit) = self.bit(me);
        word.fetch_or(bit, Relaxed);
        fence(SeqCst);
        if reason() {
            word.fetch_and(!bit, Relaxed);
            return;
        }
        // A thread that wakes too early to see its reason comes back through the fence above, and sees it then.
        while word.load(Relaxed) & bit != 0 {
            wait();
        }
    }

    /// Wakes up to `count` sleepers among `threads`, lowest first. Create the reason first.
    pub(crate) fn wake(&self, threads: Range<usize>, count: usize) {
        fence(SeqCst);
        let cleared = threads.filter(|&thread| {
            let (word, bit) = self.bit(thread);
            word.load(Relaxed) & bit != 0 && word.fetch_and(!bit, Relaxed) & bit != 0
        });
        for thread in cleared.take(count) {
            let handle = self.threads[thread].lock().expect("nothing panics under this lock").clone();
            handle.expect("a thread registers before it sleeps").unpark();
        }
    }
}
