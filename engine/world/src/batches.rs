//! Cuts a frame's work into batches of a bounded size, which threads can take in any order.
//!
//! ```text
//! lists     | block A     | B |       C        |     Segments
//! batches   |  0   |  1   |  2   |  3   |  4 |       Batches
//! ```
//!
//! A batch's output has a fixed capacity and is written by one thread. Whoever reads the outputs goes through them in
//! order, so the result does not depend on the number of threads.
//!
//! Outputs are aligned to 128 bytes, as are the lists that jobs merge them into. Two threads that wrote to one pair of
//! cache lines would take it from each other for every item.

use std::ops::{Deref, Range};

/// Makes room for `capacity` items in a table that is about to be filled again, and may empty it.
///
/// `Vec::reserve` would copy all of the old room, most of which has never been paged in. For a table of a megabyte, that
/// takes a millisecond.
pub fn make_room<T>(table: &mut Vec<T>, capacity: usize) {
    if capacity > table.capacity() {
        *table = Vec::with_capacity(capacity.max(2 * table.capacity()));
    }
}

/// The outputs of a chunked job. Those that a frame does not use are kept for their memory.
#[derive(Default)]
pub struct Batches<T> {
    all: Vec<T>,
    len: usize,
}

impl<T: Default> Batches<T> {
    pub fn with_capacity(count: usize) -> Self {
        Self { all: std::iter::repeat_with(T::default).take(count).collect(), len: 0 }
    }

    /// Makes sure that `count` batches can be used without allocating.
    pub fn reserve(&mut self, count: usize) {
        const { assert!(align_of::<T>() >= 128, "batches must not share cache lines") };
        if self.all.len() < count {
            self.all.resize_with(count, T::default);
        }
    }

    /// Uses the first `count`, which still hold whatever they last did.
    pub fn set_len(&mut self, count: usize) {
        self.reserve(count);
        self.len = count;
    }
}

impl<T> Deref for Batches<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.all[..self.len]
    }
}

impl<T> AsMut<[T]> for Batches<T> {
    fn as_mut(&mut self) -> &mut [T] {
        &mut self.all[..self.len]
    }
}

/// Several lists, counted as if they were one long list. `L` names a list.
pub struct Segments<L> {
    /// Each list, with the number of items in it and in all before it.
    ends: Vec<(usize, L)>,
}

impl<L> Segments<L> {
    pub fn with_capacity(lists: usize) -> Self {
        Self { ends: Vec::with_capacity(lists) }
    }

    /// Removes every list, and makes room for this many.
    pub fn reset(&mut self, lists: usize) {
        self.ends.clear();
        self.ends.reserve(lists);
    }

    /// Appends a list, unless it is empty.
    #[inline]
    pub fn push(&mut self, list: L, items: usize) {
        if items > 0 {
            self.ends.push((self.items() + items, list));
        }
    }

    /// The number of items in all lists.
    #[inline]
    pub fn items(&self) -> usize {
        self.ends.last().map_or(0, |(end, _)| *end)
    }

    pub fn lists(&self) -> impl Iterator<Item = &L> {
        self.ends.iter().map(|(_, list)| list)
    }

    /// The lists that reach into batch number `batch`, each with the range of its own items that does.
    pub fn batch(&self, batch: usize, batch_items: usize) -> impl Iterator<Item = (&L, Range<usize>)> {
        let wanted = batch * batch_items..(batch + 1) * batch_items;
        let first = self.ends.partition_point(|(end, _)| *end <= wanted.start);
        let mut next_start = first.checked_sub(1).map_or(0, |before| self.ends[before].0);
        self.ends[first..].iter().map_while(move |(end, list)| {
            let start = std::mem::replace(&mut next_start, *end);
            (start < wanted.end).then(|| (list, wanted.start.saturating_sub(start)..wanted.end.min(*end) - start))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_replaced_only_when_it_is_too_small_and_then_nothing_is_copied() {
        let mut table = vec![7; 100];
        make_room(&mut table, 100);
        assert_eq!(table, [7; 100]);
        make_room(&mut table, 101);
        assert!(table.is_empty() && table.capacity() >= 200);
    }

    #[test]
    fn batches_cover_every_item_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (lengths, size) = (Vec::from_iter((0..rng.usize(..9)).map(|_| rng.usize(..20))), rng.usize(1..12));
            let mut segments = Segments::with_capacity(0);
            lengths.iter().enumerate().for_each(|(list, &length)| segments.push(list, length));
            let items = |batch| segments.batch(batch, size).flat_map(|(&list, items)| items.map(move |at| (list, at)));
            let batches: Vec<Vec<_>> = (0..segments.items().div_ceil(size)).map(|at| items(at).collect()).collect();

            let wanted = lengths.iter().enumerate().flat_map(|(list, &length)| (0..length).map(move |at| (list, at)));
            assert_eq!(batches, Vec::from_iter(wanted).chunks(size).collect::<Vec<_>>());
        }
    }
}
