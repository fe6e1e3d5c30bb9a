//! Allocates ranges of fixed pages, and frees them once the frames that used them have completed.

use std::collections::VecDeque;
use std::ops::Range;

use crate::fences::FrameNumber;

/// Consecutive units of one page. A unit is a record, a vertex or a texture layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Allocation {
    pub page: u8,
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
    /// Each page's free ranges, ascending and never touching.
    pages: Vec<Vec<Range<u32>>>,
    /// Oldest first.
    retiring: VecDeque<(FrameNumber, Allocation)>,
    retiring_units: u64,
    allocated_units: u64,
}

impl Allocator {
    pub fn add_page(&mut self, number: u8, units: u32) {
        self.pages.resize(self.pages.len().max(usize::from(number) + 1), Vec::new());
        self.pages[usize::from(number)].push(0..units);
    }

    /// Takes a page of `units` out of use if it holds nothing, and says whether it did.
    pub fn remove_page_if_empty(&mut self, number: u8, units: u32) -> bool {
        self.pages.get_mut(usize::from(number)).and_then(|free| free.pop_if(|range| *range == (0..units))).is_some()
    }

    /// Lengthens the first page to `units`.
    pub fn extend(&mut self, units: u32) {
        let free = &mut self.pages[0];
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
    fn first_fit(&self, len: u32) -> Option<(usize, usize)> {
        let fits = |range: &Range<u32>| range.end - range.start >= len;
        self.pages.iter().enumerate().find_map(|(page, free)| Some((page, free.iter().position(fits)?)))
    }

    pub fn allocate(&mut self, len: u32) -> Option<Allocation> {
        if len == 0 {
            return Some(Allocation::default());
        }
        let (page, index) = self.first_fit(len)?;
        let free = &mut self.pages[page];
        let start = free[index].start;
        free[index].start += len;
        if free[index].is_empty() {
            free.remove(index);
        }
        self.allocated_units += u64::from(len);
        Some(Allocation { page: page as u8, start, len })
    }

    /// Releases an allocation that `frame` may still read or write.
    pub fn retire(&mut self, allocation: Allocation, frame: FrameNumber) {
        if allocation.len > 0 {
            self.retiring.push_back((frame, allocation));
            self.retiring_units += u64::from(allocation.len);
        }
    }

    /// Frees what was retired in frames up to `completed`.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        while let Some((_, allocation)) = self.retiring.pop_front_if(|(frame, _)| *frame <= completed) {
            self.retiring_units -= u64::from(allocation.len);
            self.allocated_units -= u64::from(allocation.len);
            let (free, mut range) =
                (&mut self.pages[usize::from(allocation.page)], allocation.start..allocation.start + allocation.len);
            let index = free.partition_point(|other| other.start < range.start);
            if free.get(index).is_some_and(|next| next.start == range.end) {
                range.end = free.remove(index).end;
            }
            match free[..index].last_mut() {
                Some(previous) if previous.end == range.start => previous.end = range.end,
                _ => free.insert(index, range),
            }
        }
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
                    allocator.add_page(free_from.len() as u8, UNITS);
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
            allocator.pages.len() > 1 && allocator.pages.iter().all(|free| free.len() == 1 && free[0] == (0..UNITS))
        );
        assert_eq!(allocator.allocated_units(), 0);
    }
}
