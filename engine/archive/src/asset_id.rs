//! The names of assets.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use landfall_space::{
    EnvironmentId, GfxObjId, ModelId, MotionTableId, PaletteId, ScriptTableId, SoundTableId, SurfaceTextureId, WaveId,
};

/// What an image is used for, which changes how it is decoded and filtered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureUse {
    Plain,
    ClipMap,
    Additive,
    Ground,
    BlendMask,
    /// Laid over walls from close by.
    Detail,
    /// A clip map that is blended without a cut.
    TranslucentClipMap,
}

impl TextureUse {
    /// Whether such textures are layers of the region's one array.
    pub fn is_regional(self) -> bool {
        matches!(self, Self::Ground | Self::BlendMask | Self::Detail)
    }

    pub fn has_holes(self) -> bool {
        matches!(self, Self::ClipMap | Self::TranslucentClipMap)
    }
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
    /// A paletted texture with its indices kept, to be shown in a look's colours.
    IndexedImage {
        texture: SurfaceTextureId,
        is_clip_map: bool,
    },
    Palette(PaletteId),
    Wave(WaveId),
    /// A [`LookRequest`](crate::LookRequest), which whoever makes the id keeps.
    Look {
        /// Below 2^28. No two looks have the same at one time.
        number: u32,
        /// Tells it from the looks that had the number before, whose builds may still be running.
        generation: u16,
    },
}

/// Names an asset: `kind << 48 | variant << 32 | record`. Except for a look, that is all that is needed to build it.
///
/// Ids sort by kind. The kinds that need other assets come first, but looks come last: there may be thousands, and
/// they all wait for the same few others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct AssetId(u64);

impl AssetId {
    /// Stands for no asset, as in an untextured material.
    pub const NONE: Self = Self(0);
    pub const REGION: Self = Self::new(AssetKey::Region);

    /// Set in the [`Self::record`] of a look, which tells it from a landblock and from any record that is drawn.
    const LOOK_RECORDS: u32 = 0xF000_0000;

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
            AssetKey::IndexedImage { texture, is_clip_map } => (8, is_clip_map as u16, texture.0),
            AssetKey::Palette(id) => (9, 0, id.0),
            AssetKey::Look { number, generation } => (10, generation, number | Self::LOOK_RECORDS),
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
                let usage = [Plain, ClipMap, Additive, Ground, BlendMask, Detail, TranslucentClipMap]
                    .get(usize::from(variant))?;
                AssetKey::Texture(SurfaceTextureId(record), *usage)
            }
            7 => AssetKey::Wave(WaveId(record)),
            8 => AssetKey::IndexedImage { texture: SurfaceTextureId(record), is_clip_map: variant != 0 },
            9 => AssetKey::Palette(PaletteId(record)),
            10 => AssetKey::Look { number: self.look_number() as u32, generation: variant },
            _ => return None,
        })
    }

    /// The id of the DAT record that the asset is built from. For a look it is its number, after an `F`.
    pub fn record(self) -> u32 {
        self.0 as u32
    }

    /// The `number` of an [`AssetKey::Look`].
    #[inline]
    pub fn look_number(self) -> usize {
        (self.record() & !Self::LOOK_RECORDS) as usize
    }

    pub fn raw(self) -> u64 {
        self.0
    }

    /// Whether nothing but the GPU reads it, so that its archive is dropped once it is uploaded.
    pub fn is_image(self) -> bool {
        matches!(self.key(), Some(AssetKey::Texture(..) | AssetKey::IndexedImage { .. } | AssetKey::Palette(_)))
    }

    /// The name of its kind, for messages.
    pub fn kind(self) -> &'static str {
        match self.key() {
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
            Some(AssetKey::IndexedImage { .. }) => "indexed image",
            Some(AssetKey::Palette(_)) => "palette",
            Some(AssetKey::Look { .. }) => "look",
        }
    }
}

impl From<AssetKey> for AssetId {
    fn from(key: AssetKey) -> Self {
        Self::new(key)
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:08X}", self.kind(), self.record())
    }
}
