//! What a game says about its own records.

use serde::{Deserialize, Serialize};

/// Names the values that each [`FrameRecord`](crate::FrameRecord) of a run lists, and gives the run's limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub lanes: Vec<Lane>,
    /// Whole numbers that are sampled once a frame, such as the length of a queue.
    pub counters: Vec<String>,
    /// The most that streaming should take in one frame.
    pub budget_us: u64,
    /// The most that one step should take. A longer one is an overrun.
    pub ceiling_us: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub name: String,
    /// As `0xRRGGBB`.
    pub color: u32,
}

/// The game's own words, for traces and reports.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub program: &'static str,
    /// The noun for what a step works on. It is also the key of that field in JSON.
    pub subject: &'static str,
    /// Writes a subject's id as the game's users know it.
    pub format_subject: fn(u32) -> String,
}

#[cfg(test)]
pub(crate) const TEST_TERMS: Terms = Terms { program: "test", subject: "tile", format_subject: |id| format!("#{id}") };
