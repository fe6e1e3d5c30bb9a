//! What the steps alone say of each landblock. It has its own copy of the order of the stages.

use std::collections::{BTreeMap, BTreeSet};

use landfall_jobs::StepKind;
use landfall_space::BlockId;
use landfall_stream::{StepFault, kinds};

use super::Call;

/// The steps of publication, in the order of the contract.
static PUBLICATION: [&StepKind; 20] = [
    &kinds::PUBLISH_TERRAIN,
    &kinds::PUBLISH_CELL_VISIBILITY,
    &kinds::PUBLISH_BOUNDS,
    &kinds::PUBLISH_TERRAIN_COLLISION,
    &kinds::PUBLISH_STRUCTURE_COLLISION,
    &kinds::PUBLISH_BUILDING_REGISTRY,
    &kinds::PUBLISH_INTERIOR_SHELLS,
    &kinds::PUBLISH_STATIC_COLLISION,
    &kinds::PUBLISH_LIGHTS,
    &kinds::PUBLISH_TRANSLUCENCY,
    &kinds::PUBLISH_PLUGIN_PROJECTION,
    &kinds::PUBLISH_REFLOOD,
    &kinds::PUBLISH_MESH_REFERENCES,
    &kinds::PUBLISH_DRAW_CLASSIFICATION,
    &kinds::PUBLISH_STATIC_SCRIPTS,
    &kinds::PUBLISH_BUCKET,
    &kinds::PUBLISH_INTERIOR_MESHES,
    &kinds::PUBLISH_LIVE_OBJECTS,
    &kinds::AWAIT_ASSETS,
    &kinds::COMPLETE,
];

pub static RETIREMENT: [&StepKind; 13] = [
    &kinds::PARK_LIVE_OBJECTS,
    &kinds::RETIRE_MESH_REFERENCES,
    &kinds::RETIRE_STATIC_SCRIPTS,
    &kinds::RETIRE_DRAW_CLASSIFICATION,
    &kinds::RETIRE_LIGHTS,
    &kinds::RETIRE_TRANSLUCENCY,
    &kinds::RETIRE_PLUGIN_PROJECTION,
    &kinds::RETIRE_TERRAIN,
    &kinds::RETIRE_PHYSICS,
    &kinds::RETIRE_CELL_VISIBILITY,
    &kinds::RETIRE_BUILDING_REGISTRY,
    &kinds::RETIRE_INTERIOR_SHELLS,
    &kinds::FREE_ARCHIVES,
];

/// One publication or one receipt.
#[derive(Default)]
struct Run {
    stage: usize,
    done: BTreeSet<(usize, u32, u32)>,
}

impl Run {
    fn record(&mut self, stage: usize, call: &Call) {
        assert!(stage >= self.stage, "out of order: {call:?}");
        self.stage = stage;
        // Live objects come and go between steps, so their count is no cursor.
        let is_new = self.done.insert((stage, call.cursor, call.units))
            || [&kinds::PUBLISH_LIVE_OBJECTS, &kinds::PARK_LIVE_OBJECTS].contains(&call.kind);
        assert!(is_new, "replayed: {call:?}");
    }
}

#[derive(Default)]
pub struct BlockHistory {
    /// The teleport during which its terrain was last attached, and its Near layer last completed.
    pub terrain_from: Option<u64>,
    pub near_from: Option<u64>,
    requested_in: u64,
    /// The layers that were taken since its last build was adopted: one in a demotion, and two in an unload.
    detached_layers: u32,
    publication: Run,
    receipt: Run,
}

#[derive(Default)]
pub struct History {
    pub blocks: BTreeMap<BlockId, BlockHistory>,
    /// The blocks that were detached most recently, which the checker's probes go back to.
    pub lately_detached: Vec<BlockId>,
}

impl History {
    pub fn record(&mut self, call: &Call, teleports: u64) {
        let Some(block) = call.block().filter(|_| call.fault != Some(StepFault::Before)) else { return };
        let history = self.blocks.entry(block).or_default();
        if let Some(stage) = PUBLICATION.iter().position(|kind| *kind == call.kind) {
            assert_eq!(history.requested_in, teleports, "a stale build was published: {call:?}");
            // Giving up a promotion does not stop the terrain that is being published under it.
            let is_terrain = [
                &kinds::PUBLISH_TERRAIN,
                &kinds::PUBLISH_TERRAIN_COLLISION,
                &kinds::PUBLISH_BOUNDS,
                &kinds::PUBLISH_BUCKET,
            ]
            .contains(&call.kind);
            assert!(
                history.detached_layers <= u32::from(is_terrain),
                "published with no new build after it was detached: {call:?}"
            );
            assert!(history.receipt.done.is_empty(), "published while a receipt was open: {call:?}");
            history.publication.record(stage, call);
        } else if let Some(stage) = RETIREMENT.iter().position(|kind| *kind == call.kind) {
            assert!(
                history.detached_layers > 0,
                "retired without being detached, or after being published again: {call:?}"
            );
            history.receipt.record(stage, call);
        }
        match call.kind {
            kind if kind == &kinds::REQUEST_BLOCK => history.requested_in = teleports,
            kind if kind == &kinds::ADOPT => (history.detached_layers, history.publication) = (0, Run::default()),
            kind if kind == &kinds::PUBLISH_BUCKET => history.terrain_from = Some(teleports),
            kind if kind == &kinds::COMPLETE => history.near_from = Some(teleports),
            kind if kind == &kinds::FREE_ARCHIVES => history.receipt = Run::default(),
            kind if kind == &kinds::DETACH => {
                (history.detached_layers, history.near_from) = (history.detached_layers.max(call.units), None);
                history.terrain_from.take_if(|_| call.units == 2);
                self.lately_detached.retain(|other| *other != block);
                self.lately_detached.insert(0, block);
                self.lately_detached.truncate(2);
            }
            _ => {}
        }
    }
}
