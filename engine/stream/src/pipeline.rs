//! The order of publication, and nothing else.

use landfall_archive::{AssetId, BlockRequest};
use landfall_jobs::{Next, Step};
use landfall_world::Tier;

use crate::archives::Layers;
use crate::controller::{Permit, Scope};
use crate::publishers::{Parcel, Physics, Render, Spatial, Stage, Statics};
use crate::task::{Context, State};
use crate::work::{Work, adoption};
use crate::{kinds, lanes};

/// A Far layer takes the same road, and finds work only in its terrain, bounds, terrain collision and bucket.
static ORDER: [&dyn Stage; 18] = [
    // 1. Terrain.
    &Render::Terrain,
    // 2. Cell visibility and bounds.
    &Render::CellVisibility,
    &Render::Bounds,
    // 3. Collision for terrain, cells, portals and buildings.
    &Physics::Terrain,
    &Physics::Structures,
    // 4. The building registry and the interior shells.
    &Render::BuildingRegistry,
    &Render::InteriorShells,
    // 5. The statics, and then the reflood of those that straddle blocks.
    &Physics::Statics,
    &Statics::Lights,
    &Statics::Translucency,
    &Statics::PluginProjection,
    &Physics::Reflood,
    // 6. The bucket, with its pins and default scripts.
    &Render::MeshReferences,
    &Render::DrawClassification,
    &Statics::Scripts,
    &Spatial::Bucket,
    // 7. Interior meshes, only once the pins exist.
    &Render::InteriorMeshes,
    // 8. Parked live objects, only once the bucket exists.
    &Spatial::LiveObjects,
];

enum Phase {
    /// The build is still the publication's own.
    Adopting {
        layers: Layers,
        bytes: u64,
    },
    /// At this stage of [`ORDER`].
    Publishing(usize),
    /// Published is not ready: a Near layer is shown only when its assets, from this one on, are uploaded too.
    Awaiting(u32),
    Finished,
}

/// One accepted build on its way into the world.
pub(crate) struct Publication {
    pub permit: Permit,
    request: BlockRequest,
    phase: Phase,
    /// What `next` last described.
    work: Work,
}

impl Publication {
    pub fn new(permit: Permit, request: BlockRequest, layers: Layers) -> Self {
        Self { permit, request, phase: Phase::Adopting { layers, bytes: 0 }, work: Work::Wait }
    }

    pub fn next(&mut self, Context { state, owners }: &Context<'_, '_>) -> Next {
        let subject = self.permit.block.raw().into();
        if !state.controller.is_valid(self.permit) {
            // Whatever was adopted is now the ledger's, or a newer publication's.
            let owns_build = matches!(self.phase, Phase::Adopting { .. });
            return if owns_build { Work::Whole.describe(&kinds::ABANDON, subject) } else { Next::Done };
        }
        loop {
            let (work, kind) = match self.phase {
                Phase::Adopting { .. } if state.ledger.holds_up(self.permit.block) => return Next::Waiting,
                Phase::Adopting { ref layers, bytes } => {
                    return Next::Ready(adoption(subject, bytes, layers.bytes(Scope::Full)));
                }
                Phase::Publishing(stage) if stage == ORDER.len() => {
                    self.phase = if self.permit.tier == Tier::Near { Phase::Awaiting(0) } else { Phase::Finished };
                    continue;
                }
                Phase::Publishing(stage) => {
                    let Some(work) = ORDER[stage].next(self.parcel(state), owners) else {
                        self.phase = Phase::Publishing(stage + 1);
                        continue;
                    };
                    (work, ORDER[stage].kind())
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

    pub fn perform(&mut self, step: &Step, Context { state, owners }: &mut Context<'_, '_>) {
        let block = self.permit.block;
        self.phase = match std::mem::replace(&mut self.phase, Phase::Finished) {
            Phase::Adopting { layers, .. } if !state.controller.is_valid(self.permit) => {
                state.builds.discard(layers);
                Phase::Finished
            }
            Phase::Adopting { layers, bytes } if bytes + step.counted[lanes::ADOPTED] < layers.bytes(Scope::Full) => {
                Phase::Adopting { layers, bytes: bytes + step.counted[lanes::ADOPTED] }
            }
            Phase::Adopting { layers, .. } => {
                state.archives.adopt(block, layers);
                state.controller.adopted(self.permit);
                Phase::Publishing(0)
            }
            Phase::Publishing(stage) => {
                ORDER[stage].perform(self.work, self.parcel(state), owners);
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
            Phase::Awaiting(_) => Phase::Awaiting(self.work.pass_settled(&owners.world.assets, self.assets(state))),
            Phase::Finished => unreachable!("a finished publication has no step"),
        };
    }

    fn parcel<'a>(&self, state: &'a State) -> Parcel<'a> {
        let layers = state.archives.get(self.permit.block).expect("a build is adopted before it is published");
        Parcel { request: self.request, terrain: &layers.terrain, near: layers.near.as_ref() }
    }

    fn assets<'a>(&self, state: &'a State) -> &'a [AssetId] {
        self.parcel(state).near.map_or(&[], |near| &near.assets)
    }
}
