//! The names of assets.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use landfall_space::{
    EnvironmentId, GfxObjId, ModelId, MotionTableId, ScriptTableId, SoundTableId, SurfaceTextureId, WaveId,
};

/// What an image is used for, which changes how it is decoded and filtered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureUse {
    Plain,
    ClipMap,
    Additive,
    Ground,
    BlendMask,
}

/// The unpacked form of an [`AssetId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssetKey {
    Region,
    /// The parts, animation and scripts of something that moves.
    Model(ModelId),
    Motions(MotionTableId),
    Sounds(SoundTableId),
    Effects(ScriptTableId),
    /// The collision shape of a GfxObj.
    Shape(GfxObjId),
    /// The collision shape of one CellStruct.
    Room(EnvironmentId, u16),
    Mesh(GfxObjId),
    Texture(SurfaceTextureId, TextureUse),
    Wave(WaveId),
}

/// Names an asset with all that is needed to build it: `kind << 48 | variant << 32 | record`.
///
/// Ids sort by kind, and the kinds that need other assets come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct AssetId(u64);

impl AssetId {
    /// Stands for no asset, as in an untextured material.
    pub const NONE: Self = Self(0);
    pub const REGION: Self = Self::new(AssetKey::Region);

    pub const fn new(key: AssetKey) -> Self {
        let (kind, variant, record) = match key {
            AssetKey::Region => (1, 0, 0x1300_0000),
            AssetKey::Model(id) => (2, 0, id.0),
            AssetKey::Motions(id) => (2, 1, id.0),
            AssetKey::Sounds(id) => (2, 2, id.0),
            AssetKey::Effects(id) => (2, 3, id.0),
            AssetKey::Shape(id) => (3, 0, id.0),
            AssetKey::Room(id, key) => (4, key, id.0),
            AssetKey::Mesh(id) => (5, 0, id.0),
            AssetKey::Texture(id, usage) => (6, usage as u16, id.0),
            AssetKey::Wave(id) => (7, 0, id.0),
        };
        Self(kind << 48 | (variant as u64) << 32 | record as u64)
    }

    /// `None` for [`Self::NONE`] and for bits that name nothing.
    pub fn key(self) -> Option<AssetKey> {
        use TextureUse::*;
        let (variant, record) = ((self.0 >> 32) as u16, self.record());
        Some(match self.0 >> 48 {
            1 => AssetKey::Region,
            2 => match variant {
                0 => AssetKey::Model(ModelId(record)),
                1 => AssetKey::Motions(MotionTableId(record)),
                2 => AssetKey::Sounds(SoundTableId(record)),
                3 => AssetKey::Effects(ScriptTableId(record)),
                _ => return None,
            },
            3 => AssetKey::Shape(GfxObjId(record)),
            4 => AssetKey::Room(EnvironmentId(record), variant),
            5 => AssetKey::Mesh(GfxObjId(record)),
            6 => {
                let usage = [Plain, ClipMap, Additive, Ground, BlendMask].get(usize::from(variant))?;
                AssetKey::Texture(SurfaceTextureId(record), *usage)
            }
            7 => AssetKey::Wave(WaveId(record)),
            _ => return None,
        })
    }

    /// The id of the DAT record that the asset is built from.
    pub fn record(self) -> u32 {
        self.0 as u32
    }

    pub fn raw(self) -> u64 {
        self.0
    }
}

impl From<AssetKey> for AssetId {
    fn from(key: AssetKey) -> Self {
        Self::new(key)
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.key() {
            None => "nothing",
            Some(AssetKey::Region) => "region",
            Some(AssetKey::Model(_)) => "model",
            Some(AssetKey::Motions(_)) => "motion table",
            Some(AssetKey::Sounds(_)) => "sound table",
            Some(AssetKey::Effects(_)) => "effect table",
            Some(AssetKey::Shape(_)) => "shape",
            Some(AssetKey::Room(..)) => "room",
            Some(AssetKey::Mesh(_)) => "mesh",
            Some(AssetKey::Texture(..)) => "texture",
            Some(AssetKey::Wave(_)) => "wave",
        };
        write!(formatter, "{kind} {:08X}", self.record())
    }
}
