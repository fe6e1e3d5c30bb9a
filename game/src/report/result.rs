//! The result of a run, apart from the times of its frames.

use super::environment::Environment;
use super::hitches::Recorded;
use crate::cli::{ClockChoice, SchedulerChoice};
use landfall_measure::{Burst, Quantiles};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// Two builds exchange it in a race, so a field that the other build lacks takes its default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunResult {
    pub route: String,
    /// Of its steps. Runs that differ in it played different work.
    pub route_hash: String,
    pub environment: Environment,
    pub clock: ClockChoice,
    pub scheduler: SchedulerChoice,
    /// The adapter's name, or `none`.
    pub gpu: String,
    pub workers: usize,
    /// The time to make the device, pipelines and pages, before frame 0.
    pub startup_ms: f32,
    pub state_hash: String,
    pub lanes: Vec<LaneTotal>,
    pub portals: Vec<Portal>,
    pub checkpoints: Vec<Checkpoint>,
    /// The last thousand lines.
    pub chat: Vec<ChatLine>,
    /// Only with a server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// Only in a replay of a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<Recorded>,
    pub allocations: Allocations,
    pub draws: Draws,
    pub peak: Peak,
    pub memory: Memory,
    pub cache: CacheCounts,
    pub faults_injected: u64,
    /// Why the route was not played to its end.
    pub stopped: Option<String>,
    /// Whether that was a request from outside, such as Ctrl+C.
    pub interrupted: bool,
    pub violations: Vec<String>,
    pub leaks: Vec<String>,
}

impl RunResult {
    /// Everything that makes the run a failure. Being slow does not: that is for the gate to judge.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        let violations = self.violations.iter().map(|violation| format!("violation: {violation}"));
        let leaks = self.leaks.iter().map(|leak| format!("leak: {leak}"));
        self.stopped.clone().into_iter().chain(violations).chain(leaks)
    }

    /// Whether another pass would perform the same steps in the same frames.
    pub fn is_repeatable(&self) -> bool {
        self.clock == ClockChoice::Virtual || self.recording.is_some()
    }

    /// Whether a recorded hitch is ours so far. Only then can a further replay change a verdict.
    pub fn has_our_hitch(&self) -> bool {
        self.recording.as_ref().is_some_and(|recording| recording.our_hitches().next().is_some())
    }

    pub fn set_interrupted(&mut self, when: impl fmt::Display) {
        (self.stopped, self.interrupted) = (Some(format!("stopped on request, {when}")), true);
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LaneTotal {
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
    pub outcome: PortalOutcome,
    /// The frame in which it began.
    pub frame: u64,
    /// How many frames it took to reach its outcome.
    pub frames: u64,
    /// How many frames the destination took to be ready, without the tunnel's minimum.
    pub ready_frames: u64,
    pub wait_cue: bool,
    pub missing: Vec<String>,
    /// Its `ready_frames`, each put down to one cause.
    #[serde(default)]
    pub waits: BTreeMap<String, u64>,
    /// How many frames each condition of readiness took, or `None` if it was never met.
    #[serde(default)]
    pub conditions: BTreeMap<String, Option<u64>>,
    /// Its waits in order. This and the builds are in real time from its first frame, in the first pass of the run.
    #[serde(default)]
    pub timeline: Vec<WaitRun>,
    #[serde(default)]
    pub builds: Vec<Burst>,
}

impl Portal {
    /// As in "build 12, time 3, host 1".
    pub(super) fn waits_text(&self) -> String {
        largest_first(&self.waits).map(|(wait, frames)| format!("{wait} {frames}")).collect::<Vec<_>>().join(", ")
    }
}

/// Without those that are zero.
pub(super) fn largest_first(counts: &BTreeMap<String, u64>) -> impl ExactSizeIterator<Item = (&String, u64)> {
    let mut counts = Vec::from_iter(counts.iter().map(|(name, count)| (name, *count)).filter(|(_, count)| *count > 0));
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter()
}

/// Frames in a row that a portal waited for the same thing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaitRun {
    pub wait: String,
    pub frames: u64,
    pub start_ms: f32,
    pub end_ms: f32,
}

/// In one frame's shadows and world.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Draws {
    pub calls: Quantiles,
    pub triangles: Quantiles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PortalOutcome {
    Revealed,
    Superseded,
    Failed,
    /// The recording, or the part of it that was replayed, ends first.
    Unfinished,
}

impl fmt::Display for PortalOutcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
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
    /// The player's health, stamina and mana.
    pub vitals: [u32; 3],
    pub live: LiveCounts,
    /// Only if the step asks for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live_objects: Option<Vec<ListedObject>>,
}

/// Live objects, without the player and what is held.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LiveCounts {
    pub objects: u64,
    /// Those that were posed in the frame.
    pub animated: u64,
    pub drawn: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedObject {
    pub id: String,
    pub name: String,
    pub setup: String,
    pub cell: String,
    pub position: [f32; 3],
    pub holder: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChatLine {
    pub speaker: String,
    pub text: String,
}

/// Counts of packets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Network {
    pub sent: u64,
    pub received: u64,
    /// Of those sent, the ones that were sent before.
    pub resent: u64,
    /// How often the server was asked for a missing one.
    pub requested: u64,
    /// Of those received, the ones that were damaged, repeated or from another address.
    pub dropped: u64,
}

/// Counts the settled frames: those in which the world was shown and streaming had no work.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Allocations {
    pub settled_frames: u64,
    /// The most heap allocations in one, outside wgpu and egui.
    pub settled_max: u64,
}

/// The most that the world's data took in any frame.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Peak {
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// Of the whole process, as the system counts it; with replays, of the largest. `None` if the system does not say.
    pub peak_resident_bytes: Option<u64>,
    /// All the GPU memory that was made for the world, whether in use or spare.
    pub peak_gpu_capacity_bytes: u64,
    /// The process's peak before frame 0, when none of the world was loaded.
    pub startup_resident_bytes: Option<u64>,
    /// The bytes of the world's data by kind, each in the frame of its own peak.
    pub cpu: BTreeMap<String, u64>,
    pub gpu: BTreeMap<String, u64>,
    /// In the frame of the GPU's peak.
    pub largest_assets: Vec<LargeAsset>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LargeAsset {
    pub id: String,
    pub kind: String,
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CacheCounts {
    pub hits: u64,
    pub misses: u64,
    pub rebuilt: u64,
}
