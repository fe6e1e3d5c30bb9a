//! Jobs whose every access loom checks, and a pool to run them.
#![expect(unsafe_code, reason = "loom's cells lend raw pointers, and panic if two uses are not ordered")]

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::sync::Notify;

use crate::cores::WorkerCores;
use crate::protocol::{
    CALLER, Declaration, Declarations, Failed, JobRunner, Kind, Placement, Plan, ThreadContext, WorkerPool,
};

/// Enough to catch the weakening of any one ordering. Each further one takes about ten times as long, and so does
/// a second worker, which therefore gets one fewer.
const PREEMPTIONS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Behaviour {
    Compute,
    /// In a chunked job, only the first chunk does.
    Fail,
    /// Blocks until a `Signal` job has run, or in a chunked job the other chunk. That takes a second thread.
    Await,
    Signal,
    /// A chunked job that finds no items.
    Empty,
    /// A chunked job that fails before its first chunk.
    FailToOpen,
    /// A chunked job whose first chunk was run before the frame was shared.
    Begun,
}

#[derive(Clone, Copy)]
pub struct Job {
    pub placement: Placement,
    pub reads: &'static [u32],
    pub behaviour: Behaviour,
}

/// Job `n` writes resource `n`, after reading those of the earlier jobs in `reads`.
pub const fn job(placement: Placement, reads: &'static [u32], behaviour: Behaviour) -> Job {
    Job { placement, reads, behaviour }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Declared,
    Opened,
    Ran,
    Dropped,
}

struct Cell<T>(UnsafeCell<T>);

impl<T: Copy> Cell<T> {
    fn get(&self) -> T {
        // SAFETY: loom runs one thread at a time.
        self.0.with(|value| unsafe { *value })
    }

    fn replace(&self, new: T) -> T {
        // SAFETY: as above.
        self.0.with_mut(|value| unsafe { value.replace(new) })
    }
}

struct Frame {
    jobs: &'static [Job],
    /// Stands for each job's closure in the arena.
    statuses: Vec<Cell<Status>>,
    resources: Vec<Vec<Cell<u32>>>,
    /// One for each job to wait on.
    signals: Vec<Notify>,
}

// SAFETY: that is what loom is checking.
unsafe impl Sync for Frame {}

impl Frame {
    fn perform(&self, job: u32, item: usize) -> Result<(), Failed> {
        let Job { reads, behaviour, .. } = self.jobs[job as usize];
        match (behaviour, item) {
            (Behaviour::Fail, 0) => return Err(Failed),
            (Behaviour::Await, 0) => self.signals[job as usize].wait(),
            (Behaviour::Signal, 0) => self.signals.iter().for_each(Notify::notify),
            (Behaviour::Await, 1) if self.is_chunked(job) => self.signals[job as usize].notify(),
            _ => {}
        }
        for input in reads.iter().flat_map(|&input| &self.resources[input as usize]) {
            input.get();
        }
        assert_eq!(self.resources[job as usize][item].replace(1), 0, "job {job} did item {item} twice");
        Ok(())
    }

    fn is_chunked(&self, job: u32) -> bool {
        self.jobs[job as usize].placement == Placement::Chunked
    }

    fn begin(&self, job: u32, status: Status) {
        assert_eq!(self.statuses[job as usize].replace(status), Status::Declared, "job {job} began twice");
        for &input in self.jobs[job as usize].reads {
            assert_eq!(self.statuses[input as usize].get(), Status::Ran, "job {job} began before job {input} had run");
        }
    }
}

impl JobRunner for Frame {
    unsafe fn run(&self, job: u32, context: &mut ThreadContext) -> Result<(), Failed> {
        assert!(context.thread == CALLER || self.jobs[job as usize].placement != Placement::Caller);
        self.begin(job, Status::Ran);
        (0..self.resources[job as usize].len()).try_for_each(|item| self.perform(job, item))
    }

    unsafe fn open(&self, job: u32) -> Result<Range<u32>, Failed> {
        self.begin(job, Status::Opened);
        let chunks = self.resources[job as usize].len() as u32;
        match self.jobs[job as usize].behaviour {
            Behaviour::Empty => Ok(0..0),
            Behaviour::FailToOpen => Err(Failed),
            Behaviour::Begun => self.perform(job, 0).map(|()| 1..chunks),
            _ => Ok(0..chunks),
        }
    }

    unsafe fn run_chunks(
        &self,
        job: u32,
        mut chunks: &mut dyn Iterator<Item = u32>,
        _: &mut ThreadContext,
    ) -> Result<(), Failed> {
        assert_eq!(self.statuses[job as usize].get(), Status::Opened);
        (&mut chunks).try_for_each(|item| self.perform(job, item as usize))
    }

    unsafe fn discard(&self, job: u32) -> Result<(), Failed> {
        let status = &self.statuses[job as usize];
        match status.get() {
            Status::Declared => status.replace(Status::Dropped),
            Status::Opened => status.replace(Status::Ran),
            Status::Ran | Status::Dropped => panic!("job {job} was dropped twice"),
        };
        Ok(())
    }
}

/// The caller's side of a pool.
pub struct Harness {
    pool: Arc<WorkerPool>,
    plan: Plan,
    context: ThreadContext,
    /// How many workers the next frame may use.
    pub worker_limit: usize,
    /// Every resource has this many items, and a chunked job has a chunk for each.
    pub items: usize,
    /// What each job is expected to take. Threads compare priorities before long jobs.
    pub cost_ns: u32,
    /// The jobs before this one are run before the frame is shared.
    pub first: u32,
}

impl Harness {
    pub fn wake_early(&self) {
        self.pool.wake_early(self.worker_limit);
    }

    /// Runs a frame, and then touches all its memory, as the next frame's declarations would.
    pub fn run(&mut self, jobs: &'static [Job]) -> Vec<Status> {
        let mut declarations = Declarations { resources: jobs.len() as u32, items: Vec::new() };
        for (job, number) in jobs.iter().zip(0..) {
            declarations.items.extend([Declaration::job(job.placement), Declaration::new(Kind::Write, number)]);
            declarations.items.extend(job.reads.iter().map(|&input| Declaration::new(Kind::Read, input)));
        }
        let frame = Frame {
            jobs,
            statuses: jobs.iter().map(|_| Cell(UnsafeCell::new(Status::Declared))).collect(),
            resources: jobs.iter().map(|_| (0..self.items).map(|_| Cell(UnsafeCell::new(0))).collect()).collect(),
            signals: jobs.iter().map(|_| Notify::new()).collect(),
        };
        self.plan.edges.update(&declarations);
        self.plan.rank_jobs(&vec![self.cost_ns; jobs.len()]);
        let workers = (self.worker_limit, &mut WorkerCores);
        // SAFETY: the plan is the frame's, and only this thread runs frames.
        unsafe {
            assert!((0..self.first).all(|job| frame.run(job, &mut self.context).is_ok()));
            self.pool.run((&mut self.plan, self.first), &frame, &mut self.context, workers);
        }

        let statuses: Vec<_> = frame.statuses.iter().map(|status| status.replace(Status::Declared)).collect();
        for ((job, items), &status) in jobs.iter().zip(&frame.resources).zip(&statuses) {
            let done: u32 = items.iter().map(|item| item.replace(0)).sum();
            let whole = status == Status::Ran
                && !matches!(job.behaviour, Behaviour::Fail | Behaviour::FailToOpen | Behaviour::Empty);
            assert!(!whole || done == self.items as u32, "a job ran, but not all of it");
        }
        statuses
    }
}

/// Checks `script` in every interleaving with a few preemptions. Each ends with a shutdown, and a thread
/// left asleep fails it as a deadlock.
pub fn model(workers: usize, script: fn(&mut Harness)) {
    model_with(PREEMPTIONS + 1 - workers, workers, script);
}

/// Like `model`, for a script that is too long for its number of preemptions.
pub fn model_with(preemptions: usize, workers: usize, script: fn(&mut Harness)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.check(move || {
        let new_context = |thread| ThreadContext { thread, scratch: bumpalo::Bump::new() };
        let pool = Arc::new(WorkerPool::new(workers, Duration::ZERO));
        let spawn = |thread| {
            let pool = Arc::clone(&pool);
            loom::thread::spawn(move || pool.run_worker(&mut new_context(thread)))
        };
        // Loom ends an execution only when every thread has returned, so they need no joining.
        (1..=workers).map(spawn).for_each(drop);
        let mut harness = Harness {
            pool,
            plan: Plan::default(),
            context: new_context(CALLER),
            worker_limit: workers,
            items: 2,
            cost_ns: 1,
            first: 0,
        };
        script(&mut harness);
        harness.pool.stop();
    });
}
