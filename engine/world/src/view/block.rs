//! The cells that are visible in one Near block.

use glam::Vec3;
use landfall_archive::{ArchivedCells, ArchivedNear, Cell, CellRow, LANES};
use landfall_space::{BlockId, CellId};

use super::camera_view::View;
use super::cull::{CELL_LANES, CellPack};
use super::frustum::{Frustum, ScreenRect};
use super::portals::{FloodFill, Opening, Scratch, VisibleCell};
use crate::World;

/// A Near block that is in view. It shares nothing with the others, so threads can fill them in at once.
pub struct VisibleBlock {
    block: BlockId,
    offset: Vec3,
    /// In the block's space, narrowed to the rectangle in which the outdoors is seen.
    pub(super) frustum: Frustum,
    pub(super) is_seen_outdoors: bool,
    cells: Vec<VisibleCell>,
    /// The tests for the parts in those cells.
    pub(super) cell_tests: Vec<CellPack>,
    openings: Vec<Opening>,
    scratch: Scratch,
}

impl Default for VisibleBlock {
    fn default() -> Self {
        let (block, offset, cells, cell_tests, openings, scratch) = Default::default();
        let frustum = *View::default().frustum();
        Self { block, offset, frustum, is_seen_outdoors: false, cells, cell_tests, openings, scratch }
    }
}

impl VisibleBlock {
    /// Reuses this entry for `block`, and reserves memory for all of its cells.
    pub(super) fn reserve(&mut self, block: BlockId, near: &ArchivedNear) {
        self.block = block;
        self.clear(Vec3::ZERO);
        let cells = near.cells.cells.len();
        // A cell needs at most one test for each half of a pack that its parts reach into.
        let indoor_parts = near.parts.bounds.len().saturating_sub(near.summary.outdoor_parts.len as usize);
        let overlaps: usize =
            near.cells.overlaps.iter().map(|it| (it.parts.len as usize).div_ceil(CELL_LANES) + 1).sum();
        self.cell_tests.reserve((cells + indoor_parts.div_ceil(CELL_LANES) + overlaps).div_ceil(LANES));
        self.cells.reserve(cells);
        // A way outdoors can be looked through in both directions. Only a building's entrance is looked into.
        let exits = near.cells.portals.iter().filter(|portal| portal.to == CellRow::OUTDOORS).count();
        self.openings.reserve(exits + near.cells.entrances.len());
        self.scratch.reserve(cells);
    }

    /// Forgets the last frame. The block lies at `offset` from the anchor.
    pub(super) fn clear(&mut self, offset: Vec3) {
        self.offset = offset;
        self.cells.clear();
        self.cell_tests.clear();
        self.openings.clear();
    }

    /// Begins a frame with the cells around an eye that is in one. Returns where on the screen they lead outdoors.
    pub(super) fn look_from_inside(&mut self, world: &World, view: &View) -> Option<ScreenRect> {
        self.clear(Vec3::ZERO);
        let cells = &world.cells.get(self.block)?.cells;
        let row = cells.row_of(view.camera().eye.cell)?;
        self.flood_fill(cells, view).fill_from_cell(row)
    }

    /// Adds the cells that are seen from outdoors, and prepares the tests for the parts.
    pub(super) fn finish(&mut self, world: &World, view: &View) {
        self.is_seen_outdoors = view.outdoors().is_some();
        self.frustum = view.outdoors().unwrap_or(view.frustum()).relative_to(self.offset);
        let Some(ArchivedNear { cells, .. }) = world.cells.get(self.block) else { return };
        if self.is_seen_outdoors && world.buildings.get(self.block).is_some() {
            let outdoors = self.frustum;
            self.flood_fill(cells, view).fill_from_outdoors(&outdoors);
        }
        self.cells.sort_unstable_by_key(|seen| seen.row);
        for seen in &self.cells {
            cells.parts_in(seen.row).for_each(|parts| CellPack::push(&mut self.cell_tests, parts, seen.rect));
        }
    }

    fn flood_fill<'a>(&'a mut self, cells: &'a ArchivedCells, view: &View) -> FloodFill<'a> {
        let frustum = view.frustum().relative_to(self.offset);
        FloodFill { cells, frustum, visible: &mut self.cells, openings: &mut self.openings, scratch: &mut self.scratch }
    }

    #[inline]
    pub fn block(&self) -> BlockId {
        self.block
    }

    /// What to add to the block's coordinates to have them in the anchor's.
    #[inline]
    pub fn offset(&self) -> Vec3 {
        self.offset
    }

    /// The view of the outdoors in the block's own space, if the block is in it.
    #[inline]
    pub fn outdoors(&self) -> Option<&Frustum> {
        self.is_seen_outdoors.then_some(&self.frustum)
    }

    /// In the order of their rows.
    #[inline]
    pub fn cells(&self) -> &[VisibleCell] {
        &self.cells
    }

    pub fn cell(&self, row: CellRow) -> Option<&VisibleCell> {
        self.cells.binary_search_by_key(&row, |seen| seen.row).ok().map(|place| &self.cells[place])
    }

    /// A visible cell that row `object` of the block's objects reaches into from its own.
    pub fn cell_overlapped_by(&self, object: u32, cells: &ArchivedCells) -> Option<CellId> {
        let is_overlapped = |cell: &&Cell| cell.overlaps.of(&cells.overlaps).iter().any(|it| it.object == object);
        self.cells.iter().map(|seen| &cells.cells[usize::from(seen.row.0)]).find(is_overlapped).map(|cell| cell.id)
    }

    /// The doors and windows that are looked through. Those that lead out of the eye's own interior come first.
    #[inline]
    pub fn openings(&self) -> &[Opening] {
        &self.openings
    }
}
