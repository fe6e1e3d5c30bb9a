//! What a chunked job divides into chunks, and the slices that each chunk gets.
#![expect(unsafe_code, reason = "lends disjoint slices of a resource, as argued in `protocol`")]

use std::ops::Range;
use std::ptr::NonNull;

use super::access::{Access, Declare, Lend, Read, Write};
use crate::protocol::Declaration;

/// What a chunked job divides among its chunks: a [`read`](crate::read) of anything that is `AsRef<[T]>`, a
/// [`write`](crate::write) of anything that is `AsMut<[T]>`, a [`partitioned`] column, or a tuple of up to twelve of
/// these with the same number of rows. `Items` is the item type, or the tuple of them, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be divided into chunks",
    label = "expected `read(column)`, `write(column)`, `partitioned(..)` or a tuple of them",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait Columns<'graph, Items>: for<'job> LendRows<'job, Items> + Send {}

/// Not nameable outside the crate, which seals [`Columns`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be divided into chunks",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait Split<Items>: Declare {
    /// Raw pointers to the whole columns.
    type Slices: Copy;

    /// Finds the columns, and returns them with their number of rows.
    ///
    /// # Safety
    /// For as long as the slices are used, nothing else writes what this reads, or touches what this writes.
    unsafe fn open(&self) -> (Self::Slices, usize);
}

/// The slices that [`Columns`] turn into, for the length `'job` of one chunk. `Outlives` is as for [`Lend`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be divided into chunks",
    note = "wrap each resource in `read(..)` or `write(..)`"
)]
pub trait LendRows<'job, Items, Outlives = &'job (Self, Items)>: Split<Items> {
    /// `&[T]` for a read, `&mut [T]` for a write, and a tuple for a tuple.
    type Rows;

    /// # Safety
    /// `rows` lie within what `open` returned with `slices`, and for `'job` no overlapping rows are lent.
    #[doc(hidden)]
    unsafe fn lend_rows(slices: Self::Slices, rows: Range<usize>) -> Self::Rows;
}

/// # Safety
/// `rows` lie within `slice`.
#[inline]
unsafe fn subslice<T>(slice: NonNull<[T]>, rows: Range<usize>) -> NonNull<[T]> {
    debug_assert!(rows.start <= rows.end && rows.end <= slice.len());
    // SAFETY: the start is within the slice, or at its end.
    NonNull::slice_from_raw_parts(unsafe { slice.cast::<T>().add(rows.start) }, rows.len())
}

impl<C: AsRef<[T]> + Sync + ?Sized, T: Sync> Split<T> for Read<'_, C> {
    type Slices = NonNull<[T]>;

    unsafe fn open(&self) -> (NonNull<[T]>, usize) {
        // SAFETY: the graph borrows the value for the frame, and the caller rules out writers.
        let slice = unsafe { self.0.value.as_ref() }.as_ref();
        (NonNull::from(slice), slice.len())
    }
}

impl<'job, C: AsRef<[T]> + Sync + ?Sized, T: Sync> LendRows<'job, T> for Read<'_, C> {
    type Rows = &'job [T];

    #[inline]
    unsafe fn lend_rows(slice: NonNull<[T]>, rows: Range<usize>) -> &'job [T] {
        // SAFETY: passed on from the caller.
        unsafe { subslice(slice, rows).as_ref() }
    }
}

impl<'graph, C: AsRef<[T]> + Sync + ?Sized, T: Sync> Columns<'graph, T> for Read<'graph, C> {}

impl<C: AsMut<[T]> + Send + ?Sized, T: Send> Split<T> for Write<'_, C> {
    type Slices = NonNull<[T]>;

    unsafe fn open(&self) -> (NonNull<[T]>, usize) {
        // SAFETY: the graph borrows the value mutably for the frame, and the caller rules out everyone else.
        let slice = NonNull::from(unsafe { &mut *self.0.value.as_ptr() }.as_mut());
        (slice, slice.len())
    }
}

impl<'job, C: AsMut<[T]> + Send + ?Sized, T: Send> LendRows<'job, T> for Write<'_, C> {
    type Rows = &'job mut [T];

    #[inline]
    unsafe fn lend_rows(slice: NonNull<[T]>, rows: Range<usize>) -> &'job mut [T] {
        // SAFETY: passed on from the caller.
        unsafe { subslice(slice, rows).as_mut() }
    }
}

impl<'graph, C: AsMut<[T]> + Send + ?Sized, T: Send> Columns<'graph, T> for Write<'graph, C> {}

/// Where each of a number of consecutive parts of a column lies: the prefix sum of their lengths. See [`partitioned`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offsets {
    /// Never falls, which is what makes the parts disjoint.
    ends: Vec<usize>,
}

impl Offsets {
    /// No parts, and room for `parts` without allocating.
    pub fn with_capacity(parts: usize) -> Self {
        Self { ends: Vec::with_capacity(parts) }
    }

    /// Becomes one part for each of `lengths`, keeping its memory. Returns their sum.
    ///
    /// # Panics
    /// If the sum overflows.
    pub fn set_lengths(&mut self, lengths: impl IntoIterator<Item = usize>) -> usize {
        let mut total = 0_usize;
        self.ends.clear();
        self.ends.extend(lengths.into_iter().map(|length| {
            total = add_length(total, length);
            total
        }));
        total
    }

    /// Where part number `part` lies.
    ///
    /// # Panics
    /// If there is no such part.
    pub fn range(&self, part: usize) -> Range<usize> {
        range_of_parts(&self.ends, part..part + 1)
    }

    /// The sum of the parts' lengths.
    pub fn total(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }
}

impl AsRef<Offsets> for Offsets {
    fn as_ref(&self) -> &Self {
        self
    }
}

pub(super) fn add_length(total: usize, length: usize) -> usize {
    total.checked_add(length).expect("the sum of the lengths overflows")
}

/// The items of some consecutive parts, given where each part ends.
#[inline]
pub(super) fn range_of_parts(ends: &[usize], parts: Range<usize>) -> Range<usize> {
    let start = |part: usize| part.checked_sub(1).map_or(0, |before| ends[before]);
    start(parts.start)..start(parts.end)
}

/// See [`partitioned`].
pub struct Partitioned<'graph, S, O: ?Sized> {
    columns: S,
    offsets: Read<'graph, O>,
}

/// Columns in which one row is a part of any length, as `offsets` says. A chunk gets the items of its rows' parts as one
/// slice. The columns may be longer than the parts together; if they are shorter, the job fails.
///
/// This merges outputs whose lengths are known, such as those that the chunks of an earlier job have collected:
///
/// ```
/// use landfall_jobs::{Executor, Offsets, partitioned, read, write};
///
/// let (mut lists, mut offsets, mut merged) = (vec![vec![1, 2], vec![], vec![3]], Offsets::default(), Vec::new());
/// Executor::new(1).run(|graph| {
///     let (lists, offsets) = (graph.resource(&mut lists), graph.resource(&mut offsets));
///     let merged = graph.resource(&mut merged);
///     graph.job("lay_out", (read(lists), write(offsets), write(merged)), |(lists, offsets, merged)| {
///         merged.resize(offsets.set_lengths(lists.iter().map(Vec::len)), 0);
///     });
///     let columns = (read(lists), partitioned(write(merged), read(offsets)));
///     graph.for_chunks("merge", columns, 1, (), |_, (lists, part), ()| part.copy_from_slice(&lists[0]));
/// }).expect("no job panics");
/// assert_eq!(merged, [1, 2, 3]);
/// ```
pub fn partitioned<S, O: AsRef<Offsets> + ?Sized>(columns: S, offsets: Read<'_, O>) -> Partitioned<'_, S, O> {
    Partitioned { columns, offsets }
}

impl<S: Copy, O: ?Sized> Clone for Partitioned<'_, S, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy, O: ?Sized> Copy for Partitioned<'_, S, O> {}

impl<S: Declare, O: ?Sized> Declare for Partitioned<'_, S, O> {
    const RESOURCES: usize = S::RESOURCES + 1;

    type Pointers = (S::Pointers, NonNull<O>);

    #[inline]
    fn pointers(self) -> Self::Pointers {
        (self.columns.pointers(), self.offsets.pointers())
    }

    #[inline]
    fn declare(&self, report: &mut impl FnMut(Declaration)) {
        self.columns.declare(report);
        self.offsets.declare(report);
    }
}

impl<Items, S: Split<Items>, O: AsRef<Offsets> + Sync + ?Sized> Split<Items> for Partitioned<'_, S, O> {
    type Slices = (S::Slices, NonNull<[usize]>);

    unsafe fn open(&self) -> (Self::Slices, usize) {
        // SAFETY: the caller's promise covers both.
        let ((slices, items), offsets) = unsafe { (self.columns.open(), self.offsets.0.value.as_ref().as_ref()) };
        assert!(offsets.total() <= items, "its parts need {} items, and the column has {items}", offsets.total());
        ((slices, NonNull::from(offsets.ends.as_slice())), offsets.ends.len())
    }
}

impl<'job, Items, S, O> LendRows<'job, Items> for Partitioned<'_, S, O>
where
    S: LendRows<'job, Items>,
    O: AsRef<Offsets> + Sync + ?Sized,
{
    type Rows = S::Rows;

    #[inline]
    unsafe fn lend_rows((slices, ends): Self::Slices, rows: Range<usize>) -> S::Rows {
        // SAFETY: the ends never fall, so disjoint rows have disjoint items, and `open` checked the last end.
        unsafe { S::lend_rows(slices, range_of_parts(ends.as_ref(), rows)) }
    }
}

impl<'graph, Items, S, O> Columns<'graph, Items> for Partitioned<'graph, S, O>
where
    S: Columns<'graph, Items>,
    O: AsRef<Offsets> + Sync + ?Sized,
{
}

/// What [`scatter`](crate::MappedChunks::scatter) fills: a [`write`](crate::write) of a `Vec<T>` with `T: Default`, or a
/// tuple of them.
pub trait Outputs<'graph, Items>: Columns<'graph, Items> + Access<'graph> {
    #[doc(hidden)]
    fn resize<'job>(vectors: <Self as Lend<'job>>::Item, rows: usize)
    where
        Self: 'job;
}

impl<'graph, T: Default + Send> Outputs<'graph, T> for Write<'graph, Vec<T>> {
    fn resize<'job>(vector: &'job mut Vec<T>, rows: usize)
    where
        Self: 'job,
    {
        vector.resize_with(rows, T::default);
    }
}

macro_rules! tuples {
    () => {};
    ($head:ident $head_items:ident $($tail:ident $tail_items:ident)*) => {
        tuples!(@one $head $head_items $($tail $tail_items)*);
        tuples!($($tail $tail_items)*);
    };
    (@one $($part:ident $items:ident)*) => {
        #[allow(non_snake_case, reason = "parts are named for their types")]
        impl<$($part: Split<$items>, $items),*> Split<($($items,)*)> for ($($part,)*) {
            type Slices = ($($part::Slices,)*);

            unsafe fn open(&self) -> (Self::Slices, usize) {
                let ($($part,)*) = self;
                $(
                    // SAFETY: the caller's promise covers each part, and parts that conflict are refused.
                    let $part = unsafe { $part.open() };
                )*
                let rows = [$($part.1),*];
                assert!(rows.iter().all(|&count| count == rows[0]), "its columns have unequal numbers of rows: {rows:?}");
                (($($part.0,)*), rows[0])
            }
        }

        #[allow(non_snake_case, reason = "as above")]
        impl<'job, $($part: LendRows<'job, $items>, $items),*> LendRows<'job, ($($items,)*)> for ($($part,)*) {
            type Rows = ($($part::Rows,)*);

            #[inline]
            unsafe fn lend_rows(($($part,)*): Self::Slices, rows: Range<usize>) -> Self::Rows {
                ($(
                    // SAFETY: passed on from the caller, since every part has the same number of rows.
                    unsafe { $part::lend_rows($part, rows.clone()) },
                )*)
            }
        }

        impl<'graph, $($part: Columns<'graph, $items>, $items),*> Columns<'graph, ($($items,)*)> for ($($part,)*) {}

        #[allow(non_snake_case, reason = "as above")]
        impl<'graph, $($part: Outputs<'graph, $items>, $items),*> Outputs<'graph, ($($items,)*)> for ($($part,)*) {
            fn resize<'job>(($($part,)*): <Self as Lend<'job>>::Item, rows: usize)
            where
                Self: 'job,
            {
                $($part::resize($part, rows);)*
            }
        }
    };
}

tuples!(A Ta B Tb C Tc D Td E Te F Tf G Tg H Th I Ti J Tj K Tk L Tl);
