//! The visible terrain, and the entrances through which it must not show.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use landfall_space::{BLOCK_SIDE, BlockId, Radii};
use landfall_world::GpuKey;
use landfall_world::view::{Opening, Way};

use super::scene::{DrawStats, Scene};
use crate::residency::{Catalog, PageKind};
use crate::settings::blocks_within;

/// The corners of every door and window of several towns.
const ENTRANCE_CORNERS_EXPECTED: usize = 1 << 15;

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
struct VisibleTerrain {
    page: u8,
    /// The horizontal distance from the eye to the block's nearest point.
    distance: f32,
    block: BlockId,
    offset: Vec2,
}

/// The patches on one page, nearest first.
pub(crate) struct PatchRun {
    pub page: u8,
    pub rows: Range<u32>,
    /// The rows that are near enough to hide an entrance.
    pub occluders: Range<u32>,
}

pub(crate) struct TerrainList {
    visible: Vec<VisibleTerrain>,
    pub patches: Vec<Patch>,
    pub runs: Vec<PatchRun>,
    /// Triangles, relative to the eye.
    pub entrances: Vec<Vec3>,
    /// The eye is in an entrance, whose polygon the near plane may clip. The whole screen is then marked as one.
    pub is_in_entrance: bool,
}

impl TerrainList {
    pub(super) fn new(radii: Radii) -> Self {
        Self {
            visible: Vec::with_capacity(blocks_within(radii.far) as usize),
            patches: Vec::with_capacity(blocks_within(radii.far) as usize),
            runs: Vec::with_capacity(u8::MAX.into()),
            entrances: Vec::with_capacity(ENTRANCE_CORNERS_EXPECTED),
            is_in_entrance: false,
        }
    }

    pub(super) fn clear(&mut self) {
        self.visible.clear();
        self.patches.clear();
        self.runs.clear();
        self.entrances.clear();
        self.is_in_entrance = false;
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.visible.iter().map(|visible| visible.block)
    }

    pub(super) fn gather(&mut self, scene: &Scene<'_>, catalog: &Catalog, stats: &mut DrawStats) {
        let eye = scene.visible.camera().eye.local;
        for opening in scene.visible.openings().iter().filter(|opening| opening.way == Way::In) {
            self.add_entrance(scene, opening, eye);
        }
        for terrain in scene.visible.terrain() {
            let (block, offset) = (terrain.block, terrain.offset.xy());
            match catalog.terrain.get(block) {
                Some(allocation) => {
                    let distance = eye.xy().distance(eye.xy().clamp(offset, offset + BLOCK_SIDE));
                    self.visible.push(VisibleTerrain { page: allocation.page, distance, block, offset });
                }
                None => stats.report_missing(GpuKey::Terrain(block), scene.world),
            }
        }
        self.visible.sort_unstable_by_key(|visible| (visible.page, visible.distance.to_bits()));

        let farthest_entrance = self.entrances.iter().map(|corner| corner.length_squared()).fold(0.0, f32::max).sqrt();
        for run in self.visible.chunk_by(|a, b| a.page == b.page) {
            let (page, start) = (run[0].page, self.patches.len() as u32);
            let record = |block: Option<BlockId>| {
                let allocation = catalog.terrain.get(block?).filter(|allocation| allocation.page == page)?;
                Some(allocation.start * PageKind::Records.unit_bytes() / size_of::<u32>() as u32)
            };
            self.patches.extend(run.iter().map(|&VisibleTerrain { block, offset, .. }| {
                let [record, neighbours @ ..] = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]
                    .map(|(east, north)| record(block.offset(east, north)).unwrap_or(NO_NEIGHBOUR));
                Patch { neighbours, offset, record, unused: 0 }
            }));
            let occluders = start..start + run.partition_point(|visible| visible.distance < farthest_entrance) as u32;
            self.runs.push(PatchRun { page, rows: start..self.patches.len() as u32, occluders });
        }
        stats.drawn += self.patches.len() as u64;
    }

    fn add_entrance(&mut self, scene: &Scene<'_>, opening: &Opening, eye: Vec3) {
        self.is_in_entrance |= opening.is_at_eye;
        let Some(near) = scene.world.cells.get(opening.block) else { return };
        let corners = near.cells.portals[opening.portal as usize].corners.of(&near.cells.corners);
        for pair in corners.windows(2).skip(1) {
            self.entrances.extend([corners[0], pair[0], pair[1]].map(|corner| corner + opening.offset - eye));
        }
    }
}
