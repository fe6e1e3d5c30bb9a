//! Hands out ranges of fixed pages, and takes them back once the frames that used them have completed.

use std::collections::VecDeque;
use std::ops::Range;

use crate::fences::FrameNumber;

/// A draw's sort key names a page in one byte.
const PAGES_MAX: usize = 256;

/// Consecutive units of one page. A unit is a record, a vertex or a texture layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub page: u8,
    pub start: u32,
    pub len: u32,
}

/// Whether a span can be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    Free,
    /// Not now, but as much is on its way back.
    BehindFence,
    NeedsPage,
    /// The pool has all the pages that it can have.
    Exhausted,
}

#[derive(Default)]
pub(super) struct Pool {
    /// Each page's free ranges, ascending and never touching.
    pages: Vec<Vec<Range<u32>>>,
    /// Oldest first.
    retiring: VecDeque<(FrameNumber, Span)>,
    retiring_units: u64,
    taken_units: u64,
}

impl Pool {
    pub fn add_page(&mut self, units: u32) {
        self.pages.push(std::iter::once(0..units).collect());
    }

    pub fn room_for(&self, len: u32) -> Room {
        if len == 0 || self.first_fit(len).is_some() {
            Room::Free
        } else if self.retiring_units >= u64::from(len) {
            Room::BehindFence
        } else if self.pages.len() < PAGES_MAX {
            Room::NeedsPage
        } else {
            Room::Exhausted
        }
    }

    /// The lowest place keeps what is in use on the first pages, so that a frame binds few of them.
    fn first_fit(&self, len: u32) -> Option<(usize, usize)> {
        let fits = |range: &Range<u32>| range.end - range.start >= len;
        self.pages.iter().enumerate().find_map(|(page, free)| Some((page, free.iter().position(fits)?)))
    }

    pub fn take(&mut self, len: u32) -> Option<Span> {
        if len == 0 {
            return Some(Span::default());
        }
        let (page, place) = self.first_fit(len)?;
        let free = &mut self.pages[page];
        let start = free[place].start;
        free[place].start += len;
        if free[place].is_empty() {
            free.remove(place);
        }
        self.taken_units += u64::from(len);
        Some(Span { page: page as u8, start, len })
    }

    /// Gives back a span that `frame` may still read or write.
    pub fn retire(&mut self, span: Span, frame: FrameNumber) {
        if span.len > 0 {
            self.retiring.push_back((frame, span));
            self.retiring_units += u64::from(span.len);
        }
    }

    /// Frees what was retired in frames up to `completed`.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        while let Some((_, span)) = self.retiring.pop_front_if(|(frame, _)| *frame <= completed) {
            self.retiring_units -= u64::from(span.len);
            self.taken_units -= u64::from(span.len);
            let (free, mut range) = (&mut self.pages[usize::from(span.page)], span.start..span.start + span.len);
            let place = free.partition_point(|other| other.start < range.start);
            if free.get(place).is_some_and(|next| next.start == range.end) {
                range.end = free.remove(place).end;
            }
            match free[..place].last_mut() {
                Some(previous) if previous.end == range.start => previous.end = range.end,
                _ => free.insert(place, range),
            }
        }
    }

    /// In use or behind a fence.
    pub fn taken_units(&self) -> u64 {
        self.taken_units
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_reused_only_after_its_frame() {
        let mut pool = Pool::default();
        pool.add_page(10);
        let span = pool.take(8).unwrap();
        assert_eq!(pool.room_for(8), Room::NeedsPage);
        pool.retire(span, FrameNumber(5));
        pool.reclaim(FrameNumber(4));
        assert_eq!((pool.room_for(8), pool.take(8), pool.taken_units()), (Room::BehindFence, None, 8));
        pool.reclaim(FrameNumber(5));
        assert_eq!(pool.take(10), Some(Span { page: 0, start: 0, len: 10 }));
    }

    #[test]
    fn spans_never_overlap_and_pages_become_whole_again() {
        const UNITS: u32 = 200;
        let mut dice = fastrand::Rng::with_seed(1);
        let (mut pool, mut held) = (Pool::default(), Vec::new());
        // For each unit of each page, the first frame in which it may be handed out.
        let mut free_from: Vec<[u64; UNITS as usize]> = Vec::new();
        let units = |span: Span| span.start as usize..(span.start + span.len) as usize;
        for frame in 2..3000 {
            pool.reclaim(FrameNumber(frame - 2));
            let len = dice.u32(1..40);
            match pool.room_for(len) {
                Room::Free => {
                    let span = pool.take(len).unwrap();
                    for from in &mut free_from[usize::from(span.page)][units(span)] {
                        assert!(std::mem::replace(from, u64::MAX) <= frame);
                    }
                    held.push(span);
                }
                Room::NeedsPage => {
                    pool.add_page(UNITS);
                    free_from.push([0; UNITS as usize]);
                }
                Room::BehindFence | Room::Exhausted => assert_eq!(pool.take(len), None),
            }
            if held.len() > dice.usize(..40) {
                let span = held.swap_remove(dice.usize(..held.len()));
                pool.retire(span, FrameNumber(frame));
                free_from[usize::from(span.page)][units(span)].fill(frame + 2);
            }
        }
        held.into_iter().for_each(|span| pool.retire(span, FrameNumber(3000)));
        pool.reclaim(FrameNumber(3000));
        assert!(pool.pages.len() > 1 && pool.pages.iter().all(|free| free.len() == 1 && free[0] == (0..UNITS)));
        assert_eq!(pool.taken_units(), 0);
    }
}
