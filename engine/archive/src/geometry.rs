//! What is uploaded and drawn: triangles and materials.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_space::{GfxObjId, Sphere};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Plain, Run};

/// Triangles, counter-clockwise from the front. A two-sided polygon is stored once for each side.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Geometry {
    pub vertices: Column<Vertex>,
    pub indices: Column<u32>,
    pub batches: Column<Batch>,
    pub materials: Column<Material>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    /// Each axis times 127. The fourth byte is unused.
    pub normal: [i8; 4],
    pub uv: Vec2,
}

/// Triangles of one material.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Batch {
    pub indices: Run,
    pub material: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// [`AssetId::NONE`] for a solid colour.
    pub texture: AssetId,
    /// Multiplies the texture: red, green, blue and opacity.
    pub color: [u8; 4],
    pub luminosity: f32,
    /// Its place among the surfaces of its mesh, by which a look repaints it. Zero on a cell's walls.
    pub surface: u32,
    pub flags: MaterialFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct MaterialFlags(u32);

bitflags! {
    /// With none of the first four, the material is opaque.
    impl MaterialFlags: u32 {
        /// Texels below the cut are holes. If the material is blended too, the others still hide what is behind them.
        const CLIPPED = 1;
        const ALPHA = 1 << 1;
        const INVERSE_ALPHA = 1 << 2;
        /// Its colour is added, times its alpha if `ALPHA` is set too.
        const ADDITIVE = 1 << 3;
        /// The texture repeats. Otherwise it is clamped.
        const REPEATS = 1 << 4;

        const BLENDED = Self::ALPHA.bits() | Self::INVERSE_ALPHA.bits() | Self::ADDITIVE.bits();
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Mesh {
    pub geometry: Geometry,
    pub bounds: Plain<Sphere>,
    pub sort_center: Plain<Vec3>,
    /// What to draw in this mesh's place, nearest first. Empty when it is always drawn as it is.
    pub levels: Column<Level>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// Id 0 draws nothing.
    pub mesh: GfxObjId,
    /// The level is drawn up to this distance. The last level is drawn beyond it too.
    pub distance: f32,
    /// 1 is rigid, 2 faces the viewer, and 3, 4 and 5 turn towards the viewer about their own X, Y and Z.
    pub mode: u32,
}

impl Level {
    /// Every table of the game ends in "draw nothing", for a view much shorter than ours. An object of at least this
    /// radius in metres, such as a house or a tree, keeps for each of its parts the last level that draws something.
    pub const LARGE_RADIUS: f32 = 2.0;
}

impl ArchivedGeometry {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        let fits =
            |batch: &Batch| batch.indices.fits(&self.indices) && (batch.material as usize) < self.materials.len();
        let highest = self.indices.iter().copied().max();
        Damage::unless(highest.is_none_or(|index| (index as usize) < self.vertices.len()), "indices")?;
        Damage::unless(self.batches.iter().all(fits), "batches")
    }
}

impl ArchivedMesh {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        self.geometry.check()
    }
}
