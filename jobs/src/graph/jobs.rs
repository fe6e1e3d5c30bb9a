//! A frame's declared jobs, and the calls into their code.
#![expect(unsafe_code, reason = "follows pointers into the arena, as argued in `protocol`")]

use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use bumpalo::Bump;

use super::body::{self, Body};
use crate::panic::catch_panic;
use crate::protocol::{Declarations, Failed, JobRunner, ThreadContext};
use crate::{JobPanic, Lane, real_time, telemetry};

/// Some twenty jobs ahead, which take as long to declare as a cache line takes to come from another core.
const PREFETCH_BYTES: usize = 1536;

/// Asks for a cache line that is about to be written. The intrinsic would ask only to read it, unless the whole
/// program targeted newer processors.
#[inline(always)]
fn prefetch_to_write(_address: *const u8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch changes nothing and cannot fault, whatever the address.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}

/// What a frame declared. It is kept from frame to frame for its memory.
#[derive(Default)]
pub(super) struct Jobs {
    arena: Bump,
    pub(super) declarations: Declarations,
    /// The first job that several threads could share.
    pub(super) first_chunked: Option<u32>,
    /// In job order. The bodies are followed only during `Executor::run`.
    entries: Vec<(&'static str, NonNull<dyn Body>)>,
    /// In job order. Few jobs have one, so they are kept apart.
    lanes: Vec<(u32, Lane)>,
}

// SAFETY: between frames the bodies are spent and never followed, and the rest is plain data.
unsafe impl Send for Jobs {}

impl Jobs {
    pub(super) fn clear(&mut self) {
        self.arena.reset();
        self.declarations.resources = 0;
        self.declarations.items.clear();
        self.first_chunked = None;
        self.entries.clear();
        self.lanes.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, name: &'static str, body: impl Body) {
        let body = body::erase(&self.arena, body);
        // Workers still hold this memory from the last frame, and stores would take it back one line at a time.
        // The arena grows downwards.
        prefetch_to_write(body.as_ptr().cast::<u8>().wrapping_sub(PREFETCH_BYTES));
        prefetch_to_write(self.entries.as_ptr_range().end.cast::<u8>().wrapping_add(PREFETCH_BYTES));
        self.entries.push((name, body));
    }

    pub(super) fn len(&self) -> u32 {
        u32::try_from(self.entries.len()).expect("the graph is too large")
    }

    pub(super) fn tag_last(&mut self, lane: Lane) {
        let job = self.len() - 1;
        self.lanes.pop_if(|(tagged, _)| *tagged == job);
        self.lanes.push((job, lane));
    }

    pub(super) fn name(&self, job: u32) -> &'static str {
        self.entries[job as usize].0
    }

    pub(super) fn lane(&self, job: u32) -> Option<Lane> {
        self.lanes.binary_search_by_key(&job, |&(tagged, _)| tagged).ok().map(|index| self.lanes[index].1)
    }
}

/// When and where a job ran. A chunked job has one for each thread that took part.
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
    /// As [`real_time`](crate::real_time).
    pub start: Duration,
    /// Likewise.
    pub end: Duration,
}

/// One thread's spans. Only that thread locks it during a frame.
pub(super) type SpanLog = Mutex<Vec<JobSpan>>;

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

/// The jobs while they run. It is aligned to share no cache line with the rest of the caller's stack.
#[repr(align(128))]
pub(super) struct Running<'a> {
    pub(super) jobs: &'a Jobs,
    /// One for each thread, or none when spans are off.
    logs: &'a [SpanLog],
    /// Whether anyone wants to know when jobs run: the logs, or a Tracy viewer.
    observed: bool,
    /// The first panic.
    failure: Mutex<Option<JobPanic>>,
}

// SAFETY: the arena is not touched while jobs run, and `JobRunner`'s contract says which thread may follow which body.
// `Graph` requires `Send` of a body that is not pinned, and `Sync` of what chunks share.
unsafe impl Sync for Running<'_> {}

impl<'a> Running<'a> {
    pub(super) fn new(jobs: &'a Jobs, logs: &'a [SpanLog]) -> Self {
        Self { jobs, logs, observed: !logs.is_empty() || telemetry::is_connected(), failure: Mutex::new(None) }
    }

    pub(super) fn finish(self) -> Result<(), JobPanic> {
        lock(&self.failure).take().map_or(Ok(()), Err)
    }

    #[inline]
    fn body(&self, job: u32) -> NonNull<dyn Body> {
        self.jobs.entries[job as usize].1
    }

    #[inline]
    fn catch_panic<T>(&self, job: u32, code: impl FnOnce() -> T) -> Result<T, Failed> {
        catch_panic(self.jobs.name(job), code).map_err(|panic| self.fail(panic))
    }

    #[cold]
    fn fail(&self, panic: JobPanic) -> Failed {
        lock(&self.failure).get_or_insert(panic);
        Failed
    }

    #[inline(always)]
    fn observe(&self, job: u32, thread: usize, code: impl FnOnce()) -> Result<(), Failed> {
        if self.observed { self.record(job, thread, code) } else { self.catch_panic(job, code) }
    }

    #[inline(never)]
    fn record(&self, job: u32, thread: usize, code: impl FnOnce()) -> Result<(), Failed> {
        let (name, lane) = (self.jobs.name(job), self.jobs.lane(job));
        let _zone = match lane {
            Some(lane) => telemetry::zone(name).color(lane.color()),
            None => telemetry::zone(name),
        };
        let Some(log) = self.logs.get(thread) else { return self.catch_panic(job, code) };
        let start = real_time();
        let outcome = self.catch_panic(job, code);
        lock(log).push(JobSpan { job, name, lane, thread, start, end: real_time() });
        outcome
    }
}

impl JobRunner for Running<'_> {
    /// The caller has just written every body, so on a worker each would begin with a miss.
    fn prefetch(&self, job: u32) {
        let body = self.body(job).as_ptr().cast::<u8>();
        prefetch_to_write(body);
        prefetch_to_write(body.wrapping_add(40));
    }

    #[inline(always)]
    unsafe fn run(&self, job: u32, context: &mut ThreadContext) -> Result<(), Failed> {
        let mut body = self.body(job);
        // SAFETY: the body is ours alone, and its predecessors include every job that conflicts with it.
        self.observe(job, context.thread, move || unsafe { body.as_mut().run(&mut context.scratch) })
    }

    unsafe fn open(&self, job: u32, context: &mut ThreadContext) -> Result<usize, Failed> {
        let mut body = self.body(job);
        // SAFETY: as in `run`. Its successors wait for the last chunk.
        self.catch_panic(job, || unsafe { body.as_mut().open(&context.scratch) })
    }

    unsafe fn run_chunks(
        &self,
        job: u32,
        chunks: &mut dyn Iterator<Item = usize>,
        context: &mut ThreadContext,
    ) -> Result<(), Failed> {
        let body = self.body(job);
        self.observe(job, context.thread, || {
            for chunk in &mut *chunks {
                // SAFETY: an open body is only read, and each chunk comes up once.
                unsafe { body.as_ref().run_chunk(chunk, &mut context.scratch) };
            }
        })
    }

    unsafe fn discard(&self, job: u32) -> Result<(), Failed> {
        // SAFETY: the body is ours alone.
        self.catch_panic(job, || unsafe { self.body(job).as_mut().discard() })
    }
}
