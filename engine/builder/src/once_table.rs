//! A table whose values are computed on first use. No thread waits while another computes one.

use std::sync::OnceLock;

type Page<T> = Box<[OnceLock<T>]>;

/// One slot for each of the 65,536 ids of a record type, in pages that are made on first use.
///
/// If two threads find a slot empty, both compute its value and one result is dropped. Results depend on the files
/// alone, so the two are equal.
pub(crate) struct OnceTable<T> {
    pages: Box<[OnceLock<Page<T>>]>,
}

impl<T> OnceTable<T> {
    /// A failure is not remembered, so the next build tries again.
    pub fn get_or_try<E>(&self, key: u16, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let [page, slot] = key.to_be_bytes().map(usize::from);
        get_or_try(&self.pages[page].get_or_init(empty_slots)[slot], make)
    }
}

impl<T> Default for OnceTable<T> {
    fn default() -> Self {
        Self { pages: empty_slots() }
    }
}

/// Like [`OnceLock::get_or_init`], but `make` runs outside the lock and may fail.
pub(crate) fn get_or_try<T, E>(slot: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match slot.get() {
        Some(known) => Ok(known),
        None => make().map(|made| slot.get_or_init(|| made)),
    }
}

fn empty_slots<T>() -> Page<T> {
    (0..=u8::MAX).map(|_| OnceLock::new()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_kept_and_a_failure_is_not() {
        let table = OnceTable::default();
        assert_eq!(table.get_or_try(0x1234, || Err("unreadable")), Err("unreadable"));
        assert_eq!(table.get_or_try(0x1234, || Ok::<_, &str>(1)), Ok(&1));
        assert_eq!(table.get_or_try(0x1234, || Err("unreadable")), Ok(&1));
        assert_eq!(table.get_or_try(0x3412, || Ok::<_, &str>(2)), Ok(&2));
    }
}
