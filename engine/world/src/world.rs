//! The state that only streaming changes, and that the rest of the frame reads.

use crate::{Assets, BlockRefs, Buckets, Collision};

pub struct World {
    pub buckets: Buckets,
    pub assets: Assets,
    /// The asset references that each block holds.
    pub pins: BlockRefs,
    pub collision: Collision,
    /// Interior cells and their portals, for visibility and for finding the cell around a point.
    pub cells: BlockRefs,
    /// Buildings, through whose entrances the outdoors leads to cells.
    pub buildings: BlockRefs,
    pub lights: BlockRefs,
    /// The parts that are drawn sorted and blended.
    pub translucency: BlockRefs,
}

impl Default for World {
    fn default() -> Self {
        Self {
            buckets: Buckets::default(),
            assets: Assets::default(),
            pins: BlockRefs::new(|near| near.assets.len()),
            collision: Collision::default(),
            cells: BlockRefs::new(|near| near.cells.cells.len()),
            buildings: BlockRefs::new(|near| near.cells.buildings.len()),
            lights: BlockRefs::new(|near| near.lights.len()),
            translucency: BlockRefs::new(|near| near.translucent.len()),
        }
    }
}
