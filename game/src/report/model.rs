//! A whole run, as `report.json` holds it.

use super::{
    records::Counter,
    result::{Draws, Peak, RunResult},
};
use landfall_measure::{Limits, Times, Timings};
use serde::{Deserialize, Serialize};

/// Fields may be added to `report.json` within a version, and none renamed.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    #[serde(flatten)]
    pub result: RunResult,
    #[serde(flatten)]
    pub timings: Timings,
    /// The multiple of the budget that the run is allowed.
    #[serde(skip)]
    margin: f32,
}

/// What `compare` reads back.
#[derive(Deserialize)]
pub struct StoredReport {
    /// Every report has it, so another JSON file is refused for the lack of it.
    #[serde(rename = "frames")]
    _frames: u64,
    #[serde(flatten)]
    pub result: RunResult,
    pub times: Option<Times>,
}

impl Report {
    pub fn new(mut result: RunResult, timings: Timings, margin: f32) -> Self {
        let peak_bytes =
            |kib: Counter| timings.counter(kib as usize).iter().max().map_or(0, |&kib| u64::from(kib) << 10);
        result.peak = Peak { cpu_bytes: peak_bytes(Counter::CpuKib), gpu_bytes: peak_bytes(Counter::GpuKib) };
        let [calls, triangles] =
            [Counter::DrawCalls, Counter::Triangles].map(|counter| timings.counter_quantiles(counter as usize));
        result.draws = Draws { calls, triangles };
        if let Some(recording) = &mut result.recording {
            recording.judge(&timings, Counter::ALL.len());
        }
        Self { version: VERSION, result, timings, margin }
    }

    /// The budget, times the margin that the run is allowed.
    pub(super) fn limits(&self) -> Limits {
        self.timings.budget().times(self.margin)
    }
}
