//! The recent past of the frame: times for the overlay, and spans for a trace.

use crate::report::trace::{self, Event};
use landfall_jobs::{JobSpan, StepRecord};
use landfall_space::BlockId;
use landfall_stream::{BlockStatus, Diagnostics, lanes};
use std::{collections::VecDeque, ops::Range, time::Duration};

/// Four seconds at 60 frames a second, and one to a point of the overlay's graph.
pub const FRAMES_KEPT: usize = 240;
const OVERRUNS_KEPT: usize = 5;
const TRACE_LENGTH: Duration = Duration::from_secs(10);
/// Ten seconds of fifty jobs at 240 frames a second, in 11 MiB. Beyond that a trace is shorter.
const EVENTS_MAX: usize = 1 << 17;
/// A frame that takes this long has missed two refreshes of a 60 Hz display.
const HITCH: Duration = Duration::from_millis(34);
/// Saving a trace costs time too, and a machine that is simply slow should not do so all the while.
const HITCH_TRACE_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub struct FrameTimes {
    /// From the frame before.
    pub interval: Duration,
    /// Without waits for the GPU and the display.
    pub work: Duration,
    /// In the order of [`lanes::ALL`].
    pub lanes: [Duration; lanes::ALL.len()],
}

/// The state of streaming after the latest frame.
#[derive(Default)]
pub struct Streaming {
    pub budget: Duration,
    pub backlogs: [usize; lanes::ALL.len()],
    pub builds_in_flight: usize,
    pub blocks: Vec<(BlockId, BlockStatus)>,
    pub retiring: Vec<BlockId>,
}

/// Every list here is a ring of fixed size, oldest first.
pub struct Recorder {
    pub frames: VecDeque<FrameTimes>,
    pub overruns: VecDeque<StepRecord>,
    pub streaming: Streaming,
    events: VecDeque<Event<'static>>,
    number: u64,
    next_hitch_trace: Duration,
}

impl Default for Recorder {
    fn default() -> Self {
        Self {
            frames: VecDeque::with_capacity(FRAMES_KEPT),
            overruns: VecDeque::with_capacity(OVERRUNS_KEPT),
            streaming: Streaming::default(),
            events: VecDeque::with_capacity(EVENTS_MAX),
            number: 0,
            next_hitch_trace: Duration::ZERO,
        }
    }
}

impl Recorder {
    pub fn record(&mut self, interval: Duration, work: Duration, spans: &[JobSpan], streaming: Diagnostics) {
        let lanes = lanes::ALL.map(|lane| streaming.lane_use(lane).real);
        push(&mut self.frames, FRAMES_KEPT, FrameTimes { interval, work, lanes });
        for step in streaming.steps().iter().filter(|step| step.duration > streaming.settings().step_ceiling) {
            push(&mut self.overruns, OVERRUNS_KEPT, *step);
        }
        self.keep(trace::events(self.number, spans, streaming.steps()));
        self.number += 1;
    }

    /// Costs as much as there are blocks, so it is for when the overlay shows.
    pub fn observe(&mut self, diagnostics: Diagnostics) {
        let streaming = &mut self.streaming;
        streaming.budget = diagnostics.settings().time;
        streaming.backlogs = lanes::ALL.map(|lane| diagnostics.lane_backlog(lane));
        streaming.builds_in_flight = diagnostics.builds_in_flight();
        streaming.blocks.clear();
        streaming.blocks.extend(diagnostics.blocks());
        streaming.retiring.clear();
        streaming.retiring.extend(diagnostics.retiring());
    }

    /// Keeps a stretch of the calling thread's time that belongs to no job.
    pub fn note(&mut self, name: &'static str, Range { start, end }: Range<Duration>) {
        self.keep(
            [Event { name, kind: trace::Kind::Job, thread: 0, start, length: end.saturating_sub(start) }].into_iter(),
        );
    }

    /// The length of `frame`, if it was a hitch and it is time for another trace of one.
    pub fn hitch(&mut self, frame: Range<Duration>) -> Option<Duration> {
        let length = frame.end.saturating_sub(frame.start);
        let is_due = length >= HITCH && frame.start >= self.next_hitch_trace;
        is_due.then(|| self.next_hitch_trace = frame.start + HITCH_TRACE_INTERVAL).map(|()| length)
    }

    /// The last ten seconds.
    pub fn trace(&self) -> Vec<Event<'static>> {
        self.events.iter().copied().collect()
    }

    fn keep(&mut self, events: impl Iterator<Item = Event<'static>>) {
        for event in events {
            while self.events.pop_front_if(|oldest| oldest.start + TRACE_LENGTH < event.start).is_some() {}
            push(&mut self.events, EVENTS_MAX, event);
        }
    }
}

fn push<T>(ring: &mut VecDeque<T>, len_max: usize, item: T) {
    if ring.len() == len_max {
        ring.pop_front();
    }
    ring.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(start: Duration) -> Event<'static> {
        Event { name: "cull", kind: trace::Kind::Job, thread: 0, start, length: Duration::ZERO }
    }

    #[test]
    fn the_ring_keeps_ten_seconds_and_never_grows() {
        let mut recorder = Recorder::default();
        let capacity = recorder.events.capacity();
        recorder.keep((0..=60).map(Duration::from_secs).map(event));
        assert_eq!(recorder.trace()[0].start, Duration::from_secs(50));
        recorder.keep(std::iter::repeat_n(event(Duration::from_secs(60)), 2 * EVENTS_MAX));
        assert_eq!((recorder.trace().len(), recorder.events.capacity()), (EVENTS_MAX, capacity));
    }

    #[test]
    fn hitches_are_traced_once_a_minute() {
        let mut recorder = Recorder::default();
        let is_traced = [(1, 5), (2, 50), (3, 50), (61, 50), (62, 50)].map(|(second, milliseconds)| {
            let start = Duration::from_secs(second);
            recorder.hitch(start..start + Duration::from_millis(milliseconds)).is_some()
        });
        assert_eq!(is_traced, [false, true, false, false, true]);
    }
}
