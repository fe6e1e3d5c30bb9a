//! The owner of collision data.

use landfall_archive::{ArchivedNear, ArchivedTerrain, Blob, Terrain};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId};

use crate::{BlockMap, BlockRefs, Owner};

/// No outdoor object reaches further from its block than this, in landblocks. It bounds the reflood of a damaged one.
const REACH_MAX: i32 = 2;

pub struct Collision {
    grounds: BlockMap<Blob<Terrain>>,
    /// Cell walls, portals and building shells.
    pub structures: BlockRefs,
    pub statics: BlockRefs,
    /// For each block, resident or not, the other blocks whose objects reach into it.
    guests: BlockMap<Guests>,
}

/// Row `i` of both columns is the same block.
#[derive(Default)]
struct Guests {
    blocks: Vec<BlockId>,
    /// In the host's space. Most queries are nowhere near a guest, and learn that here.
    bounds: Vec<Aabb>,
}

impl Default for Collision {
    fn default() -> Self {
        Self {
            grounds: BlockMap::default(),
            structures: BlockRefs::new(|near| near.colliders.structures.len()),
            statics: BlockRefs::new(|near| near.colliders.statics.len()),
            guests: BlockMap::default(),
        }
    }
}

impl Collision {
    pub fn ground(&self, block: BlockId) -> Option<&ArchivedTerrain> {
        self.grounds.get(block).map(|terrain| &**terrain)
    }

    /// The other blocks that a query in `block` has to ask as well.
    pub fn guests(&self, block: BlockId) -> &[BlockId] {
        self.guests.get(block).map_or(&[], |guests| &guests.blocks)
    }

    /// The guests of `host` that reach into a box in its space.
    #[inline]
    pub(super) fn guests_in(&self, host: BlockId, bounds: Aabb) -> impl Iterator<Item = BlockId> {
        let (blocks, reaches) = self.guests.get(host).map_or((&[][..], &[][..]), |it| (&it.blocks, &it.bounds));
        blocks.iter().zip(reaches).filter(move |(_, reach)| reach.intersects(bounds)).map(|(block, _)| *block)
    }

    /// Grounds, colliders and blocks with guests.
    pub fn total(&self) -> u64 {
        (self.grounds.len() + self.guests.len()) as u64 + self.structures.total() + self.statics.total()
    }

    pub fn add_ground(&mut self, block: BlockId, terrain: &Blob<Terrain>) {
        self.grounds.insert(block, terrain.clone());
    }

    pub fn remove_ground(&mut self, block: BlockId) {
        self.grounds.remove(block);
    }

    /// Makes the block's objects solid from the neighbours that they reach into. Each block registers only itself, so
    /// the order in which neighbours come and go cannot matter.
    pub fn flood(&mut self, block: BlockId, near: &ArchivedNear) {
        if near.summary.is_dungeon() {
            return;
        }
        for host in neighbours(block).filter(|host| reaches(near.summary.bounds, block, *host)) {
            let guests = self.guests.get_or_insert_with(host, Guests::default);
            if let Err(place) = guests.blocks.binary_search(&block) {
                guests.blocks.insert(place, block);
                guests.bounds.insert(place, near.summary.bounds.translate(block.offset_from(host)));
            }
        }
    }

    pub fn has_colliders(&self, block: BlockId) -> bool {
        self.structures.held(block) + self.statics.held(block) > 0
    }

    /// Removes all of the block but its ground, from its neighbours too.
    pub fn remove_colliders(&mut self, block: BlockId) {
        for owner in [&mut self.structures, &mut self.statics] {
            if let held @ 1.. = owner.held(block) {
                owner.release(block, held);
            }
        }
        for host in neighbours(block) {
            let Some(guests) = self.guests.get_mut(host) else { continue };
            let Ok(place) = guests.blocks.binary_search(&block) else { continue };
            guests.blocks.remove(place);
            guests.bounds.remove(place);
            if guests.blocks.is_empty() {
                self.guests.remove(host);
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
