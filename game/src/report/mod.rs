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
pub use frame::{Frame, Row, microseconds};
pub use markup::Text;
pub use names::{Name, Names};
pub use tally::Tally;

use anyhow::Context;
use landfall_render::Picture;
use serde::Serialize;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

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
        let events = self.worst_frames.iter().flat_map(|(number, frame)| frame.events(*number, &self.names));
        write_file(&folder.join("trace.json"), |file| trace::write(file, events))
    }

    /// One screen that says whether the budget held, and if not, why.
    pub fn summary(&self) -> impl std::fmt::Display {
        summary::Summary(self)
    }

    fn frames_over_budget(&self) -> usize {
        self.rows.iter().filter(|row| row.stream_us > self.facts.budget_us as f32).count()
    }
}

pub fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> anyhow::Result<()> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| write(&mut file).and(file.flush()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(mut output: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut output, value)?;
    writeln!(output)
}

pub fn write_png(output: impl Write, picture: &Picture) -> io::Result<()> {
    let mut encoder = png::Encoder::new(output, picture.size.x, picture.size.y);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.rgba)?;
    Ok(writer.finish()?)
}
