//! A set of one block's parts, and the culling that finds those in view.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use landfall_archive::{ArchivedNear, LANES};
use landfall_space::set_bits;

use super::block::VisibleBlock;
use super::cull::SimdPlanes;
use crate::simd::PackMask;

/// The parts under one pack of the bounding hierarchy's upper level.
const GROUP_PARTS: usize = LANES * LANES;
const WORD_PARTS: usize = u64::BITS as usize;

/// One bit for each row of a Near layer's `parts`.
#[derive(Default)]
pub struct PartMask {
    groups: Vec<[u64; GROUP_PARTS / WORD_PARTS]>,
}

impl PartMask {
    /// Empties the set, and makes room for a block of this many parts.
    #[inline]
    pub fn reset(&mut self, parts: usize) {
        self.groups.clear();
        self.groups.reserve(parts.div_ceil(GROUP_PARTS));
    }

    /// Replaces the set with the parts of `near` that are in view, outdoors and in the visible cells of `block`.
    #[inline]
    pub fn cull(&mut self, block: &VisibleBlock, near: &ArchivedNear) {
        self.cull_with(Level::new(), block, near);
    }

    pub(super) fn cull_with(&mut self, level: Level, block: &VisibleBlock, near: &ArchivedNear) {
        let spheres = &near.parts.bounds;
        self.groups.clear();
        self.groups.resize(spheres.groups.len(), Default::default());
        let visible: &mut [[PackMask; LANES]] = bytemuck::cast_slice_mut(&mut self.groups);
        dispatch!(level, simd => {
            if block.is_seen_outdoors {
                let rows = near.summary.outdoor_parts.range();
                SimdPlanes::new(simd, &block.frustum).cull_groups(spheres, rows, visible);
            }
            for cells in &block.cell_tests {
                cells.cull(simd, &block.frustum, &spheres.packs, visible.as_flattened_mut());
            }
        });
    }

    #[inline]
    pub fn insert(&mut self, row: u32) {
        let row = row as usize;
        if self.groups.len() <= row / GROUP_PARTS {
            self.groups.resize(row / GROUP_PARTS + 1, Default::default());
        }
        self.groups.as_flattened_mut()[row / WORD_PARTS] |= 1 << (row % WORD_PARTS);
    }

    #[inline]
    pub fn contains(&self, row: u32) -> bool {
        let row = row as usize;
        self.groups.as_flattened().get(row / WORD_PARTS).is_some_and(|word| word >> (row % WORD_PARTS) & 1 == 1)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.groups.as_flattened().iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Visits some of the rows in the set, ascending. `ranks` counts them from the lowest, so `0..3` is the first three.
    #[inline]
    pub fn parts(&self, ranks: Range<usize>, mut visit: impl FnMut(u32)) {
        let mut rank = 0;
        for (index, &word) in self.groups.as_flattened().iter().enumerate().filter(|(_, word)| **word != 0) {
            let next_rank = rank + word.count_ones() as usize;
            if next_rank > ranks.start {
                let wanted = set_bits(word).take(ranks.end - rank).skip(ranks.start.saturating_sub(rank));
                wanted.for_each(|bit| visit((index * WORD_PARTS + bit) as u32));
            }
            if next_rank >= ranks.end {
                break;
            }
            rank = next_rank;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_of_ranks_visits_the_rows_of_those_ranks() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (rows, mut mask) =
            (Vec::from_iter((0..700).filter(|row| row / 64 != 3 && rng.bool())), PartMask::default());
        rows.iter().for_each(|&row| mask.insert(row));
        assert_eq!(mask.count(), rows.len());
        for _ in 0..500 {
            let (start, mut visited) = (rng.usize(..rows.len()), Vec::new());
            let ranks = start..rng.usize(start..=rows.len());
            mask.parts(ranks.clone(), |row| visited.push(row));
            assert_eq!(visited, rows[ranks]);
        }
    }
}
