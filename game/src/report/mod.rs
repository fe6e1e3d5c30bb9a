//! What a run found, for scripts, for a browser and for the terminal.

mod csv;
mod facts;
mod frame;
mod html;
mod markup;
mod names;
mod summary;
mod tally;
pub mod trace;

pub use facts::{CacheCounts, Checkpoint, Facts, LaneWork, Outcome, Portal};
pub use frame::{Frame, Row, Timed, microseconds};
pub use markup::Text;
pub use names::{Name, Names};
pub use tally::Tally;

use crate::output::{write_file, write_json};
use landfall_jobs::FRAME_TIME;
use serde::Serialize;
use std::{collections::BTreeMap, path::Path, time::Duration};

/// Fields may be added to `report.json` within a version, and none renamed.
pub const VERSION: u32 = 1;

/// A whole run. The fields that are not skipped are `report.json`.
#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    #[serde(flatten)]
    pub facts: Facts,
    /// Every time is the minimum over this many processes.
    pub replays: u32,
    pub frames: usize,
    pub frame_us: Spread,
    pub stream_us: Spread,
    pub peak: Peak,
    /// The one with the longest step first.
    pub ops: Vec<OperationTime>,
    /// The costliest first.
    pub jobs: Vec<JobTime>,
    pub overrun_count: u64,
    /// The longest first, and no more than a thousand.
    pub overruns: Vec<Culprit>,
    /// The frames whose steps add up to most, each with the longest step of its costliest operation.
    pub busiest_frames: Vec<Culprit>,
    #[serde(skip)]
    rows: Vec<Row>,
    /// The slowest first.
    #[serde(skip)]
    worst_frames: Vec<(usize, Frame)>,
    #[serde(skip)]
    names: Names,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Spread {
    pub p50: f32,
    pub p99: f32,
    pub p999: f32,
    pub max: f32,
}

#[derive(Serialize)]
pub struct Peak {
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

/// All the steps of one operation in one lane.
#[derive(Clone, Debug, Serialize)]
pub struct OperationTime {
    pub name: String,
    pub lane: String,
    pub steps: u64,
    /// Of the operation's own work: objects, cells, texture rows.
    pub units: u64,
    pub total_us: f64,
    pub max_us: f32,
}

/// One job of the frame's graph over the whole run, on all threads.
#[derive(Clone, Debug, Serialize)]
pub struct JobTime {
    pub name: String,
    pub total_us: f64,
    pub max_us: f32,
}

/// A time, and the step that answers for it.
#[derive(Clone, Debug, Serialize)]
pub struct Culprit {
    pub frame: usize,
    pub lane: String,
    pub op: String,
    /// A landblock, or the id of a shared asset.
    pub block: String,
    pub cursor: u32,
    pub us: f32,
}

impl std::fmt::Display for Culprit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { frame, lane, op, block, cursor, .. } = self;
        write!(f, "frame {frame}, lane {lane}, operation {op}, block {block}, cursor {cursor}")
    }
}

impl Report {
    pub fn write_files(&self, folder: &Path) -> anyhow::Result<()> {
        write_file(&folder.join("report.json"), |file| write_json(file, self))?;
        write_file(&folder.join("frames.csv"), |file| csv::write(file, self))?;
        write_file(&folder.join("report.html"), |file| html::write(file, self))?;
        write_file(&folder.join("trace.json"), |file| trace::write(file, self.events()))
    }

    /// The worst frames, each where it would be at 60 frames a second unless the one before is still running then.
    fn events(&self) -> impl Iterator<Item = trace::Event<'_>> {
        let lengths: BTreeMap<_, _> =
            self.worst_frames.iter().map(|(number, frame)| (*number, frame.length_us())).collect();
        let (mut starts, mut free_from) = (BTreeMap::new(), Duration::ZERO);
        for (number, length_us) in lengths {
            let start = *starts.entry(number).or_insert(free_from.max(FRAME_TIME * number as u32));
            free_from = start + Duration::from_micros(length_us as u64 + 1);
        }
        self.worst_frames.iter().flat_map(move |(number, frame)| frame.events(*number, starts[number], &self.names))
    }

    /// One screen that says whether the budget held, and if not, why.
    pub fn summary(&self) -> impl std::fmt::Display {
        summary::Summary(self)
    }

    fn frames_over_budget(&self) -> usize {
        self.rows.iter().filter(|row| row.stream_us > self.facts.budget_us as f32).count()
    }
}
