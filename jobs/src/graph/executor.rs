//! Owns the threads and the memory, and takes a frame from its declaration to its report.
#![expect(unsafe_code, reason = "starts jobs, as argued in `protocol`")]

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bumpalo::Bump;

use super::declare::Graph;
use super::estimates::Estimates;
use super::jobs::{JobSpan, JobTime, Jobs, Running, SpanLog, lock};
use super::report::FrameReport;
use super::sharing::{Parallelism, Sharing, SharingPolicy};
use crate::cores::{self, WorkerCores};
use crate::next_frame::FrameIntervals;
use crate::protocol::{CALLER, Failed, JobRunner, Placement, Plan, ThreadContext, WorkerPool};
use crate::threads::{Threads, WORKER_NUMBER};
use crate::{JobPanic, real_time};

/// How often a frame that runs alone reads the clock between jobs. A reading costs as much as several empty jobs.
const DEADLINE_CHECKS: u32 = 16;

/// How to make an [`Executor`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExecutorOptions {
    /// Threads besides the caller. With none, jobs run in declaration order.
    pub workers: usize,
    /// Runs once on each worker, with its number from 1, before the executor is returned. On Linux the executor sets
    /// each worker's affinity, so one that is set here does not last.
    pub on_worker_start: fn(usize),
    /// When workers are asked for help.
    pub sharing: Sharing,
    /// How long a worker spins after a frame before it parks. The default is about the time a wake takes. Within a frame
    /// threads spin six times as long, and at a steady frame rate also just before a frame. With zero, or if there are more
    /// threads than cores, they never spin.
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

/// The pool and its threads, which stop when this is dropped.
struct Workers {
    pool: Arc<WorkerPool>,
    threads: Threads,
}

impl Workers {
    fn start(options: &ExecutorOptions) -> Self {
        let ExecutorOptions { workers: mut count, on_worker_start, spin, scratch_bytes, .. } = *options;
        let spare_cores = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        loop {
            let pool = Arc::new(WorkerPool::new(count, if count <= spare_cores { spin } else { Duration::ZERO }));
            let shared = Arc::clone(&pool);
            let threads = Threads::spawn("frame worker", count, move |thread| {
                let pool = Arc::clone(&shared);
                let mut context = ThreadContext { thread, scratch: Bump::with_capacity(scratch_bytes) };
                WORKER_NUMBER.set(thread);
                on_worker_start(thread);
                move || pool.run_worker(&mut context)
            });
            let workers = Self { pool, threads };
            if workers.len() == count {
                return workers;
            }
            // Keeping all that started would leave the rest of the program unable to start any.
            count = spare_cores.min(workers.len() / 2);
        }
    }

    fn len(&self) -> usize {
        self.threads.started.len()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.pool.stop();
    }
}

/// Runs one graph a frame, on the calling thread and its own workers.
pub struct Executor {
    workers: Workers,
    cores: WorkerCores,
    worker_limit: usize,
    policy: SharingPolicy,
    intervals: FrameIntervals,
    context: ThreadContext,
    jobs: Jobs,
    /// The most declarations that a frame has had.
    largest_frame: usize,
    plan: Plan,
    /// False once there are new times to rank the jobs by.
    ranks_are_current: bool,
    estimates: Estimates,
    /// One for each job if the frame is timed, else none.
    times: Vec<JobTime>,
    /// Used only while finding the span.
    paths: Vec<u64>,
    parallelism: Parallelism,
    /// One for each thread while spans are recorded, else none.
    logs: Vec<SpanLog>,
    spans: Vec<JobSpan>,
}

impl Executor {
    /// An executor with `workers` threads besides the caller. One less than the cores is a good number.
    ///
    /// If the system refuses that many threads, it logs a warning and has fewer.
    pub fn new(workers: usize) -> Self {
        Self::with_options(ExecutorOptions::new(workers))
    }

    /// An executor as described.
    pub fn with_options(options: ExecutorOptions) -> Self {
        let workers = Workers::start(&options);
        Self {
            cores: WorkerCores::new(&workers.threads.started),
            worker_limit: workers.len(),
            workers,
            policy: SharingPolicy::new(options.sharing),
            intervals: FrameIntervals::default(),
            context: ThreadContext { thread: CALLER, scratch: Bump::with_capacity(options.scratch_bytes) },
            jobs: Jobs::new(),
            largest_frame: 0,
            plan: Plan::default(),
            ranks_are_current: false,
            estimates: Estimates::default(),
            times: Vec::new(),
            paths: Vec::new(),
            parallelism: Parallelism::default(),
            logs: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// The number of threads besides the caller.
    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    /// Lets at most `limit` workers help from now on, for example to save power or to measure how a frame scales.
    /// Background threads do not need it: they give way to workers.
    pub fn limit_workers(&mut self, limit: usize) {
        self.worker_limit = limit.min(self.workers());
    }

    /// Whether frames record when and where each job ran. Off at first.
    pub fn record_spans(&mut self, record: bool) {
        self.logs.resize_with(if record { self.workers() + 1 } else { 0 }, SpanLog::default);
    }

    /// Spins for `time` once in every job called `name`, to prove that a check notices.
    pub fn slow_down(&mut self, name: &str, time: Duration) {
        self.jobs.delays.push((name.to_owned(), time));
    }

    /// The frame that ran last.
    pub fn last_frame(&self) -> FrameReport<'_> {
        let parallelism = if self.spans.is_empty() { Parallelism::default() } else { self.parallelism };
        FrameReport { jobs: &self.jobs, spans: &self.spans, parallelism }
    }

    /// Declares a frame's jobs and runs them, with the result of running them in the order declared.
    ///
    /// # Errors
    /// If a job panics, the jobs that have not started are dropped unrun, and the error names it. The executor
    /// remains usable.
    pub fn run<'env>(&mut self, declare: impl for<'graph> FnOnce(&mut Graph<'graph, 'env>)) -> Result<(), JobPanic> {
        self.begin_frame();
        let jobs = &mut self.jobs;
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| declare(&mut Graph { jobs, marker: PhantomData }))) {
            // SAFETY: this is the caller's thread, `'env` is alive, and no job has been touched.
            unsafe { discard_from(0, &Running::new(&self.jobs, &[], &[])) };
            resume_unwind(panic);
        }
        // SAFETY: the jobs were declared on this thread just now, and `'env` outlives this call.
        unsafe { self.execute() }
    }

    fn begin_frame(&mut self) {
        cores::mark_frame_core();
        if let workers @ 1.. = self.policy.workers().min(self.worker_limit) {
            self.intervals.begin_frame(real_time());
            // A wake takes longer than declaring most graphs.
            self.cores.avoid_current_core();
            self.workers.pool.wake_early(workers);
        }
        self.jobs.clear();
        self.spans.clear();
        self.times.clear();
    }

    /// # Safety
    /// The jobs are fresh, were declared on this thread, and what they borrow is alive.
    unsafe fn execute(&mut self) -> Result<(), JobPanic> {
        let (jobs, size, start) = (self.jobs.len(), self.jobs.declarations.items.len(), Instant::now());
        // A thread has one span of a job, and the caller one more each time that it leaves a chunked job.
        let spans_per_thread = 2 * jobs as usize;
        self.logs.iter().for_each(|log| lock(&log.0).reserve(spans_per_thread));
        self.spans.reserve(spans_per_thread * self.logs.len());

        // The largest frame so far is shared and timed, so that all tables grow now and not in a later, settled frame.
        let is_largest = size > self.largest_frame;
        self.largest_frame = self.largest_frame.max(size);
        let mut workers = self.policy.workers().max(is_largest.into()).min(self.worker_limit);
        if !self.logs.is_empty() || self.worker_limit > 0 && (is_largest || self.policy.wants_times(jobs)) {
            self.times.resize_with(jobs as usize, JobTime::default);
        }

        let (mut first, mut interrupted, mut outcome) = (0, None, Ok(()));
        if workers == 0 {
            let deadline = (self.worker_limit > 0).then(|| start + self.policy.time_alone(jobs));
            let mut running = Running::new(&self.jobs, &self.times, &self.logs);
            // SAFETY: passed on from the caller.
            first = unsafe { run_in_order(&mut running, &mut self.context, deadline) };
            (workers, interrupted) = (self.worker_limit, running.interrupted.take());
            outcome = running.finish();
            if first < jobs {
                // The frame is heavier than expected, so the next one needs to know its jobs' times.
                self.times.resize_with(jobs as usize, JobTime::default);
            }
        }
        let is_shared = first < jobs;
        if is_shared {
            self.rank_jobs();
            self.cores.avoid_current_core();
            let mut running = Running::new(&self.jobs, &self.times, &self.logs);
            running.interrupted = interrupted;
            if let Some(next_start) = self.intervals.next_start() {
                self.workers.pool.next_frame.set(next_start);
            }
            let Self { workers: Workers { pool, .. }, plan, context, cores, .. } = self;
            // SAFETY: the plan is up to date, the jobs before `first` have finished, and `&mut self` rules out another
            // frame.
            unsafe { pool.run((plan, first), &running, context, (workers, cores)) };
            outcome = running.finish();
        }
        self.end_frame(start.elapsed(), is_shared);
        outcome
    }

    fn rank_jobs(&mut self) {
        let edges_changed = self.plan.edges.update(&self.jobs.declarations);
        let are_stale = !std::mem::replace(&mut self.ranks_are_current, true) || edges_changed;
        if are_stale || !self.times.is_empty() {
            self.estimates.identify(&self.jobs);
        }
        if are_stale {
            self.plan.rank_jobs(self.estimates.expected_ns());
        }
    }

    /// The last frame's [span](FrameReport::span), had each job taken `time(job, what it took)`. Use it to leave out a
    /// wait, or to see what a faster job would gain. It allocates nothing.
    pub fn span_with(&mut self, time: impl Fn(u32, Duration) -> Duration) -> Duration {
        if self.spans.is_empty() {
            return Duration::ZERO;
        }
        let took = |job: u32| Duration::from_nanos(self.times[job as usize].longest_chunk_ns());
        let cost = |job| crate::clock::nanoseconds(time(job, took(job)));
        Duration::from_nanos(self.plan.edges.longest_paths(cost, &mut self.paths))
    }

    /// Collects the spans, and learns from the times.
    fn end_frame(&mut self, duration: Duration, was_shared: bool) {
        self.logs.iter().for_each(|log| self.spans.append(&mut lock(&log.0)));
        self.spans.sort_unstable_by_key(|span| (span.job, span.start));
        if self.times.len() < self.jobs.len() as usize {
            return self.policy.after_untimed_frame(duration);
        }
        self.ranks_are_current = false;
        self.plan.edges.update(&self.jobs.declarations);
        let (edges, times, threads) = (&self.plan.edges, &self.times, self.worker_limit + 1);
        let pinned = times.iter().zip(0..).filter(|&(_, job)| edges.placement(job) == Placement::Caller);
        let [work, span, pinned] = [
            times.iter().map(JobTime::work_ns).sum(),
            edges.longest_paths(|job| times[job as usize].longest_chunk_ns(), &mut self.paths),
            pinned.map(|(time, _)| time.work_ns()).sum(),
        ]
        .map(Duration::from_nanos);
        self.parallelism = Parallelism { work, span, pinned };
        self.policy.after_timed_frame(duration, self.parallelism, self.jobs.len(), threads);
        if !was_shared {
            if self.policy.workers().min(self.worker_limit) == 0 {
                return;
            }
            self.estimates.identify(&self.jobs);
        }
        self.estimates.learn(times, threads);
    }
}

/// Runs jobs in declaration order, which needs no edges and no atomics, until `deadline` has passed. Returns how many
/// have finished. If it stops between the chunks of a job, it notes that in `running`.
///
/// # Safety
/// Like `Executor::execute`.
unsafe fn run_in_order(running: &mut Running<'_>, context: &mut ThreadContext, deadline: Option<Instant>) -> u32 {
    let is_late = || deadline.is_some_and(|deadline| Instant::now() > deadline);
    let jobs = running.jobs.len();
    let batch = jobs.div_ceil(DEADLINE_CHECKS);
    let mut next_check = batch;
    for job in 0..jobs {
        if job == next_check {
            if is_late() {
                return job;
            }
            next_check += batch;
        }
        // SAFETY: every earlier job has finished, and the later ones are untouched. A chunked job is opened, gets each
        // chunk at most once, and is discarded here unless it is interrupted.
        unsafe {
            let outcome = if running.jobs.is_chunked(job) {
                let rest = running.open(job).and_then(|mut rest| {
                    let mut until_late =
                        std::iter::from_fn(|| if rest.len() > 1 && is_late() { None } else { rest.next() });
                    running.run_chunks(job, &mut until_late, context)?;
                    Ok(rest)
                });
                match rest {
                    Ok(rest) if !rest.is_empty() => {
                        running.interrupted = Some((job, rest));
                        return job;
                    }
                    Ok(_) => running.discard(job),
                    Err(Failed) => running.discard(job).and(Err(Failed)),
                }
            } else {
                running.run(job, context)
            };
            if outcome.is_err() {
                discard_from(job + 1, running);
                break;
            }
        }
    }
    jobs
}

/// # Safety
/// This is the caller's thread, and no job from `first` on has been touched.
unsafe fn discard_from(first: u32, running: &Running<'_>) {
    for job in first..running.jobs.len() {
        // SAFETY: passed on from the caller. A panic here comes second to the one that is being handled.
        let _ = unsafe { running.discard(job) };
    }
}
