//! The ids of DAT records as people write them, such as `0x02000001`.

use landfall_space::{GfxObjId, ModelId, MotionTableId, PaletteId, ScriptTableId, SoundTableId, SurfaceTextureId};
use serde::{Deserialize, Deserializer, de::Error as _};

/// An id that has been checked to name the right type of record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecordId<T>(pub T);

/// A type of id, which the top byte tells from the others.
pub trait IdType: Sized {
    /// With its article.
    const NAME: &str;
    /// The last is shown as an example.
    const TOP_BYTES: &[u32];
    const NEW: fn(u32) -> Self;

    fn parse(text: &str) -> Result<Self, String> {
        let id = u32::from_str_radix(text.trim().to_ascii_lowercase().trim_start_matches("0x"), 16).ok();
        id.filter(|id| Self::TOP_BYTES.contains(&(id >> 24))).map(Self::NEW).ok_or_else(|| {
            let example = Self::TOP_BYTES[Self::TOP_BYTES.len() - 1];
            format!("`{text}` is not {}: give an id such as 0x{example:02X}000001", Self::NAME)
        })
    }
}

macro_rules! id_types {
    ($($type:ident $name:literal $top_bytes:expr,)*) => {$(
        impl IdType for $type {
            const NAME: &str = $name;
            const TOP_BYTES: &[u32] = &$top_bytes;
            const NEW: fn(u32) -> Self = Self;
        }
    )*};
}

id_types! {
    GfxObjId "a mesh" [0x01],
    ModelId "a model" [0x01, 0x02],
    PaletteId "a palette" [0x04],
    SurfaceTextureId "a texture" [0x05],
    MotionTableId "a motion table" [0x09],
    SoundTableId "a sound table" [0x20],
    ScriptTableId "a script table" [0x34],
}

impl<'de, T: IdType> Deserialize<'de> for RecordId<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::parse(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}
