//! What the steps alone say of each landblock. It shares no code or table with streaming.

use std::collections::{BTreeMap, BTreeSet};

use landfall_space::BlockId;
use landfall_stream::StepFault;

use super::Call;

/// The steps of publication, in the order of the contract.
const PUBLICATION: [&str; 20] = [
    "publish_terrain",
    "publish_cell_visibility",
    "publish_bounds",
    "publish_terrain_collision",
    "publish_structure_collision",
    "publish_building_registry",
    "publish_interior_shells",
    "publish_static_collision",
    "publish_lights",
    "publish_translucency",
    "publish_plugin_projection",
    "publish_reflood",
    "publish_mesh_references",
    "publish_draw_classification",
    "publish_static_scripts",
    "publish_bucket",
    "publish_interior_meshes",
    "publish_live_objects",
    "await_assets",
    "complete",
];

const RETIREMENT: [&str; 13] = [
    "park_live_objects",
    "retire_mesh_references",
    "retire_static_scripts",
    "retire_draw_classification",
    "retire_lights",
    "retire_translucency",
    "retire_plugin_projection",
    "retire_terrain",
    "retire_physics",
    "retire_cell_visibility",
    "retire_building_registry",
    "retire_interior_shells",
    "free_archives",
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
        let is_new = self.done.insert((stage, call.cursor, call.units)) || call.name.ends_with("live_objects");
        assert!(is_new, "replayed: {call:?}");
    }
}

#[derive(Default)]
pub struct Past {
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
    pub blocks: BTreeMap<BlockId, Past>,
    /// The blocks that were detached most recently, which the checker's probes go back to.
    pub lately_detached: Vec<BlockId>,
}

impl History {
    pub fn record(&mut self, call: &Call, teleports: u64) {
        let Some(block) = call.block().filter(|_| call.fault != Some(StepFault::Before)) else { return };
        let past = self.blocks.entry(block).or_default();
        if let Some(stage) = PUBLICATION.iter().position(|name| *name == call.name) {
            assert_eq!(past.requested_in, teleports, "a stale build was published: {call:?}");
            // Giving up a promotion does not stop the terrain that is being published under it.
            let is_terrain = ["terrain", "bounds", "bucket"].iter().any(|word| call.name.contains(word));
            assert!(
                past.detached_layers <= u32::from(is_terrain),
                "published with no new build after it was detached: {call:?}"
            );
            assert!(past.receipt.done.is_empty(), "published through the fence of a receipt: {call:?}");
            past.publication.record(stage, call);
        } else if let Some(stage) = RETIREMENT.iter().position(|name| *name == call.name) {
            assert!(
                past.detached_layers > 0,
                "retired without being detached, or after being published again: {call:?}"
            );
            past.receipt.record(stage, call);
        }
        match call.name {
            "request_block" => past.requested_in = teleports,
            "adopt" => (past.detached_layers, past.publication) = (0, Run::default()),
            "publish_bucket" => past.terrain_from = Some(teleports),
            "complete" => past.near_from = Some(teleports),

            "free_archives" => past.receipt = Run::default(),
            "detach" => {
                (past.detached_layers, past.near_from) = (past.detached_layers.max(call.units), None);
                past.terrain_from.take_if(|_| call.units == 2);
                self.lately_detached.retain(|other| *other != block);
                self.lately_detached.insert(0, block);
                self.lately_detached.truncate(2);
            }
            _ => {}
        }
    }
}
