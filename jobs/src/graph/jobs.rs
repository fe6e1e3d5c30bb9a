//! A frame's declared jobs, and the calls into their code.
#![expect(unsafe_code, reason = "follows pointers into the arena, as argued in `protocol`")]

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bumpalo::Bump;

use super::body::Body;
use crate::clock::{nanoseconds, spin_for};
use crate::panic::catch_panic;
use crate::protocol::{CachePadded, Declaration, Declarations, Failed, JobRunner, ThreadContext};
use crate::threads::WORKER_NUMBER;
use crate::{JobPanic, Lane, real_time, telemetry};

/// Room for some hundreds of bodies, or the results of some thousands of chunks. A few more then allocate nothing.
const ARENA_BYTES: usize = 64 << 10;

/// What a frame declared. It is kept from frame to frame for its memory.
pub(super) struct Jobs {
    /// Holds the bodies.
    pub(super) arena: Bump,
    /// Holds what chunks return. Their number is known only when a job is opened, which any thread may do.
    results: Mutex<Bump>,
    pub(super) declarations: Declarations,
    /// The name and address of each resource.
    resources: Vec<(&'static str, usize)>,
    /// In job order. They are followed only during `Executor::run`.
    bodies: Vec<Body>,
    /// In job order. Running a job does not need its name, so they are kept apart.
    names: Vec<&'static str>,
    /// In job order, for the few jobs that have one.
    lanes: Vec<(u32, Lane)>,
    /// The time to waste in the jobs of each name. It outlasts the frame.
    pub(super) delays: Vec<(String, Duration)>,
}

// SAFETY: between frames the bodies are never followed, and the rest is plain data.
unsafe impl Send for Jobs {}

impl Jobs {
    pub(super) fn new() -> Self {
        Self {
            arena: Bump::with_capacity(ARENA_BYTES),
            results: Mutex::new(Bump::with_capacity(ARENA_BYTES)),
            declarations: Declarations::default(),
            resources: Vec::new(),
            bodies: Vec::new(),
            names: Vec::new(),
            lanes: Vec::new(),
            delays: Vec::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.arena.reset();
        self.results.get_mut().unwrap_or_else(PoisonError::into_inner).reset();
        self.declarations.resources = 0;
        self.declarations.items.clear();
        self.resources.clear();
        self.bodies.clear();
        self.names.clear();
        self.lanes.clear();
    }

    /// Returns its number.
    #[inline]
    pub(super) fn add_resource(&mut self, name: &'static str, address: usize) -> u32 {
        let number = self.declarations.resources;
        assert!(number < Declaration::NUMBER_LIMIT, "the graph is too large");
        self.declarations.resources = number + 1;
        self.resources.push((name, address));
        number
    }

    pub(super) fn resource_name(&self, resource: u32) -> &'static str {
        self.resources[resource as usize].0
    }

    pub(super) fn resource_address(&self, resource: u32) -> usize {
        self.resources[resource as usize].1
    }

    #[inline]
    pub(super) fn push(&mut self, name: &'static str, body: Body) {
        self.bodies.push(body);
        self.names.push(name);
    }

    pub(super) fn len(&self) -> u32 {
        u32::try_from(self.names.len()).expect("the graph is too large")
    }

    pub(super) fn is_chunked(&self, job: u32) -> bool {
        matches!(self.bodies[job as usize], Body::Chunked(_))
    }

    pub(super) fn tag_last(&mut self, lane: Lane) {
        let job = self.len() - 1;
        self.lanes.pop_if(|(tagged, _)| *tagged == job);
        self.lanes.push((job, lane));
    }

    pub(super) fn name(&self, job: u32) -> &'static str {
        self.names[job as usize]
    }

    fn delay(&self, job: u32) -> Duration {
        self.delays.iter().filter(|(name, _)| name == self.name(job)).map(|(_, time)| *time).sum()
    }

    pub(super) fn lane(&self, job: u32) -> Option<Lane> {
        self.lanes.binary_search_by_key(&job, |&(tagged, _)| tagged).ok().map(|index| self.lanes[index].1)
    }
}

/// When and where a job ran. A chunked job has one for each time that a thread joined it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobSpan {
    /// Its place in declaration order.
    pub job: u32,
    /// The job's name.
    pub name: &'static str,
    /// The lane that it was tagged with.
    pub lane: Option<Lane>,
    /// 0 for the caller; workers count from 1.
    pub thread: usize,
    /// As [`real_time`].
    pub start: Duration,
    /// Likewise.
    pub end: Duration,
    /// The longest single chunk in it. A job that is not chunked counts as one chunk.
    pub longest_chunk: Duration,
}

/// One thread's spans. Only that thread locks it during a frame.
pub(super) type SpanLog = CachePadded<Mutex<Vec<JobSpan>>>;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

/// How long a job took, or zeroes if it was not timed. It is read only after the frame.
#[derive(Default)]
pub(super) struct JobTime {
    work_ns: AtomicU64,
    longest_chunk_ns: AtomicU64,
}

impl JobTime {
    /// On all threads together.
    pub(super) fn work_ns(&self) -> u64 {
        self.work_ns.load(Relaxed)
    }

    pub(super) fn longest_chunk_ns(&self) -> u64 {
        self.longest_chunk_ns.load(Relaxed)
    }
}

/// The jobs while they run. It is aligned to share no cache line with the rest of the caller's stack.
#[repr(align(128))]
pub(super) struct Running<'a> {
    pub(super) jobs: &'a Jobs,
    /// One for each job, or none when jobs are not timed.
    times: &'a [JobTime],
    /// One for each thread, or none when spans are off. Spans need `times`.
    logs: &'a [SpanLog],
    /// Whether jobs are timed or slowed, or a Tracy viewer is attached.
    observed: bool,
    /// A chunked job that the caller began alone and has opened already, with the chunks that it has not run.
    pub(super) interrupted: Option<(u32, Range<u32>)>,
    /// The first panic.
    failure: Mutex<Option<JobPanic>>,
}

// SAFETY: the arena of bodies is not touched while jobs run, and `JobRunner`'s contract says which thread may follow
// which body. `Graph` requires `Send` of a body that is not pinned, and `Sync` of what chunks share.
unsafe impl Sync for Running<'_> {}

impl<'a> Running<'a> {
    pub(super) fn new(jobs: &'a Jobs, times: &'a [JobTime], logs: &'a [SpanLog]) -> Self {
        let observed = !times.is_empty() || !jobs.delays.is_empty() || telemetry::is_connected();
        Self { jobs, times, logs, observed, interrupted: None, failure: Mutex::new(None) }
    }

    pub(super) fn finish(self) -> Result<(), JobPanic> {
        lock(&self.failure).take().map_or(Ok(()), Err)
    }

    #[inline]
    fn catch_panic<T>(&self, job: u32, code: impl FnOnce() -> T) -> Result<T, Failed> {
        catch_panic(|| self.jobs.name(job), code).map_err(|panic| self.fail(panic))
    }

    #[cold]
    fn fail(&self, panic: JobPanic) -> Failed {
        lock(&self.failure).get_or_insert(panic);
        Failed
    }

    /// Calls `run` for each of `chunks`, inside a Tracy zone, and times them with one reading of the clock for each.
    #[inline(never)]
    fn observe(
        &self,
        job: u32,
        chunks: impl Iterator<Item = u32>,
        thread: usize,
        mut run: impl FnMut(u32),
    ) -> Result<(), Failed> {
        let _zone = telemetry::is_connected().then(|| {
            let zone = telemetry::zone(self.jobs.name(job));
            self.jobs.lane(job).into_iter().fold(zone, |zone, lane| zone.color(lane.color()))
        });
        let Some(time) = self.times.get(job as usize) else { return self.catch_panic(job, || chunks.for_each(run)) };
        let start = real_time();
        let (mut end, mut longest_chunk) = (start, Duration::ZERO);
        let outcome = self.catch_panic(job, || {
            for chunk in chunks {
                run(chunk);
                let before = std::mem::replace(&mut end, real_time());
                longest_chunk = longest_chunk.max(end - before);
            }
        });
        let (work_ns, longest_chunk_ns) = (nanoseconds(end - start), nanoseconds(longest_chunk));
        if self.jobs.is_chunked(job) {
            time.work_ns.fetch_add(work_ns, Relaxed);
            time.longest_chunk_ns.fetch_max(longest_chunk_ns, Relaxed);
        } else {
            time.work_ns.store(work_ns, Relaxed);
            time.longest_chunk_ns.store(longest_chunk_ns, Relaxed);
        }
        if let Some(log) = self.logs.get(thread) {
            let (name, lane) = (self.jobs.name(job), self.jobs.lane(job));
            lock(&log.0).push(JobSpan { job, name, lane, thread, start, end, longest_chunk });
        }
        outcome
    }
}

impl JobRunner for Running<'_> {
    #[inline(always)]
    unsafe fn run(&self, job: u32, context: &mut ThreadContext) -> Result<(), Failed> {
        let Body::Whole(mut body) = self.jobs.bodies[job as usize] else { unreachable!("a chunked job is opened") };
        // SAFETY: the body is ours alone, its predecessors include every job that conflicts with it, and this is called
        // once below.
        let mut run = || unsafe { body.as_mut().run(&mut context.scratch) };
        if !self.observed {
            return self.catch_panic(job, run);
        }
        self.observe(job, 0..1, context.thread, |_| {
            run();
            spin_for(self.jobs.delay(job));
        })
    }

    unsafe fn open(&self, job: u32) -> Result<Range<u32>, Failed> {
        if let Some((_, chunks)) = self.interrupted.as_ref().filter(|(interrupted, _)| *interrupted == job) {
            return Ok(chunks.clone());
        }
        let Body::Chunked(body) = self.jobs.bodies[job as usize] else { unreachable!("a whole job is run") };
        // The delay is a chunk of its own, so that a job without chunks has it too.
        if self.observed && !self.jobs.delay(job).is_zero() {
            self.observe(job, 0..1, WORKER_NUMBER.get(), |_| spin_for(self.jobs.delay(job)))?;
        }
        // SAFETY: as in `run`. Its successors wait for the last chunk.
        self.catch_panic(job, || 0..unsafe { body.read().as_mut().open(&self.jobs.results) })
    }

    unsafe fn run_chunks(
        &self,
        job: u32,
        chunks: &mut dyn Iterator<Item = u32>,
        context: &mut ThreadContext,
    ) -> Result<(), Failed> {
        let Body::Chunked(body) = self.jobs.bodies[job as usize] else { unreachable!("a whole job is run") };
        // SAFETY: an open body is only read, and each chunk comes up once.
        let run = |chunk| unsafe { body.read().as_ref().run_chunk(chunk, &mut context.scratch) };
        if self.observed {
            self.observe(job, chunks, context.thread, run)
        } else {
            self.catch_panic(job, || chunks.for_each(run))
        }
    }

    unsafe fn discard(&self, job: u32) -> Result<(), Failed> {
        // SAFETY: the body is ours alone, and still has its closure.
        self.catch_panic(job, || unsafe {
            match self.jobs.bodies[job as usize] {
                Body::Whole(mut body) => body.as_mut().discard(),
                Body::Chunked(body) => body.read().as_mut().discard(),
            }
        })
    }
}
