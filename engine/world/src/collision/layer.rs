//! The way from the buckets to the colliders of the blocks around a query.

use fearless_simd::Level;
use glam::Vec3;
use landfall_archive::{ArchivedNear, ArchivedTree, CellRow, Collider, Portal};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId, CellId};

use super::placed::Placed;
use super::{Beam, Target, tree};
use crate::{Bucket, World};

/// A whole Near layer, placed in a query's space.
#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    world: &'a World,
    pub block: BlockId,
    pub near: &'a ArchivedNear,
    /// From the block's space to the query's.
    pub offset: Vec3,
}

impl World {
    pub(super) fn layer(&self, block: BlockId, anchor: BlockId) -> Option<Layer<'_>> {
        Layer::new(self, &self.buckets.get(block)?, anchor)
    }

    /// The layer and row of an interior cell, if it is resident.
    pub(super) fn room(&self, cell: CellId) -> Option<(Layer<'_>, CellRow)> {
        let layer = self.layer(cell.block(), cell.block())?;
        Some((layer, self.cells.get(cell.block())?.cells.row_of(cell)?))
    }

    /// Visits, once each, the layers that reach into `bounds`: those of the blocks under it, and their guests.
    pub(super) fn layers_in<'a>(&'a self, anchor: BlockId, bounds: Aabb, mut visit: impl FnMut(Layer<'a>)) {
        let hosts = Footprint::new(anchor, bounds);
        let mut offer = |block| {
            if let Some(bucket) = self.buckets.get(block)
                && bucket.bounds.translate(bucket.offset_from(anchor)).intersects(bounds)
                && let Some(layer) = Layer::new(self, &bucket, anchor)
            {
                visit(layer);
            }
        };
        for (count, host) in hosts.blocks().enumerate() {
            offer(host);
            for &guest in self.collision.guests(host).iter().filter(|guest| !hosts.contains(**guest)) {
                if !hosts.blocks().take(count).any(|earlier| self.collision.guests(earlier).contains(&guest)) {
                    offer(guest);
                }
            }
        }
    }
}

/// The blocks of the map that lie under a box.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    min: [u8; 2],
    max: [u8; 2],
}

impl Footprint {
    pub fn new(anchor: BlockId, bounds: Aabb) -> Self {
        // A conversion to `u8` rounds down and stops at the map's edges. The sum is exact in double precision.
        let index = |metres: f32, from: u8| (f64::from(metres / BLOCK_SIDE) + f64::from(from)) as u8;
        let block = |corner: Vec3| [index(corner.x, anchor.x()), index(corner.y, anchor.y())];
        Self { min: block(bounds.min), max: block(bounds.max) }
    }

    pub fn blocks(self) -> impl Iterator<Item = BlockId> {
        let span = move |axis: usize| u16::from(self.min[axis])..u16::from(self.max[axis]) + 1;
        span(0).flat_map(move |x| span(1).filter_map(move |y| BlockId::new(x as u8, y as u8)))
    }

    fn contains(self, block: BlockId) -> bool {
        (self.min[0]..=self.max[0]).contains(&block.x()) && (self.min[1]..=self.max[1]).contains(&block.y())
    }
}

impl<'a> Layer<'a> {
    fn new(world: &'a World, bucket: &Bucket<'a>, anchor: BlockId) -> Option<Self> {
        Some(Self { world, block: bucket.block, near: bucket.near?, offset: bucket.offset_from(anchor) })
    }

    /// Visits the colliders in one of the layer's trees whose boxes touch `bounds`.
    pub fn overlap(&self, tree: &ArchivedTree, bounds: Aabb, mut visit: impl FnMut(&'a Collider)) {
        let bounds = bounds.translate(-self.offset);
        tree::overlap(Level::new(), tree, bounds, &mut |row| self.collider(row).into_iter().for_each(&mut visit));
    }

    /// Visits the colliders in one of the layer's trees along a ray. Each visit returns the length still of interest.
    pub fn cast(&self, tree: &ArchivedTree, beam: &Beam, mut length: f32, mut visit: impl FnMut(&Collider) -> f32) {
        tree::cast(Level::new(), tree, &beam.seen_from(self.offset), length, &mut |row| {
            length = self.collider(row).map_or(length, &mut visit);
            length
        });
    }

    /// A row of the trees, if its owner holds it.
    fn collider(&self, row: u32) -> Option<&'a Collider> {
        let collision = &self.world.collision;
        match (row as usize).checked_sub(self.near.colliders.structures.len()) {
            None => collision.structures.get(self.block)?.colliders.structures.get(row as usize),
            Some(row) => collision.statics.get(self.block)?.colliders.statics.get(row),
        }
    }

    pub fn place(&self, collider: &Collider) -> Option<Placed<'a>> {
        Placed::new(&self.world.assets, collider, self.offset)
    }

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

    /// The ways into the buildings that touch `bounds`.
    pub fn entrances(&self, bounds: Aabb) -> impl Iterator<Item = &'a Portal> + use<'a> {
        let (cells, bounds) = (&self.near.cells, bounds.translate(-self.offset));
        let buildings = self.world.buildings.get(self.block).map_or(&[][..], |near| &near.cells.buildings);
        let touched = buildings.iter().filter(move |building| building.bounds.intersects(bounds));
        touched.flat_map(|building| building.entrances.of(&cells.entrances)).map(|&row| &cells.portals[row as usize])
    }
}
