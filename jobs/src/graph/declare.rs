//! Declaring a frame's resources and jobs.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::access::{Access, Brand, Declare, Lend, ReadOnly, Resource, Write};
use super::body::{ChunkedJob, WholeJob};
use super::jobs::Jobs;
use crate::Lane;
use crate::protocol::{Declaration, Placement};

/// Tuples can be nested, but a job that needs more than this is several jobs.
const RESOURCES_PER_JOB_MAX: usize = 32;

/// One frame's jobs, while they are being declared. Nothing runs until the declaring closure returns.
///
/// `'graph` marks this frame's handles, and `'env` is what its jobs may borrow.
pub struct Graph<'graph, 'env: 'graph> {
    pub(super) jobs: &'graph mut Jobs,
    pub(super) marker: PhantomData<(Brand<'graph>, Brand<'env>)>,
}

/// Names a declared job, for [`Job::after`].
#[derive(Clone, Copy, Debug)]
pub struct JobId<'graph>(u32, Brand<'graph>);

impl JobId<'_> {
    /// Its place in declaration order, as in [`JobSpan::job`].
    pub fn number(self) -> u32 {
        self.0
    }
}

/// The job just declared.
pub struct Job<'a, 'graph> {
    jobs: &'a mut Jobs,
    brand: Brand<'graph>,
}

impl<'graph> Job<'_, 'graph> {
    /// Makes it wait for `earlier`, although they may share no resource.
    pub fn after(self, earlier: JobId<'graph>) -> Self {
        self.jobs.declarations.items.push(Declaration::after(earlier.0));
        self
    }

    /// Draws it as part of `lane`, in Tracy and in DOT.
    pub fn lane(self, lane: Lane) -> Self {
        self.jobs.tag_last(lane);
        self
    }

    /// Its name for later jobs to wait on.
    pub fn id(self) -> JobId<'graph> {
        JobId(self.jobs.len() - 1, PhantomData)
    }
}

impl<'graph, 'env> Graph<'graph, 'env> {
    /// Borrows `value` for the frame, for jobs to [`read`] and [`write`].
    ///
    /// What no job writes need not be a resource: closures can simply borrow it.
    #[inline]
    pub fn resource<T: ?Sized>(&mut self, value: &'env mut T) -> Resource<'graph, T> {
        let index = self.jobs.declarations.resources;
        assert!(index < Declaration::NUMBER_LIMIT, "the graph is too large");
        self.jobs.declarations.resources = index + 1;
        Resource { value: NonNull::from(value), index, marker: PhantomData }
    }

    /// Declares a job for any thread. It must not block on another job: say that with an edge.
    ///
    /// # Panics
    /// If `access` writes a resource and also names it a second time.
    #[inline]
    pub fn job<A, F>(&mut self, name: &'static str, access: A, code: F) -> Job<'_, 'graph>
    where
        A: Access<'graph> + Send,
        F: for<'job> FnOnce(<A as Lend<'job>>::Item) + Send + 'env,
    {
        self.whole(name, Placement::Anywhere, access, code)
    }

    /// Declares a job for the thread that calls [`Executor::run`]. Nothing in it needs to be `Send`.
    ///
    /// # Panics
    /// Like [`Graph::job`].
    pub fn job_on_caller<A, F>(&mut self, name: &'static str, access: A, code: F) -> Job<'_, 'graph>
    where
        A: Access<'graph>,
        F: for<'job> FnOnce(<A as Lend<'job>>::Item) + 'env,
    {
        self.whole(name, Placement::Caller, access, code)
    }

    /// Declares a job that threads share, each taking `chunk_length` items of `collection` at a time.
    ///
    /// `code` gets the index of the chunk's first item, the chunk, and `access`. The length of the collection is read
    /// when the job becomes ready, and the chunks are the same for any number of workers.
    ///
    /// # Panics
    /// If `chunk_length` is zero, or `access` names the collection.
    pub fn for_chunks<C, T, A, F>(
        &mut self,
        name: &'static str,
        collection: Write<'graph, C>,
        chunk_length: usize,
        access: A,
        code: F,
    ) -> Job<'_, 'graph>
    where
        C: AsMut<[T]> + Send + ?Sized,
        T: Send,
        A: Access<'graph> + ReadOnly + Send + Sync,
        F: for<'job> Fn(usize, &'job mut [T], <A as Lend<'job>>::Item) + Send + Sync + 'env,
    {
        assert!(chunk_length > 0, "job `{name}` has chunks of no items");
        let both = (collection, access);
        self.declare_job(name, Placement::Chunked, &both);
        let (collection, access) = both;
        self.jobs.first_chunked = self.jobs.first_chunked.or(Some(self.jobs.len()));
        let items = NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
        let body = ChunkedJob { collection, items, chunk_length, access, code: Some(code) };
        self.jobs.push(name, body);
        Job { jobs: self.jobs, brand: PhantomData }
    }

    #[inline]
    fn whole<A, F>(&mut self, name: &'static str, placement: Placement, access: A, code: F) -> Job<'_, 'graph>
    where
        A: Access<'graph>,
        F: for<'job> FnOnce(<A as Lend<'job>>::Item) + 'env,
    {
        self.declare_job(name, placement, &access);
        self.jobs.push(name, WholeJob { access, code: Some(code) });
        Job { jobs: self.jobs, brand: PhantomData }
    }

    #[inline]
    fn declare_job<A: Declare>(&mut self, name: &'static str, placement: Placement, access: &A) {
        const { assert!(A::RESOURCES <= RESOURCES_PER_JOB_MAX, "a job names at most 32 resources") };
        // The check comes first, so that a caught refusal leaves no half-declared job behind.
        access.declare(&mut |item, type_name| {
            let mut mentions = 0;
            access.declare(&mut |other, _| mentions += u32::from(other.number() == item.number()));
            if item.is_write() && mentions > 1 {
                refuse(name, item.number(), type_name);
            }
        });
        // The length is a constant, so this compiles to one check of capacity and a few stores.
        let (mut items, mut length) = ([Declaration::job(placement); 1 + RESOURCES_PER_JOB_MAX], 1);
        access.declare(&mut |item, _| {
            items[length] = item;
            length += 1;
        });
        self.jobs.declarations.items.extend_from_slice(&items[..=A::RESOURCES]);
    }
}

#[cold]
fn refuse(job: &str, resource: u32, type_name: &str) -> ! {
    panic!("job `{job}` writes resource {resource} (`{type_name}`) and also names it a second time");
}
