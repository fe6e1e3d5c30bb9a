//! A job's closure and accesses, as they lie in the frame's arena.
//!
//! The arena never runs destructors, so a body keeps its closure in an `Option` and gives it up to be run or dropped.
#![expect(unsafe_code, reason = "lends jobs their references, as argued in `protocol`")]

use std::ptr::NonNull;

use bumpalo::Bump;

use super::access::{Lend, Write};

pub(super) trait Body {
    /// Does the whole job on this thread, and drops its closure.
    ///
    /// # Safety
    /// No job that conflicts with this one is running.
    unsafe fn run(&mut self, scratch: &mut Bump);

    /// Drops the closure, if it is still there.
    fn discard(&mut self);

    /// Finds a chunked job's items, and returns how many chunks they make.
    ///
    /// # Safety
    /// From now until the last chunk ends, no job that conflicts with this one is running.
    unsafe fn open(&mut self, _scratch: &Bump) -> usize {
        unreachable!("only a chunked job is opened")
    }

    /// # Safety
    /// `chunk` is less than what `open` returned, and is run once.
    unsafe fn run_chunk(&self, _chunk: usize, _scratch: &mut Bump) {
        unreachable!("only a chunked job has chunks")
    }
}

/// Moves `body` into the arena. The pointer may be followed until the arena is reset or `'a` ends.
#[inline]
pub(super) fn erase<'a>(arena: &Bump, body: impl Body + 'a) -> NonNull<dyn Body> {
    let body: NonNull<dyn Body + 'a> = NonNull::from(arena.alloc(body));
    // SAFETY: only the lifetime changes, and whoever follows the pointer answers for that.
    unsafe { std::mem::transmute(body) }
}

pub(super) struct WholeJob<A, F> {
    pub(super) access: A,
    pub(super) code: Option<F>,
}

impl<A, F> Body for WholeJob<A, F>
where
    A: for<'job> Lend<'job>,
    F: for<'job> FnOnce(<A as Lend<'job>>::Item),
{
    unsafe fn run(&mut self, scratch: &mut Bump) {
        if A::USES_SCRATCH {
            scratch.reset();
        }
        let code = self.code.take().expect("a job runs once");
        // SAFETY: the caller rules out conflicts during this call, and the closure cannot keep the references.
        code(unsafe { self.access.lend(scratch) });
    }

    fn discard(&mut self) {
        drop(self.code.take());
    }
}

pub(super) struct ChunkedJob<'graph, C: ?Sized, T, A, F> {
    pub(super) collection: Write<'graph, C>,
    /// Empty until the job is opened.
    pub(super) items: NonNull<[T]>,
    pub(super) chunk_length: usize,
    pub(super) access: A,
    pub(super) code: Option<F>,
}

impl<C, T, A, F> Body for ChunkedJob<'_, C, T, A, F>
where
    C: AsMut<[T]> + ?Sized,
    A: for<'job> Lend<'job>,
    F: for<'job> Fn(usize, &'job mut [T], <A as Lend<'job>>::Item),
{
    unsafe fn run(&mut self, scratch: &mut Bump) {
        // SAFETY: the caller rules out conflicts during this call, and each chunk comes up once.
        unsafe { (0..self.open(scratch)).for_each(|chunk| self.run_chunk(chunk, scratch)) };
        self.discard();
    }

    unsafe fn open(&mut self, scratch: &Bump) -> usize {
        // SAFETY: the caller gives this job the collection until its last chunk ends.
        self.items = NonNull::from(unsafe { self.collection.lend(scratch) }.as_mut());
        // Only items of no size can come near this limit, which keeps the chunk counter from wrapping.
        assert!(self.items.len() <= isize::MAX as usize, "too many items");
        self.items.len().div_ceil(self.chunk_length)
    }

    unsafe fn run_chunk(&self, chunk: usize, scratch: &mut Bump) {
        if A::USES_SCRATCH {
            scratch.reset();
        }
        let code = self.code.as_ref().expect("a job is dropped after its last chunk");
        let start = chunk * self.chunk_length;
        let length = self.chunk_length.min(self.items.len() - start);
        // SAFETY: the range lies inside the items, and no other chunk overlaps it.
        let items = unsafe { NonNull::slice_from_raw_parts(self.items.cast::<T>().add(start), length).as_mut() };
        // SAFETY: the access only reads, and no writer runs until the last chunk ends.
        code(start, items, unsafe { self.access.lend(scratch) });
    }

    fn discard(&mut self) {
        drop(self.code.take());
    }
}
