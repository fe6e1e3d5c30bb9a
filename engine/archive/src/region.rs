//! What the whole world shares: terrain textures, the sky and the ambient sounds.

use bytemuck::{Pod, Zeroable};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Ambience, AssetId, Column, Damage, Plain, SkyCycle};

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Region {
    /// Every texture, mesh and wave that the region uses, in id order.
    pub needs: Column<AssetId>,
    pub grounds: Column<Ground>,
    /// Corner, side and road masks, in that order.
    pub masks: Column<AssetId>,
    /// The detail textures of buildings and of cells' walls.
    pub details: Plain<[Detail; 2]>,
    pub sky_cycle: SkyCycle,
    pub ambience: Ambience,
    /// What the builder left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ground {
    pub texture: AssetId,
    /// Repeats across one cell.
    pub tiling: f32,
    /// For maps: red, green, blue and alpha.
    pub color: [u8; 4],
}

/// A fine pattern that brightens and darkens a wall. Half of full green leaves the wall as it is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Detail {
    pub texture: AssetId,
    /// Repeats for each of the wall's own texture.
    pub tiling: f32,
    pub unused: u32,
}

impl ArchivedRegion {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        self.sky_cycle.check()?;
        self.ambience.check()?;
        // A cell's blend stores each of these rows in one byte.
        Damage::unless(self.grounds.len() <= 256 && self.masks.len() <= 256, "terrain textures")
    }
}
