//! Measures the frames of a game, and explains the slow ones. It depends on no engine.
//!
//! It assumes only that a frame is made of **jobs** on threads, and that some jobs stream: they perform the **steps**
//! of **operations**, in named **lanes**, inside a budget of time. The game describes each frame as [`Event`]s.
//!
//! | To | Use |
//! |---|---|
//! | Keep the last seconds of play, and notice a hitch | [`FlightRecorder`], and its [`Trace`] |
//! | Sum up a run | A [`FrameRecord`] for each frame, added to a [`TimingsBuilder`] |
//! | Write a report | [`Timings`], which serializes and writes a table and a trace; and [`html`] |
//! | Remove the machine's noise | [`replay`], and [`RecordFile::keep_minima`] |
//! | Set two runs side by side | [`compare`] |
//! | Find a smaller slowdown, given both builds | [`Race`] |
//! | Fail a build in CI | [`gate`] |
//!
//! `examples/small_game.rs` takes a game on `landfall-jobs` to a trace, a report and a failing comparison.
//!
//! ```
//! use landfall_measure::{Event, EventKind, FrameRecord, Names, Schema, Subject, Terms, TimingsBuilder, microseconds};
//! use std::time::Duration;
//!
//! const TERMS: Terms =
//!     Terms { program: "mines", subject: "chunk", describe: |_, id| Subject { noun: "chunk", id: id.to_string() } };
//! let schema = Schema { counters: vec!["enemies".into()], budget_us: 2000, ceiling_us: 250, ..Schema::default() };
//! let (mut builder, mut names, mut frame) = (TimingsBuilder::new(schema), Names::default(), FrameRecord::default());
//! for length in [300, 900, 400].map(Duration::from_micros) {
//!     let kind = EventKind::Job { is_critical: true };
//!     frame.row.frame_us = microseconds(length);
//!     frame.counters = vec![12];
//!     frame.set_events([Event { name: "physics", kind, thread: 0, start: Duration::ZERO, length }], &mut names);
//!     builder.add(&frame);
//! }
//! let timings = builder.finish(names, TERMS, 1);
//! assert_eq!((timings.frame_us.p50, timings.frame_us.max, timings.jobs[0].total_us), (400.0, 900.0, 1600.0));
//! ```

mod budget;
mod bursts;
mod cause;
pub mod compare;
mod csv;
mod error;
mod flight;
mod frame;
pub mod gate;
pub mod html;
mod machine;
mod markup;
mod names;
mod race;
mod records;
pub mod replay;
mod schema;
mod slices;
mod timings;
mod trace;

pub use budget::Limits;
pub use bursts::Burst;
pub use error::{Error, Result};
pub use flight::{FlightRecorder, FrameTimes, HITCH, RECENT_FRAMES, Trace};
pub use frame::{FrameRecord, GpuTimes, Row, StepLocation, microseconds};
pub use machine::{Machine, peak_resident_bytes};
pub use markup::Escaped;
pub use names::{Name, Names};
pub use race::{Played, Race, RaceLimits, RaceResult, Slowdown};
pub use records::{Ending, FORMAT_VERSION, RecordFile, RecordWriter};
pub use schema::{Lane, Schema, Subject, Terms};
pub use slices::Times;
pub use timings::{Hotspot, JobTotal, OperationTotal, Parallel, Quantiles, Timings, TimingsBuilder};
pub use trace::{Event, EventKind};
