//! Describes the engine's frames in the terms of `landfall-measure`.

use landfall_jobs::JobSpan;
use landfall_measure::{Event, EventKind, Lane, Schema, Subject, Terms};
use landfall_profiles::Profile;
use landfall_runtime::{EngineView, FrameStats};
use landfall_stream::{kinds, lanes};

pub const TERMS: Terms = Terms { program: "landfall", subject: "block", describe };

/// An id is that of a landblock, of a live object, or of a record, whose first byte gives its type.
fn describe(_operation: &str, id: u32) -> Subject {
    let noun = match id.to_be_bytes() {
        [0, 0, ..] => "block",
        [0x01, ..] => "mesh",
        [0x02, ..] => "model",
        [0x03, ..] => "animation",
        [0x04, ..] => "palette",
        [0x05, ..] => "texture",
        [0x09, ..] => "motions",
        [0x0A, ..] => "sound",
        [0x0D, ..] => "room",
        [0x13, ..] => "region",
        [0x50..=0xFF, ..] => "object",
        _ => "asset",
    };
    Subject { noun, id: kinds::Subject(id).to_string() }
}

/// What is sampled after each frame. Each is a column of `frames.csv`.
#[derive(Clone, Copy)]
pub enum Counter {
    Backlog,
    CpuKib,
    GpuKib,
}

impl Counter {
    /// In the order of their declaration, so that `counter as usize` is its index in the schema.
    pub const ALL: [Self; 3] = [Self::Backlog, Self::CpuKib, Self::GpuKib];

    fn name(self) -> &'static str {
        match self {
            Self::Backlog => "backlog",
            Self::CpuKib => "cpu_kib",
            Self::GpuKib => "gpu_kib",
        }
    }

    pub fn sample(self, stats: &FrameStats) -> u32 {
        match self {
            Self::Backlog => stats.backlog as u32,
            Self::CpuKib => (stats.cpu_bytes >> 10) as u32,
            Self::GpuKib => (stats.gpu_bytes >> 10) as u32,
        }
    }
}

pub fn schema(profile: &Profile) -> Schema {
    Schema {
        first_frame: 0,
        lanes: lanes::ALL.map(|lane| Lane { name: lane.name().to_owned(), color: lane.color() }).into(),
        counters: Counter::ALL.map(|counter| counter.name().to_owned()).into(),
        gpu_passes: Vec::new(),
        budget_us: profile.budget.frame_time.as_micros() as u64,
        ceiling_us: profile.budget.step_ceiling.as_micros() as u64,
    }
}

/// The jobs and steps of the frame that has just ended. It allocates nothing.
pub fn frame_events(engine: EngineView, critical_path: &[JobSpan]) -> impl Iterator<Item = Event<'static>> + Clone {
    let jobs = engine.jobs().spans().iter().map(|span| Event {
        name: span.name,
        kind: EventKind::Job { is_critical: critical_path.contains(span) },
        thread: span.thread,
        start: span.start,
        length: span.end - span.start,
    });
    let steps = engine.streaming().steps().iter().map(|record| {
        let (lane, step) = (record.lane.name(), record.step);
        Event {
            name: step.kind.name(),
            kind: EventKind::Step {
                lane,
                subject: step.subject,
                cursor: step.cursor,
                units: step.units,
                deferred: record.deferred,
            },
            thread: record.thread,
            start: record.start,
            length: record.duration,
        }
    });
    jobs.chain(steps)
}
