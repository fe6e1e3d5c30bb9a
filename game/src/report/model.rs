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
}

/// The most that the world's archives and GPU resources took in any frame.
#[derive(Serialize)]
pub struct Peak {
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

impl Report {
    pub fn new(result: RunResult, timings: Timings) -> Self {
        let peak_bytes =
            |kib: Counter| timings.counter(kib as usize).iter().max().map_or(0, |&kib| u64::from(kib) << 10);
        let peak = Peak { cpu_bytes: peak_bytes(Counter::CpuKib), gpu_bytes: peak_bytes(Counter::GpuKib) };
        Self { version: VERSION, result, peak, timings }
    }

    pub(super) fn frames_over_budget(&self) -> usize {
        self.timings.rows().iter().filter(|row| row.stream_us > self.timings.budget_us as f32).count()
    }
}
