//! The state of a frame that several threads are running, and how each thread chooses its next job.
//!
//! A job's priority is the expected length of the longest path that starts with it. Jobs are sorted by that, and a
//! job's *rank* is its index in the sorted order, so the lowest bit of a ready set is its most urgent job.
//!
//! Each thread has its own ready set. It starts with a run of neighbouring roots, and gets the jobs that the thread makes
//! ready. Short jobs are chosen as in work stealing, which keeps the threads apart and their caches warm: a successor of
//! the last job, else the front of the thread's own set, else the back of another's. Before any longer job, and now and
//! then among short ones, the thread looks at every set, and takes a job that is clearly more urgent instead.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::edges::{Edges, Placement};
use crate::sync::{AtomicU32, AtomicU64, WORDS_PER_CACHE_LINE};

/// The number of the thread that runs the frame. Workers count from 1.
pub(crate) const CALLER: usize = 0;

/// Paths that differ by less than this count as equal. Smaller differences are mostly noise, and following them would
/// scatter neighbouring jobs among the threads.
const PRIORITY_STEP_NS: u64 = 8192;

/// Looking at every ready set takes a cache miss for each. That is too dear before a job shorter than this.
const SHORT_JOB_NS: u32 = 16_000;

/// The most work in short jobs between two such looks.
const PRIORITY_CHECK_NS: u32 = 128_000;

/// A chunked job with less work than this is joined only by threads that have nothing else to do. Sharing it would leave
/// its results in several caches, and the jobs that read them would take up to twice as long.
const SMALL_CHUNKED_JOB_NS: u64 = 200_000;

/// More threads than this share ready sets and ranges of chunks, which bounds the time to look at all of them.
const QUEUES_MAX: usize = 16;

/// Keeps a value that is written often on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct CachePadded<T>(pub(crate) T);

/// The ranks of jobs that may start, one bit each. It cannot overflow, and a preempted thread holds up nobody.
#[derive(Default)]
struct ReadySet {
    lines: Vec<CachePadded<[AtomicU64; WORDS_PER_CACHE_LINE]>>,
    words: usize,
}

impl ReadySet {
    /// Becomes empty, with room for `jobs` ranks.
    fn reset(&mut self, jobs: u32) {
        self.words = jobs.div_ceil(64) as usize;
        self.lines.clear();
        self.lines.resize_with(self.words.div_ceil(WORDS_PER_CACHE_LINE), CachePadded::default);
    }

    fn word(&self, index: usize) -> &AtomicU64 {
        &self.lines[index / WORDS_PER_CACHE_LINE].0[index % WORDS_PER_CACHE_LINE]
    }

    /// `insert` for a set that is not shared yet, without the cost of an atomic update.
    fn insert_unshared(&mut self, rank: u32) {
        let word = self.word(rank as usize / 64);
        word.store(word.load(Relaxed) | 1 << (rank % 64), Relaxed);
    }

    fn insert(&self, rank: u32) {
        // Release hands what the job's predecessors wrote to whoever takes it.
        self.word(rank as usize / 64).fetch_or(1 << (rank % 64), Release);
    }

    /// True for the one thread that removes `rank`.
    fn take(&self, rank: u32) -> bool {
        let bit = 1 << (rank % 64);
        // Acquire pairs with `insert`.
        self.word(rank as usize / 64).fetch_and(!bit, Acquire) & bit != 0
    }

    /// The lowest rank, leaving out the words before that of `from`.
    fn lowest(&self, from: u32) -> Option<u32> {
        (from as usize / 64..self.words).find_map(|index| {
            let word = self.word(index).load(Relaxed);
            (word != 0).then(|| index as u32 * 64 + word.trailing_zeros())
        })
    }

    fn highest(&self) -> Option<u32> {
        (0..self.words)
            .rev()
            .find_map(|index| Some(index as u32 * 64 + self.word(index).load(Relaxed).checked_ilog2()?))
    }

    fn len(&self) -> usize {
        (0..self.words).map(|index| self.word(index).load(Relaxed).count_ones() as usize).sum()
    }
}

/// Chunks that nobody has taken: the first in the low half, and the end in the high half.
#[derive(Default)]
struct ChunkRange(CachePadded<AtomicU64>);

impl ChunkRange {
    fn pack(chunks: Range<u32>) -> u64 {
        u64::from(chunks.end) << 32 | u64::from(chunks.start)
    }

    fn unpack(word: u64) -> Range<u32> {
        word as u32..(word >> 32) as u32
    }

    /// Removes a chunk with `next`, from one end or the other.
    fn take(&self, next: impl Fn(&mut Range<u32>) -> Option<u32>) -> Option<u32> {
        let without_one = |word| {
            let mut chunks = Self::unpack(word);
            next(&mut chunks).map(|_| Self::pack(chunks))
        };
        next(&mut Self::unpack(self.0.0.fetch_update(Relaxed, Relaxed, without_one).ok()?))
    }
}

/// The progress of one chunked job.
///
/// Its chunks are divided into one range for each thread. A thread takes from the front of its own range, and then from
/// the backs of the others. So it gets much the same rows in every job and every frame, and finds them in its cache.
#[derive(Default)]
pub(super) struct Chunks {
    job: u32,
    /// How many of `ranges` are in use, or 0 until the job is opened: its predecessors may change its length.
    range_count: AtomicU32,
    ranges: Vec<ChunkRange>,
    unfinished: AtomicU32,
}

impl Chunks {
    /// Relaxed is enough here and in `open`: the first thread has the job to itself, and others get it from a ready set.
    pub(super) fn is_open(&self) -> bool {
        !self.ranges().is_empty()
    }

    /// `chunks` is not empty.
    pub(super) fn open(&self, chunks: Range<u32>) {
        let (count, ranges) = (chunks.len() as u64, chunks.len().min(self.ranges.len()) as u64);
        let start = |range| chunks.start + (count * range / ranges) as u32;
        for (index, range) in (0..ranges).zip(&self.ranges) {
            range.0.0.store(ChunkRange::pack(start(index)..start(index + 1)), Relaxed);
        }
        self.unfinished.store(count as u32, Relaxed);
        self.range_count.store(ranges as u32, Relaxed);
    }

    fn ranges(&self) -> &[ChunkRange] {
        &self.ranges[..self.range_count.load(Relaxed) as usize]
    }

    /// Takes a chunk at each call, for as long as any is left.
    pub(super) fn take_for(&self, thread: usize) -> impl Iterator<Item = u32> {
        let ranges = self.ranges();
        let (before, rest) = ranges.split_at(thread % ranges.len());
        let own = std::iter::from_fn(|| rest[0].take(Range::next));
        let others = rest[1..].iter().chain(before);
        own.chain(others.flat_map(|range| std::iter::from_fn(|| range.take(Range::next_back))))
    }

    pub(super) fn untaken(&self) -> usize {
        self.ranges().iter().map(|range| ChunkRange::unpack(range.0.0.load(Relaxed)).len()).sum()
    }

    /// Records that this thread has finished `taken` chunks, at least one. True for the thread that completes the job.
    pub(super) fn finish(&self, taken: u32) -> bool {
        // Release publishes these chunks. Acquire lets the last thread pass everyone's on to the successors.
        self.unfinished.fetch_sub(taken, AcqRel) == taken
    }
}

/// What one thread remembers between one choice of a job and the next.
pub(super) struct Chooser {
    thread: usize,
    /// A job that this thread has made ready and not offered to others.
    kept: Option<u32>,
    /// The rank of its last job. The search of its own set starts there, so a large set is not rescanned for each job.
    last_rank: u32,
    /// The expected cost of the jobs that it has chosen since it last looked at every ready set.
    unchecked_ns: u32,
    /// How many jobs it has put in its ready set without waking a thread for them yet.
    pub(super) offered: usize,
}

impl Chooser {
    pub(super) fn new(thread: usize) -> Self {
        Self { thread, kept: None, last_rank: 0, unchecked_ns: PRIORITY_CHECK_NS, offered: 0 }
    }
}

#[derive(Clone, Copy)]
struct Priority {
    rank: u32,
    /// The ranks below this are at least one step more urgent.
    yields_below: u32,
    cost_ns: u32,
}

/// Edges, priorities and counters. It is kept from frame to frame for its memory.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) edges: Edges,
    /// By job.
    priorities: Vec<Priority>,
    /// By rank.
    jobs: Vec<u32>,
    /// Used only while sorting.
    paths: Vec<u64>,
    buckets: Vec<u32>,
    /// Used only while resetting.
    roots: Vec<u32>,
    ready: Vec<ReadySet>,
    pinned: ReadySet,
    /// Small chunked jobs that a thread is running, and that one with nothing else to do may join.
    joinable: ReadySet,
    /// For each job, the predecessors that have not finished.
    waiting: Vec<AtomicU32>,
    /// The first `chunked_jobs` are in use, in job order.
    chunks: Vec<Chunks>,
    chunked_jobs: usize,
    /// Unfinished jobs with no successor. Every other job leads to one, so only these need counting.
    sinks: CachePadded<AtomicU32>,
}

impl Plan {
    /// Ranks the jobs of `edges`, given what each is expected to take.
    ///
    /// This is a counting sort with a bounded number of buckets, so it takes linear time. Paths of nearly equal length
    /// share a bucket, and there keep the order of declaration.
    pub(crate) fn rank_jobs(&mut self, costs_ns: &[u32]) {
        let Self { edges, priorities, jobs, paths, buckets, .. } = self;
        let longest = edges.longest_paths(|job| costs_ns[job as usize].into(), paths);
        let bucket_count = paths.len().max(256) as u64;
        let shift = (longest / bucket_count + 1).max(PRIORITY_STEP_NS).next_power_of_two().ilog2();
        let bucket = |path: u64| ((longest - path) >> shift) as usize;

        buckets.clear();
        buckets.reserve(bucket_count as usize);
        buckets.resize(bucket(0) + 1, 0);
        paths.iter().for_each(|&path| buckets[bucket(path)] += 1);
        // Each count becomes the first rank of its bucket.
        buckets.iter_mut().fold(0, |first, count| first + std::mem::replace(count, first));
        priorities.clear();
        priorities.extend(paths.iter().zip(costs_ns).map(|(&path, &cost_ns)| Priority {
            rank: 0,
            yields_below: buckets[bucket(path).saturating_sub(1)],
            cost_ns,
        }));
        jobs.resize(paths.len(), 0);
        for ((priority, &path), job) in priorities.iter_mut().zip(&*paths).zip(0..) {
            priority.rank = buckets[bucket(path)];
            buckets[bucket(path)] += 1;
            jobs[priority.rank as usize] = job;
        }
    }

    /// Prepares for up to `threads` threads to run the jobs from `first` on. The earlier ones have finished.
    pub(super) fn reset(&mut self, first: u32, threads: usize) {
        let (edges, queues) = (&self.edges, threads.min(QUEUES_MAX));
        self.ready.resize_with(queues, ReadySet::default);
        self.ready.iter_mut().chain([&mut self.pinned, &mut self.joinable]).for_each(|set| set.reset(edges.jobs()));
        self.waiting.clear();
        self.waiting.extend((0..edges.jobs()).map(|job| AtomicU32::new(edges.predecessor_count(job))));
        for successor in (0..first).flat_map(|job| edges.successors(job)) {
            let waiting = &mut self.waiting[successor as usize];
            *waiting = AtomicU32::new(waiting.load(Relaxed) - 1);
        }

        let (mut sinks, mut pinned_end) = (0, 0);
        self.chunked_jobs = 0;
        self.roots.clear();
        self.roots.reserve(edges.jobs() as usize);
        for job in first..edges.jobs() {
            let (placement, rank) = (edges.placement(job), self.priorities[job as usize].rank);
            sinks += u32::from(edges.is_sink(job));
            if self.waiting[job as usize].load(Relaxed) == 0 {
                if placement == Placement::Caller { self.pinned.insert_unshared(rank) } else { self.roots.push(rank) }
            }
            match placement {
                Placement::Anywhere => {}
                Placement::Caller => pinned_end = pinned_end.max(rank + 1),
                Placement::Chunked => {
                    if self.chunks.len() == self.chunked_jobs {
                        self.chunks.push(Chunks::default());
                    }
                    let chunks = &mut self.chunks[self.chunked_jobs];
                    (chunks.job, chunks.range_count) = (job, AtomicU32::new(0));
                    chunks.ranges.resize_with(queues, ChunkRange::default);
                    self.chunked_jobs += 1;
                }
            }
        }
        let roots_per_set = self.roots.len().div_ceil(queues).max(1);
        for (set, roots) in self.ready.iter_mut().zip(self.roots.chunks(roots_per_set)) {
            roots.iter().for_each(|&rank| set.insert_unshared(rank));
        }
        self.sinks.0 = AtomicU32::new(sinks);
        // The caller searches this set after every job, so it is kept as short as it can be.
        self.pinned.words = pinned_end.div_ceil(64) as usize;
    }

    /// Takes the job that this thread should run next, if any is ready.
    pub(super) fn choose(&self, chooser: &mut Chooser) -> Option<u32> {
        let kept = chooser.kept.take();
        // Nobody else can run a pinned job, so it comes before anything that the caller could leave to others.
        if chooser.thread == CALLER
            && let Some(pinned) = self.pinned.lowest(0).filter(|&rank| self.pinned.take(rank))
        {
            kept.into_iter().for_each(|job| self.offer(job, chooser));
            return Some(self.jobs[pinned as usize]);
        }
        let nearby = kept.or_else(|| self.take_nearby(chooser));
        let mut rank_to_beat = u32::MAX;
        if let Some(job) = nearby {
            let Priority { rank, yields_below, cost_ns } = self.priorities[job as usize];
            (chooser.last_rank, chooser.unchecked_ns) = (rank, chooser.unchecked_ns.saturating_add(cost_ns));
            if cost_ns < SHORT_JOB_NS && chooser.unchecked_ns < PRIORITY_CHECK_NS {
                return nearby;
            }
            rank_to_beat = yields_below;
        }
        chooser.unchecked_ns = 0;
        loop {
            let lowest = self.ready.iter().filter_map(|set| Some((set.lowest(0)?, set))).min_by_key(|&(rank, _)| rank);
            let Some((rank, set)) = lowest.filter(|&(rank, _)| rank < rank_to_beat) else {
                return nearby.or_else(|| self.take_joinable());
            };
            if set.take(rank) {
                nearby.into_iter().for_each(|job| self.offer(job, chooser));
                chooser.last_rank = rank;
                return Some(self.jobs[rank as usize]);
            }
        }
    }

    /// Takes from the front of this thread's set, or a short job from the back of another's.
    fn take_nearby(&self, chooser: &Chooser) -> Option<u32> {
        let (own, job) = (self.set_of(chooser), |rank: u32| self.jobs[rank as usize]);
        let is_short = |&rank: &u32| self.priorities[job(rank) as usize].cost_ns < SHORT_JOB_NS;
        let (rank, set) = match own.lowest(chooser.last_rank).or_else(|| own.lowest(0)) {
            Some(rank) => (rank, own),
            None => {
                let mut others = self.ready.iter().filter(|&set| !std::ptr::eq(set, own));
                others.find_map(|set| Some((set.highest().filter(is_short)?, set)))?
            }
        };
        set.take(rank).then(|| job(rank))
    }

    fn take_joinable(&self) -> Option<u32> {
        let rank = std::iter::from_fn(|| self.joinable.lowest(0)).find(|&rank| self.joinable.take(rank))?;
        Some(self.jobs[rank as usize])
    }

    fn set_of(&self, chooser: &Chooser) -> &ReadySet {
        &self.ready[chooser.thread % QUEUES_MAX]
    }

    /// Lets any thread take `job`, which is ready and not pinned.
    pub(super) fn offer(&self, job: u32, chooser: &mut Chooser) {
        self.set_of(chooser).insert(self.priorities[job as usize].rank);
        chooser.offered += 1;
    }

    /// Lets another thread join the chunked `job`, which this one is running.
    pub(super) fn offer_chunks(&self, job: u32, chooser: &mut Chooser) {
        // The cost of a chunked job is that of one thread's share.
        let Priority { rank, cost_ns, .. } = self.priorities[job as usize];
        let is_small = u64::from(cost_ns) * (self.ready.len() as u64) < SMALL_CHUNKED_JOB_NS;
        if is_small { &self.joinable } else { self.set_of(chooser) }.insert(rank);
    }

    /// Records that `job` has finished. Of the jobs that this makes ready, the thread keeps the most urgent and offers
    /// the rest. True if one of them is pinned.
    pub(super) fn release_successors(&self, job: u32, chooser: &mut Chooser) -> bool {
        let mut any_pinned = false;
        for successor in self.edges.successors(job).filter(|&successor| self.release(successor)) {
            let rank = |job: u32| self.priorities[job as usize].rank;
            if self.edges.placement(successor) == Placement::Caller {
                self.pinned.insert(rank(successor));
                any_pinned = true;
            } else if chooser.kept.is_some_and(|kept| rank(kept) < rank(successor)) {
                self.offer(successor, chooser);
            } else if let Some(other) = chooser.kept.replace(successor) {
                self.offer(other, chooser);
            }
        }
        any_pinned
    }

    /// Records that one predecessor of `job` has finished. True for the last of them.
    fn release(&self, job: u32) -> bool {
        // Release publishes this predecessor's writes. Acquire lets the last one collect those of all the others.
        self.edges.predecessor_count(job) == 1 || self.waiting[job as usize].fetch_sub(1, AcqRel) == 1
    }

    /// Records that a job with no successor has finished. True when the frame has.
    pub(super) fn finish_sink(&self) -> bool {
        // Relaxed is enough: results reach the caller through the frame's slot.
        self.sinks.0.fetch_sub(1, Relaxed) == 1
    }

    /// How many jobs any thread could start now.
    pub(super) fn ready_count(&self) -> usize {
        self.ready.iter().chain([&self.joinable]).map(ReadySet::len).sum()
    }

    pub(super) fn has_pinned_ready(&self) -> bool {
        self.pinned.lowest(0).is_some()
    }

    pub(super) fn chunks(&self, job: u32) -> &Chunks {
        &self.chunks[self.chunks[..self.chunked_jobs].partition_point(|chunks| chunks.job < job)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{Declaration, Declarations};

    /// The jobs that a worker takes, in order, while the caller runs a chunked job of that cost beside a short one.
    fn taken_beside_chunks_of(cost_ns: u32) -> Vec<u32> {
        let (mut plan, mut caller, mut worker) = (Plan::default(), Chooser::new(CALLER), Chooser::new(1));
        let items = [Placement::Chunked, Placement::Anywhere].map(Declaration::job).into();
        plan.edges.update(&Declarations { resources: 0, items });
        plan.rank_jobs(&[cost_ns, 20_000]);
        plan.reset(0, 2);
        assert_eq!(plan.choose(&mut caller), Some(0));
        plan.offer_chunks(0, &mut caller);
        assert_eq!(plan.ready_count(), 2);
        std::iter::from_fn(|| plan.choose(&mut worker)).collect()
    }

    #[test]
    fn a_small_chunked_job_is_joined_last_and_a_large_one_by_its_priority() {
        crate::sync::model(|| assert_eq!([90_000, 110_000].map(taken_beside_chunks_of), [[1, 0], [0, 1]]));
    }
}
