//! The loops of the caller and the workers.
#![expect(unsafe_code, reason = "starts jobs and erases the frame's lifetime, as argued in the module above")]

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bumpalo::Bump;

use super::gate::Gate;
use super::outline::{Outline, Placement};
use super::plan::Plan;
use super::sleep::Sleepers;
use crate::sync::{AtomicBool, AtomicUsize, Spin};

/// The number of the thread that runs the frame. Workers count from 1.
pub(crate) const CALLER: usize = 0;

/// What one thread brings to a job.
pub(crate) struct Seat {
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
pub(crate) trait Work: Sync {
    /// Hints that this thread may run `job` soon.
    fn prefetch(&self, _job: u32) {}
    unsafe fn run(&self, job: u32, seat: &mut Seat) -> Result<(), Failed>;
    /// Returns the number of chunks.
    unsafe fn open(&self, job: u32, seat: &mut Seat) -> Result<usize, Failed>;
    unsafe fn run_chunks(
        &self,
        job: u32,
        chunks: &mut dyn Iterator<Item = usize>,
        seat: &mut Seat,
    ) -> Result<(), Failed>;
    /// Drops the job's closure.
    unsafe fn discard(&self, job: u32) -> Result<(), Failed>;
}

/// It lies on the caller's stack, and is aligned to share no cache line with what the caller writes there.
#[repr(align(128))]
struct Frame<'a> {
    plan: &'a Plan,
    work: &'a dyn Work,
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
pub(crate) struct Crew {
    gate: Gate,
    sleepers: Sleepers,
    workers: usize,
    /// Workers with a higher number sit the frame out.
    enlisted: AtomicUsize,
    stopping: AtomicBool,
    spin: Duration,
}

impl Crew {
    pub(crate) fn new(workers: usize, spin: Duration) -> Self {
        Self {
            gate: Gate::new(),
            sleepers: Sleepers::new(workers + 1),
            workers,
            enlisted: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
            spin,
        }
    }

    /// Runs the jobs from `first` on, with the help of up to `workers` workers if they turn up.
    ///
    /// # Safety
    /// `work` holds the jobs of `outline`. Those before `first` are through, and there is at least one more. No other
    /// call to `run` is in progress on this crew.
    pub(crate) unsafe fn run(
        &self,
        (outline, first): (&Outline, u32),
        work: &dyn Work,
        plan: &mut Plan,
        seat: &mut Seat,
        workers: usize,
    ) {
        plan.reset(outline, first);
        let frame = Frame { plan, work, cancelled: AtomicBool::new(false) };
        let plan = frame.plan;
        self.sleepers.register(CALLER);
        self.enlisted.store(workers.min(self.workers), Relaxed);

        let guard = AbortOnUnwind;
        self.gate.open((&raw const frame).cast());
        self.summon(plan.roots_for_workers());
        let (mut spin, mut near) = (Spin::new(self.spin), first);
        loop {
            if let Some(job) = plan.ready_for_caller.claim(0).or_else(|| plan.ready.claim(near)) {
                self.run_from(&frame, job, seat);
                near = job;
                spin.restart();
            } else if self.gate.is_deserted() {
                break;
            } else if !spin.again() {
                self.sleepers.sleep_unless(CALLER, || {
                    !plan.ready_for_caller.is_empty() || !plan.ready.is_empty() || self.gate.is_deserted()
                });
                spin.restart();
            }
        }
        std::mem::forget(guard);
    }

    /// Starts up to `count` of the first `workers` workers waking, ahead of a frame. It is only ever a head start.
    pub(crate) fn rouse(&self, workers: usize, count: usize) {
        self.sleepers.wake(1..workers.min(self.workers) + 1, count);
    }

    /// A worker's whole life: helps with frames until `stop`.
    pub(crate) fn serve(&self, seat: &mut Seat) {
        let (me, guard) = (seat.thread, AbortOnUnwind);
        self.sleepers.register(me);
        while !self.stopping.load(Relaxed) {
            let mut spin = Spin::new(self.spin);
            loop {
                self.visit(me, |frame| self.help(frame, seat, &mut spin));
                if !spin.again() {
                    break;
                }
            }
            self.sleepers.sleep_unless(me, || {
                self.stopping.load(Relaxed) || self.visit(me, |frame| !frame.plan.ready.is_empty()) == Some(true)
            });
        }
        std::mem::forget(guard);
    }

    /// Tells the workers to return from `serve`.
    pub(crate) fn stop(&self) {
        self.stopping.store(true, Relaxed);
        self.sleepers.wake(1..self.workers + 1, usize::MAX);
    }

    /// Calls `visitor` inside the gate, if there is a frame for worker `me`.
    fn visit<T>(&self, me: usize, visitor: impl FnOnce(&Frame<'_>) -> T) -> Option<T> {
        if me > self.enlisted.load(Relaxed) {
            return None;
        }
        let frame = self.gate.enter()?;
        // SAFETY: `run` keeps the frame alive until we leave, and the reference cannot escape the visitor.
        let result = visitor(unsafe { &*frame.cast::<Frame<'_>>() });
        if self.gate.leave() {
            self.wake_caller();
        }
        Some(result)
    }

    fn help(&self, frame: &Frame<'_>, seat: &mut Seat, spin: &mut Spin) {
        let mut near = 0;
        loop {
            if let Some(job) = frame.plan.ready.claim(near) {
                self.run_from(frame, job, seat);
                near = job;
                spin.restart();
            } else if !self.gate.is_open() || !spin.again() {
                return;
            }
        }
    }

    /// Runs a claimed job, and then one successor after another for as long as each makes one ready.
    fn run_from(&self, frame: &Frame<'_>, job: u32, seat: &mut Seat) {
        let mut next = Some(job);
        while let Some(job) = next {
            frame.plan.edges.successors(job).for_each(|successor| frame.work.prefetch(successor));
            if frame.plan.edges.placement(job) != Placement::Chunked {
                // SAFETY: the job is ready and ours alone, and a pinned job is only ever handed to the caller.
                frame.check(unsafe {
                    if frame.is_cancelled() { frame.work.discard(job) } else { frame.work.run(job, seat) }
                });
            } else if self.join_chunked(frame, job, seat) {
                // SAFETY: every chunk is through, and only one thread is told so.
                frame.check(unsafe { frame.work.discard(job) });
            } else {
                return;
            }
            next = self.release_successors(frame, job, seat.thread);
        }
    }

    /// Runs chunks until none is left. True for the thread that completes the job.
    ///
    /// The job's ready bit is a baton: whoever takes it and finds chunks to spare puts it back for one more thread.
    fn join_chunked(&self, frame: &Frame<'_>, job: u32, seat: &mut Seat) -> bool {
        let chunks = frame.plan.chunks(job);
        let count = chunks.count().unwrap_or_else(|| {
            // SAFETY: the job is ready, and the baton has not been passed yet, so it is ours alone.
            let count = if frame.is_cancelled() { 0 } else { frame.check(unsafe { frame.work.open(job, seat) }) };
            chunks.set_count(count);
            count
        });
        let Some(first) = chunks.claim(count) else { return count == 0 };
        if first + 1 < count {
            frame.plan.ready.insert(job);
            self.summon(count - first - 1);
        }
        let mut claimed = 0;
        let mut ours = std::iter::once(first)
            .chain(std::iter::from_fn(|| chunks.claim(count)))
            .inspect(|_| claimed += 1)
            .filter(|_| !frame.is_cancelled())
            .fuse();
        // SAFETY: the job is open, and each chunk's number is claimed once.
        frame.check(unsafe { frame.work.run_chunks(job, &mut ours, seat) });
        // After a failure the rest must still be counted off.
        ours.for_each(drop);
        chunks.finish(claimed, count)
    }

    /// Offers the jobs that `job` makes ready, except for one that this thread is to run next.
    fn release_successors(&self, frame: &Frame<'_>, job: u32, me: usize) -> Option<u32> {
        let plan = frame.plan;
        if plan.edges.is_sink(job) {
            if plan.finish_sink() {
                self.gate.close();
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
        self.summon(offered);
        kept
    }

    /// Wakes a thread for each of `jobs` jobs just offered.
    fn summon(&self, jobs: usize) {
        if jobs > 0 {
            self.sleepers.wake(CALLER..self.enlisted.load(Relaxed) + 1, jobs);
        }
    }

    fn wake_caller(&self) {
        self.sleepers.wake(CALLER..CALLER + 1, 1);
    }
}
