//! The terrain layer of a landblock: all that a Far build holds.

use bytemuck::{Pod, Zeroable};
use landfall_space::Aabb;
use landfall_space::terrain::Heightfield;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Damage, Plain, Root};

#[derive(Archive, Serialize, Deserialize, Debug)]
pub struct Terrain {
    pub ground: Plain<Heightfield>,
    pub bounds: Plain<Aabb>,
    /// Indexed by `x * 8 + y`.
    pub blends: Plain<[Blend; 64]>,
}

/// How the shader paints one outdoor cell: the base, then each overlay in order, roads last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Blend {
    /// A row of the region's `grounds`.
    pub base: u8,
    pub overlay_count: u8,
    /// 1 where the cell's diagonal runs from south-west to north-east.
    pub rising_diagonal: u8,
    pub unused: u8,
    pub overlays: [Overlay; 5],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Overlay {
    /// A row of the region's `grounds`.
    pub ground: u8,
    /// A row of the region's `masks`.
    pub mask: u8,
    /// Quarter turns of the mask, counter-clockwise.
    pub rotation: u8,
    pub unused: u8,
}

impl Blend {
    pub fn overlays(&self) -> &[Overlay] {
        &self.overlays[..usize::from(self.overlay_count)]
    }
}

impl Root for Terrain {
    fn check(terrain: &ArchivedTerrain) -> Result<(), Damage> {
        let counted = |blend: &Blend| usize::from(blend.overlay_count) <= blend.overlays.len();
        Damage::unless(terrain.blends.iter().all(counted), "overlays")
    }
}
