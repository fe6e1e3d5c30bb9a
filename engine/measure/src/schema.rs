//! What a game says about its own records.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Names the values that each [`FrameRecord`](crate::FrameRecord) of a run lists, and gives the run's limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The number of the first frame, if the records begin in the middle of a run.
    pub first_frame: usize,
    pub lanes: Vec<Lane>,
    /// Whole numbers that are sampled once a frame, such as the length of a queue.
    pub counters: Vec<String>,
    /// The parts of a frame that the GPU is timed in.
    pub gpu_passes: Vec<String>,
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
    /// The noun for what most steps work on. A step has a field of this name in JSON, which is null if it works on
    /// something else.
    pub subject: &'static str,
    /// Says what an id stands for in a step or a background job of this name.
    pub describe: fn(name: &str, id: u32) -> Subject,
}

/// What a step or a background job works on, as the game's users know it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub noun: &'static str,
    pub id: String,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.noun, self.id)
    }
}

#[cfg(test)]
pub(crate) const TEST_TERMS: Terms = Terms {
    program: "test",
    subject: "tile",
    describe: |_, id| Subject { noun: if id < 100 { "tile" } else { "texture" }, id: format!("#{id}") },
};
