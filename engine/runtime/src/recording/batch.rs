//! Entries on their way from the frame's thread to the recording's.
//!
//! Encoding runs through much code that a frame has pushed out of the caches, and takes milliseconds for a crowd that
//! arrives at once. So the frame's thread only copies. A frame's lists go into vectors that all the frames of a batch
//! share, and which have their room already.

use std::borrow::Cow;

use landfall_host::HostEvent;
use landfall_jobs::{Answer, Answers};
use landfall_space::{LiveId, NewObject, ObjectEvent};
use landfall_stream::BuildId;
use landfall_world::Isolation;

use super::{Entry, RecordedFrame};
use crate::input::Completions;

/// A batch is due once any of its vectors is this long.
const ITEMS_DUE: usize = 2048;
/// Leaves room for one more frame in a batch that is nearly due.
const ITEMS_EXPECTED: usize = 2 * ITEMS_DUE;
/// One frame may create the largest crowd, with two held items each. The system backs only what has been written.
const HOST_EVENTS_EXPECTED: usize = 1 << 16;
/// A batch grows only while the disk does not keep up. This bounds its memory.
const ITEMS_MAX: usize = 1 << 19;

#[derive(Default)]
pub(super) struct Batch {
    /// A frame here has empty lists, and beside it how many items it has in each vector below.
    entries: Vec<(Entry<'static>, [usize; 4])>,
    host_events: Vec<CopiedEvent>,
    builds: Vec<BuildId>,
    exceptions: Vec<(u32, Answer)>,
    isolations: Vec<Isolation>,
}

impl Batch {
    pub fn with_room() -> Self {
        Self {
            entries: Vec::with_capacity(ITEMS_EXPECTED),
            host_events: Vec::with_capacity(HOST_EVENTS_EXPECTED),
            builds: Vec::with_capacity(ITEMS_EXPECTED),
            exceptions: Vec::with_capacity(ITEMS_EXPECTED),
            isolations: Vec::with_capacity(ITEMS_EXPECTED),
        }
    }

    pub fn push(&mut self, entry: Entry<'_>) {
        self.entries.push(match entry {
            Entry::Engine(setup) => (Entry::Engine(setup), [0; 4]),
            Entry::Note(text) => (Entry::Note(text.into_owned().into()), [0; 4]),
            Entry::Frame(frame) => {
                let lengths = [
                    append(&mut self.host_events, frame.host_events.iter().map(CopiedEvent::of)),
                    append(&mut self.builds, frame.completions.builds.iter().copied()),
                    append(&mut self.exceptions, frame.answers.exceptions.iter().copied()),
                    append(&mut self.isolations, frame.isolations.iter().copied()),
                ];
                (Entry::Frame(without_lists(&frame)), lengths)
            }
        });
    }

    pub fn is_due(&self) -> bool {
        self.longest() >= ITEMS_DUE
    }

    pub fn is_overfull(&self) -> bool {
        self.longest() > ITEMS_MAX
    }

    /// The entries as they were pushed. The batch keeps its room.
    pub fn drain(&mut self) -> impl Iterator<Item = Entry<'static>> {
        let (mut host_events, mut builds) = (self.host_events.drain(..), self.builds.drain(..));
        let (mut exceptions, mut isolations) = (self.exceptions.drain(..), self.isolations.drain(..));
        self.entries.drain(..).map(move |(mut entry, [event_count, build_count, exception_count, isolation_count])| {
            if let Entry::Frame(frame) = &mut entry {
                frame.host_events = host_events.by_ref().take(event_count).map(HostEvent::from).collect();
                frame.completions.to_mut().builds = builds.by_ref().take(build_count).collect();
                frame.answers.to_mut().exceptions = exceptions.by_ref().take(exception_count).collect();
                frame.isolations = isolations.by_ref().take(isolation_count).collect();
            }
            entry
        })
    }

    fn longest(&self) -> usize {
        self.entries.len().max(self.host_events.len()).max(self.builds.len()).max(self.exceptions.len())
    }
}

fn append<T>(all: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> usize {
    let count = items.len();
    all.extend(items);
    count
}

/// A later frame may change a new object while it is queued, and would have to allocate a copy if a batch shared it.
enum CopiedEvent {
    Create(LiveId, NewObject),
    Other(HostEvent),
}

impl CopiedEvent {
    fn of(event: &HostEvent) -> Self {
        match event {
            HostEvent::Live(id, ObjectEvent::Create(object)) => Self::Create(*id, NewObject::clone(object)),
            other => Self::Other(other.clone()),
        }
    }
}

impl From<CopiedEvent> for HostEvent {
    fn from(copy: CopiedEvent) -> Self {
        match copy {
            CopiedEvent::Create(id, object) => Self::Live(id, ObjectEvent::Create(object.into())),
            CopiedEvent::Other(event) => event,
        }
    }
}

fn without_lists(frame: &RecordedFrame<'_>) -> RecordedFrame<'static> {
    let RecordedFrame { now, elapsed, intent, settings, hashes, frame_us, gpu_wait_us, .. } = *frame;
    RecordedFrame {
        now,
        elapsed,
        intent,
        settings,
        host_events: Cow::Borrowed(&[]),
        completions: Cow::Owned(Completions { builds: Vec::new(), ..*frame.completions }),
        answers: Cow::Owned(Answers { turn: frame.answers.turn, exceptions: Vec::new() }),
        isolations: Cow::Borrowed(&[]),
        hashes,
        frame_us,
        gpu_wait_us,
    }
}
