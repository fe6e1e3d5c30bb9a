//! A job's closure and accesses, as they lie in the frame's arena.
//!
//! The arena never runs destructors, so each closure is moved out to be run, or dropped in place, exactly once.
#![expect(unsafe_code, reason = "lends jobs their references, as argued in `protocol`")]

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;

use super::access::{Declare, Lend, Read, Write};
use super::columns::{LendRows, Split, range_of_parts};

/// A job that one thread runs.
pub(super) trait WholeBody {
    /// # Safety
    /// No job that conflicts with this one is running, and it has been neither run nor discarded.
    unsafe fn run(&mut self, scratch: &mut Bump);

    /// Drops the closure.
    ///
    /// # Safety
    /// It has been neither run nor discarded.
    unsafe fn discard(&mut self);
}

/// A job that threads share.
pub(super) trait ChunkedBody {
    /// Finds the job's rows, and returns how many chunks they make. `results` has room for what the chunks return.
    ///
    /// # Safety
    /// From now until the last chunk ends, no job that conflicts with this one is running.
    unsafe fn open(&mut self, results: &Mutex<Bump>) -> u32;

    /// # Safety
    /// `chunk` is less than what `open` returned, and is run once, before the job is discarded.
    unsafe fn run_chunk(&self, chunk: u32, scratch: &mut Bump);

    /// Drops the closure.
    ///
    /// # Safety
    /// It has not been discarded.
    unsafe fn discard(&mut self);
}

/// A body in an arena. It may be followed until the arena is reset or what the body borrows ends.
#[derive(Clone, Copy)]
pub(super) enum Body {
    Whole(NonNull<dyn WholeBody>),
    /// The second pointer is in the arena too, which keeps this enum at two words.
    Chunked(NonNull<NonNull<dyn ChunkedBody>>),
}

impl Body {
    #[inline]
    pub(super) fn whole<'a>(arena: &Bump, body: impl WholeBody + 'a) -> Self {
        let body = NonNull::from(arena.alloc(body));
        // SAFETY: only the lifetime changes, and whoever follows the pointer answers for that.
        Self::Whole(unsafe { std::mem::transmute::<NonNull<dyn WholeBody + 'a>, NonNull<dyn WholeBody>>(body) })
    }

    #[inline]
    pub(super) fn chunked<'a>(arena: &Bump, body: impl ChunkedBody + 'a) -> Self {
        let body = NonNull::from(arena.alloc(body));
        // SAFETY: as in `whole`.
        let body = unsafe { std::mem::transmute::<NonNull<dyn ChunkedBody + 'a>, NonNull<dyn ChunkedBody>>(body) };
        Self::Chunked(NonNull::from(arena.alloc(body)))
    }
}

pub(super) struct WholeJob<A: Declare, F> {
    pub(super) pointers: A::Pointers,
    pub(super) code: ManuallyDrop<F>,
}

impl<A, F> WholeBody for WholeJob<A, F>
where
    A: for<'job> Lend<'job>,
    F: for<'job> FnOnce(<A as Lend<'job>>::Item),
{
    unsafe fn run(&mut self, scratch: &mut Bump) {
        if A::USES_SCRATCH {
            scratch.reset();
        }
        // SAFETY: the closure is still there. The caller rules out conflicts during this call, and the closure cannot
        // keep the references.
        unsafe { ManuallyDrop::take(&mut self.code)(A::lend(self.pointers, scratch)) };
    }

    unsafe fn discard(&mut self) {
        // SAFETY: the closure is still there.
        unsafe { ManuallyDrop::drop(&mut self.code) };
    }
}

/// What every chunked job has: the columns that it divides, and what all its chunks read.
pub(super) struct ChunkInputs<Items, S: Split<Items>, A> {
    pub(super) columns: S,
    pub(super) chunk_length: usize,
    pub(super) access: A,
    /// The columns and their number of rows, once the job is open.
    pub(super) opened: Option<(S::Slices, usize)>,
}

impl<Items, S: Split<Items>, A> ChunkInputs<Items, S, A> {
    /// # Safety
    /// Like [`ChunkedBody::open`].
    unsafe fn open(&mut self) -> u32 {
        // SAFETY: the caller gives this job the columns until its last chunk ends.
        let &mut (_, rows) = self.opened.insert(unsafe { self.columns.open() });
        u32::try_from(rows.div_ceil(self.chunk_length)).expect("it has too many chunks")
    }

    /// The index of the chunk's first row, its rows, and what it reads.
    ///
    /// # Safety
    /// Like [`ChunkedBody::run_chunk`].
    #[inline]
    unsafe fn lend<'job>(&self, chunk: u32, scratch: &'job mut Bump) -> (usize, S::Rows, A::Item)
    where
        S: LendRows<'job, Items>,
        A: Lend<'job>,
    {
        if A::USES_SCRATCH {
            scratch.reset();
        }
        let (slices, rows) = self.opened.expect("a job is opened before its chunks run");
        let start = chunk as usize * self.chunk_length;
        let end = start + self.chunk_length.min(rows - start);
        // SAFETY: the range lies inside the rows, and no other chunk overlaps it. The access only reads, and no writer
        // runs until the last chunk ends.
        unsafe { (start, S::lend_rows(slices, start..end), A::lend(self.access.pointers(), scratch)) }
    }
}

pub(super) struct ForChunks<Items, S: Split<Items>, A, F> {
    pub(super) inputs: ChunkInputs<Items, S, A>,
    pub(super) code: ManuallyDrop<F>,
}

impl<Items, S, A, F> ChunkedBody for ForChunks<Items, S, A, F>
where
    S: for<'job> LendRows<'job, Items>,
    A: for<'job> Lend<'job>,
    F: for<'job> Fn(usize, <S as LendRows<'job, Items>>::Rows, <A as Lend<'job>>::Item),
{
    unsafe fn open(&mut self, _: &Mutex<Bump>) -> u32 {
        // SAFETY: passed on from the caller.
        unsafe { self.inputs.open() }
    }

    unsafe fn run_chunk(&self, chunk: u32, scratch: &mut Bump) {
        // SAFETY: passed on from the caller.
        let (start, rows, access) = unsafe { self.inputs.lend(chunk, scratch) };
        (self.code)(start, rows, access);
    }

    unsafe fn discard(&mut self) {
        // SAFETY: the closure is still there.
        unsafe { ManuallyDrop::drop(&mut self.code) };
    }
}

/// A resource with what each chunk of a [`MapChunks`] job returned, in the frame's arena of results.
///
/// Only that job's successors see it. They run only if every chunk has returned, so all the values are initialised.
pub(super) struct ChunkResults<R>(NonNull<[MaybeUninit<R>]>);

// SAFETY: it owns its values, like a box.
unsafe impl<R: Send> Send for ChunkResults<R> {}

impl<R> ChunkResults<R> {
    pub(super) fn empty() -> Self {
        Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0))
    }

    pub(super) fn values(&mut self) -> &mut [R] {
        // SAFETY: they are initialised, as argued above, and the arena lasts for the frame.
        unsafe { self.0.as_mut().assume_init_mut() }
    }
}

pub(super) struct MapChunks<'graph, Items, S: Split<Items>, A, F, R> {
    pub(super) inputs: ChunkInputs<Items, S, A>,
    pub(super) results: Write<'graph, ChunkResults<R>>,
    pub(super) code: ManuallyDrop<F>,
}

impl<Items, S, A, F, R: Copy> ChunkedBody for MapChunks<'_, Items, S, A, F, R>
where
    S: for<'job> LendRows<'job, Items>,
    A: for<'job> Lend<'job>,
    F: for<'job> Fn(usize, <S as LendRows<'job, Items>>::Rows, <A as Lend<'job>>::Item) -> R,
{
    unsafe fn open(&mut self, results: &Mutex<Bump>) -> u32 {
        // SAFETY: passed on from the caller.
        let chunks = unsafe { self.inputs.open() };
        let arena = results.lock().unwrap_or_else(PoisonError::into_inner);
        let values = NonNull::from(arena.alloc_slice_fill_copy(chunks as usize, MaybeUninit::uninit()));
        // SAFETY: this job writes the resource, and no chunk has started.
        unsafe { self.results.0.value.write(ChunkResults(values)) };
        chunks
    }

    unsafe fn run_chunk(&self, chunk: u32, scratch: &mut Bump) {
        // SAFETY: passed on from the caller.
        let (start, rows, access) = unsafe { self.inputs.lend(chunk, scratch) };
        let result = (self.code)(start, rows, access);
        // SAFETY: `open` made a place for each chunk, and only this call writes this one.
        unsafe { self.results.0.value.as_ref().0.cast::<R>().add(chunk as usize).write(result) };
    }

    unsafe fn discard(&mut self) {
        // SAFETY: the closure is still there.
        unsafe { ManuallyDrop::drop(&mut self.code) };
    }
}

pub(super) struct Scatter<'graph, Items, S: Split<Items>, A, OutputItems, O: Split<OutputItems>, F> {
    pub(super) inputs: ChunkInputs<Items, S, A>,
    /// Where each chunk's part of the outputs ends. It never falls.
    pub(super) ends: Read<'graph, ChunkResults<usize>>,
    pub(super) outputs: O,
    pub(super) output_slices: Option<O::Slices>,
    pub(super) code: ManuallyDrop<F>,
}

impl<Items, S: Split<Items>, A, OutputItems, O: Split<OutputItems>, F> Scatter<'_, Items, S, A, OutputItems, O, F> {
    /// # Safety
    /// The job is ready, and has not finished.
    unsafe fn ends(&self) -> &[usize] {
        // SAFETY: this job reads the resource, and is a successor of the one that filled it.
        unsafe { self.ends.0.value.as_ref().0.as_ref().assume_init_ref() }
    }
}

impl<Items, S, A, OutputItems, O, F> ChunkedBody for Scatter<'_, Items, S, A, OutputItems, O, F>
where
    S: for<'job> LendRows<'job, Items>,
    A: for<'job> Lend<'job>,
    O: for<'job> LendRows<'job, OutputItems>,
    F: for<'job> Fn(
        usize,
        <S as LendRows<'job, Items>>::Rows,
        <O as LendRows<'job, OutputItems>>::Rows,
        <A as Lend<'job>>::Item,
    ),
{
    unsafe fn open(&mut self, _: &Mutex<Bump>) -> u32 {
        // SAFETY: passed on from the caller.
        let (chunks, (slices, rows), ends) = unsafe { (self.inputs.open(), self.outputs.open(), self.ends()) };
        let total = ends.last().copied().unwrap_or(0);
        assert!(ends.len() == chunks as usize && total == rows, "its columns changed length after they were counted");
        self.output_slices = Some(slices);
        chunks
    }

    unsafe fn run_chunk(&self, chunk: u32, scratch: &mut Bump) {
        let slices = self.output_slices.expect("a job is opened before its chunks run");
        // SAFETY: passed on from the caller.
        let ((start, rows, access), ends) = unsafe { (self.inputs.lend(chunk, scratch), self.ends()) };
        let part = range_of_parts(ends, chunk as usize..chunk as usize + 1);
        // SAFETY: the ends never fall, so the chunks' parts are disjoint, and `open` checked the last end.
        (self.code)(start, rows, unsafe { O::lend_rows(slices, part) }, access);
    }

    unsafe fn discard(&mut self) {
        // SAFETY: the closure is still there.
        unsafe { ManuallyDrop::drop(&mut self.code) };
    }
}
