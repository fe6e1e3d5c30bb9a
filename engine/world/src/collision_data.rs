//! The owner of collision data. The queries on it are in `collision`.

use glam::Vec3A;
use landfall_archive::{ArchivedNear, ArchivedTerrain, Blob, Terrain};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId};

use crate::{BlockMap, BlockRefs, Owner};

/// No outdoor object reaches further from its block than this many landblocks. It limits the work that a damaged one
/// causes.
const REACH_MAX: i32 = 2;

pub struct Collision {
    terrains: BlockMap<Blob<Terrain>>,
    /// Cell walls, portals and building shells.
    pub structures: BlockRefs,
    pub statics: BlockRefs,
    /// For each block, resident or not, the other blocks whose objects reach into it.
    overlaps: BlockMap<Overlaps>,
}

/// Row `i` of both columns is the same block.
#[derive(Default)]
struct Overlaps {
    blocks: Vec<BlockId>,
    /// In the space of the block that they reach into. Most queries miss these boxes, and need not look at the blocks.
    bounds: Vec<[Vec3A; 2]>,
}

impl Default for Collision {
    fn default() -> Self {
        Self {
            terrains: BlockMap::for_window(),
            structures: BlockRefs::new(|near| near.colliders.structures.len()),
            statics: BlockRefs::new(|near| near.colliders.statics.len()),
            overlaps: BlockMap::default(),
        }
    }
}

impl Collision {
    pub fn ground(&self, block: BlockId) -> Option<&ArchivedTerrain> {
        self.terrains.get(block).map(|terrain| &**terrain)
    }

    /// The other blocks whose objects reach into `bounds`, which is in the space of `block`.
    #[inline]
    pub(crate) fn overlapping(&self, block: BlockId, bounds: Aabb) -> impl Iterator<Item = BlockId> {
        let (blocks, reaches) = self.overlaps.get(block).map_or((&[][..], &[][..]), |it| (&it.blocks, &it.bounds));
        // One comparison of whole vectors, where `Aabb::intersects` compiles to a branch for each axis.
        let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
        let touches = move |[low, high]: &[Vec3A; 2]| low.max(min).cmple(high.min(max)).all();
        blocks.iter().zip(reaches).filter(move |(_, reach)| touches(reach)).map(|(block, _)| *block)
    }

    /// The number of terrains, colliders, and blocks that others reach into.
    pub fn total(&self) -> u64 {
        (self.terrains.len() + self.overlaps.len()) as u64 + self.structures.total() + self.statics.total()
    }

    pub fn add_terrain(&mut self, block: BlockId, terrain: &Blob<Terrain>) {
        self.terrains.insert(block, terrain.clone());
    }

    pub fn remove_terrain(&mut self, block: BlockId) {
        self.terrains.remove(block);
    }

    /// Makes the block's objects solid from the neighbours that they reach into. Each block registers only itself, so
    /// the order in which neighbours come and go cannot matter.
    pub fn register_overlaps(&mut self, block: BlockId, near: &ArchivedNear) {
        if near.summary.is_dungeon() {
            return;
        }
        for neighbour in neighbours(block).filter(|neighbour| reaches(near.summary.bounds, block, *neighbour)) {
            let overlaps = self.overlaps.get_or_insert_with(neighbour, Overlaps::default);
            if let Err(place) = overlaps.blocks.binary_search(&block) {
                overlaps.blocks.insert(place, block);
                let Aabb { min, max } = near.summary.bounds.translate(block.offset_from(neighbour));
                overlaps.bounds.insert(place, [min.into(), max.into()]);
            }
        }
    }

    pub fn has_colliders(&self, block: BlockId) -> bool {
        self.structures.held(block) + self.statics.held(block) > 0
    }

    /// Removes the block's colliders, here and from its neighbours. Its terrain stays.
    pub fn remove_colliders(&mut self, block: BlockId) {
        for owner in [&mut self.structures, &mut self.statics] {
            if let held @ 1.. = owner.held(block) {
                owner.release(block, held);
            }
        }
        for neighbour in neighbours(block) {
            let Some(overlaps) = self.overlaps.get_mut(neighbour) else { continue };
            let Ok(place) = overlaps.blocks.binary_search(&block) else { continue };
            overlaps.blocks.remove(place);
            overlaps.bounds.remove(place);
            if overlaps.blocks.is_empty() {
                self.overlaps.remove(neighbour);
            }
        }
    }
}

fn neighbours(block: BlockId) -> impl Iterator<Item = BlockId> {
    let span = || -REACH_MAX..=REACH_MAX;
    span().flat_map(move |x| span().filter_map(move |y| block.offset(x, y))).filter(move |other| *other != block)
}

fn reaches(bounds: Aabb, from: BlockId, into: BlockId) -> bool {
    let corner = into.offset_from(from).truncate();
    bounds.max.truncate().cmpge(corner).all() && bounds.min.truncate().cmple(corner + BLOCK_SIDE).all()
}
