//! What a camera sees: blocks, then cells through their portals, then parts.
//!
//! A frame calls [`Visible::find`] in one job, and then [`VisibleBlock::cull`] on each of [`Visible::blocks_mut`], in
//! any order and on any thread.

mod block;
mod cull;
mod frustum;
mod portals;
#[cfg(test)]
mod tests;

use glam::Vec3;
use landfall_archive::LANES;
use landfall_space::{BlockId, CellId, Sphere};

pub use block::VisibleBlock;
use cull::CellPack;
pub use frustum::{Frustum, ScreenRect};
use portals::{FloodFill, Scratch};
pub use portals::{Opening, Sight, VisibleCell, Way};

use crate::{Bucket, Camera, World};

/// The Near and Far blocks that the highest quality can have resident, including the margin beyond the radii.
const NEAR_EXPECTED: usize = 15 * 15;
const FAR_EXPECTED: usize = 35 * 35;
/// Twice the cells of the largest dungeon and of the largest town block, and the parts of the fullest block.
const DUNGEON_CELLS_EXPECTED: usize = 1 << 13;
const TOWN_CELLS_EXPECTED: usize = 1 << 9;
const PARTS_EXPECTED: usize = 1 << 16;
/// Enough for every door and window of several towns.
const OPENINGS_EXPECTED: usize = 1 << 13;

/// A block whose ground is in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VisibleTerrain {
    pub block: BlockId,
    /// What to add to the block's coordinates to have them in the anchor's.
    pub offset: Vec3,
}

/// The result of culling, kept from frame to frame for its memory. It grows only when a larger world than any before
/// becomes resident, never because the camera turns.
pub struct Visible {
    camera: Camera,
    frustum: Frustum,
    outdoors: Option<Frustum>,
    terrain: Vec<VisibleTerrain>,
    /// The first `block_count` are in use.
    blocks: Vec<VisibleBlock>,
    block_count: usize,
    openings: Vec<Opening>,
    scratch: Scratch,
}

impl Default for Visible {
    fn default() -> Self {
        let camera = Camera { eye: Default::default(), forward: Vec3::Y, field_of_view: 1.0, aspect: 1.0 };
        let mut visible = Self {
            camera,
            frustum: Frustum::new(&camera),
            outdoors: None,
            terrain: Vec::with_capacity(FAR_EXPECTED),
            blocks: Vec::new(),
            block_count: 0,
            openings: Vec::with_capacity(OPENINGS_EXPECTED),
            scratch: Scratch::default(),
        };
        visible.reset_blocks(NEAR_EXPECTED, TOWN_CELLS_EXPECTED, PARTS_EXPECTED);
        visible.reset_blocks(1, DUNGEON_CELLS_EXPECTED, PARTS_EXPECTED);
        visible
    }
}

impl Visible {
    /// Finds the visible terrain, Near blocks, cells and openings. Nothing is visible until the world is revealed.
    pub fn find(&mut self, world: &World, camera: &Camera) {
        self.reset(world);
        (self.camera, self.frustum) = (*camera, Frustum::new(camera));
        if !world.buckets.is_revealed() {
            return;
        }
        let eye_block = world.buckets.get(camera.anchor());
        if !camera.eye.cell.is_indoors() {
            self.outdoors = Some(self.frustum);
        }
        // The eye's own block comes first, because from indoors it decides how much of the others can be seen.
        if let Some(eye_block) = eye_block {
            self.visit_block(world, eye_block);
        }
        if self.outdoors.is_some() {
            for bucket in world.buckets.iter().filter(|bucket| bucket.block != camera.anchor()) {
                self.visit_block(world, bucket);
            }
        }
    }

    fn reset(&mut self, world: &World) {
        let (mut count, mut cells, mut parts) = (0, 0, 0);
        for near in world.buckets.iter().filter_map(|bucket| bucket.near) {
            // A cell is tested once more for each further pack that its parts reach into.
            let indoor_parts = near.parts.bounds.len().saturating_sub(near.summary.outdoor_parts.len as usize);
            let cell_tests = near.cells.cells.len() + indoor_parts.div_ceil(LANES);
            (count, cells, parts) = (count + 1, cell_tests.max(cells), near.parts.bounds.len().max(parts));
        }
        self.reset_blocks(count, cells, parts);
        self.terrain.clear();
        self.terrain.reserve(world.buckets.held());
        self.openings.clear();
        (self.outdoors, self.block_count) = (None, 0);
    }

    fn reset_blocks(&mut self, count: usize, cells: usize, parts: usize) {
        if self.blocks.len() < count {
            self.blocks.resize_with(count, || VisibleBlock::new(self.frustum));
        }
        self.blocks[..count].iter_mut().for_each(|block| block.reset(cells, parts));
    }

    fn visit_block(&mut self, world: &World, bucket: Bucket<'_>) {
        let (block, offset) = (bucket.block, bucket.offset_from(self.camera.anchor()));
        let is_in_view = |outdoors: &Frustum| outdoors.sees_box(bucket.bounds.translate(offset));
        let has_eye = block == self.camera.anchor() && self.camera.eye.cell.is_indoors();
        if !has_eye && !self.outdoors.as_ref().is_some_and(is_in_view) {
            return;
        }
        if bucket.near.is_some() {
            self.visit_cells(world, block, offset, has_eye);
        }
        if self.outdoors.as_ref().is_some_and(is_in_view) {
            self.terrain.push(VisibleTerrain { block, offset });
        }
    }

    fn visit_cells(&mut self, world: &World, block: BlockId, offset: Vec3, has_eye: bool) {
        let item = &mut self.blocks[self.block_count];
        self.block_count += 1;
        if let Some(near) = world.cells.get(block) {
            let mut fill = FloodFill {
                block,
                offset,
                cells: &near.cells,
                frustum: self.frustum.seen_from(offset),
                visible: &mut item.cells,
                openings: &mut self.openings,
                scratch: &mut self.scratch,
            };
            if has_eye && let Some(row) = near.cells.row_of(self.camera.eye.cell) {
                self.outdoors = fill.fill_from_cell(row).map(|rect| self.frustum.through(rect));
            }
            if let (Some(outdoors), Some(_)) = (&self.outdoors, world.buildings.get(block)) {
                fill.fill_from_outdoors(&outdoors.seen_from(offset));
            }
            item.cells.sort_unstable_by_key(|seen| seen.row);
            let contents = item.cells.iter().map(|seen| (near.cells.cells[usize::from(seen.row.0)].parts, seen.rect));
            for (parts, rect) in contents.filter(|(parts, _)| parts.len > 0) {
                CellPack::push(&mut item.cell_tests, parts, rect);
            }
        }
        (item.block, item.offset, item.is_seen_outdoors) = (block, offset, self.outdoors.is_some());
        item.frustum = self.outdoors.unwrap_or(self.frustum).seen_from(offset);
    }

    /// The camera of the last [`Self::find`].
    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// The whole view, in the anchor's space.
    pub fn frustum(&self) -> &Frustum {
        &self.frustum
    }

    /// The part of the view in which the outdoors can be seen. With `None` there is no sky or terrain to draw.
    pub fn outdoors(&self) -> Option<&Frustum> {
        self.outdoors.as_ref()
    }

    /// Near and Far blocks alike, the eye's own first.
    pub fn terrain(&self) -> &[VisibleTerrain] {
        &self.terrain
    }

    /// The Near blocks of which something may be visible, the eye's own first.
    pub fn blocks(&self) -> &[VisibleBlock] {
        &self.blocks[..self.block_count]
    }

    pub fn blocks_mut(&mut self) -> &mut [VisibleBlock] {
        &mut self.blocks[..self.block_count]
    }

    /// Those that lead out of the eye's own interior come first.
    pub fn openings(&self) -> &[Opening] {
        &self.openings
    }

    /// The screen rectangle in which the things in a cell can be seen. All outdoor cells share one.
    pub fn window_on(&self, world: &World, cell: CellId) -> Option<ScreenRect> {
        if !cell.is_indoors() {
            return self.outdoors.as_ref().map(Frustum::rect);
        }
        let block = self.blocks().iter().find(|block| block.block == cell.block())?;
        Some(block.cell(world.cells.get(cell.block())?.cells.row_of(cell)?)?.rect)
    }

    /// Whether a moving thing in `cell`, with these bounds in the space of that cell's block, may be visible.
    pub fn sees(&self, world: &World, cell: CellId, bounds: Sphere) -> bool {
        let bounds = bounds.translate(cell.block().offset_from(self.camera.anchor()));
        // The whole view is tested, not the cell's rectangle, because the object may reach out of a doorway.
        self.frustum.sees_sphere(bounds) && self.window_on(world, cell).is_some()
    }
}

/// Lets a frame graph share [`Visible::blocks_mut`] out among its threads.
impl AsMut<[VisibleBlock]> for Visible {
    fn as_mut(&mut self) -> &mut [VisibleBlock] {
        self.blocks_mut()
    }
}
