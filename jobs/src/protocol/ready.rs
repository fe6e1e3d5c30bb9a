use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::AtomicU64;

/// The jobs that may start, one bit each. It cannot overflow, and a preempted thread holds up nobody.
#[derive(Default)]
pub(super) struct ReadySet {
    bits: Vec<AtomicU64>,
}

impl ReadySet {
    /// Makes room for `jobs` jobs, and puts in those of `ready`, which is in rising order.
    pub(super) fn reset(&mut self, jobs: u32, ready: &[u32]) {
        let mut ready = ready.iter().peekable();
        self.bits.clear();
        self.bits.extend((0..jobs.div_ceil(64)).map(|index| {
            let in_this_word = std::iter::from_fn(|| ready.next_if(|&job| job / 64 == index));
            AtomicU64::new(in_this_word.fold(0, |word, job| word | 1 << (job % 64)))
        }));
    }

    pub(super) fn insert(&self, job: u32) {
        // Release hands what the job's predecessors wrote to whoever claims it.
        self.bits[job as usize / 64].fetch_or(1 << (job % 64), Release);
    }

    /// Takes a job. The search starts in the word of job `near` and wraps, so a large graph is not rescanned from
    /// its beginning for every job.
    pub(super) fn claim(&self, near: u32) -> Option<u32> {
        let start = (near as usize / 64).min(self.bits.len());
        for index in (start..self.bits.len()).chain(0..start) {
            let word = &self.bits[index];
            let mut seen = word.load(Relaxed);
            while seen != 0 {
                let bit = seen.trailing_zeros();
                // Acquire pairs with `insert`.
                if word.fetch_and(!(1 << bit), Acquire) & (1 << bit) != 0 {
                    return Some(index as u32 * 64 + bit);
                }
                seen = word.load(Relaxed);
            }
        }
        None
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bits.iter().all(|word| word.load(Relaxed) == 0)
    }
}
