//! A model in its clothes, and the images and palettes that give it its colours.
//!
//! A look holds no vertex, texel or colour of its own, so a crowd shares all of those:
//!
//! ```text
//! look --> pieces --> mesh, indexed image --(an index for each texel)--+--> colour
//!      `-> a palette for each group of eight indices -----------------'
//! ```

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{Appearance, GfxObjId, ModelId, PaletteId};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Material};

/// What a [`Look`] is built from. It is too long for an [`AssetId`], so it travels beside one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LookRequest {
    pub model: ModelId,
    pub appearance: Arc<Appearance>,
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Look {
    /// The model, and the meshes, images and palettes that the model does not need itself, in id order.
    pub needs: Column<AssetId>,
    /// In order of their parts.
    pub pieces: Column<Piece>,
    /// For each piece, the part that it moves with.
    pub parts: Column<u8>,
    /// For each of the [`Palette::GROUPS`], the palette that it is read from. Empty if no colour changes.
    pub colors: Column<PaletteId>,
}

/// The triangles of a mesh that have one of its surfaces, at every level of detail, and what they are painted with.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// Its `surface` says which triangles are meant.
    pub material: Material,
    pub mesh: GfxObjId,
    pub scale: Vec3,
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Palette {
    /// Red, green, blue and alpha, [`Palette::COLORS`] times.
    pub colors: Column<[u8; 4]>,
}

impl Palette {
    pub const COLORS: usize = 2048;
    /// Colours are replaced in groups of this many.
    pub const GROUP_COLORS: usize = 8;
    pub const GROUPS: usize = Self::COLORS / Self::GROUP_COLORS;
}

/// An image of palette indices of any size, with every mip level down to one texel, as the shader reads it.
///
/// Indices cannot be averaged, so a texel of a smaller level has two of them and the share of each.
///
/// ```text
/// | last level | for each level: first word, width | height << 16 | level 0 | level 1 | ...
///
/// level 0:       two texels a word, the first in the low half
/// other levels:  one texel a word: index | index << 12 | share of the second, out of 255, << 24
/// ```
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct IndexedImage {
    pub words: Column<u32>,
}

impl IndexedImage {
    /// The index of a texel that is not drawn.
    pub const HOLE: u16 = 4095;
}

impl ArchivedLook {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.parts.len() == self.pieces.len(), "pieces")?;
        Damage::unless([0, Palette::GROUPS].contains(&self.colors.len()), "colours")
    }
}

impl ArchivedPalette {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.colors.len() == Palette::COLORS, "colours")
    }
}
