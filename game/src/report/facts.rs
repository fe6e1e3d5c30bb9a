//! What a run establishes besides the times of its frames.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub route: String,
    pub clock: String,
    pub scheduler: String,
    pub gpu: String,
    pub workers: usize,
    pub budget_us: u64,
    pub ceiling_us: u64,
    /// The device, pipelines and pages, which are made before frame 0.
    pub startup_ms: f32,
    pub state_hash: String,
    pub lanes: Vec<LaneWork>,
    pub portals: Vec<Portal>,
    pub checkpoints: Vec<Checkpoint>,
    pub allocations: Allocations,
    pub cache: CacheCounts,
    pub faults_injected: u64,
    /// Why the route was not played to its end.
    pub stopped: Option<String>,
    pub violations: Vec<String>,
    pub leaks: Vec<String>,
}

impl Facts {
    /// Everything that makes the run a failure. Being slow does not: that is for the gate to judge.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        let violations = self.violations.iter().map(|violation| format!("violation: {violation}"));
        let leaks = self.leaks.iter().map(|leak| format!("leak: {leak}"));
        self.stopped.clone().into_iter().chain(violations).chain(leaks)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LaneWork {
    pub name: String,
    /// As `RRGGBB`, the same as in Tracy.
    pub color: String,
    pub steps: u64,
    pub uploaded_bytes: u64,
    pub adopted_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portal {
    pub to: String,
    pub outcome: Outcome,
    /// When it began.
    pub frame: u64,
    /// Until its outcome.
    pub frames: u64,
    /// Until the destination was ready, without the tunnel's minimum.
    pub ready_frames: u64,
    pub wait_cue: bool,
    pub missing: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Revealed,
    Superseded,
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub name: String,
    pub frame: u64,
    pub cell: String,
    pub position: [f32; 3],
    pub near_blocks: u64,
    pub far_blocks: u64,
    pub objects: u64,
    pub drawn: u64,
    pub backlog: u64,
    pub owners: BTreeMap<String, u64>,
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

/// Of frames with the world on show and no streaming work.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Allocations {
    pub settled_frames: u64,
    /// The most heap allocations in one, outside wgpu and egui.
    pub settled_max: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CacheCounts {
    pub hits: u64,
    pub misses: u64,
    pub rebuilt: u64,
}
