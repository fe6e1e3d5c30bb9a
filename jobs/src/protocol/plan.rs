//! The state of a frame that several threads are running.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::outline::{Edges, Outline, Placement};
use super::ready::ReadySet;
use crate::sync::{AtomicU32, AtomicUsize};

/// The progress of one chunked job.
pub(super) struct Chunks {
    job: u32,
    /// Unknown until the job is ready, since its predecessors may change the length.
    count: AtomicUsize,
    next: AtomicUsize,
    finished: AtomicUsize,
}

impl Chunks {
    const UNKNOWN: usize = usize::MAX;

    /// Relaxed is enough: the first thread has the job to itself, and others arrive through the ready set.
    pub(super) fn count(&self) -> Option<usize> {
        Some(self.count.load(Relaxed)).filter(|&count| count != Self::UNKNOWN)
    }

    pub(super) fn set_count(&self, count: usize) {
        self.count.store(count, Relaxed);
    }

    pub(super) fn claim(&self, count: usize) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&chunk| chunk < count)
    }

    /// Records that this thread is through with `claimed` chunks. True for the thread that completes the job.
    pub(super) fn finish(&self, claimed: usize, count: usize) -> bool {
        // Release publishes these chunks. Acquire lets the last thread pass everyone's on to the successors.
        self.finished.fetch_add(claimed, AcqRel) + claimed == count
    }
}

/// Keeps a counter that is written often off the cache lines of fields that are only read.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

/// Edges and counters. It is kept from frame to frame for its memory.
#[derive(Default)]
pub(crate) struct Plan {
    pub(super) edges: Edges,
    pub(super) ready: ReadySet,
    pub(super) ready_for_caller: ReadySet,
    /// For each job, the predecessors that have not finished.
    waiting: Vec<AtomicU32>,
    /// In job order.
    chunks: Vec<Chunks>,
    /// Unfinished jobs with no successor. Every other job leads to one, so only these need counting.
    sinks: Apart<AtomicU32>,
}

impl Plan {
    /// Prepares to run the jobs from `first` on. Returns how many can start at once on any thread.
    pub(super) fn reset(&mut self, outline: &Outline, first: u32) -> usize {
        self.edges.link(outline, first);
        let (edges, jobs) = (&self.edges, self.edges.jobs());
        self.waiting.clear();
        self.waiting.extend((0..jobs).map(|job| AtomicU32::new(edges.predecessor_count(job))));
        self.sinks.0 = AtomicU32::new((first..jobs).filter(|&job| edges.is_sink(job)).count() as u32);

        let chunked = (first..jobs).filter(|&job| edges.placement(job) == Placement::Chunked);
        self.chunks.clear();
        self.chunks.extend(chunked.map(|job| Chunks {
            job,
            count: AtomicUsize::new(Chunks::UNKNOWN),
            next: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
        }));

        let is_root = |job| job >= first && edges.predecessor_count(job) == 0;
        let is_pinned = |job| edges.placement(job) == Placement::Caller;
        // The caller looks here after every job, so the set ends at the last job that can be in it.
        let pinned_end = (first..jobs).rfind(|&job| is_pinned(job)).map_or(0, |job| job + 1);
        self.ready_for_caller.reset(pinned_end, |job| is_root(job) && is_pinned(job));
        self.ready.reset(jobs, |job| is_root(job) && !is_pinned(job))
    }

    /// Records that one predecessor of `job` has finished. True for the last of them.
    pub(super) fn release(&self, job: u32) -> bool {
        // Release publishes this predecessor's writes. Acquire lets the last one collect those of all the others.
        self.edges.predecessor_count(job) == 1 || self.waiting[job as usize].fetch_sub(1, AcqRel) == 1
    }

    /// Records that a job with no successor has finished. True when the frame has.
    pub(super) fn finish_sink(&self) -> bool {
        // Relaxed is enough: results reach the caller through the gate.
        self.sinks.0.fetch_sub(1, Relaxed) == 1
    }

    pub(super) fn chunks(&self, job: u32) -> &Chunks {
        &self.chunks[self.chunks.partition_point(|chunks| chunks.job < job)]
    }
}
