//! The loops of the caller and the workers, and how long-lived workers borrow a short-lived frame.
#![expect(unsafe_code, reason = "starts jobs and erases the frame's lifetime, as argued in the module above")]

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use bumpalo::Bump;

use super::edges::Placement;
use super::plan::{CALLER, Chooser, Plan};
use super::sleep::Sleepers;
use crate::sync::{
    AtomicBool, AtomicPtr, AtomicU32, AtomicUsize, NextFrameTime, Spin, WAKES_MAX, WorkerCores, park_timeout, thread,
};

/// How long a thread without a job goes on searching the ready sets. The frame cannot end while a worker does that, so
/// it is short: the rest of its spin is outside the frame, where being preempted delays nobody.
const SEARCH_TIME: Duration = Duration::from_micros(2);

/// A thread spins this many times as long in the middle of a frame as after one. More jobs are likely to come, and if it
/// parked, a background thread would take its core.
const SPIN_FACTOR_IN_FRAME: u32 = 6;

/// How often a parked caller checks that the workers that it waits for are running.
const STALL_CHECK_INTERVAL: Duration = Duration::from_micros(250);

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
/// A method may be called only where the job's placement allows. A job gets one `run`, after all its predecessors have
/// finished, or else one `discard`. A chunked job instead gets at most one `open`, after its predecessors, then each
/// chunk at most once, and after all of those one `discard`.
pub(crate) trait JobRunner: Sync {
    unsafe fn run(&self, job: u32, context: &mut ThreadContext) -> Result<(), Failed>;
    /// Returns the chunks that are to be run.
    unsafe fn open(&self, job: u32) -> Result<Range<u32>, Failed>;
    unsafe fn run_chunks(
        &self,
        job: u32,
        chunks: &mut dyn Iterator<Item = u32>,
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

/// The workers' only pointer to the frame. It is open while the frame has unfinished jobs, and counts the workers that
/// are using the pointer. The frame is over when it is closed and empty, so a frame never waits for a worker that is
/// asleep or still waking.
#[repr(align(128))]
struct FrameSlot {
    /// `OPEN`, plus the number of workers inside.
    state: AtomicU32,
    frame: AtomicPtr<()>,
}

impl FrameSlot {
    const OPEN: u32 = 1 << 31;

    /// The slot must be closed and empty.
    fn open(&self, frame: &Frame<'_>) {
        self.frame.store(std::ptr::from_ref(frame).cast_mut().cast(), Relaxed);
        // Release hands the pointer, and all that was written before the frame, to `enter`.
        self.state.store(Self::OPEN, Release);
    }

    fn close(&self) {
        self.state.fetch_and(!Self::OPEN, Relaxed);
    }

    fn is_open(&self) -> bool {
        self.state.load(Relaxed) & Self::OPEN != 0
    }

    fn is_closed_and_empty(&self) -> bool {
        // Acquire pairs with `leave`: all that workers did is visible, and the frame can be freed.
        self.state.load(Acquire) == 0
    }

    /// The frame, if the slot is open. It may be used until the matching `leave`.
    fn enter(&self) -> Option<*const ()> {
        // Acquire pairs with `open`. The pointer is read afterwards, so it belongs to the frame that counted us.
        self.state.fetch_update(Acquire, Relaxed, |state| (state & Self::OPEN != 0).then_some(state + 1)).ok()?;
        Some(self.frame.load(Relaxed).cast_const())
    }

    /// True if that left the slot closed and empty.
    fn leave(&self) -> bool {
        self.state.fetch_sub(1, Release) == 1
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
    /// The workers that took part in the last frame wake for this time, unless `spin` is zero.
    pub(crate) next_frame: NextFrameTime,
}

impl WorkerPool {
    pub(crate) fn new(workers: usize, spin: Duration) -> Self {
        Self {
            slot: FrameSlot { state: AtomicU32::new(0), frame: AtomicPtr::new(std::ptr::null_mut()) },
            sleepers: Sleepers::new(workers + 1),
            workers,
            worker_limit: AtomicUsize::new(0),
            stopping: AtomicBool::new(false),
            spin,
            next_frame: NextFrameTime::default(),
        }
    }

    /// Runs the jobs from `first` on, with the help of up to `workers` workers if they wake in time.
    ///
    /// # Safety
    /// `plan` has the edges of `runner`'s jobs, and has ranked them. Those before `first` have finished, and there is at
    /// least one more. No other call to `run` is in progress on this pool.
    pub(crate) unsafe fn run(
        &self,
        (plan, first): (&mut Plan, u32),
        runner: &dyn JobRunner,
        context: &mut ThreadContext,
        (workers, cores): (usize, &mut WorkerCores),
    ) {
        plan.reset(first, self.workers + 1);
        let frame = Frame { plan, runner, cancelled: AtomicBool::new(false) };
        self.sleepers.register(CALLER);
        self.worker_limit.store(workers.min(self.workers), Relaxed);

        let guard = AbortOnUnwind;
        self.slot.open(&frame);
        loop {
            self.run_ready_jobs(&frame, context, || self.slot.is_closed_and_empty());
            if self.slot.is_closed_and_empty() {
                break;
            }
            self.wait_for_workers(frame.plan, cores);
        }
        std::mem::forget(guard);
    }

    /// The caller's wait for another job or for the end of the frame. If a worker has been preempted meanwhile, the
    /// caller gives it its own core to finish on.
    fn wait_for_workers(&self, plan: &Plan, cores: &mut WorkerCores) {
        let mut spin = Spin::default();
        let has_reason = || plan.has_pinned_ready() || plan.ready_count() > 0 || self.slot.is_closed_and_empty();
        self.sleepers.wait_unless(CALLER, has_reason, || {
            if spin.again(self.spin * SPIN_FACTOR_IN_FRAME) {
                return;
            }
            if cores.lend_to_preempted(|worker| !self.sleepers.is_asleep(worker)) {
                thread::park();
            } else {
                park_timeout(STALL_CHECK_INTERVAL);
            }
        });
        cores.avoid_current_core();
    }

    /// Starts the first `workers` workers waking, ahead of a frame. Nothing depends on it but speed.
    pub(crate) fn wake_early(&self, workers: usize) {
        self.sleepers.wake(1..workers.min(self.workers) + 1, WAKES_MAX);
    }

    /// The loop of a worker: helps with frames until `stop`.
    pub(crate) fn run_worker(&self, context: &mut ThreadContext) {
        let (me, guard) = (context.thread, AbortOnUnwind);
        self.sleepers.register(me);
        while !self.stopping.load(Relaxed) {
            self.with_frame(me, |frame| self.run_ready_jobs(frame, context, || !self.slot.is_open()));
            let mut spin = Spin::default();
            let has_reason = || {
                self.stopping.load(Relaxed) || self.with_frame(me, |frame| frame.plan.ready_count() > 0) == Some(true)
            };
            self.sleepers.wait_unless(me, has_reason, || {
                if spin.again(if self.slot.is_open() { self.spin * SPIN_FACTOR_IN_FRAME } else { self.spin }) {
                    return;
                }
                if self.spin.is_zero() || me > self.worker_limit.load(Relaxed) {
                    thread::park();
                } else if self.next_frame.park_unless_due() {
                    spin = Spin::default();
                }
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
        // SAFETY: `run` keeps the frame alive until we leave, and the reference cannot escape `code`.
        let result = code(unsafe { &*frame.cast::<Frame<'_>>() });
        if self.slot.leave() {
            self.wake_caller();
        }
        Some(result)
    }

    /// Runs jobs until none has been ready for a moment, or none is and `is_over`.
    fn run_ready_jobs(&self, frame: &Frame<'_>, context: &mut ThreadContext, is_over: impl Fn() -> bool) {
        let (plan, mut chooser, mut spin) = (frame.plan, Chooser::new(context.thread), Spin::default());
        let mut is_first = true;
        loop {
            let Some(job) = plan.choose(&mut chooser) else {
                if is_over() || !spin.again(SEARCH_TIME) {
                    return;
                }
                continue;
            };
            // Whoever woke this thread woke only a few, so it wakes more for the jobs that are left.
            if std::mem::take(&mut is_first) {
                chooser.offered = plan.ready_count();
            }
            self.wake_for_offers(&mut chooser);
            spin = Spin::default();

            if plan.edges.placement(job) != Placement::Chunked {
                // SAFETY: the job is ready and ours alone, and a pinned job is only ever handed to the caller.
                frame.check(unsafe {
                    if frame.is_cancelled() { frame.runner.discard(job) } else { frame.runner.run(job, context) }
                });
            } else if self.run_chunks(frame, job, context, &mut chooser) {
                // SAFETY: every chunk has finished, and only one thread is told so.
                frame.check(unsafe { frame.runner.discard(job) });
            } else {
                continue;
            }

            if plan.edges.is_sink(job) && plan.finish_sink() {
                self.slot.close();
            } else if plan.release_successors(job, &mut chooser) && context.thread != CALLER {
                self.wake_caller();
            }
        }
    }

    /// Runs chunks until none is left. True for the thread that completes the job.
    ///
    /// A thread that takes the job and finds more than one chunk offers the job again, so that another can join.
    fn run_chunks(&self, frame: &Frame<'_>, job: u32, context: &mut ThreadContext, chooser: &mut Chooser) -> bool {
        let (plan, chunks, me) = (frame.plan, frame.plan.chunks(job), context.thread);
        if !chunks.is_open() {
            if frame.is_cancelled() {
                return true;
            }
            // SAFETY: the job is ready, and has not been offered again yet, so it is ours alone.
            let Some(mut all) = frame.check(unsafe { frame.runner.open(job) }.map(Some)) else { return true };
            if all.len() <= 1 {
                // SAFETY: the job is open, and still ours alone.
                frame.check(unsafe { frame.runner.run_chunks(job, &mut all, context) });
                return true;
            }
            chunks.open(all);
        }
        let mut rest = chunks.take_for(me);
        let Some(first) = rest.next() else { return false };
        if let untaken @ 1.. = chunks.untaken() {
            plan.offer_chunks(job, chooser);
            chooser.offered = untaken;
            self.wake_for_offers(chooser);
        }
        // The caller leaves for a pinned job. The chunks that it leaves are on offer, or another thread has joined.
        let next = || if me == CALLER && plan.has_pinned_ready() { None } else { rest.next() };
        let mut taken = 0;
        let ours = std::iter::once(first).chain(std::iter::from_fn(next)).inspect(|_| taken += 1);
        let mut ours = ours.filter(|_| !frame.is_cancelled()).fuse();
        // SAFETY: the job is open, and each chunk is taken once.
        frame.check(unsafe { frame.runner.run_chunks(job, &mut ours, context) });
        // After a failure the rest must still be counted.
        ours.for_each(drop);
        chunks.finish(taken)
    }

    fn wake_for_offers(&self, chooser: &mut Chooser) {
        if let offered @ 1.. = std::mem::take(&mut chooser.offered) {
            self.sleepers.wake(CALLER..self.worker_limit.load(Relaxed) + 1, offered.min(WAKES_MAX));
        }
    }

    fn wake_caller(&self) {
        self.sleepers.wake(CALLER..CALLER + 1, 1);
    }
}
