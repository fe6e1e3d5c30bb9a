//! Recordings: all that reached an engine, so that another can repeat its frames step for step.
//!
//! A frame is a function of the state before it, its [`FrameInput`], and the few things that real time decides within
//! it: which steps the scheduler admits, and when a slow plugin is isolated. A recording holds those, with some of the
//! state's hashes to check a replay by. It holds no text from the host: neither chat nor the names of objects.
//!
//! ```text
//! Engine --entries--> Recorder --a batch a second---> Recording's thread --compressed chunks--> file
//! Engine <--Engine::replay-- RecordedFrame <-- RecordingReader <------------------------------- file
//! ```

mod batch;
mod file;
mod recorder;

use std::borrow::Cow;
use std::time::Duration;

use landfall_host::HostEvent;
use landfall_jobs::{Answers, ClockKind};
use landfall_render::GpuTraits;
use landfall_stream::Mode;
use landfall_world::Isolation;
use serde::{Deserialize, Serialize};

use crate::input::{Completions, FrameInput, Intent, Settings};
use crate::state_hash::StatePart;
pub use file::{RecordingError, RecordingReader, is_recording};
pub(crate) use recorder::Recorder;
pub use recorder::{Recording, Snapshot};

/// One thing that happened, in order.
#[derive(Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly all are frames, and recording one must not allocate")]
pub enum Entry<'a> {
    /// A new engine takes over, as after a lost device. The first entry is one of these.
    Engine(EngineSetup),
    Frame(RecordedFrame<'a>),
    /// What the front end had to say between two frames. The engine does not read it.
    Note(Cow<'a, str>),
}

/// What is fixed for an engine's life, and bears on its frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EngineSetup {
    /// As the text of a profile's file.
    pub profile: String,
    #[serde(with = "RemoteClockKind")]
    pub clock: ClockKind,
    pub mode: Mode,
    pub fault_seed: Option<u64>,
    pub gpu: GpuTraits,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClockKind")]
enum RemoteClockKind {
    Real,
    Virtual,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RecordedFrame<'a> {
    pub(crate) now: Duration,
    pub(crate) elapsed: Duration,
    pub(crate) intent: Intent,
    pub(crate) settings: Settings,
    pub(crate) host_events: Cow<'a, [HostEvent]>,
    pub(crate) completions: Cow<'a, Completions>,
    #[serde(with = "answers")]
    pub(crate) answers: Cow<'a, Answers>,
    pub(crate) isolations: Cow<'a, [Isolation]>,
    /// The low bits of those parts that were hashed in this frame, in the order of [`StatePart::ALL`].
    pub(crate) hashes: [Option<u16>; StatePart::ALL.len()],
    /// Its [`frame_time`](crate::FrameStats::frame_time) when it was recorded.
    pub frame_us: u32,
    /// How long it waited for the GPU or the display.
    pub gpu_wait_us: u32,
}

impl RecordedFrame<'_> {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The time since the frame before.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Whether a replay checks that part of the state after this frame.
    pub fn has_hash(&self, part: StatePart) -> bool {
        self.hashes[part as usize].is_some()
    }

    pub(crate) fn input(&self) -> FrameInput<'_> {
        let Self { now, elapsed, intent, settings, .. } = *self;
        let completions = self.completions.clone().into_owned();
        FrameInput { now, elapsed, intent, settings, host_events: &self.host_events, completions }
    }
}

/// The scheduler's crate does without serde.
mod answers {
    use std::borrow::Cow;

    use landfall_jobs::{Answer, Answers, Limit};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    const CODES: [Answer; 3] = [Answer::Alone, Answer::Refused(Limit::Time), Answer::Refused(Limit::Counter)];

    struct Exceptions<'a>(&'a [(u32, Answer)]);

    impl Serialize for Exceptions<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let code = |answer| CODES.iter().position(|known| known == answer).expect("only exceptions are logged");
            serializer.collect_seq(self.0.iter().map(|(question, answer)| (question, code(answer))))
        }
    }

    pub fn serialize<S: Serializer>(answers: &Answers, serializer: S) -> Result<S::Ok, S::Error> {
        (answers.turn, Exceptions(&answers.exceptions)).serialize(serializer)
    }

    pub fn deserialize<'de, 'a, D: Deserializer<'de>>(deserializer: D) -> Result<Cow<'a, Answers>, D::Error> {
        let (turn, coded) = <(Option<usize>, Vec<(u32, usize)>)>::deserialize(deserializer)?;
        let exceptions = coded.into_iter().map(|(question, code)| Some((question, *CODES.get(code)?)));
        let exceptions = exceptions.collect::<Option<_>>().ok_or_else(|| D::Error::custom("an unknown answer"))?;
        Ok(Cow::Owned(Answers { turn, exceptions }))
    }
}
