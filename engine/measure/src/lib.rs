//! Measures the frames of a game, and explains the slow ones. It depends on no engine.
//!
//! It assumes only that a frame is made of **jobs** on threads, and that some jobs stream: they perform the **steps**
//! of **operations**, in named **lanes**, inside a budget of time. The game describes each frame as [`Event`]s.
//!
//! | To | Use |
//! |---|---|
//! | Keep the last seconds of play, and notice a hitch | [`FlightRecorder`], and [`write_trace`] |
//! | Sum up a run | A [`FrameRecord`] for each frame, added to a [`TimingsBuilder`] |
//! | Write a report | [`Timings`], which serializes and writes a table and a trace; and [`html`] |
//! | Remove the machine's noise | [`replay`], and [`RecordFile::keep_minima`] |
//! | Find what is slower than in another build | [`Race`] |
//!
//! ```
//! use landfall_measure::{Event, EventKind, FrameRecord, Names, Schema, Terms, TimingsBuilder, microseconds};
//! use std::time::Duration;
//!
//! const TERMS: Terms = Terms { program: "mines", subject: "chunk", format_subject: |id| id.to_string() };
//! let schema = Schema { lanes: Vec::new(), counters: vec!["enemies".into()], budget_us: 2000, ceiling_us: 250 };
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

mod csv;
mod error;
mod flight;
mod frame;
pub mod html;
mod markup;
mod names;
mod race;
mod records;
pub mod replay;
mod schema;
mod timings;
mod trace;

pub use error::{Error, Result};
pub use flight::{FlightRecorder, FrameTimes, RECENT_FRAMES};
pub use frame::{FrameRecord, Row, StepLocation, microseconds};
pub use markup::Escaped;
pub use names::{Name, Names};
pub use race::{Played, Race, RaceLimits, RaceResult, Slowdown};
pub use records::{Ending, FORMAT_VERSION, RecordFile, RecordWriter};
pub use schema::{Lane, Schema, Terms};
pub use timings::{Hotspot, JobTotal, OperationTotal, Parallel, Quantiles, Timings, TimingsBuilder};
pub use trace::{Event, EventKind, write_trace};
