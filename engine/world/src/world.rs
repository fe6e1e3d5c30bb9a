//! The state that only streaming changes, and that the rest of the frame reads.

use crate::{Assets, Buckets, Collision, Holdings};

pub struct World {
    pub buckets: Buckets,
    pub assets: Assets,
    /// How many of its assets each block has pinned.
    pub pins: Holdings,
    pub collision: Collision,
    /// Interior cells and their portals, for visibility and for finding the cell around a point.
    pub cells: Holdings,
    /// Buildings, through whose entrances the outdoors leads to cells.
    pub buildings: Holdings,
    pub lights: Holdings,
    /// The parts that are drawn sorted and blended.
    pub translucency: Holdings,
}

impl Default for World {
    fn default() -> Self {
        Self {
            buckets: Buckets::default(),
            assets: Assets::default(),
            pins: Holdings::new(|near| near.assets.len()),
            collision: Collision::default(),
            cells: Holdings::new(|near| near.cells.cells.len()),
            buildings: Holdings::new(|near| near.cells.buildings.len()),
            lights: Holdings::new(|near| near.lights.len()),
            translucency: Holdings::new(|near| near.translucent.len()),
        }
    }
}
