//! What is visible of one Near block.

use fearless_simd::{Level, dispatch};
use glam::Vec3;
use landfall_archive::{ArchivedNear, CellRow, LANES};
use landfall_space::{BlockId, set_bits};

use super::cull::{CellPack, SimdPlanes};
use super::{Frustum, VisibleCell};
use crate::World;
use crate::simd::LaneMask;

/// The parts in one entry of [`VisibleBlock::parts`].
const GROUP_PARTS: usize = LANES * LANES;

/// The culling result of one block. It shares nothing with the others, so blocks can be culled in parallel.
pub struct VisibleBlock {
    pub(super) block: BlockId,
    pub(super) offset: Vec3,
    /// In the block's space, narrowed to the rectangle in which the outdoors is seen.
    pub(super) frustum: Frustum,
    pub(super) is_seen_outdoors: bool,
    pub(super) cells: Vec<VisibleCell>,
    /// The tests for the parts in those cells.
    pub(super) cell_tests: Vec<CellPack>,
    /// One bit for each row of the layer's `parts`.
    pub(super) parts: Vec<[LaneMask; LANES]>,
}

impl VisibleBlock {
    pub(super) fn new(frustum: Frustum) -> Self {
        let (block, offset, cells, cell_tests, parts) = Default::default();
        Self { block, offset, frustum, is_seen_outdoors: false, cells, cell_tests, parts }
    }

    /// Clears the result, and reserves room for this many cells and parts.
    pub(super) fn reset(&mut self, cells: usize, parts: usize) {
        self.cells.clear();
        self.cells.reserve(cells);
        self.cell_tests.clear();
        self.cell_tests.reserve(cells.div_ceil(LANES));
        self.parts.clear();
        self.parts.reserve(parts.div_ceil(GROUP_PARTS));
    }

    /// Finds the visible parts, outdoors and in the visible cells.
    #[inline]
    pub fn cull(&mut self, world: &World) {
        if let Some(near) = world.buckets.get(self.block).and_then(|bucket| bucket.near) {
            self.cull_with(Level::new(), near);
        }
    }

    pub(super) fn cull_with(&mut self, level: Level, near: &ArchivedNear) {
        let spheres = &near.parts.bounds;
        self.parts.clear();
        self.parts.resize(spheres.groups.len(), [0; LANES]);
        dispatch!(level, simd => {
            if self.is_seen_outdoors {
                let rows = near.summary.outdoor_parts.range();
                SimdPlanes::new(simd, &self.frustum).cull_groups(spheres, rows, &mut self.parts);
            }
            let (packs, visible) = (&*spheres.packs, self.parts.as_flattened_mut());
            for cells in &self.cell_tests {
                cells.cull(simd, &self.frustum, packs, visible);
            }
        });
    }

    pub fn block(&self) -> BlockId {
        self.block
    }

    /// What to add to the block's coordinates to have them in the anchor's.
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// The view of the outdoors in the block's own space, if the block is in it.
    pub fn outdoors(&self) -> Option<&Frustum> {
        self.is_seen_outdoors.then_some(&self.frustum)
    }

    /// In the order of their rows.
    pub fn cells(&self) -> &[VisibleCell] {
        &self.cells
    }

    pub fn cell(&self, row: CellRow) -> Option<&VisibleCell> {
        self.cells.binary_search_by_key(&row, |seen| seen.row).ok().map(|place| &self.cells[place])
    }

    /// The visible rows of the layer's `parts`, ascending. Empty until [`Self::cull`].
    pub fn parts(&self) -> impl Iterator<Item = u32> {
        let packs = self.parts.as_flattened().iter().enumerate();
        packs.flat_map(|(pack, &lanes)| set_bits(lanes).map(move |lane| (pack * LANES + lane) as u32))
    }

    pub fn part_count(&self) -> usize {
        self.parts.as_flattened().iter().map(|lanes| lanes.count_ones() as usize).sum()
    }

    pub fn sees_part(&self, row: u32) -> bool {
        let (pack, lane) = (row as usize / LANES, row as usize % LANES);
        self.parts.as_flattened().get(pack).is_some_and(|lanes| lanes >> lane & 1 == 1)
    }
}
