//! The loops of the caller and the workers.
#![expect(unsafe_code, reason = "starts jobs and erases the frame's lifetime, as argued in the module above")]

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bumpalo::Bump;

use super::edges::{Declarations, Placement};
use super::plan::Plan;
use super::sleep::Sleepers;
use super::slot::FrameSlot;
use crate::sync::{AtomicBool, AtomicUsize, Spin};

/// The number of the thread that runs the frame. Workers count from 1.
pub(crate) const CALLER: usize = 0;

/// The state that each thread has for itself.
pub(crate) struct ThreadContext {
    pub(crate) thread: usize,
    pub(crate) scratch: Bump,
}

/// A job panicked.
pub(crate) struct Failed;

/// The code of a frame's jobs. No method unwinds.
///
/// # Safety
/// An unsafe method may be called only where the job's placement allows, after all its predecessors are through. A job
/// gets one `run` or one `discard`. A chunked one may instead get one `open`, then each chunk at most once, and after
/// all of those one `discard`. A `discard` after a `run` does no harm.
pub(crate) trait JobRunner: Sync {
    /// Hints that this thread may run `job` soon.
    fn prefetch(&self, _job: u32) {}
    unsafe fn run(&self, job: u32, context: &mut ThreadContext) -> Result<(), Failed>;
    /// Returns the number of chunks.
    unsafe fn open(&self, job: u32, context: &mut ThreadContext) -> Result<usize, Failed>;
    unsafe fn run_chunks(
        &self,
        job: u32,
        chunks: &mut dyn Iterator<Item = usize>,
        context: &mut ThreadContext,
    ) -> Result<(), Failed>;
    /// Drops the job's closure.
    unsafe fn discard(&self, job: u32) -> Result<(), Failed>;
}

/// It lies on the caller's stack, and is aligned to share no cache line with what the caller writes there.
#[repr(align(128))]
struct Frame<'a> {
    plan: &'a Plan,
    runner: &'a dyn JobRunner,
    /// Set by a failure. Later jobs are dropped unrun but still release their successors, so the frame ends as any
    /// other does. Relaxed is enough: a successor of the failed job sees it through their edge.
    cancelled: AtomicBool,
}

impl Frame<'_> {
    fn check<T: Default>(&self, outcome: Result<T, Failed>) -> T {
        outcome.unwrap_or_else(|Failed| {
            self.cancelled.store(true, Relaxed);
            T::default()
        })
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

/// A bug in the protocol must not unwind past a frame that other threads are using.
struct AbortOnUnwind;

impl Drop for AbortOnUnwind {
    fn drop(&mut self) {
        crate::sync::abort();
    }
}

/// What the caller and the workers share between frames.
pub(crate) struct WorkerPool {
    slot: FrameSlot,
    sleepers: Sleepers,
    workers: usize,
    /// Workers with a higher number take no part in the frame.
    worker_limit: AtomicUsize,
    stopping: AtomicBool,
    spin: Duration,
}

impl WorkerPool {
    pub(crate) fn new(workers: usize, spin: Duration) -> Self {
        Self {
            slot: FrameSlot::new(),
            sleepers: Sleepers::new(workers + 1),
            workers,
            worker_limit: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
            spin,
        }
    }

    /// Runs the jobs from `first` on, with the help of up to `workers` workers if they wake in time.
    ///
    /// # Safety
    /// `runner` holds the jobs of `declarations`. Those before `first` have ended, and there is at least one more. No
    /// other call to `run` is in progress on this pool.
    pub(crate) unsafe fn run(
        &self,
        (declarations, first): (&Declarations, u32),
        runner: &dyn JobRunner,
        plan: &mut Plan,
        context: &mut ThreadContext,
        workers: usize,
    ) {
        plan.reset(declarations, first);
        let frame = Frame { plan, runner, cancelled: AtomicBool::new(false) };
        let plan = frame.plan;
        self.sleepers.register(CALLER);
        self.worker_limit.store(workers.min(self.workers), Relaxed);

        let guard = AbortOnUnwind;
        self.slot.open((&raw const frame).cast());
        self.wake_for_jobs(plan.roots_for_workers());
        let (mut spin, mut near) = (Spin::new(self.spin), first);
        loop {
            if let Some(job) = plan.ready_for_caller.claim(0).or_else(|| plan.ready.claim(near)) {
                self.run_from(&frame, job, context);
                near = job;
                spin.restart();
            } else if self.slot.is_closed_and_empty() {
                break;
            } else if !spin.again() {
                self.sleepers.sleep_unless(CALLER, || {
                    !plan.ready_for_caller.is_empty() || !plan.ready.is_empty() || self.slot.is_closed_and_empty()
                });
                spin.restart();
            }
        }
        std::mem::forget(guard);
    }

    /// Starts up to `count` of the first `workers` workers waking, ahead of a frame. Nothing depends on it but speed.
    pub(crate) fn wake_early(&self, workers: usize, count: usize) {
        self.sleepers.wake(1..workers.min(self.workers) + 1, count);
    }

    /// The loop of a worker: helps with frames until `stop`.
    pub(crate) fn run_worker(&self, context: &mut ThreadContext) {
        let (me, guard) = (context.thread, AbortOnUnwind);
        self.sleepers.register(me);
        while !self.stopping.load(Relaxed) {
            let mut spin = Spin::new(self.spin);
            loop {
                self.with_frame(me, |frame| self.help(frame, context, &mut spin));
                if !spin.again() {
                    break;
                }
            }
            self.sleepers.sleep_unless(me, || {
                self.stopping.load(Relaxed) || self.with_frame(me, |frame| !frame.plan.ready.is_empty()) == Some(true)
            });
        }
        std::mem::forget(guard);
    }

    /// Tells the workers to return from `run_worker`.
    pub(crate) fn stop(&self) {
        self.stopping.store(true, Relaxed);
        self.sleepers.wake(1..self.workers + 1, usize::MAX);
    }

    /// Calls `code` inside the slot, if there is a frame for worker `me`.
    fn with_frame<T>(&self, me: usize, code: impl FnOnce(&Frame<'_>) -> T) -> Option<T> {
        if me > self.worker_limit.load(Relaxed) {
            return None;
        }
        let frame = self.slot.enter()?;
        // SAFETY: `run` keeps the frame alive until we leave, and the reference cannot escape the code.
        let result = code(unsafe { &*frame.cast::<Frame<'_>>() });
        if self.slot.leave() {
            self.wake_caller();
        }
        Some(result)
    }

    fn help(&self, frame: &Frame<'_>, context: &mut ThreadContext, spin: &mut Spin) {
        let mut near = 0;
        loop {
            if let Some(job) = frame.plan.ready.claim(near) {
                self.run_from(frame, job, context);
                near = job;
                spin.restart();
            } else if !self.slot.is_open() || !spin.again() {
                return;
            }
        }
    }

    /// Runs a claimed job, and then one successor after another for as long as each makes one ready.
    fn run_from(&self, frame: &Frame<'_>, job: u32, context: &mut ThreadContext) {
        let mut next = Some(job);
        while let Some(job) = next {
            frame.plan.edges.successors(job).for_each(|successor| frame.runner.prefetch(successor));
            if frame.plan.edges.placement(job) != Placement::Chunked {
                // SAFETY: the job is ready and ours alone, and a pinned job is only ever handed to the caller.
                frame.check(unsafe {
                    if frame.is_cancelled() { frame.runner.discard(job) } else { frame.runner.run(job, context) }
                });
            } else if self.join_chunked(frame, job, context) {
                // SAFETY: every chunk is through, and only one thread is told so.
                frame.check(unsafe { frame.runner.discard(job) });
            } else {
                return;
            }
            next = self.release_successors(frame, job, context.thread);
        }
    }

    /// Runs chunks until none is left. True for the thread that completes the job.
    ///
    /// A thread that claims the job and finds more chunks left makes it ready again, so that another can join.
    fn join_chunked(&self, frame: &Frame<'_>, job: u32, context: &mut ThreadContext) -> bool {
        let chunks = frame.plan.chunks(job);
        let count = chunks.count().unwrap_or_else(|| {
            // SAFETY: the job is ready, and has not been offered to another thread yet, so it is ours alone.
            let count = if frame.is_cancelled() { 0 } else { frame.check(unsafe { frame.runner.open(job, context) }) };
            chunks.set_count(count);
            count
        });
        let Some(first) = chunks.claim(count) else { return count == 0 };
        if first + 1 < count {
            frame.plan.ready.insert(job);
            self.wake_for_jobs(count - first - 1);
        }
        let mut claimed = 0;
        let mut ours = std::iter::once(first)
            .chain(std::iter::from_fn(|| chunks.claim(count)))
            .inspect(|_| claimed += 1)
            .filter(|_| !frame.is_cancelled())
            .fuse();
        // SAFETY: the job is open, and each chunk's number is claimed once.
        frame.check(unsafe { frame.runner.run_chunks(job, &mut ours, context) });
        // After a failure the rest must still be counted off.
        ours.for_each(drop);
        chunks.finish(claimed, count)
    }

    /// Offers the jobs that `job` makes ready, except for one that this thread is to run next.
    fn release_successors(&self, frame: &Frame<'_>, job: u32, me: usize) -> Option<u32> {
        let plan = frame.plan;
        if plan.edges.is_sink(job) {
            if plan.finish_sink() {
                self.slot.close();
            }
            return None;
        }
        let (mut kept, mut offered) = (None, 0);
        let mut keep = |job| {
            if let Some(other) = kept.replace(job) {
                plan.ready.insert(other);
                offered += 1;
            }
        };
        for successor in plan.edges.successors(job).filter(|&successor| plan.release(successor)) {
            if plan.edges.placement(successor) != Placement::Caller {
                keep(successor);
                continue;
            }
            plan.ready_for_caller.insert(successor);
            if me != CALLER {
                self.wake_caller();
            }
        }
        // Nobody else can run a pinned job, so it comes before anything that the caller could leave to others.
        if me == CALLER
            && let Some(pinned) = plan.ready_for_caller.claim(0)
        {
            keep(pinned);
        }
        self.wake_for_jobs(offered);
        kept
    }

    /// Wakes a thread for each of `jobs` jobs just offered.
    fn wake_for_jobs(&self, jobs: usize) {
        if jobs > 0 {
            self.sleepers.wake(CALLER..self.worker_limit.load(Relaxed) + 1, jobs);
        }
    }

    fn wake_caller(&self) {
        self.sleepers.wake(CALLER..CALLER + 1, 1);
    }
}
