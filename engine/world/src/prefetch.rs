//! Asks for memory ahead of the loop that uses it. Nothing depends on it but speed.
//!
//! A large crowd does not fit in the caches, and what another thread has used is in that core's. A loop with much work
//! for each row then waits for one cache line after another, while lines that are asked for together arrive together.
//! The processor does as well by itself when a loop only reads memory in order.

const CACHE_LINE_BYTES: usize = 64;
/// The `LOCALITY` that means the nearest cache.
const FIRST_LEVEL: i32 = 0;

/// Starts bringing `items` into the cache.
#[inline]
pub fn prefetch<T>(items: &[T]) {
    cache_lines(items).for_each(branches::prefetch_read_data::<u8, FIRST_LEVEL>);
}

/// Also takes them from the caches of the other cores that have read them.
#[inline]
pub fn prefetch_to_write<T>(items: &[T]) {
    cache_lines(items).for_each(branches::prefetch_write_data::<u8, FIRST_LEVEL>);
}

/// Asks for one row of a column, which need not exist. A loop that asks for a later row in each round never waits.
#[inline]
pub(crate) fn prefetch_row<T>(column: &[T], row: usize) {
    row_lines(column, row).for_each(branches::prefetch_read_data::<u8, FIRST_LEVEL>);
}

/// The same for a row that will be changed.
#[inline]
pub(crate) fn prefetch_row_to_write<T>(column: &[T], row: usize) {
    row_lines(column, row).for_each(branches::prefetch_write_data::<u8, FIRST_LEVEL>);
}

/// An address in each cache line of a row, except perhaps the one that it shares with the next row.
#[inline]
fn row_lines<T>(column: &[T], row: usize) -> impl Iterator<Item = *const u8> {
    let start = column.as_ptr().wrapping_add(row).cast::<u8>();
    (0..size_of::<T>().div_ceil(CACHE_LINE_BYTES)).map(move |line| start.wrapping_add(line * CACHE_LINE_BYTES))
}

/// Empties a list that this thread is about to fill to much the same length, and asks for that memory.
#[inline]
pub fn clear_to_refill<T>(list: &mut Vec<T>) {
    prefetch_to_write(list);
    list.clear();
}

#[inline]
fn cache_lines<T>(items: &[T]) -> impl Iterator<Item = *const u8> {
    let start = items.as_ptr().cast::<u8>();
    let lead = start.addr() % CACHE_LINE_BYTES;
    let count = (lead + size_of_val(items)).div_ceil(CACHE_LINE_BYTES);
    (0..count).map(move |line| start.wrapping_sub(lead).wrapping_add(line * CACHE_LINE_BYTES))
}
