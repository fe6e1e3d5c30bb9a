//! Many short lists, packed side by side.
//!
//! Lists that each had an allocation would lie all over the heap, and reading thousands of them would miss the cache
//! and the page tables for every one.

use rustc_hash::FxHashMap;

/// Adding a page copies nothing, and takes a few page faults.
const PAGE_ITEMS: usize = 2048;

/// Where a list is.
#[derive(Clone, Copy)]
pub(super) struct ListId {
    page: u32,
    start: u32,
    len: u32,
}

pub(super) struct PackedLists<T> {
    pages: Vec<Vec<T>>,
    /// The places of removed lists, by their length.
    vacant: FxHashMap<u32, Vec<ListId>>,
}

impl<T> Default for PackedLists<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), vacant: FxHashMap::default() }
    }
}

impl<T> PackedLists<T> {
    #[inline]
    pub fn get(&self, ListId { page, start, len }: ListId) -> &[T] {
        &self.pages[page as usize][start as usize..][..len as usize]
    }

    pub fn insert(&mut self, items: impl ExactSizeIterator<Item = T>) -> ListId {
        let len = items.len();
        if let Some(id) = self.vacant.get_mut(&(len as u32)).and_then(Vec::pop) {
            let places = &mut self.pages[id.page as usize][id.start as usize..];
            items.zip(places).for_each(|(item, place)| *place = item);
            return id;
        }
        if self.pages.last().is_none_or(|last| last.len() + len > last.capacity()) {
            self.pages.push(Vec::with_capacity(PAGE_ITEMS.max(len)));
        }
        let page = self.pages.len() - 1;
        let id = ListId { page: page as u32, start: self.pages[page].len() as u32, len: len as u32 };
        self.pages[page].extend(items);
        id
    }

    /// Its place goes to the next list of the same length.
    pub fn remove(&mut self, id: ListId) {
        self.vacant.entry(id.len).or_default().push(id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_items_while_others_come_and_go_and_the_pages_stop_growing() {
        let (mut rng, mut lists, mut held) = (fastrand::Rng::with_seed(1), PackedLists::default(), Vec::new());
        let mut pages_after_lap = Vec::new();
        for _ in 0..3 {
            for len in [0, 17, 34, PAGE_ITEMS as u32 + 1].repeat(40) {
                let first = rng.u32(..1 << 30);
                held.push((lists.insert(first..first + len), first..first + len));
            }
            rng.shuffle(&mut held);
            while let Some((id, items)) = held.pop() {
                assert_eq!(lists.get(id), Vec::from_iter(items));
                lists.remove(id);
            }
            pages_after_lap.push(lists.pages.len());
        }
        assert_eq!(pages_after_lap, [pages_after_lap[0]; 3]);
    }
}
