//! What a camera sees: blocks, then cells through their portals, then parts.
//!
//! | Result | Made by | Threads |
//! |---|---|---|
//! | [`View`]: the frustum, and how much of the outdoors is in it | [`Visible::begin`] | One |
//! | [`Visible`]: the Near blocks in view, and their cells | [`BlockGroup::find`] | One for each group |
//! | [`PartMask`]: the parts in view in one of those blocks | [`PartMask::cull`] | One for each block |
//!
//! They are apart so that each reader waits only for what it needs.

mod block;
mod camera_view;
mod cull;
mod frustum;
mod part_mask;
mod portals;
#[cfg(test)]
mod tests;

use landfall_archive::Generation;
use landfall_space::{BlockId, CellId, Sphere, set_bits};

pub use block::VisibleBlock;
pub use camera_view::{View, VisibleTerrain};
pub use frustum::{Frustum, ScreenRect};
pub use part_mask::PartMask;
pub use portals::{Opening, OpeningDirection, SeenFrom, VisibleCell};

use crate::{Batches, Camera, World, prefetch_to_write};

/// About a quarter of the blocks are in view, and each of those takes well under a microsecond unless it has a town.
pub const GROUP_BLOCKS: usize = 8;

/// Consecutive rows of the [Near blocks](crate::Buckets::near_at), whether in view or not. A block keeps its place
/// from frame to frame, so its memory is reserved when it becomes resident and never because the camera turns.
#[derive(Default)]
#[repr(align(128))]
pub struct BlockGroup {
    /// One bit for each of `blocks`.
    in_view: u8,
    /// The block in each place, and its number of parts.
    members: [Option<(BlockId, u32)>; GROUP_BLOCKS],
    /// That of the members. After a teleport the same block may be back with more of its cells.
    generation: Generation,
    blocks: [VisibleBlock; GROUP_BLOCKS],
}

impl BlockGroup {
    /// Finds which blocks of group number `group` are in `view`, and the cells that are seen through their entrances.
    pub fn find(&mut self, group: usize, world: &World, view: &View) {
        self.blocks().for_each(|last_seen| prefetch_to_write(std::slice::from_ref(last_seen)));
        self.in_view = 0;
        for place in 0..GROUP_BLOCKS {
            let Some(bucket) = world.buckets.near_at(group * GROUP_BLOCKS + place) else {
                self.members[place] = None;
                continue;
            };
            self.assign(place, bucket.block, world);
            let (block, offset) = (&mut self.blocks[place], bucket.offset_from(view.camera().anchor()));
            if view.eye_block != Some(bucket.block) {
                if !view.outdoors().is_some_and(|outdoors| outdoors.sees_box(bucket.bounds.translate(offset))) {
                    continue;
                }
                block.clear(offset);
            }
            block.finish(world, view);
            self.in_view |= 1 << place;
        }
    }

    #[inline]
    fn assign(&mut self, place: usize, block: BlockId, world: &World) {
        if self.generation != world.buckets.generation() {
            (self.generation, self.members) = (world.buckets.generation(), Default::default());
        }
        if self.members[place].is_none_or(|(member, _)| member != block)
            && let Some(near) = world.buckets.get(block).and_then(|bucket| bucket.near)
        {
            self.members[place] = Some((block, near.parts.bounds.len() as u32));
            self.blocks[place].reserve(block, near);
        }
    }

    /// The block in a place of the group, and its number of parts.
    #[inline]
    pub fn member(&self, place: usize) -> Option<(BlockId, usize)> {
        self.members[place].map(|(block, parts)| (block, parts as usize))
    }

    /// Those that are in view.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = &VisibleBlock> {
        set_bits(self.in_view).map(|place| &self.blocks[place])
    }

    /// The block in a place of the group, if it is in view.
    #[inline]
    pub fn in_view(&self, place: usize) -> Option<&VisibleBlock> {
        (self.in_view >> place & 1 == 1).then(|| &self.blocks[place])
    }
}

/// The Near blocks and the cells that a camera sees.
#[derive(Default)]
pub struct Visible {
    view: View,
    groups: Batches<BlockGroup>,
}

impl Visible {
    /// Begins a frame. From indoors it finds the cells around the eye, which decide how much of the outdoors is seen.
    /// Nothing is visible until the world is revealed.
    pub fn begin(&mut self, world: &World, camera: &Camera) -> View {
        self.groups.set_len(world.buckets.near_rows().div_ceil(GROUP_BLOCKS));
        self.view = View::new(camera, world.buckets.is_revealed() && !camera.eye.cell.is_indoors());
        let eye_block = camera.anchor();
        if world.buckets.is_revealed()
            && camera.eye.cell.is_indoors()
            && let Some(row) = world.buckets.near_row(eye_block).filter(|_| world.buckets.has_near(eye_block))
        {
            let group = &mut self.groups.as_mut()[row / GROUP_BLOCKS];
            group.assign(row % GROUP_BLOCKS, eye_block, world);
            let exits = group.blocks[row % GROUP_BLOCKS].look_from_inside(world, &self.view);
            self.view.look_out_of(eye_block, exits);
        }
        self.view
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn groups(&self) -> &[BlockGroup] {
        &self.groups
    }

    /// The Near blocks of which something may be visible.
    pub fn blocks(&self) -> impl Iterator<Item = &VisibleBlock> {
        self.groups.iter().flat_map(BlockGroup::blocks)
    }

    /// One of [`Self::blocks`].
    #[inline]
    pub fn block(&self, world: &World, block: BlockId) -> Option<&VisibleBlock> {
        let row = world.buckets.near_row(block)?;
        self.groups.get(row / GROUP_BLOCKS)?.in_view(row % GROUP_BLOCKS).filter(|seen| seen.block() == block)
    }

    /// The screen rectangle in which the things in a cell can be seen. All outdoor cells share one.
    pub fn rect_of(&self, world: &World, cell: CellId) -> Option<ScreenRect> {
        if !cell.is_indoors() {
            return self.view.outdoors().map(Frustum::rect);
        }
        let block = self.block(world, cell.block())?;
        Some(block.cell(world.cells.get(cell.block())?.cells.row_of(cell)?)?.rect)
    }

    /// Whether a moving thing in `cell`, with these bounds in the space of that cell's block, may be visible.
    pub fn sees(&self, world: &World, cell: CellId, bounds: Sphere) -> bool {
        let bounds = bounds.translate(cell.block().offset_from(self.view.camera().anchor()));
        // The whole view is tested, not the cell's rectangle, because the object may reach out of a doorway.
        self.view.frustum().sees_sphere(bounds) && self.rect_of(world, cell).is_some()
    }
}

/// Lets a frame graph share the groups out among its threads.
impl AsMut<[BlockGroup]> for Visible {
    fn as_mut(&mut self) -> &mut [BlockGroup] {
        self.groups.as_mut()
    }
}
