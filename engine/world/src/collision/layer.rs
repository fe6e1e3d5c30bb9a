//! Finds the Near layers around a query, and the colliders in them.

use std::ops::ControlFlow;

use fearless_simd::Level;
use glam::{Vec2, Vec3};
use landfall_archive::{ArchivedNear, ArchivedTree, CellRow, Collider, Portal};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId, CellId};

use super::grid::squares_under;
use super::limit::TestLimit;
use super::placed::PlacedCollider;
use super::tree::{LocalRay, RoundedBox};
use super::{Target, tree};
use crate::World;

/// A complete Near layer, placed in a query's space.
#[derive(Clone, Copy)]
pub(super) struct PlacedLayer<'a> {
    world: &'a World,
    pub block: BlockId,
    pub near: &'a ArchivedNear,
    /// From the block's space to the query's.
    pub offset: Vec3,
}

/// What a row of a layer's trees stands for.
#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Solid(&'a Collider),
    Entrance(&'a Portal),
}

impl World {
    #[inline]
    pub(super) fn layer(&self, block: BlockId, anchor: BlockId) -> Option<PlacedLayer<'_>> {
        let bucket = self.buckets.get(block)?;
        Some(PlacedLayer { world: self, block, near: bucket.near?, offset: bucket.offset_from(anchor) })
    }

    /// The layer and row of an interior cell, if it is resident.
    pub(super) fn interior_cell(&self, cell: CellId) -> Option<(PlacedLayer<'_>, CellRow)> {
        let layer = self.layer(cell.block(), cell.block())?;
        Some((layer, self.cells.get(cell.block())?.cells.row_of(cell)?))
    }

    /// Visits, once each, the layers that reach into the box between two corners: those of the blocks under it,
    /// starting at `from`, and those of other blocks whose objects overlap it.
    #[inline]
    pub(super) fn layers_in<'a>(
        &'a self,
        anchor: BlockId,
        from: Vec3,
        to: Vec3,
        mut visit: impl FnMut(PlacedLayer<'a>),
    ) {
        let (footprint, bounds) = (Footprint::new(anchor, from, to), Aabb::new(from.min(to), from.max(to)));
        let overlapping =
            |block: BlockId| self.collision.overlapping(block, bounds.translate(-block.offset_from(anchor)));
        for (count, block) in footprint.enumerate() {
            if let Some(layer) = self.layer(block, anchor) {
                visit(layer);
            }
            for other in overlapping(block) {
                if !footprint.covers(other)
                    && !footprint.take(count).any(|earlier| overlapping(earlier).any(|known| known == other))
                    && let Some(layer) = self.layer(other, anchor)
                {
                    visit(layer);
                }
            }
        }
    }
}

/// The blocks of the map that lie under a box, column by column from one corner to the other.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    next: Option<[u8; 2]>,
    first: [u8; 2],
    last: [u8; 2],
}

impl Footprint {
    #[inline]
    pub fn new(anchor: BlockId, from: Vec3, to: Vec3) -> Self {
        let start = Vec2::new(anchor.x().into(), anchor.y().into());
        let [first, last] = squares_under(from.truncate(), to.truncate(), start, BLOCK_SIDE, 254);
        Self { next: Some(first), first, last }
    }

    fn covers(&self, block: BlockId) -> bool {
        let is_between = |at: u8, one: u8, other: u8| (one.min(other)..=one.max(other)).contains(&at);
        is_between(block.x(), self.first[0], self.last[0]) && is_between(block.y(), self.first[1], self.last[1])
    }
}

impl Iterator for Footprint {
    type Item = BlockId;

    #[inline]
    fn next(&mut self) -> Option<BlockId> {
        let [x, y] = self.next?;
        let towards = |from: u8, to: u8| (from != to).then(|| if from < to { from + 1 } else { from - 1 });
        self.next = match towards(y, self.last[1]) {
            Some(y) => Some([x, y]),
            None => towards(x, self.last[0]).map(|x| [x, self.first[1]]),
        };
        BlockId::new(x, y)
    }
}

impl<'a> PlacedLayer<'a> {
    /// Visits the items in one of the layer's trees whose boxes touch `region`.
    #[inline]
    pub fn overlap(&self, tree: &ArchivedTree, region: RoundedBox, limit: &TestLimit, mut visit: impl FnMut(Item<'a>)) {
        tree::overlap(
            Level::new(),
            tree,
            RoundedBox { core: region.core.translate(-self.offset), ..region },
            limit,
            |row| {
                self.item(row).into_iter().for_each(&mut visit);
                ControlFlow::Continue(())
            },
        );
    }

    /// Visits the items in one of the layer's trees along a ray. Each visit returns the ray's new length.
    #[inline]
    pub fn cast(
        &self,
        tree: &ArchivedTree,
        ray: &LocalRay,
        mut length: f32,
        limit: &TestLimit,
        mut visit: impl FnMut(Item<'a>) -> f32,
    ) {
        tree::cast(Level::new(), tree, &ray.relative_to(self.offset), length, limit, &mut |row| {
            length = self.item(row).map_or(length, &mut visit);
            length
        });
    }

    /// The item that a tree's row stands for. `None` unless streaming has published it.
    #[inline]
    fn item(&self, row: u32) -> Option<Item<'a>> {
        let (World { collision, buildings, .. }, counts) = (self.world, &self.near.colliders);
        let Some(row) = (row as usize).checked_sub(counts.structures.len()) else {
            return collision.structures.get(self.block)?.colliders.structures.get(row as usize).map(Item::Solid);
        };
        let Some(row) = row.checked_sub(counts.statics.len()) else {
            return collision.statics.get(self.block)?.colliders.statics.get(row).map(Item::Solid);
        };
        let cells = &buildings.get(self.block)?.cells;
        Some(Item::Entrance(&cells.portals[*cells.entrances.get(row)? as usize]))
    }

    #[inline]
    pub fn place(&self, collider: &Collider, limit: &'a TestLimit) -> Option<PlacedCollider<'a>> {
        PlacedCollider::new(&self.world.assets, collider, self.offset, limit)
    }

    #[inline]
    pub fn target(&self, collider: &Collider) -> Target {
        match collider.object {
            Collider::WALLS => Target::Walls(self.cell_id(collider.cell)),
            row => Target::Object { block: self.block, row },
        }
    }

    pub fn cell_id(&self, row: CellRow) -> CellId {
        CellId::interior(self.block, self.near.cells.cells[usize::from(row.0)].id.low())
    }

    pub fn portals(&self, row: CellRow) -> &'a [Portal] {
        self.near.cells.cells[usize::from(row.0)].portals.of(&self.near.cells.portals)
    }

    /// The box around a portal's opening, in the query's space.
    pub fn opening(&self, portal: &Portal) -> Aabb {
        Aabb::from_points(portal.corners.of(&self.near.cells.corners).iter().copied()).translate(self.offset)
    }
}
