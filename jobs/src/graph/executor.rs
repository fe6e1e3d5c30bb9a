//! Owns the threads and the memory, and decides when a frame is worth sharing.
#![expect(unsafe_code, reason = "starts jobs, as argued in `protocol`")]

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_tasks::TaskPool;
use bumpalo::Bump;

use super::declare::Graph;
use super::jobs::{JobSpan, Jobs, Running, SpanLog, lock};
use super::report::FrameReport;
use crate::affinity::Affinity;
use crate::protocol::{CALLER, JobRunner, Plan, ThreadContext, WorkerPool};
use crate::{JobPanic, threads};

/// About what it costs the caller to wake a worker. Less work than this is not worth a wake.
const WAKE_COST: Duration = Duration::from_micros(5);

/// About what it costs to pass a job to another core: a few cache lines have to follow it.
const HANDOVER_COST: Duration = Duration::from_nanos(250);

/// The most jobs between two looks at the clock while running alone. A look costs as much as several empty jobs.
const BATCH_MAX: u32 = 128;

fn is_worth_sharing(time: Duration, jobs: u32) -> bool {
    time > WAKE_COST + HANDOVER_COST * jobs
}

/// When the caller asks the workers for help. The result is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing {
    /// From the start, if the last frame's jobs took longer than handing them over would have. Otherwise the caller
    /// begins alone, in declaration order, and shares the rest as soon as jobs turn out to take that long.
    #[default]
    WhenItPays,
    /// In every frame.
    Always,
}

/// How to make an [`Executor`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExecutorOptions {
    /// Threads besides the caller. With none, jobs run in declaration order.
    pub workers: usize,
    /// Runs once on each worker, with its number from 1, before the executor is returned.
    pub on_worker_start: fn(usize),
    /// When workers are asked for help.
    pub sharing: Sharing,
    /// How long a thread without a job looks for one before it parks. The default is about the time a wake takes.
    pub spin: Duration,
    /// The size that each thread's scratch arena starts with. It grows if a job needs more.
    pub scratch_bytes: usize,
}

impl ExecutorOptions {
    /// The defaults, with `workers` threads besides the caller.
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            on_worker_start: |_| (),
            sharing: Sharing::default(),
            spin: Duration::from_micros(30),
            scratch_bytes: 256 << 10,
        }
    }
}

/// Runs one graph a frame, on the calling thread and its own workers.
pub struct Executor {
    pool: Arc<WorkerPool>,
    /// Dropping it joins the workers.
    _threads: Option<TaskPool>,
    affinity: Affinity,
    workers: usize,
    worker_limit: usize,
    sharing: Sharing,
    last_frame_was_worth_sharing: bool,
    context: ThreadContext,
    jobs: Jobs,
    plan: Plan,
    /// One for each thread while spans are recorded, else none.
    logs: Vec<SpanLog>,
    spans: Vec<JobSpan>,
}

impl Executor {
    /// An executor with `workers` threads besides the caller. One less than the cores is a good number.
    pub fn new(workers: usize) -> Self {
        Self::with_options(ExecutorOptions::new(workers))
    }

    /// An executor as described.
    pub fn with_options(options: ExecutorOptions) -> Self {
        let ExecutorOptions { workers, on_worker_start, sharing, spin, scratch_bytes } = options;
        let new_context = move |thread| ThreadContext { thread, scratch: Bump::with_capacity(scratch_bytes) };
        let context = new_context(CALLER);
        let pool = Arc::new(WorkerPool::new(workers, spin));
        let affinity = Affinity::new();
        let threads = (workers > 0).then(|| {
            let (pool, register) = (Arc::clone(&pool), affinity.thread_registration());
            threads::spawn_loops("frame worker", workers, move |thread| {
                let (pool, mut context) = (Arc::clone(&pool), new_context(thread));
                register();
                on_worker_start(thread);
                move || pool.run_worker(&mut context)
            })
        });
        Self {
            pool,
            _threads: threads,
            affinity,
            workers,
            worker_limit: workers,
            sharing,
            last_frame_was_worth_sharing: true,
            context,
            jobs: Jobs::default(),
            plan: Plan::default(),
            logs: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// The number of threads besides the caller.
    pub fn workers(&self) -> usize {
        self.workers
    }

    /// Lets at most `limit` workers help from now on, to leave cores to other threads.
    ///
    /// A worker that has to share its core can be preempted while it holds a job, and then the frame waits for it.
    pub fn limit_workers(&mut self, limit: usize) {
        self.worker_limit = limit.min(self.workers);
    }

    /// Whether frames record when and where each job ran. Off at first.
    pub fn record_spans(&mut self, record: bool) {
        self.logs.resize_with(if record { self.workers + 1 } else { 0 }, SpanLog::default);
    }

    /// The frame that ran last.
    pub fn last_frame(&self) -> FrameReport<'_> {
        FrameReport { jobs: &self.jobs, spans: &self.spans }
    }

    /// Declares a frame's jobs and runs them, with the result of running them in the order declared.
    ///
    /// # Errors
    /// If a job panics, the jobs that have not started are dropped unrun, and the error names it. The executor
    /// remains usable.
    pub fn run<'env>(&mut self, declare: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>)) -> Result<(), JobPanic> {
        if self.shares_from_the_start() {
            // A wake takes longer than declaring most graphs, and this one probably starts as wide as the last.
            self.affinity.avoid_current_core();
            self.pool.wake_early(self.worker_limit, self.plan.roots_for_workers());
        }
        self.jobs.clear();
        self.spans.clear();
        let jobs = &mut self.jobs;
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| declare(&mut Graph { jobs, marker: PhantomData }))) {
            // SAFETY: this is the caller's thread, `'env` is alive, and no job has been touched.
            unsafe { discard_from(0, &Running::new(&self.jobs, &[])) };
            resume_unwind(panic);
        }
        // SAFETY: the jobs were declared on this thread just now, and `'env` outlives this call.
        unsafe { self.execute() }
    }

    fn shares_from_the_start(&self) -> bool {
        self.worker_limit > 0 && (self.sharing == Sharing::Always || self.last_frame_was_worth_sharing)
    }

    /// # Safety
    /// The jobs are fresh, were declared on this thread, and what they borrow is alive.
    unsafe fn execute(&mut self) -> Result<(), JobPanic> {
        let declarations = &self.jobs.declarations;
        let jobs = self.jobs.len();
        // No thread has more than one span of a job.
        self.logs.iter().for_each(|log| lock(log).reserve(jobs as usize));
        self.spans.reserve(jobs as usize * self.logs.len());

        let running = Running::new(&self.jobs, &self.logs);
        let start = Instant::now();
        let first = if self.shares_from_the_start() {
            0
        } else {
            // SAFETY: passed on from the caller.
            unsafe { run_in_order(&running, &mut self.context, (self.worker_limit > 0).then_some(start)) }
        };
        if first < jobs {
            self.affinity.avoid_current_core();
            // SAFETY: the jobs before `first` are through, and `&mut self` rules out another frame.
            unsafe {
                self.pool.run((declarations, first), &running, &mut self.plan, &mut self.context, self.worker_limit)
            };
        }
        self.last_frame_was_worth_sharing = is_worth_sharing(start.elapsed(), jobs);

        self.logs.iter().for_each(|log| self.spans.append(&mut lock(log)));
        self.spans.sort_unstable_by_key(|span| (span.job, span.start));
        running.finish()
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.pool.stop();
    }
}

/// Runs jobs in declaration order, which needs no edges and no atomics. Returns how many are through.
///
/// Given the time that it started, it stops when the rest looks worth sharing: after a slow batch of jobs, or before
/// a chunked one. Batches begin at one job and grow.
///
/// # Safety
/// Like `Executor::execute`.
unsafe fn run_in_order(running: &Running<'_>, context: &mut ThreadContext, mut since: Option<Instant>) -> u32 {
    let jobs = running.jobs.len();
    let stop = since.and(running.jobs.first_chunked).unwrap_or(jobs);
    let (mut next, mut batch) = (0, 1);
    while next < stop {
        let end = next + batch.min(stop - next);
        for job in next..end {
            // SAFETY: every earlier job is through, and the later ones are untouched.
            unsafe {
                if running.run(job, context).is_err() {
                    // From the failed job itself, since a chunked one keeps its closure when it panics.
                    discard_from(job, running);
                    return jobs;
                }
            }
        }
        next = end;
        if let Some(since) = &mut since {
            let before = std::mem::replace(since, Instant::now());
            if is_worth_sharing(*since - before, batch) {
                break;
            }
        }
        batch = BATCH_MAX.min(4 * batch);
    }
    next
}

/// # Safety
/// This is the caller's thread, and no job from `first` on is running.
unsafe fn discard_from(first: u32, running: &Running<'_>) {
    for job in first..running.jobs.len() {
        // SAFETY: passed on from the caller. A panic here comes second to the one that is being handled.
        let _ = unsafe { running.discard(job) };
    }
}
