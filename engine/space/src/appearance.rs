//! How one object's look differs from its model's.

use serde::{Deserialize, Serialize};

use crate::{GfxObjId, PaletteId, SurfaceTextureId};

/// Skin, hair and clothes. Parts are swapped first, then textures, then colours. In each list the last entry wins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Appearance {
    pub parts: Vec<PartSwap>,
    pub textures: Vec<TextureSwap>,
    /// The palette that `colours` are copied into.
    pub base_palette: PaletteId,
    pub colours: Vec<ColourRange>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PartSwap {
    pub part: u8,
    pub mesh: GfxObjId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TextureSwap {
    pub part: u8,
    pub old: SurfaceTextureId,
    pub new: SurfaceTextureId,
}

/// Colours that are taken from the same indices of another palette.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ColourRange {
    pub palette: PaletteId,
    /// In groups of eight colours.
    pub offset: u8,
    /// In groups of eight colours, where 0 means all 256 groups.
    pub length: u8,
}
