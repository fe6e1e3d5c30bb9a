//! The state of a frame that several threads are running.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::edges::{Declaration, Declarations, Edges, Placement};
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
struct CachePadded<T>(T);

/// The roots and sinks of the edges. Both are reused for as long as frames have the same declarations.
#[derive(Default)]
struct Summary {
    /// The declarations that were linked, and the first job that was included.
    items: Vec<Declaration>,
    first: u32,
    roots: Vec<u32>,
    pinned_roots: Vec<u32>,
    /// One past the last pinned job. The caller looks for those after every job, so their set is kept short.
    pinned_end: u32,
    chunked: Vec<u32>,
    sinks: u32,
}

impl Summary {
    fn update(&mut self, declarations: &Declarations, first: u32, edges: &Edges) {
        self.items.clone_from(&declarations.items);
        (self.first, self.pinned_end, self.sinks) = (first, 0, 0);
        for list in [&mut self.roots, &mut self.pinned_roots, &mut self.chunked] {
            list.clear();
            // Which jobs are roots depends on `first`, and that can change in a frame that must not allocate.
            list.reserve(edges.jobs() as usize);
        }
        for job in first..edges.jobs() {
            let placement = edges.placement(job);
            if edges.predecessor_count(job) == 0 {
                if placement == Placement::Caller { &mut self.pinned_roots } else { &mut self.roots }.push(job);
            }
            match placement {
                Placement::Anywhere => {}
                Placement::Caller => self.pinned_end = job + 1,
                Placement::Chunked => self.chunked.push(job),
            }
            self.sinks += u32::from(edges.is_sink(job));
        }
    }
}

/// Edges and counters. It is kept from frame to frame for its memory.
#[derive(Default)]
pub(crate) struct Plan {
    pub(super) edges: Edges,
    summary: Summary,
    pub(super) ready: ReadySet,
    pub(super) ready_for_caller: ReadySet,
    /// For each job, the predecessors that have not finished.
    waiting: Vec<AtomicU32>,
    /// In job order.
    chunks: Vec<Chunks>,
    /// Unfinished jobs with no successor. Every other job leads to one, so only these need counting.
    sinks: CachePadded<AtomicU32>,
}

impl Plan {
    /// Prepares to run the jobs from `first` on.
    pub(super) fn reset(&mut self, declarations: &Declarations, first: u32) {
        // Most frames have the shape of the one before.
        // Its edges are then still right, and still in every core's cache.
        if self.summary.first != first || self.summary.items != declarations.items {
            self.edges.link(declarations, first);
            self.summary.update(declarations, first, &self.edges);
        }
        let (edges, summary) = (&self.edges, &self.summary);
        self.waiting.clear();
        self.waiting.extend((0..edges.jobs()).map(|job| AtomicU32::new(edges.predecessor_count(job))));
        self.sinks.0 = AtomicU32::new(summary.sinks);
        self.chunks.clear();
        self.chunks.extend(summary.chunked.iter().map(|&job| Chunks {
            job,
            count: AtomicUsize::new(Chunks::UNKNOWN),
            next: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
        }));
        self.ready.reset(edges.jobs(), &summary.roots);
        self.ready_for_caller.reset(summary.pinned_end, &summary.pinned_roots);
    }

    /// How many jobs can start at once, besides the one that the caller takes.
    pub(crate) fn roots_for_workers(&self) -> usize {
        self.summary.roots.len().saturating_sub(usize::from(self.summary.pinned_roots.is_empty()))
    }

    /// Records that one predecessor of `job` has finished. True for the last of them.
    pub(super) fn release(&self, job: u32) -> bool {
        // Release publishes this predecessor's writes. Acquire lets the last one collect those of all the others.
        self.edges.predecessor_count(job) == 1 || self.waiting[job as usize].fetch_sub(1, AcqRel) == 1
    }

    /// Records that a job with no successor has finished. True when the frame has.
    pub(super) fn finish_sink(&self) -> bool {
        // Relaxed is enough: results reach the caller through the slot.
        self.sinks.0.fetch_sub(1, Relaxed) == 1
    }

    pub(super) fn chunks(&self, job: u32) -> &Chunks {
        &self.chunks[self.chunks.partition_point(|chunks| chunks.job < job)]
    }
}
