//! The flight recorder: the last seconds of play, in memory of a fixed size.

use crate::{
    schema::Terms,
    trace::{Event, EventKind, write_trace},
};
use serde::Serialize;
use std::{
    collections::VecDeque,
    io::{self, Write},
    ops::Range,
    time::Duration,
};

/// How many frames' times are kept: four seconds at 60 frames a second.
pub const RECENT_FRAMES: usize = 240;
const OVERRUNS_KEPT: usize = 5;
const MARKS_KEPT: usize = 256;
const TRACE_LENGTH: Duration = Duration::from_secs(10);
/// Ten seconds of fifty jobs at 240 frames a second, in 11 MiB. With more events than this a trace is shorter.
const EVENTS_MAX: usize = 1 << 17;
/// A frame that takes this long has missed two refreshes of a 60 Hz display.
pub const HITCH: Duration = Duration::from_millis(34);
/// Saving a trace costs time too, so a machine on which every frame is slow saves only one in this long.
const HITCH_TRACE_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct FrameTimes<const LANES: usize> {
    /// From the start of the frame before.
    pub interval: Duration,
    /// Without waits for the GPU and the display.
    pub frame: Duration,
    /// As [`Row::work_us`](crate::Row::work_us).
    pub work: Duration,
    /// As [`Row::span_us`](crate::Row::span_us).
    pub span: Duration,
    /// As [`Row::gpu_wait_us`](crate::Row::gpu_wait_us).
    pub gpu_wait: Duration,
    pub lanes: [Duration; LANES],
}

/// Keeps recent times for an overlay, and recent events for a trace. Only a mark allocates.
pub struct FlightRecorder<const LANES: usize> {
    frames: VecDeque<FrameTimes<LANES>>,
    overruns: VecDeque<Event<'static>>,
    events: VecDeque<Event<'static>>,
    marks: VecDeque<(Duration, String)>,
    next_frame: u64,
    next_hitch_trace: Duration,
}

impl<const LANES: usize> Default for FlightRecorder<LANES> {
    fn default() -> Self {
        Self {
            frames: VecDeque::with_capacity(RECENT_FRAMES),
            overruns: VecDeque::with_capacity(OVERRUNS_KEPT),
            events: VecDeque::with_capacity(EVENTS_MAX),
            marks: VecDeque::new(),
            next_frame: 0,
            next_hitch_trace: Duration::ZERO,
        }
    }
}

impl<const LANES: usize> FlightRecorder<LANES> {
    /// Takes a frame that has just ended, with its jobs, steps and counters, and the background jobs that have ended
    /// since the frame before. A step longer than `ceiling` is an overrun.
    pub fn record(
        &mut self,
        times: FrameTimes<LANES>,
        events: impl Iterator<Item = Event<'static>> + Clone,
        ceiling: Duration,
    ) {
        push(&mut self.frames, RECENT_FRAMES, times);
        let work = events.clone().filter(Event::is_frame_work);
        let start = work.clone().map(|event| event.start).min().unwrap_or_default();
        let end = work.map(|event| event.start + event.length).max().unwrap_or_default();
        self.keep(Event::frame(self.next_frame, start, end - start));
        self.next_frame += 1;
        for event in events {
            if matches!(event.kind, EventKind::Step { .. }) && event.cost() > ceiling {
                push(&mut self.overruns, OVERRUNS_KEPT, event);
            }
            self.keep(event);
        }
    }

    /// Adds something that the calling thread did outside the frame's jobs.
    pub fn note(&mut self, name: &'static str, Range { start, end }: Range<Duration>) {
        let kind = EventKind::Job { is_critical: false };
        self.keep(Event { name, kind, thread: 0, start, length: end.saturating_sub(start) });
    }

    /// Labels a moment in later traces.
    pub fn mark(&mut self, text: String, at: Duration) {
        push(&mut self.marks, MARKS_KEPT, (at, text));
    }

    /// The length of `frame`, if it was a hitch and it is time for another trace of one.
    pub fn hitch(&mut self, frame: Range<Duration>) -> Option<Duration> {
        let length = frame.end.saturating_sub(frame.start);
        let is_due = length >= HITCH && frame.start >= self.next_hitch_trace;
        is_due.then(|| self.next_hitch_trace = frame.start + HITCH_TRACE_INTERVAL).map(|()| length)
    }

    /// Up to [`RECENT_FRAMES`], oldest first.
    pub fn frames(&self) -> &VecDeque<FrameTimes<LANES>> {
        &self.frames
    }

    /// The last few, oldest first.
    pub fn overruns(&self) -> &VecDeque<Event<'static>> {
        &self.overruns
    }

    /// A copy of the last ten seconds, which another thread can write.
    pub fn trace(&self) -> Trace {
        let from = self.events.front().map_or(Duration::ZERO, |first| first.start);
        let marks = self.marks.iter().filter(|(at, _)| *at >= from);
        Trace { events: self.events.iter().copied().collect(), marks: marks.cloned().collect() }
    }

    fn keep(&mut self, event: Event<'static>) {
        while self.events.pop_front_if(|oldest| oldest.start + TRACE_LENGTH < event.start).is_some() {}
        push(&mut self.events, EVENTS_MAX, event);
    }
}

/// What a [`FlightRecorder`] held at one moment.
pub struct Trace {
    events: Vec<Event<'static>>,
    marks: Vec<(Duration, String)>,
}

impl Trace {
    /// In Chrome's trace format. `about` says what was run, and becomes its `metadata`.
    pub fn write(&self, output: impl Write, about: &impl Serialize, terms: Terms) -> io::Result<()> {
        let marks = self.marks.iter().map(|(at, text)| Event::mark(text, *at));
        write_trace(output, marks.chain(self.events.iter().copied()), about, terms)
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
    use serde_json::{Value, json};

    #[test]
    fn the_ring_keeps_ten_seconds_and_never_grows() {
        let mut recorder = FlightRecorder::<0>::default();
        let capacity = recorder.events.capacity();
        (0..=60).map(Duration::from_secs).for_each(|start| recorder.note("cull", start..start));
        assert_eq!(recorder.trace().events[0].start, Duration::from_secs(50));
        (0..2 * EVENTS_MAX).for_each(|_| recorder.note("cull", Duration::from_secs(60)..Duration::from_secs(60)));
        assert_eq!((recorder.trace().events.len(), recorder.events.capacity()), (EVENTS_MAX, capacity));
    }

    #[test]
    fn a_trace_has_its_marks_its_counters_and_the_background_threads() {
        let (mut recorder, ms) = (FlightRecorder::<0>::default(), Duration::from_millis);
        let event = |name, kind, start| Event { name, kind, thread: 1, start: ms(start), length: ms(1) };
        let events = [
            event("cull", EventKind::Job { is_critical: true }, 10),
            event("build", EventKind::Background { subject: Some(500) }, 3),
            Event::counter("backlog", ms(10), 7),
        ];
        let [interval, frame, work, span, gpu_wait] = [ms(1); 5];
        recorder.mark("too old".to_owned(), ms(2));
        recorder.record(FrameTimes { interval, frame, work, span, gpu_wait, lanes: [] }, events.into_iter(), ms(1));
        recorder.mark("saved".to_owned(), ms(12));
        let mut text = Vec::new();
        recorder.trace().write(&mut text, &json!({"version": "1.0"}), crate::schema::TEST_TERMS).unwrap();

        let trace: Value = serde_json::from_slice(&text).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let named = |name: &str| events.iter().find(|event| event["name"] == name);
        let field = |name: &str, pointer: &str| named(name).unwrap().pointer(pointer).unwrap().clone();
        assert_eq!(trace["metadata"]["version"], "1.0");
        assert_eq!((field("frame", "/ts"), field("frame", "/dur")), (json!(10_000.0), json!(1000.0)));
        assert_eq!((field("saved", "/ph"), named("too old")), (json!("i"), None));
        assert_eq!((field("backlog", "/ph"), field("backlog", "/args/value")), (json!("C"), json!(7)));
        assert_eq!(field("build", "/args"), json!({"texture": "#500"}));
        let thread = events.iter().find(|event| event["args"]["name"] == "background 1").unwrap();
        assert!(thread["tid"] == field("build", "/tid") && thread["tid"] != field("cull", "/tid"));
    }

    #[test]
    fn hitches_are_traced_once_a_minute() {
        let mut recorder = FlightRecorder::<0>::default();
        let is_traced = [(1, 5), (2, 50), (3, 50), (61, 50), (62, 50)].map(|(second, milliseconds)| {
            let start = Duration::from_secs(second);
            recorder.hitch(start..start + Duration::from_millis(milliseconds)).is_some()
        });
        assert_eq!(is_traced, [false, true, false, false, true]);
    }
}
