//! What each job is expected to take, learned from earlier frames.
//!
//! A graph is declared anew each frame and may have any shape, so a job is not recognised by its number. It is the same
//! job as before if it has the same name and first writes the resource at the same address. Jobs that agree in both are
//! told apart by their order. A job that is not recognised is expected to take as long as others of its name.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::jobs::{JobTime, Jobs};
use crate::protocol::Kind;

/// For a job whose name is new. With no times at all, the longest path is then the one with the most jobs.
const UNKNOWN_NS: u32 = 10_000;

/// The tables hold this many entries for each job of the largest frame, so a job may be absent for a few frames at least.
const ENTRIES_PER_JOB: usize = 8;

/// Hashes that name a job. A collision could only give it the wrong priority.
#[derive(Clone, Copy)]
struct Keys {
    job: u64,
    name: u64,
}

#[derive(Default)]
pub(super) struct Estimates {
    /// Nanoseconds by key. When it is full it replaces `older`, which forgets the jobs that are no longer declared.
    recent: FxHashMap<u64, u32>,
    older: FxHashMap<u64, u32>,
    /// How often each name and address has come up in this frame.
    repeats: FxHashMap<u64, u32>,
    /// By job.
    keys: Vec<Keys>,
    expected_ns: Vec<u32>,
}

impl Estimates {
    /// Works out the keys of `jobs`, for the two calls below.
    pub(super) fn identify(&mut self, jobs: &Jobs) {
        self.repeats.clear();
        self.repeats.reserve(jobs.len() as usize);
        self.keys.clear();
        self.keys.extend(jobs.declarations.by_job().zip(0..).map(|(items, job)| {
            let written = items.iter().find(|item| item.kind() == Kind::Write);
            let address = written.map_or(0, |item| jobs.resource_address(item.number()));
            let name = FxBuildHasher.hash_one(std::ptr::from_ref(jobs.name(job)));
            let first = FxBuildHasher.hash_one((name, address));
            let repeats = self.repeats.entry(first).or_default();
            *repeats += 1;
            Keys { job: first.wrapping_add((*repeats).into()), name }
        }));
    }

    /// For each job.
    pub(super) fn expected_ns(&mut self) -> &[u32] {
        let get = |key| self.recent.get(&key).or_else(|| self.older.get(&key)).copied();
        self.expected_ns.clear();
        self.expected_ns
            .extend(self.keys.iter().map(|keys| get(keys.job).or_else(|| get(keys.name)).unwrap_or(UNKNOWN_NS)));
        &self.expected_ns
    }

    /// Moves each estimate towards what the job took. A chunked job counts as if `threads` threads had shared it.
    pub(super) fn learn(&mut self, times: &[JobTime], threads: usize) {
        for table in [&mut self.recent, &mut self.older] {
            table.reserve((ENTRIES_PER_JOB * times.len()).saturating_sub(table.len()));
        }
        if self.recent.len() + 2 * times.len() > self.recent.capacity() {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        for (keys, time) in self.keys.iter().zip(times).filter(|(_, time)| time.work_ns() > 0) {
            let measured = time.longest_chunk_ns().max(time.work_ns() / threads as u64);
            let measured = u32::try_from(measured).unwrap_or(u32::MAX);
            // A name's estimate moves slowly, so that it is a mean over the jobs of that name.
            for (key, fraction) in [(keys.job, 2), (keys.name, 8)] {
                let estimate =
                    self.recent.entry(key).or_insert_with(|| self.older.get(&key).copied().unwrap_or(measured));
                *estimate = (*estimate - *estimate / fraction).saturating_add(measured / fraction);
            }
        }
    }
}
