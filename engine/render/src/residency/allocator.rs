//! Allocates ranges of fixed pages, and frees them once the frames that used them have completed.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::fences::FrameNumber;

/// Consecutive units of one page. A unit is a record, a vertex or a texture layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Allocation {
    pub page: u16,
    pub start: u32,
    pub len: u32,
}

/// Whether an allocation would succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Availability {
    Free,
    /// Not now, but enough has been released and is waiting for its frame to complete.
    BehindFence,
    NeedsPage,
}

#[derive(Default)]
pub(super) struct Allocator {
    /// By number, each page's free ranges, ascending and never touching.
    pages: BTreeMap<u16, Vec<Range<u32>>>,
    /// Oldest first.
    retiring: VecDeque<(FrameNumber, Allocation)>,
    retiring_units: u64,
    allocated_units: u64,
}

impl Allocator {
    pub fn add_page(&mut self, number: u16, units: u32) {
        self.pages.entry(number).or_default().push(0..units);
    }

    /// Takes a page of `units` out of use if it holds nothing, and says whether it did.
    pub fn remove_page_if_empty(&mut self, number: u16, units: u32) -> bool {
        self.pages.get(&number).is_some_and(|free| free.first() == Some(&(0..units)))
            && self.pages.remove(&number).is_some()
    }

    pub fn has_pages(&self) -> bool {
        !self.pages.is_empty()
    }

    /// Lengthens the first page to `units`.
    pub fn extend(&mut self, units: u32) {
        let free = self.pages.entry(0).or_default();
        let end = free.iter().map(|range| range.len() as u32).sum::<u32>() + self.allocated_units as u32;
        match free.last_mut() {
            Some(last) if last.end == end => last.end = units,
            _ => free.push(end..units),
        }
    }

    pub fn availability(&self, len: u32) -> Availability {
        if len == 0 || self.first_fit(len).is_some() {
            Availability::Free
        } else if self.retiring_units >= u64::from(len) {
            Availability::BehindFence
        } else {
            Availability::NeedsPage
        }
    }

    /// Choosing the lowest address keeps what is in use on the first pages, so that a frame binds few of them.
    fn first_fit(&self, len: u32) -> Option<(u16, usize)> {
        let fits = |range: &Range<u32>| range.end - range.start >= len;
        self.pages.iter().find_map(|(&page, free)| Some((page, free.iter().position(fits)?)))
    }

    pub fn allocate(&mut self, len: u32) -> Option<Allocation> {
        if len == 0 {
            return Some(Allocation::default());
        }
        let (page, index) = self.first_fit(len)?;
        let free = self.pages.get_mut(&page)?;
        let start = free[index].start;
        free[index].start += len;
        if free[index].is_empty() {
            free.remove(index);
        }
        self.allocated_units += u64::from(len);
        Some(Allocation { page, start, len })
    }

    /// Releases an allocation that `frame` may still read or write.
    pub fn retire(&mut self, allocation: Allocation, frame: FrameNumber) {
        if allocation.len > 0 {
            self.retiring.push_back((frame, allocation));
            self.retiring_units += u64::from(allocation.len);
        }
    }

    pub fn is_retiring(&self) -> bool {
        self.retiring_units > 0
    }

    /// Frees what was retired in frames up to `completed`, and returns how many units that is.
    pub fn reclaim(&mut self, completed: FrameNumber) -> u64 {
        let before = self.retiring_units;
        while let Some((_, allocation)) = self.retiring.pop_front_if(|(frame, _)| *frame <= completed) {
            self.retiring_units -= u64::from(allocation.len);
            self.allocated_units -= u64::from(allocation.len);
            let free = self.pages.get_mut(&allocation.page).expect("only an empty page is removed");
            let mut range = allocation.start..allocation.start + allocation.len;
            let index = free.partition_point(|other| other.start < range.start);
            if free.get(index).is_some_and(|next| next.start == range.end) {
                range.end = free.remove(index).end;
            }
            match free[..index].last_mut() {
                Some(previous) if previous.end == range.start => previous.end = range.end,
                _ => free.insert(index, range),
            }
        }
        before - self.retiring_units
    }

    /// In use, or released in a frame that has not completed.
    pub fn allocated_units(&self) -> u64 {
        self.allocated_units
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_reused_only_after_its_frame() {
        let mut allocator = Allocator::default();
        allocator.add_page(0, 10);
        let allocation = allocator.allocate(8).unwrap();
        assert_eq!(allocator.availability(8), Availability::NeedsPage);
        allocator.retire(allocation, FrameNumber(5));
        allocator.reclaim(FrameNumber(4));
        assert_eq!(
            (allocator.availability(8), allocator.allocate(8), allocator.allocated_units()),
            (Availability::BehindFence, None, 8)
        );
        allocator.reclaim(FrameNumber(5));
        assert_eq!(allocator.allocate(10), Some(Allocation { page: 0, start: 0, len: 10 }));
    }

    #[test]
    fn allocations_never_overlap_and_pages_become_whole_again() {
        const UNITS: u32 = 200;
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut allocator, mut live) = (Allocator::default(), Vec::new());
        // For each unit of each page, the first frame in which it may be handed out.
        let mut free_from: Vec<[u64; UNITS as usize]> = Vec::new();
        let units = |allocation: Allocation| allocation.start as usize..(allocation.start + allocation.len) as usize;
        for frame in 2..3000 {
            allocator.reclaim(FrameNumber(frame - 2));
            let len = rng.u32(1..40);
            match allocator.availability(len) {
                Availability::Free => {
                    let allocation = allocator.allocate(len).unwrap();
                    for from in &mut free_from[usize::from(allocation.page)][units(allocation)] {
                        assert!(std::mem::replace(from, u64::MAX) <= frame);
                    }
                    live.push(allocation);
                }
                Availability::NeedsPage => {
                    allocator.add_page(free_from.len() as u16, UNITS);
                    free_from.push([0; UNITS as usize]);
                }
                Availability::BehindFence => assert_eq!(allocator.allocate(len), None),
            }
            if live.len() > rng.usize(..40) {
                let allocation = live.swap_remove(rng.usize(..live.len()));
                allocator.retire(allocation, FrameNumber(frame));
                free_from[usize::from(allocation.page)][units(allocation)].fill(frame + 2);
            }
        }
        live.into_iter().for_each(|allocation| allocator.retire(allocation, FrameNumber(3000)));
        allocator.reclaim(FrameNumber(3000));
        assert!(
            allocator.pages.len() > 1 && allocator.pages.values().all(|free| free.len() == 1 && free[0] == (0..UNITS))
        );
        assert_eq!(allocator.allocated_units(), 0);
    }
}
