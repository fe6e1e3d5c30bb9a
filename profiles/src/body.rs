//! How a model moves, sounds and dresses, which its record does not say.

use crate::{numbers::Integer, record_id::RecordId};
use landfall_space::{
    Appearance, GfxObjId, ModelId, MotionTableId, PaletteId, PartSwap, ScriptTableId, SoundTableId, SurfaceTextureId,
    TextureSwap,
};
use serde::Deserialize;

/// A zero id is one that the description leaves out.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "BodyEntry")]
pub struct BodyDescription {
    pub model: ModelId,
    pub motions: MotionTableId,
    pub sounds: SoundTableId,
    pub scripts: ScriptTableId,
    /// The palette that its textures were painted with.
    pub palette: PaletteId,
    pub dyes: Vec<Dye>,
    /// Each character wears one from every list.
    pub garments: Vec<Vec<Appearance>>,
}

/// Colours that each character takes from one of several palettes.
#[derive(Clone, Debug, PartialEq)]
pub struct Dye {
    /// In groups of eight colours.
    pub offset: u8,
    pub length: u8,
    pub palettes: Vec<PaletteId>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BodyEntry {
    model: RecordId<ModelId>,
    #[serde(default)]
    motions: RecordId<MotionTableId>,
    #[serde(default)]
    sounds: RecordId<SoundTableId>,
    #[serde(default)]
    scripts: RecordId<ScriptTableId>,
    #[serde(default)]
    palette: RecordId<PaletteId>,
    #[serde(default)]
    dyes: Vec<DyeEntry>,
    #[serde(default)]
    garments: Vec<Vec<GarmentEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DyeEntry {
    offset: u8,
    length: u8,
    first: RecordId<PaletteId>,
    count: Integer<1, 256>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GarmentEntry {
    #[serde(default)]
    parts: Vec<(u8, RecordId<GfxObjId>)>,
    #[serde(default)]
    textures: Vec<(u8, RecordId<SurfaceTextureId>, RecordId<SurfaceTextureId>)>,
}

impl From<BodyEntry> for BodyDescription {
    fn from(entry: BodyEntry) -> Self {
        let dye = |DyeEntry { offset, length, first, count }| Dye {
            offset,
            length,
            palettes: (first.0.0..).take(count.0 as usize).map(PaletteId).collect(),
        };
        let garment = |GarmentEntry { parts, textures }| Appearance {
            parts: parts.into_iter().map(|(part, mesh)| PartSwap { part, mesh: mesh.0 }).collect(),
            textures: textures
                .into_iter()
                .map(|(part, old, new)| TextureSwap { part, old: old.0, new: new.0 })
                .collect(),
            ..Appearance::default()
        };
        Self {
            model: entry.model.0,
            motions: entry.motions.0,
            sounds: entry.sounds.0,
            scripts: entry.scripts.0,
            palette: entry.palette.0,
            dyes: entry.dyes.into_iter().map(dye).collect(),
            garments: entry.garments.into_iter().map(|list| list.into_iter().map(garment).collect()).collect(),
        }
    }
}
