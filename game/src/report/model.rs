//! A whole run, as `report.json` holds it.

use super::{records::Counter, result::RunResult};
use landfall_measure::Timings;
use serde::Serialize;

/// Fields may be added to `report.json` within a version, and none renamed.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    #[serde(flatten)]
    pub result: RunResult,
    pub peak: Peak,
    #[serde(flatten)]
    pub timings: Timings,
    /// The multiple of the budget that the run is allowed.
    #[serde(skip)]
    pub(super) margin: f32,
}

/// The most that the world's data took in any frame. The process's own peak is in [`RunResult::memory`].
#[derive(Serialize)]
pub struct Peak {
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

impl Report {
    pub fn new(result: RunResult, timings: Timings, margin: f32) -> Self {
        let peak_bytes =
            |kib: Counter| timings.counter(kib as usize).iter().max().map_or(0, |&kib| u64::from(kib) << 10);
        let peak = Peak { cpu_bytes: peak_bytes(Counter::CpuKib), gpu_bytes: peak_bytes(Counter::GpuKib) };
        Self { version: VERSION, result, peak, timings, margin }
    }
}
