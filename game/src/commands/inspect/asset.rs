//! What one record is built into, what that needs, and the memory that it all takes.

use crate::{
    error::{Error, Result},
    files::WorldFiles,
};
use indicatif::HumanBytes;
use landfall_archive::{ArchivedAsset, Asset, AssetId, AssetKey, Blob, Product, Request, Source, TextureUse};
use landfall_builder::Builder;
use landfall_render::GpuResidency;
use landfall_space::{
    EnvironmentId, GfxObjId, ModelId, MotionTableId, PaletteId, ScriptTableId, SoundTableId, SurfaceTextureId, WaveId,
};
use landfall_world::Upload;
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

#[derive(Serialize)]
pub struct Description {
    id: String,
    /// One record may be built into several, such as a mesh and its collision shape.
    assets: Vec<Built>,
    /// All that is loaded with them, the largest first.
    needs: Vec<Built>,
    cpu_bytes: u64,
    gpu_bytes: u64,
}

#[derive(Serialize)]
struct Built {
    id: String,
    kind: &'static str,
    /// While it is resident.
    cpu_bytes: u64,
    gpu_bytes: u64,
    #[serde(flatten)]
    counts: BTreeMap<&'static str, usize>,
}

/// The assets that the record with this id could be built into.
pub fn keys(text: &str) -> Result<Vec<AssetKey>> {
    // A report writes the kind before the id, and that may be pasted too.
    let word = text.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let id = u32::from_str_radix(word.strip_prefix("0x").unwrap_or(&word), 16)
        .map_err(|_| Error::bad_input(format!("`{text}` is no asset's id: give eight hex digits, such as 02000001")))?;
    Ok(match id >> 24 {
        0x01 => vec![AssetKey::Mesh(GfxObjId(id)), AssetKey::Shape(GfxObjId(id))],
        0x02 => vec![AssetKey::Model(ModelId(id))],
        0x04 => vec![AssetKey::Palette(PaletteId(id))],
        0x05 => vec![AssetKey::Texture(SurfaceTextureId(id), TextureUse::Plain)],
        0x09 => vec![AssetKey::Motions(MotionTableId(id))],
        0x0A => vec![AssetKey::Wave(WaveId(id))],
        // Its rooms are numbered from 0, and no record of the game has more than a few.
        0x0D => (0..256).map(|room| AssetKey::Room(EnvironmentId(id), room)).collect(),
        0x13 if id == AssetId::REGION.record() => vec![AssetKey::Region],
        0x20 => vec![AssetKey::Sounds(SoundTableId(id))],
        0x34 => vec![AssetKey::Effects(ScriptTableId(id))],
        0xF0.. => {
            return Err(Error::bad_input(format!("{id:08X} is a look, which a host describes and no file holds")));
        }
        _ => {
            return Err(Error::bad_input(format!(
                "{id:08X} is not built into an asset. Those start with 01 (mesh), 02 (model), 04 (palette), 05 (texture), \
                 09 (motion table), 0A (wave), 0D (rooms), 20 (sound table) or 34 (effect table); the region is 13000000."
            )));
        }
    })
}

pub fn describe(files: &WorldFiles, keys: &[AssetKey]) -> Result<Description> {
    // A fresh build names the records that it had to leave out, which a cached one could not.
    let builder = Builder::new(files.dats().clone());
    let own = Vec::from_iter(keys.iter().map(|&key| AssetId::new(key)));
    let (mut seen, mut pending) = (BTreeSet::from_iter(own.iter().copied()), Vec::from_iter(own.iter().rev().copied()));
    let (mut assets, mut needs) = (Vec::new(), Vec::new());
    while let Some(id) = pending.pop() {
        let Product::Asset(asset) = builder.build(Request::Asset(id), &|| false)?.product else { continue };
        let textures = asset.mesh().into_iter().flat_map(|mesh| mesh.geometry.materials.iter().map(|it| it.texture));
        let needed = asset.needs().iter().copied().chain(textures);
        pending.extend(needed.filter(|&need| need != AssetId::NONE && seen.insert(need)));
        if own.contains(&id) { &mut assets } else { &mut needs }.push(Built::new(id, &asset));
    }
    let id = format!("{:08X}", own[0].record());
    if assets.is_empty() {
        return Err(Error::bad_input(format!("{files} has no {} {id}", own[0].kind())));
    }
    needs.sort_by_key(|need| std::cmp::Reverse(need.cpu_bytes + need.gpu_bytes));
    let total = |bytes: fn(&Built) -> u64| assets.iter().chain(&needs).map(bytes).sum();
    Ok(Description { id, cpu_bytes: total(|it| it.cpu_bytes), gpu_bytes: total(|it| it.gpu_bytes), assets, needs })
}

impl Built {
    fn new(id: AssetId, asset: &Blob<Asset>) -> Self {
        let counts = match &**asset {
            ArchivedAsset::Model(model) => vec![("parts", model.parts.len())],
            ArchivedAsset::Mesh(mesh) => vec![
                ("triangles", mesh.geometry.indices.len() / 3),
                ("vertices", mesh.geometry.vertices.len()),
                ("levels", mesh.levels.len()),
            ],
            ArchivedAsset::Shape(shape) => vec![("triangles", shape.triangles.len())],
            ArchivedAsset::Texture(texture) => {
                vec![("width", texture.layout().width as usize), ("height", texture.layout().height as usize)]
            }
            ArchivedAsset::Wave(wave) => vec![("samples", wave.samples.len())],
            ArchivedAsset::Motions(table) => vec![("cycles", table.cycles.len())],
            _ => Vec::new(),
        };
        Self {
            id: format!("{:08X}", id.record()),
            kind: id.kind(),
            cpu_bytes: if id.is_image() { 0 } else { asset.bytes().len() as u64 },
            gpu_bytes: GpuResidency::size_of(Upload::Asset(id, asset)),
            counts: counts.into_iter().collect(),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = |f: &mut fmt::Formatter, name: &str, cpu_bytes: u64, gpu_bytes: u64| {
            let [cpu, gpu] = [cpu_bytes, gpu_bytes].map(|bytes| HumanBytes(bytes).to_string());
            write!(f, "\n{name:<26}{cpu:>12}{gpu:>12}")
        };
        write!(f, "{:<26}{:>12}{:>12}", "", "main memory", "GPU")?;
        for (indent, built) in self.assets.iter().map(|it| ("", it)).chain(self.needs.iter().map(|it| ("  ", it))) {
            line(f, &format!("{indent}{} {}", built.kind, built.id), built.cpu_bytes, built.gpu_bytes)?;
            built.counts.iter().try_for_each(|(name, count)| write!(f, "  {name} {count}"))?;
        }
        line(f, "in all", self.cpu_bytes, self.gpu_bytes)
    }
}
