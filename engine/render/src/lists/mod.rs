//! Decides everything that a frame draws, as plain tables that only have to be copied to the GPU.

mod bins;
mod draws;
mod instance;
mod lights;
mod objects;
mod scene;
mod shadows;
mod terrain;
mod view;

use bytemuck::Zeroable;
use landfall_space::{BlockId, Radii};
use landfall_world::GpuKey;

pub(crate) use self::draws::{DrawArgs, DrawRecord, DrawState, MeshDraws, Pass};
pub(crate) use self::instance::{Instance, PosedMeshRecord};
use self::lights::Lights;
pub(crate) use self::lights::LightsUniform;
use self::objects::{DrawContext, ObjectLists};
use self::scene::DrawStats;
pub use self::scene::{Scene, Tunnel};
pub(crate) use self::shadows::CASCADES;
use self::shadows::Shadows;
pub(crate) use self::terrain::{Patch, TerrainList};
pub(crate) use self::view::ViewUniform;
use crate::residency::Catalog;
use crate::settings::blocks_within;

/// One frame's draws. Reuse it from frame to frame: it allocates only when more is visible than it reserved
/// memory for.
pub struct DrawLists {
    pub(crate) view: Box<ViewUniform>,
    pub(crate) lights: Lights,
    pub(crate) terrain: TerrainList,
    pub(crate) objects: ObjectLists,
    pub(crate) draws: MeshDraws,
    pub(crate) is_outdoors_seen: bool,
    /// The side of a shadow cascade in texels, or `None` if this frame has no shadows.
    pub(crate) shadow_side: Option<u32>,
    near_blocks: Vec<BlockId>,
    stats: DrawStats,
}

impl DrawLists {
    /// Empty lists, with memory reserved for a world of these radii.
    pub fn new(radii: Radii) -> Self {
        Self {
            view: Box::new(ViewUniform::zeroed()),
            lights: Lights::default(),
            terrain: TerrainList::new(radii),
            objects: ObjectLists::new(radii),
            draws: MeshDraws::default(),
            is_outdoors_seen: false,
            shadow_side: None,
            near_blocks: Vec::with_capacity(blocks_within(radii.near) as usize),
            stats: DrawStats::default(),
        }
    }

    /// Replaces the lists with those of `scene`. Nothing in `catalog` may be released until they have been encoded.
    pub fn build(&mut self, catalog: &Catalog, scene: &Scene<'_>) {
        self.terrain.clear();
        self.objects.clear();
        self.draws.clear();
        self.near_blocks.clear();
        (self.stats, self.is_outdoors_seen, self.shadow_side) = (DrawStats::default(), false, None);
        self.view.set_scene(scene);
        if !scene.world.buckets.is_revealed() {
            return;
        }
        self.is_outdoors_seen = scene.visible.outdoors().is_some();
        if self.is_outdoors_seen {
            self.view.set_grounds(scene.world, catalog, &mut self.stats);
        }
        self.lights.gather(scene);
        self.terrain.gather(scene, catalog, &mut self.stats);
        let shadows = scene.shadow_side.and_then(|side| Shadows::new(scene, side));
        if let Some(shadows) = &shadows {
            self.view.set_shadows(shadows);
            self.shadow_side = scene.shadow_side;
        }
        let (casters, draws, stats) = (shadows.map(|shadows| shadows.casters), &mut self.draws, &mut self.stats);
        self.objects.gather(&mut DrawContext { scene, catalog, casters, draws, stats });
        self.draws.sort();
        self.near_blocks.extend(scene.visible.blocks().iter().map(|seen| seen.block()));
    }

    /// The instances submitted: blocks of terrain, cells, parts and posed meshes. Shadow casters are not counted.
    pub fn drawn(&self) -> u64 {
        self.stats.drawn
    }

    /// The blocks whose terrain is drawn.
    pub fn terrain_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.terrain.blocks()
    }

    /// The blocks whose Near layer is drawn, as far as it is in view.
    pub fn near_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.near_blocks.iter().copied()
    }

    /// The first thing that should have been drawn but is not uploaded. Assets that are missing from the
    /// game's files do not count.
    pub fn lacking(&self) -> Option<GpuKey> {
        self.stats.missing
    }
}
