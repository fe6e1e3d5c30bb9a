//! The state of a frame that several threads are running.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::outline::{Edges, Outline, Placement, Word};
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

/// Where a run of the edges starts and ends. Like them, it holds for as long as frames keep their shape.
#[derive(Default)]
struct Survey {
    /// The outline that was linked, and the job that it was linked from.
    words: Vec<Word>,
    first: u32,
    roots: Vec<u32>,
    pinned_roots: Vec<u32>,
    /// One past the last pinned job. The caller looks for those after every job, so their set is kept short.
    pinned_end: u32,
    chunked: Vec<u32>,
    sinks: u32,
}

impl Survey {
    fn take(&mut self, outline: &Outline, first: u32, edges: &Edges) {
        self.words.clone_from(&outline.words);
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
    survey: Survey,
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
    /// Prepares to run the jobs from `first` on.
    pub(super) fn reset(&mut self, outline: &Outline, first: u32) {
        // Most frames have the shape of the one before.
        // Its edges are then still right, and still in every core's cache.
        if self.survey.first != first || self.survey.words != outline.words {
            self.edges.link(outline, first);
            self.survey.take(outline, first, &self.edges);
        }
        let (edges, survey) = (&self.edges, &self.survey);
        self.waiting.clear();
        self.waiting.extend((0..edges.jobs()).map(|job| AtomicU32::new(edges.predecessor_count(job))));
        self.sinks.0 = AtomicU32::new(survey.sinks);
        self.chunks.clear();
        self.chunks.extend(survey.chunked.iter().map(|&job| Chunks {
            job,
            count: AtomicUsize::new(Chunks::UNKNOWN),
            next: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
        }));
        self.ready.reset(edges.jobs(), &survey.roots);
        self.ready_for_caller.reset(survey.pinned_end, &survey.pinned_roots);
    }

    /// How many jobs can start at once, besides the one that the caller takes.
    pub(crate) fn roots_for_workers(&self) -> usize {
        self.survey.roots.len().saturating_sub(usize::from(self.survey.pinned_roots.is_empty()))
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
