//! What is wholly uploaded, in the form in which draw lists read it.

use std::ops::Range;

use glam::Vec3;
use landfall_archive::{ArchivedNear, AssetId, AssetKey, Blob, Cell, CellFlags, LANES, Near, Transform};
use landfall_space::BlockId;
use landfall_world::{BlockMap, GpuKey, Upload};
use rustc_hash::FxHashMap;

use super::geometry::Placed;
use super::meshes::{Meshes, Slot};
use super::pool::Span;
use super::store::Store;

/// The textures of a window of dense towns and of a full cache, so that the table does not rehash inside a step.
const TEXTURES_EXPECTED: usize = 1 << 12;

/// Where a thing stands, which decides how it is lit. The shaders know these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Realm {
    Outdoors = 0,
    /// In a building, which some daylight reaches.
    Sheltered = 1,
    /// In a dungeon.
    Sealed = 2,
    Sky = 3,
}

impl Realm {
    pub fn of(cell: &Cell) -> Self {
        if cell.flags.contains(CellFlags::SEEN_OUTSIDE) { Self::Sheltered } else { Self::Sealed }
    }
}

/// All that a frame reads of a visible part.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub center: Vec3,
    /// A larger part keeps its detail for longer. This is one over the square of its scale.
    pub smallness: f32,
    pub slot: Slot,
    pub realm: Realm,
}

pub(crate) struct BlockParts {
    pub transforms: Span,
    /// Complete once it is as long as `transforms`.
    pub rows: Vec<Part>,
}

pub(crate) struct Shells {
    pub placed: Placed,
    pub near: Blob<Near>,
}

/// Where a texture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    pub store: Store,
    pub page: u8,
    pub layer: u32,
}

pub(crate) struct Catalog {
    pub terrain: BlockMap<Span>,
    parts: BlockMap<BlockParts>,
    last_parts_page: u8,
    pub shells: BlockMap<Shells>,
    pub meshes: Meshes,
    pub textures: FxHashMap<AssetId, Layer>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            terrain: BlockMap::default(),
            parts: BlockMap::default(),
            last_parts_page: 0,
            shells: BlockMap::default(),
            meshes: Meshes::default(),
            textures: FxHashMap::with_capacity_and_hasher(TEXTURES_EXPECTED, Default::default()),
        }
    }
}

impl Catalog {
    pub fn parts(&self, block: BlockId) -> Option<&BlockParts> {
        self.parts.get(block).filter(|parts| parts.rows.len() == parts.transforms.len as usize)
    }

    /// No transforms have ever been on a later page.
    pub fn last_parts_page(&self) -> u8 {
        self.last_parts_page
    }

    /// Classifies the next `rows` of a block's parts, whose transforms go to `transforms`.
    pub(super) fn classify(&mut self, block: BlockId, near: &ArchivedNear, transforms: Span, rows: Range<usize>) {
        let empty = || BlockParts { transforms, rows: Vec::with_capacity(transforms.len as usize) };
        self.last_parts_page = self.last_parts_page.max(transforms.page);
        let (parts, outdoors) = (&near.parts, near.summary.outdoor_parts.range());
        let (packs, placements, meshes) = (&*parts.bounds.packs, &*parts.transforms, &*parts.meshes);
        let cell_of = |row: usize| near.objects[parts.objects[row] as usize].cell.index();
        let classified = &mut self.parts.get_or_insert_with(block, empty).rows;
        for row in rows {
            let Transform([x, y, z]) = placements[row];
            // Most parts are outdoors, and their objects need not be fetched from memory to learn that.
            let cell = if outdoors.contains(&row) { None } else { cell_of(row) };
            classified.push(Part {
                center: packs[row / LANES].get(row % LANES).center,
                smallness: Vec3::new(x[2], y[2], z[2]).length_squared().recip(),
                slot: self.meshes.slot_for(meshes[row]),
                realm: cell.map_or(Realm::Outdoors, |cell| Realm::of(&near.cells.cells[cell])),
            });
        }
    }

    /// Lists an upload whose last byte has been staged.
    pub(super) fn insert(&mut self, upload: Upload<'_>, store: Store, span: Span) {
        match upload {
            Upload::Terrain(block, _) => _ = self.terrain.insert(block, span),
            Upload::Parts(block, near) => self.classify(block, near, span, 0..0),
            Upload::Shells(block, near) => {
                self.shells.insert(block, Shells { placed: Placed::new(&near.shells, span), near: near.clone() });
            }
            Upload::Asset(id, asset) => match (id.key(), asset.mesh()) {
                (Some(AssetKey::Mesh(id)), Some(mesh)) => {
                    self.meshes.insert(id, mesh, Placed::new(&mesh.geometry, span));
                }
                (_, None) => _ = self.textures.insert(id, Layer { store, page: span.page, layer: span.start }),
                (_, Some(_)) => {}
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
                _ => _ = self.textures.remove(&id),
            },
        }
    }
}
