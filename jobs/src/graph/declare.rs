//! Declaring a frame's resources and jobs.

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::access::{Access, Brand, Declare, Lend, ReadOnly, Resource, Write, read, write};
use super::body::{Body, ChunkInputs, ChunkResults, ForChunks, MapChunks, Scatter, WholeJob};
use super::columns::{Columns, LendRows, Outputs, add_length};
use super::jobs::Jobs;
use crate::Lane;
use crate::protocol::{Declaration, Kind, Placement};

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
    /// Its place in declaration order, as in [`JobSpan::job`](crate::JobSpan::job).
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
        self.jobs.declarations.items.push(Declaration::new(Kind::After, earlier.0));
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
    /// Borrows `value` for the frame, for jobs to [`read`] and [`write()`]. In DOT it has the name of its type.
    ///
    /// What no job writes need not be a resource: closures can simply borrow it.
    #[inline]
    pub fn resource<T: ?Sized>(&mut self, value: &'env mut T) -> Resource<'graph, T> {
        self.named_resource(type_name::<T>(), value)
    }

    /// Like [`resource`](Self::resource), for a value whose type does not say what it is.
    #[inline]
    pub fn named_resource<T: ?Sized>(&mut self, name: &'static str, value: &'env mut T) -> Resource<'graph, T> {
        self.add_resource(name, NonNull::from(value))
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
        self.add_whole_job(name, Placement::Anywhere, access, code)
    }

    /// Declares a job for the thread that calls [`Executor::run`](crate::Executor::run). Nothing in it needs to be
    /// `Send`.
    ///
    /// # Panics
    /// Like [`Graph::job`].
    pub fn job_on_caller<A, F>(&mut self, name: &'static str, access: A, code: F) -> Job<'_, 'graph>
    where
        A: Access<'graph>,
        F: for<'job> FnOnce(<A as Lend<'job>>::Item) + 'env,
    {
        self.add_whole_job(name, Placement::Caller, access, code)
    }

    /// Declares a job that threads share, each taking `chunk_length` rows of `columns` at a time.
    ///
    /// `code` gets the index of the chunk's first row, the chunk's slice of each of the [`Columns`], and `access`. The
    /// number of rows is read when the job becomes ready, and the job fails if the columns differ in it. The chunks are
    /// the same for any number of workers.
    ///
    /// # Panics
    /// If `chunk_length` is zero, or the job writes a resource and also names it a second time.
    pub fn for_chunks<Items, S, A, F>(
        &mut self,
        name: &'static str,
        columns: S,
        chunk_length: usize,
        access: A,
        code: F,
    ) -> Job<'_, 'graph>
    where
        S: Columns<'graph, Items>,
        A: Access<'graph> + ReadOnly + Send + Sync,
        F: for<'job> Fn(usize, <S as LendRows<'job, Items>>::Rows, <A as Lend<'job>>::Item) + Send + Sync + 'env,
    {
        let inputs = chunk_inputs(name, columns, chunk_length, access);
        self.declare_job(name, Placement::Chunked, (columns, access));
        self.add_body(name, Body::chunked(&self.jobs.arena, ForChunks { inputs, code: ManuallyDrop::new(code) }))
    }

    /// Like [`for_chunks`](Self::for_chunks) with one item to a chunk: `code` gets the item's index, the item and `access`.
    ///
    /// # Panics
    /// If `access` names the collection.
    pub fn for_each<C, T, A, F>(
        &mut self,
        name: &'static str,
        items: Write<'graph, C>,
        access: A,
        code: F,
    ) -> Job<'_, 'graph>
    where
        C: AsMut<[T]> + Send + ?Sized,
        T: Send,
        A: Access<'graph> + ReadOnly + Send + Sync,
        F: for<'job> Fn(usize, &'job mut T, <A as Lend<'job>>::Item) + Send + Sync + 'env,
    {
        self.for_chunks::<T, _, A, _>(name, items, 1, access, move |index, chunk, access| {
            code(index, &mut chunk[0], access)
        })
    }

    /// Like [`for_chunks`](Self::for_chunks), but each chunk returns a value. Follow it with
    /// [`reduce`](MappedChunks::reduce) or [`scatter`](MappedChunks::scatter).
    ///
    /// # Panics
    /// Like [`Graph::for_chunks`].
    pub fn map_chunks<Items, S, A, F, R>(
        &mut self,
        name: &'static str,
        columns: S,
        chunk_length: usize,
        access: A,
        code: F,
    ) -> MappedChunks<'_, 'graph, 'env, Items, S, A, R>
    where
        S: Columns<'graph, Items>,
        A: Access<'graph> + ReadOnly + Send + Sync,
        F: for<'job> Fn(usize, <S as LendRows<'job, Items>>::Rows, <A as Lend<'job>>::Item) -> R + Send + Sync + 'env,
        R: Copy + Send + 'env,
    {
        let inputs = chunk_inputs(name, columns, chunk_length, access);
        let results = NonNull::from(self.jobs.arena.alloc(ChunkResults::empty()));
        let results = self.add_resource("results", results);
        self.declare_job(name, Placement::Chunked, (columns, access, write(results)));
        let body = MapChunks { inputs, results: write(results), code: ManuallyDrop::new(code) };
        self.add_body(name, Body::chunked(&self.jobs.arena, body));
        MappedChunks { graph: self, columns, chunk_length, access, results, items: PhantomData }
    }

    #[inline]
    fn add_resource<T: ?Sized>(&mut self, name: &'static str, value: NonNull<T>) -> Resource<'graph, T> {
        Resource { value, index: self.jobs.add_resource(name, value.addr().get()), marker: PhantomData }
    }

    /// `code` must outlive `'env`, and unless the job is pinned, it and `access` must be `Send`.
    #[inline]
    fn add_whole_job<A, F>(&mut self, name: &'static str, placement: Placement, access: A, code: F) -> Job<'_, 'graph>
    where
        A: Access<'graph>,
        F: for<'job> FnOnce(<A as Lend<'job>>::Item),
    {
        self.declare_job(name, placement, access);
        let body = WholeJob::<A, F> { pointers: access.pointers(), code: ManuallyDrop::new(code) };
        self.add_body(name, Body::whole(&self.jobs.arena, body))
    }

    #[inline]
    fn declare_job<A: Declare>(&mut self, name: &'static str, placement: Placement, access: A) {
        const { assert!(A::RESOURCES <= RESOURCES_PER_JOB_MAX, "a job names at most 32 resources") };
        // The check comes first, so that a caught refusal leaves no half-declared job behind.
        access.declare(&mut |item| {
            let mut mentions = 0;
            access.declare(&mut |other| mentions += u32::from(other.number() == item.number()));
            if item.kind() == Kind::Write && mentions > 1 {
                refuse(name, item.number(), self.jobs.resource_name(item.number()));
            }
        });
        // The length is a constant, so this compiles to one check of capacity and a few stores.
        let (mut items, mut length) = ([Declaration::job(placement); 1 + RESOURCES_PER_JOB_MAX], 1);
        access.declare(&mut |item| {
            items[length] = item;
            length += 1;
        });
        self.jobs.declarations.items.extend_from_slice(&items[..=A::RESOURCES]);
    }

    #[inline]
    fn add_body(&mut self, name: &'static str, body: Body) -> Job<'_, 'graph> {
        self.jobs.push(name, body);
        Job { jobs: self.jobs, brand: PhantomData }
    }
}

fn chunk_inputs<'graph, Items, S: Columns<'graph, Items>, A>(
    job: &str,
    columns: S,
    chunk_length: usize,
    access: A,
) -> ChunkInputs<Items, S, A> {
    assert!(chunk_length > 0, "job `{job}` has chunks of no rows");
    ChunkInputs { columns, chunk_length, access, opened: None }
}

#[cold]
fn refuse(job: &str, resource: u32, name: &str) -> ! {
    panic!("job `{job}` writes resource {resource} (`{name}`) and also names it a second time");
}

/// A job just declared by [`Graph::map_chunks`], whose chunks each return an `R`.
#[must_use = "the chunks' results are lost without `reduce` or `scatter`"]
pub struct MappedChunks<'a, 'graph, 'env, Items, S, A, R> {
    graph: &'a mut Graph<'graph, 'env>,
    columns: S,
    chunk_length: usize,
    access: A,
    results: Resource<'graph, ChunkResults<R>>,
    items: PhantomData<fn(Items) -> Items>,
}

impl<'a, 'graph, 'env, Items, S, A, R> MappedChunks<'a, 'graph, 'env, Items, S, A, R> {
    /// Like [`Job::after`].
    pub fn after(self, earlier: JobId<'graph>) -> Self {
        Job { jobs: self.graph.jobs, brand: PhantomData }.after(earlier);
        self
    }

    /// Like [`Job::lane`].
    pub fn lane(self, lane: Lane) -> Self {
        self.graph.jobs.tag_last(lane);
        self
    }

    /// Declares a job that folds the results into `initial` in the order of their chunks, and stores that in `output`.
    /// The order is fixed, so even a sum of floats is the same for any number of workers.
    pub fn reduce<T, F>(self, name: &'static str, output: Write<'graph, T>, initial: T, combine: F) -> Job<'a, 'graph>
    where
        R: Copy + Send + 'env,
        T: Send + 'env,
        F: FnMut(T, R) -> T + Send + 'env,
    {
        self.graph.job(name, (write(self.results), output), move |(results, output)| {
            *output = results.values().iter().copied().fold(initial, combine);
        })
    }
}

impl<'a, 'graph, 'env, Items, S, A> MappedChunks<'a, 'graph, 'env, Items, S, A, usize>
where
    S: Columns<'graph, Items>,
    A: Access<'graph> + ReadOnly + Send + Sync,
{
    /// Takes each chunk's result as the number of rows that it will write to `outputs`, and declares two jobs. The first,
    /// `prefix_sum`, resizes the outputs to the total. The second goes over the same chunks again.
    ///
    /// `code` gets the index of the chunk's first row, the chunk, its own part of each output, and the access. The parts
    /// follow each other in the order of the chunks. They hold old or default values, so `code` should write every row.
    ///
    /// # Panics
    /// If an output is also a column, or is in the access.
    pub fn scatter<OutputItems, O, F>(self, name: &'static str, outputs: O, code: F) -> Job<'a, 'graph>
    where
        O: Outputs<'graph, OutputItems>,
        F: for<'job> Fn(
                usize,
                <S as LendRows<'job, Items>>::Rows,
                <O as LendRows<'job, OutputItems>>::Rows,
                <A as Lend<'job>>::Item,
            ) + Send
            + Sync
            + 'env,
    {
        let Self { graph, columns, chunk_length, access, results, .. } = self;
        graph.add_whole_job("prefix_sum", Placement::Anywhere, (write(results), outputs), |(counts, outputs)| {
            let total = counts.values().iter_mut().fold(0, |total, count| {
                *count = add_length(total, *count);
                *count
            });
            O::resize(outputs, total);
        });
        let (inputs, ends) = (chunk_inputs(name, columns, chunk_length, access), read(results));
        graph.declare_job(name, Placement::Chunked, (columns, access, ends, outputs));
        let body = Scatter { inputs, ends, outputs, output_slices: None, code: ManuallyDrop::new(code) };
        graph.add_body(name, Body::chunked(&graph.jobs.arena, body))
    }
}
