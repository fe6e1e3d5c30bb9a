//! The visible terrain, and the doors and windows that separate it from interiors.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use landfall_space::{BLOCK_SIDE, BlockId};
use landfall_world::view::{OpeningDirection, SeenFrom, View, Visible, VisibleTerrain};
use landfall_world::{GpuKey, World, clear_to_refill, make_room};

use super::stats::DrawStats;
use crate::residency::{Catalog, PageGroup, PageKind};

/// The resident blocks that one batch tests, in a few microseconds.
const BATCH_BLOCKS: usize = 256;

/// Patches are drawn nearest first, so that hills hide what lies behind them before it is shaded. Bands of distance are
/// exact enough for that. The last band takes all that is beyond 12 km.
const BAND_DEPTH: f32 = BLOCK_SIDE / 2.0;
const BANDS: usize = 128;

/// The corners of every door and window of several towns.
const CORNERS_EXPECTED: usize = 1 << 15;

/// Stands for a neighbour that is not on the same page.
const NO_NEIGHBOUR: u32 = u32::MAX;

/// `Patch` in the shader: one block of terrain. Offsets into the page of records are in 32-bit words.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Patch {
    /// West, east, south and north. Their heights make the light continuous across the seams.
    neighbours: [u32; 4],
    offset: Vec2,
    record: u32,
    unused: u32,
}

#[derive(Clone, Copy)]
struct PatchKey {
    block: BlockId,
    page: u16,
    band: u8,
}

fn band_at(distance: f32) -> usize {
    ((distance / BAND_DEPTH) as usize).min(BANDS - 1)
}

/// The patches in view among some of the resident blocks.
#[repr(align(128))]
pub(super) struct TerrainBatch {
    keys: Vec<PatchKey>,
    patches: Vec<Patch>,
    stats: DrawStats,
}

impl Default for TerrainBatch {
    fn default() -> Self {
        let (keys, patches) = (Vec::with_capacity(BATCH_BLOCKS), Vec::with_capacity(BATCH_BLOCKS));
        Self { keys, patches, stats: DrawStats::default() }
    }
}

impl TerrainBatch {
    pub fn count_for(blocks: usize) -> usize {
        blocks.div_ceil(BATCH_BLOCKS)
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.keys.iter().map(|key| key.block)
    }

    /// Replaces the contents with the visible patches of batch `number`.
    pub fn fill(&mut self, number: usize, view: &View, world: &World, catalog: &Catalog) {
        clear_to_refill(&mut self.keys);
        clear_to_refill(&mut self.patches);
        self.stats = DrawStats::default();
        let eye = view.camera().eye.local.xy();
        let rows = number * BATCH_BLOCKS..(number + 1) * BATCH_BLOCKS;
        view.terrain(world, rows, |VisibleTerrain { block, offset }| {
            let Some(page) = catalog.terrain.get(block).map(|allocation| allocation.page) else {
                return self.stats.report_missing(GpuKey::Terrain(block), world);
            };
            let record = |block: Option<BlockId>| {
                let allocation = catalog.terrain.get(block?).filter(|allocation| allocation.page == page)?;
                Some(allocation.start * PageKind::Records.unit_bytes() / size_of::<u32>() as u32)
            };
            let [record, neighbours @ ..] = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]
                .map(|(east, north)| record(block.offset(east, north)).unwrap_or(NO_NEIGHBOUR));
            let offset = offset.xy();
            let band = band_at(eye.distance(eye.clamp(offset, offset + BLOCK_SIDE))) as u8;
            self.keys.push(PatchKey { block, page, band });
            self.patches.push(Patch { neighbours, offset, record, unused: 0 });
        });
        self.stats.drawn = self.patches.len() as u64;
    }
}

/// The patches on one page, nearest first.
pub(crate) struct PatchRun {
    pub page: u16,
    pub rows: Range<u32>,
    /// The rows that are near enough to hide an entrance.
    pub occluders: Range<u32>,
}

/// Doors and windows that are looked through in one direction.
#[derive(Default)]
pub(crate) struct Openings {
    pub corners: Range<u32>,
    /// The eye is in one, whose polygon the near plane may clip. The whole screen then counts as an opening.
    pub is_at_eye: bool,
}

#[repr(align(128))]
pub struct TerrainList {
    pub(crate) patches: Vec<Patch>,
    pub(crate) runs: Vec<PatchRun>,
    /// The triangles of both kinds of opening, relative to the eye.
    pub(crate) corners: Vec<Vec3>,
    pub(crate) entrances: Openings,
    /// Those of the interior that the eye is in.
    pub(crate) exits: Openings,
    pub(super) stats: DrawStats,
    /// For each page and band: first a count of patches, then the next row, and at last the end.
    cursors: Vec<[u32; BANDS]>,
}

impl TerrainList {
    pub(super) fn with_capacity(blocks: usize) -> Self {
        let pages = PageGroup::Records.pages_max();
        Self {
            patches: Vec::with_capacity(blocks),
            runs: Vec::with_capacity(pages),
            corners: Vec::with_capacity(CORNERS_EXPECTED),
            entrances: Openings::default(),
            exits: Openings::default(),
            stats: DrawStats::default(),
            cursors: Vec::with_capacity(pages),
        }
    }

    pub(super) fn update(&mut self, batches: &[TerrainBatch], visible: &Visible, world: &World) {
        self.stats = batches.iter().map(|batch| batch.stats).sum();
        self.list_openings(visible, world);
        self.sort_patches(batches);

        let entrances = &self.corners[..self.entrances.corners.end as usize];
        let farthest_entrance = entrances.iter().map(|corner| corner.length_squared()).fold(0.0, f32::max).sqrt();
        self.runs.clear();
        let mut start = 0;
        for (page, ends) in (0..).zip(&self.cursors) {
            let (rows, occluders) = (start..ends[BANDS - 1], start..ends[band_at(farthest_entrance)]);
            start = rows.end;
            self.runs.extend((!rows.is_empty()).then_some(PatchRun { page, rows, occluders }));
        }
    }

    /// A counting sort by page and band.
    fn sort_patches(&mut self, batches: &[TerrainBatch]) {
        self.cursors.clear();
        for key in batches.iter().flat_map(|batch| &batch.keys) {
            if self.cursors.len() <= usize::from(key.page) {
                self.cursors.resize(usize::from(key.page) + 1, [0; BANDS]);
            }
            self.cursors[usize::from(key.page)][usize::from(key.band)] += 1;
        }
        let mut end = 0;
        self.cursors.as_flattened_mut().iter_mut().for_each(|cursor| end += std::mem::replace(cursor, end));

        make_room(&mut self.patches, batches.len() * BATCH_BLOCKS);
        self.patches.resize(end as usize, Patch::zeroed());
        for (key, patch) in batches.iter().flat_map(|batch| batch.keys.iter().zip(&batch.patches)) {
            let row = &mut self.cursors[usize::from(key.page)][usize::from(key.band)];
            self.patches[*row as usize] = *patch;
            *row += 1;
        }
    }

    fn list_openings(&mut self, visible: &Visible, world: &World) {
        self.corners.clear();
        self.entrances = self.add_openings(OpeningDirection::In, visible, world);
        self.exits = self.add_openings(OpeningDirection::Out(SeenFrom::Indoors), visible, world);
    }

    fn add_openings(&mut self, way: OpeningDirection, visible: &Visible, world: &World) -> Openings {
        let (eye, first, mut is_at_eye) = (visible.view().camera().eye.local, self.corners.len() as u32, false);
        for seen in visible.blocks() {
            for opening in seen.openings().iter().filter(|opening| opening.way == way) {
                is_at_eye |= opening.is_at_eye;
                let Some(near) = world.cells.get(seen.block()) else { continue };
                let corners = near.cells.portals[opening.portal as usize].corners.of(&near.cells.corners);
                for pair in corners.windows(2).skip(1) {
                    self.corners.extend([corners[0], pair[0], pair[1]].map(|corner| corner + seen.offset() - eye));
                }
            }
        }
        Openings { corners: first..self.corners.len() as u32, is_at_eye }
    }
}
