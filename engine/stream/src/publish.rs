//! Publication: hands a landblock's build to its owners, one stage after another, and then shows it.

use landfall_archive::{AssetId, BlockRequest};
use landfall_jobs::{Next, Step, StepKind};
use landfall_world::{GpuKey, Owner, Tier, Upload};

use crate::archives::Layers;
use crate::controller::{PublishToken, Scope};
use crate::owners::Owners;
use crate::state::State;
use crate::work::{PINS_PER_STEP, Work, adoption};
use crate::{kinds, lanes};

#[derive(Clone, Copy)]
enum Stage {
    Terrain,
    CellVisibility,
    Bounds,
    TerrainCollision,
    /// Cells, their portals, and buildings.
    StructureCollision,
    BuildingRegistry,
    /// Allocates the GPU memory for the walls of the cells.
    InteriorShells,
    StaticCollision,
    Lights,
    Translucency,
    PluginProjection,
    /// Registers the block with the neighbours that its objects reach into.
    Reflood,
    MeshReferences,
    DrawClassification,
    StaticScripts,
    Bucket,
    /// Fills the memory that [`Self::InteriorShells`] allocated.
    InteriorMeshes,
    LiveObjects,
}

/// A Far block passes the same stages, and has work only in its terrain, bounds, terrain collision and bucket.
static ORDER: [(Stage, &StepKind); 18] = [
    // 1. Terrain.
    (Stage::Terrain, &kinds::PUBLISH_TERRAIN),
    // 2. Cell visibility and bounds.
    (Stage::CellVisibility, &kinds::PUBLISH_CELL_VISIBILITY),
    (Stage::Bounds, &kinds::PUBLISH_BOUNDS),
    // 3. Collision for terrain, cells, portals and buildings.
    (Stage::TerrainCollision, &kinds::PUBLISH_TERRAIN_COLLISION),
    (Stage::StructureCollision, &kinds::PUBLISH_STRUCTURE_COLLISION),
    // 4. The building registry and the interior shells.
    (Stage::BuildingRegistry, &kinds::PUBLISH_BUILDING_REGISTRY),
    (Stage::InteriorShells, &kinds::PUBLISH_INTERIOR_SHELLS),
    // 5. The static objects, and then their overlaps with other blocks.
    (Stage::StaticCollision, &kinds::PUBLISH_STATIC_COLLISION),
    (Stage::Lights, &kinds::PUBLISH_LIGHTS),
    (Stage::Translucency, &kinds::PUBLISH_TRANSLUCENCY),
    (Stage::PluginProjection, &kinds::PUBLISH_PLUGIN_PROJECTION),
    (Stage::Reflood, &kinds::PUBLISH_REFLOOD),
    // 6. The bucket, with its pins and default scripts.
    (Stage::MeshReferences, &kinds::PUBLISH_MESH_REFERENCES),
    (Stage::DrawClassification, &kinds::PUBLISH_DRAW_CLASSIFICATION),
    (Stage::StaticScripts, &kinds::PUBLISH_STATIC_SCRIPTS),
    (Stage::Bucket, &kinds::PUBLISH_BUCKET),
    // 7. Interior meshes, only once the pins exist.
    (Stage::InteriorMeshes, &kinds::PUBLISH_INTERIOR_MESHES),
    // 8. Parked live objects, only once the bucket exists.
    (Stage::LiveObjects, &kinds::PUBLISH_LIVE_OBJECTS),
];

impl Stage {
    /// `None` when the stage has nothing more to do for this block.
    fn next(self, request: BlockRequest, layers: &Layers, owners: &Owners<'_>) -> Option<Work> {
        let (block, near, world, gpu) = (request.block, layers.near.as_ref(), &*owners.world, &*owners.gpu);
        match self {
            Self::Terrain => Work::uploading(gpu, Upload::Terrain(block, &layers.terrain)),
            Self::CellVisibility => Work::acquiring(&world.cells, block, near?),
            Self::Bounds | Self::Bucket => Some(Work::Whole),
            Self::TerrainCollision => world.collision.ground(block).is_none().then_some(Work::Whole),
            Self::StructureCollision => Work::acquiring(&world.collision.structures, block, near?),
            Self::BuildingRegistry => Work::acquiring(&world.buildings, block, near?),
            Self::InteriorShells if gpu.holds(GpuKey::Shells(block)) => None,
            Self::InteriorShells | Self::InteriorMeshes => Work::uploading(gpu, Upload::Shells(block, near?)),
            Self::StaticCollision => Work::acquiring(&world.collision.statics, block, near?),
            Self::Lights => Work::acquiring(&world.lights, block, near?),
            Self::Translucency => Work::acquiring(&world.translucency, block, near?),
            Self::PluginProjection => Work::acquiring(owners.plugins, block, near?),
            Self::Reflood => world.collision.has_colliders(block).then_some(Work::Whole),
            Self::MeshReferences => Work::items(world.pins.held(block), world.pins.wanted(near?), PINS_PER_STEP),
            Self::DrawClassification => Work::uploading(gpu, Upload::Parts(block, near?)),
            Self::StaticScripts => Work::acquiring(owners.scripts, block, near?),
            Self::LiveObjects => near.and_then(|_| Work::live_objects(owners.live.parked_in(block))),
        }
    }

    fn perform(self, work: Work, request: BlockRequest, layers: &Layers, owners: &mut Owners<'_>) {
        let (block, terrain, world) = (request.block, &layers.terrain, &mut *owners.world);
        let near = || layers.near.as_ref().expect("only a Near layer has work in this stage");
        match self {
            Self::Terrain => work.upload(owners.gpu, Upload::Terrain(block, terrain)),
            Self::CellVisibility => world.cells.acquire(block, near(), work.count()),
            Self::Bounds => {
                let bounds = layers.near.iter().fold(*terrain.bounds, |all, near| all.union(near.summary.bounds));
                world.buckets.set_bounds(block, request.generation, request.origin, bounds);
            }
            Self::TerrainCollision => world.collision.add_terrain(block, terrain),
            Self::StructureCollision => world.collision.structures.acquire(block, near(), work.count()),
            Self::BuildingRegistry => world.buildings.acquire(block, near(), work.count()),
            Self::InteriorShells | Self::InteriorMeshes => work.upload(owners.gpu, Upload::Shells(block, near())),
            Self::StaticCollision => world.collision.statics.acquire(block, near(), work.count()),
            Self::Lights => world.lights.acquire(block, near(), work.count()),
            Self::Translucency => world.translucency.acquire(block, near(), work.count()),
            Self::PluginProjection => owners.plugins.acquire(block, near(), work.count()),
            Self::Reflood => world.collision.register_overlaps(block, near()),
            Self::MeshReferences => {
                near().assets[work.rows()].iter().for_each(|id| world.assets.pin(*id));
                world.pins.acquire(block, near(), work.count());
            }
            Self::DrawClassification => work.upload(owners.gpu, Upload::Parts(block, near())),
            Self::StaticScripts => owners.scripts.acquire(block, near(), work.count()),
            Self::Bucket => world.buckets.attach(block, terrain.clone(), layers.near.clone()),
            Self::LiveObjects => owners.live.restore(block, work.count()),
        }
    }
}

enum Phase {
    /// The publication still owns the build, of which `bytes` have been counted against the budget.
    Adopting {
        layers: Layers,
        bytes: u64,
    },
    /// At this stage of [`ORDER`].
    Publishing(usize),
    /// Waiting for the assets from this index on. A Near layer is shown only when all its assets are uploaded.
    Awaiting(u32),
    Finished,
}

/// The task that publishes one build.
pub(crate) struct Publication {
    pub token: PublishToken,
    request: BlockRequest,
    phase: Phase,
    /// What `next` last described.
    work: Work,
}

impl Publication {
    pub fn new(token: PublishToken, request: BlockRequest, layers: Layers) -> Self {
        Self { token, request, phase: Phase::Adopting { layers, bytes: 0 }, work: Work::Wait }
    }

    pub fn next(&mut self, state: &State, owners: &Owners<'_>) -> Next {
        let subject = self.token.block.raw().into();
        if !state.controller.is_valid(self.token) {
            // Whatever it had adopted is now being retired, or belongs to a newer publication.
            let owns_build = matches!(self.phase, Phase::Adopting { .. });
            return if owns_build { Work::Whole.describe(&kinds::ABANDON, subject) } else { Next::Done };
        }
        loop {
            let (work, kind) = match self.phase {
                Phase::Adopting { .. } if state.retirements.must_wait(self.token.block) => return Next::Waiting,
                Phase::Adopting { ref layers, bytes } => {
                    return Next::Ready(adoption(subject, bytes, layers.bytes(Scope::Full)));
                }
                Phase::Publishing(stage) if stage == ORDER.len() => {
                    self.phase = if self.token.tier == Tier::Near { Phase::Awaiting(0) } else { Phase::Finished };
                    continue;
                }
                Phase::Publishing(stage) => {
                    let Some(work) = ORDER[stage].0.next(self.request, self.layers(state), owners) else {
                        self.phase = Phase::Publishing(stage + 1);
                        continue;
                    };
                    (work, ORDER[stage].1)
                }
                Phase::Awaiting(cursor) => match Work::awaiting(&owners.world.assets, self.assets(state), cursor) {
                    Some(work) => (work, &kinds::AWAIT_ASSETS),
                    None => (Work::Whole, &kinds::COMPLETE),
                },
                Phase::Finished => return Next::Done,
            };
            self.work = work;
            return work.describe(kind, subject);
        }
    }

    pub fn perform(&mut self, step: &Step, state: &mut State, owners: &mut Owners<'_>) {
        let block = self.token.block;
        self.phase = match std::mem::replace(&mut self.phase, Phase::Finished) {
            Phase::Adopting { layers, .. } if !state.controller.is_valid(self.token) => {
                state.builds.discard(layers);
                Phase::Finished
            }
            Phase::Adopting { layers, bytes } if bytes + step.counted[lanes::ADOPTED] < layers.bytes(Scope::Full) => {
                Phase::Adopting { layers, bytes: bytes + step.counted[lanes::ADOPTED] }
            }
            Phase::Adopting { layers, .. } => {
                state.archives.adopt(block, layers);
                state.controller.adopted(self.token);
                Phase::Publishing(0)
            }
            Phase::Publishing(stage) => {
                ORDER[stage].0.perform(self.work, self.request, self.layers(state), owners);
                if owners.world.buckets.get(block).is_some() {
                    state.controller.terrain_shown(block);
                }
                Phase::Publishing(stage + usize::from(self.work == Work::Whole))
            }
            Phase::Awaiting(_) if self.work == Work::Whole => {
                owners.world.buckets.complete(block);
                state.controller.near_shown(block);
                Phase::Finished
            }
            Phase::Awaiting(_) => Phase::Awaiting(self.work.skip_loaded(&owners.world.assets, self.assets(state))),
            Phase::Finished => unreachable!("a finished publication has no step"),
        };
    }

    fn layers<'a>(&self, state: &'a State) -> &'a Layers {
        state.archives.get(self.token.block).expect("a build is adopted before it is published")
    }

    fn assets<'a>(&self, state: &'a State) -> &'a [AssetId] {
        self.layers(state).near.as_ref().map_or(&[], |near| &near.assets)
    }
}
