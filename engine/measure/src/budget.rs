//! Whether a run kept to its budget. Reports and the gate both ask here, so they cannot disagree.
//!
//! A frame's streaming counts as the sum of its steps' minima and of the minimum time between them. On a busy machine a
//! frame of hundreds of steps may be interrupted in every replay, but not at the same step.

use crate::timings::{Hotspot, Timings};

/// After this many replays, an operation whose mean step is past a limit really is slow.
const REPLAYS_FOR_A_PATTERN: u32 = 3;
/// Fewer slow steps than this could still be chance.
const STEPS_FOR_A_PATTERN: u64 = 8;

/// The most that one frame's streaming and one step may take.
#[derive(Clone, Copy)]
pub struct Limits {
    pub stream_us: f32,
    pub step_us: f32,
}

impl Limits {
    pub fn times(self, margin: f32) -> Self {
        Self { stream_us: self.stream_us * margin, step_us: self.step_us * margin }
    }
}

impl Timings {
    pub fn budget(&self) -> Limits {
        Limits { stream_us: self.budget_us as f32, step_us: self.ceiling_us as f32 }
    }

    /// The longest first.
    pub fn steps_past(&self, limits: Limits) -> impl Iterator<Item = &Hotspot> {
        self.overruns.iter().filter(move |step| step.us > limits.step_us)
    }

    /// The longest first.
    pub fn frames_past(&self, limits: Limits) -> impl Iterator<Item = &Hotspot> {
        self.busiest_frames.iter().filter(move |frame| frame.us > limits.stream_us)
    }

    pub fn is_within(&self, limits: Limits) -> bool {
        self.steps_past(limits).chain(self.frames_past(limits)).next().is_none()
    }

    /// Whether any time in the report is over the budget, even one that only interruptions have put there.
    pub fn seems_over_budget(&self) -> bool {
        !self.is_within(self.budget()) || self.stream_us.max > self.budget().stream_us
    }

    /// Whether so many steps of one operation are past the limit that no number of further replays would change it.
    pub fn has_slow_operation(&self, limits: Limits) -> bool {
        let limit_us = f64::from(limits.step_us);
        // Leaving out each operation's longest step keeps one long interruption from passing for a pattern.
        let mut rests = self.ops.iter().map(|op| (op.steps - 1, op.total_us - f64::from(op.max_us)));
        self.replays >= REPLAYS_FOR_A_PATTERN
            && rests.any(|(steps, total_us)| steps >= STEPS_FOR_A_PATTERN && total_us / steps as f64 > limit_us)
    }
}
