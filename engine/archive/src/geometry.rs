//! What is uploaded and drawn: triangles, materials and images.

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
    /// At most one of the first four is set. With none, the material is opaque.
    impl MaterialFlags: u32 {
        const CLIPPED = 1;
        const ALPHA = 1 << 1;
        const INVERSE_ALPHA = 1 << 2;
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

/// A square RGBA image whose side is a power of two, with every mip level down to one texel.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Texture {
    pub side: Plain<u32>,
    /// The levels, largest first, each as rows from the top. A blend mask has its weight in all four channels.
    pub texels: Column<[u8; 4]>,
}

impl Texture {
    /// Smaller images are enlarged to this, so that few size classes exist.
    pub const SIDE_MIN: u32 = 64;
    /// The largest side that every adapter supports.
    pub const SIDE_MAX: u32 = 2048;
    /// Ground textures and blend masks all have this side, so that each kind is one array.
    pub const TERRAIN_SIDE: u32 = 512;

    /// The texels in all levels of a texture.
    pub const fn texel_count(side: u32) -> usize {
        (4 * side as usize * side as usize - 1) / 3
    }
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

impl ArchivedTexture {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        let side = *self.side;
        let sized = side.is_power_of_two() && (Texture::SIDE_MIN..=Texture::SIDE_MAX).contains(&side);
        Damage::unless(sized && self.texels.len() == Texture::texel_count(side), "texels")
    }
}
