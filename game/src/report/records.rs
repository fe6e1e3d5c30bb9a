//! Describes the engine's frames in the terms of `landfall-measure`.

use landfall_jobs::JobSpan;
use landfall_measure::{Event, EventKind, Lane, Schema, Subject, Terms};
use landfall_profiles::Profile;
use landfall_render::GPU_PASSES;
use landfall_runtime::EngineView;
use landfall_stream::{kinds, lanes};

pub const TERMS: Terms = Terms { program: "landfall", subject: "block", describe };

/// An id is that of a landblock, of a look, or of a record, whose first byte gives its type.
fn describe(_operation: &str, id: u32) -> Subject {
    let noun = match id.to_be_bytes() {
        [0, 0, ..] => "block",
        [0x01, ..] => "mesh",
        [0x02, ..] => "model",
        [0x04, ..] => "palette",
        [0x05, ..] => "texture",
        [0x09, ..] => "motion table",
        [0x0A, ..] => "wave",
        [0x0D, ..] => "room",
        [0x13, ..] => "region",
        [0x20, ..] => "sound table",
        [0x34, ..] => "effect table",
        [0xF0..=0xFF, ..] => "look",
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
    BuildsInFlight,
    DrawCalls,
    Triangles,
}

impl Counter {
    /// In the order of their declaration, so that `counter as usize` is its index in the schema.
    pub const ALL: [Self; 6] =
        [Self::Backlog, Self::CpuKib, Self::GpuKib, Self::BuildsInFlight, Self::DrawCalls, Self::Triangles];

    pub fn name(self) -> &'static str {
        match self {
            Self::Backlog => "backlog",
            Self::CpuKib => "cpu_kib",
            Self::GpuKib => "gpu_kib",
            Self::BuildsInFlight => "builds_in_flight",
            Self::DrawCalls => "draw_calls",
            Self::Triangles => "triangles",
        }
    }

    pub fn sample(self, engine: EngineView) -> u32 {
        let stats = engine.stats();
        match self {
            Self::Backlog => stats.backlog as u32,
            Self::CpuKib => (stats.cpu_bytes >> 10) as u32,
            Self::GpuKib => (stats.gpu_bytes >> 10) as u32,
            Self::BuildsInFlight => engine.streaming().builds_in_flight() as u32,
            Self::DrawCalls => engine.draw_counts().calls,
            Self::Triangles => engine.draw_counts().triangles.try_into().unwrap_or(u32::MAX),
        }
    }
}

pub fn schema(profile: &Profile) -> Schema {
    Schema {
        first_frame: 0,
        lanes: lanes::ALL.map(|lane| Lane { name: lane.name().to_owned(), color: lane.color() }).into(),
        counters: Counter::ALL.map(|counter| counter.name().to_owned()).into(),
        gpu_passes: GPU_PASSES.map(String::from).into(),
        budget_us: profile.budget.frame_time.as_micros() as u64,
        ceiling_us: profile.budget.step_ceiling.as_micros() as u64,
    }
}

/// The builds that ended in the time before the frame that has just ended.
pub fn build_events(engine: EngineView) -> impl Iterator<Item = Event<'static>> + Clone {
    engine.streaming().build_spans().iter().map(|span| Event {
        name: span.name,
        kind: EventKind::Background { subject: Some(span.subject) },
        thread: span.thread,
        start: span.start,
        length: span.end - span.start,
    })
}

/// The jobs and steps of the frame that has just ended, and the builds before it. It allocates nothing.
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
    jobs.chain(steps).chain(build_events(engine))
}
