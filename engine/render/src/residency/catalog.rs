//! What is wholly uploaded, in the form in which draw lists read it.

use std::ops::Range;

use glam::Vec3;
use landfall_archive::{
    ArchivedAsset, ArchivedNear, AssetId, AssetKey, Blob, Cell, CellFlags, LANES, Near, Palette, Transform,
};
use landfall_space::{BlockId, PaletteId};
use landfall_world::{BlockMap, GpuKey, Upload};
use rustc_hash::FxHashMap;

use super::allocator::Allocation;
use super::geometry::GeometryOffsets;
use super::looks::Looks;
use super::meshes::{MeshSlot, Meshes};
use super::page_kind::PageKind;

/// The textures of a window of dense towns and of a full cache, so that the table does not rehash inside a step.
const TEXTURES_EXPECTED: usize = 1 << 12;

/// How a thing is lit and fogged, which depends on where it is. The shaders know these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lighting {
    Outdoors = 0,
    /// Indoors, with some daylight.
    Building = 1,
    /// Indoors, with no daylight.
    Dungeon = 2,
    Sky = 3,
}

impl Lighting {
    pub fn of(cell: &Cell) -> Self {
        if cell.flags.contains(CellFlags::SEEN_OUTSIDE) { Self::Building } else { Self::Dungeon }
    }
}

/// All that a frame reads of a visible part.
#[derive(Clone, Copy)]
pub(crate) struct PartRow {
    pub center: Vec3,
    /// Multiplies the squared distance, so that a larger part keeps its detail for longer.
    pub inverse_scale_squared: f32,
    pub slot: MeshSlot,
    pub lighting: Lighting,
    pub is_building: bool,
    /// Whether its object's radius is at least `Level::LARGE_RADIUS`.
    pub is_large: bool,
}

pub(crate) struct BlockParts {
    pub transforms: Allocation,
    /// Complete once it is as long as `transforms`.
    pub rows: Vec<PartRow>,
}

pub(crate) struct Shells {
    pub offsets: GeometryOffsets,
    pub near: Blob<Near>,
}

/// Where an image is: a layer of a page of textures, or the first of its units in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TextureLayer {
    pub kind: PageKind,
    pub page: u16,
    pub layer: u32,
    pub has_black_holes: bool,
}

/// Where everything that is wholly uploaded lies on the GPU.
pub struct Catalog {
    pub(crate) terrain: BlockMap<Allocation>,
    parts: BlockMap<BlockParts>,
    last_parts_page: u16,
    pub(crate) shells: BlockMap<Shells>,
    pub(crate) meshes: Meshes,
    pub(crate) looks: Looks,
    pub(crate) textures: FxHashMap<AssetId, TextureLayer>,
    /// The frames of models and motion tables, in pages of records.
    pub(crate) frames: FxHashMap<AssetId, Allocation>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            terrain: BlockMap::default(),
            parts: BlockMap::default(),
            last_parts_page: 0,
            shells: BlockMap::default(),
            meshes: Meshes::default(),
            looks: Looks::default(),
            frames: FxHashMap::default(),
            textures: FxHashMap::with_capacity_and_hasher(TEXTURES_EXPECTED, Default::default()),
        }
    }
}

impl Catalog {
    pub(crate) fn parts(&self, block: BlockId) -> Option<&BlockParts> {
        self.parts.get(block).filter(|parts| parts.rows.len() == parts.transforms.len as usize)
    }

    /// The last page of records that has ever held transforms or frames.
    pub(crate) fn last_parts_page(&self) -> u16 {
        self.last_parts_page
    }

    /// Classifies the next `rows` of a block's parts, whose transforms go to `transforms`.
    pub(super) fn classify(&mut self, block: BlockId, near: &ArchivedNear, transforms: Allocation, rows: Range<usize>) {
        let empty = || BlockParts { transforms, rows: Vec::with_capacity(transforms.len as usize) };
        self.last_parts_page = self.last_parts_page.max(transforms.page);
        let (parts, outdoors) = (&near.parts, near.summary.outdoor_parts.range());
        let (packs, placements, meshes) = (&*parts.bounds.packs, &*parts.transforms, &*parts.meshes);
        let cell_of = |row: usize| near.objects[parts.objects[row] as usize].cell.index();
        // Buildings are consecutive objects.
        let buildings = near.cells.buildings.first().zip(near.cells.buildings.last());
        let buildings = buildings.map_or(0..0, |(first, last)| first.object..last.object + 1);
        let classified = &mut self.parts.get_or_insert_with(block, empty).rows;
        for row in rows.clone() {
            let Transform([x, y, z]) = placements[row];
            // Most parts are outdoors, and their objects need not be fetched from memory to learn that.
            let cell = if outdoors.contains(&row) { None } else { cell_of(row) };
            classified.push(PartRow {
                center: packs[row / LANES].get(row % LANES).center,
                inverse_scale_squared: Vec3::new(x[2], y[2], z[2]).length_squared().recip(),
                slot: self.meshes.slot_for(meshes[row]),
                lighting: cell.map_or(Lighting::Outdoors, |cell| Lighting::of(&near.cells.cells[cell])),
                is_building: buildings.contains(&parts.objects[row]),
                is_large: false,
            });
        }
        let large = &near.large[near.large.partition_point(|&row| (row as usize) < rows.start)..];
        for row in large.iter().map(|&row| row as usize).take_while(|row| rows.contains(row)) {
            classified[row].is_large = true;
        }
    }

    /// For each group of a look's colours, the word of the colour table at which its palette starts.
    pub(super) fn locate_palettes(&self, palettes: &[PaletteId]) -> Box<[u32]> {
        let mut words = Vec::with_capacity(Palette::GROUPS);
        for run in palettes.chunk_by(PartialEq::eq) {
            let unit = self.textures.get(&AssetKey::Palette(run[0]).into()).map_or(0, |found| found.layer);
            words.resize(words.len() + run.len(), PageKind::Colors.first_word(unit));
        }
        words.into()
    }

    /// Lists an upload whose last byte has been staged.
    pub(super) fn insert(&mut self, upload: Upload<'_>, kind: PageKind, allocation: Allocation) {
        match upload {
            Upload::Terrain(block, _) => _ = self.terrain.insert(block, allocation),
            Upload::Parts(block, near) => self.classify(block, near, allocation, 0..0),
            Upload::Shells(block, near) => {
                self.shells.insert(
                    block,
                    Shells { offsets: GeometryOffsets::new(&near.shells, allocation), near: near.clone() },
                );
            }
            Upload::Asset(id, asset) => match (id.key(), &**asset) {
                (Some(AssetKey::Mesh(id)), ArchivedAsset::Mesh(mesh)) => {
                    self.meshes.insert(id, mesh, GeometryOffsets::new(&mesh.geometry, allocation));
                }
                (_, ArchivedAsset::Look(look)) => {
                    self.looks.insert(id, look, kind.first_word(allocation.start), &mut self.meshes);
                }
                _ if kind == PageKind::Records => {
                    self.last_parts_page = self.last_parts_page.max(allocation.page);
                    self.frames.insert(id, allocation);
                }
                _ => {
                    let has_black_holes = asset.texture().is_some_and(|texture| texture.has_black_holes);
                    let (page, layer) = (allocation.page, allocation.start);
                    self.textures.insert(id, TextureLayer { kind, page, layer, has_black_holes });
                }
            },
        }
    }

    pub(super) fn remove(&mut self, key: GpuKey) {
        match key {
            GpuKey::Terrain(block) => _ = self.terrain.remove(block),
            GpuKey::Parts(block) => _ = self.parts.remove(block),
            GpuKey::Shells(block) => _ = self.shells.remove(block),
            GpuKey::Asset(id) => match id.key() {
                Some(AssetKey::Mesh(id)) => self.meshes.remove(id),
                Some(AssetKey::Look { .. }) => self.looks.remove(id, &mut self.meshes),
                Some(AssetKey::Model(_) | AssetKey::Motions(_)) => _ = self.frames.remove(&id),
                _ => _ = self.textures.remove(&id),
            },
        }
    }
}
