//! The flight recorder: the last seconds of play, in memory of a fixed size.

use crate::trace::{Event, EventKind};
use std::{collections::VecDeque, ops::Range, time::Duration};

/// How many frames' times are kept: four seconds at 60 frames a second.
pub const RECENT_FRAMES: usize = 240;
const OVERRUNS_KEPT: usize = 5;
const TRACE_LENGTH: Duration = Duration::from_secs(10);
/// Ten seconds of fifty jobs at 240 frames a second, in 11 MiB. With more events than this a trace is shorter.
const EVENTS_MAX: usize = 1 << 17;
/// A frame that takes this long has missed two refreshes of a 60 Hz display.
const HITCH: Duration = Duration::from_millis(34);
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
    pub lanes: [Duration; LANES],
}

/// Keeps recent times for an overlay, and recent events for a trace. Recording never allocates.
pub struct FlightRecorder<const LANES: usize> {
    frames: VecDeque<FrameTimes<LANES>>,
    overruns: VecDeque<Event<'static>>,
    events: VecDeque<Event<'static>>,
    next_frame: u64,
    next_hitch_trace: Duration,
}

impl<const LANES: usize> Default for FlightRecorder<LANES> {
    fn default() -> Self {
        Self {
            frames: VecDeque::with_capacity(RECENT_FRAMES),
            overruns: VecDeque::with_capacity(OVERRUNS_KEPT),
            events: VecDeque::with_capacity(EVENTS_MAX),
            next_frame: 0,
            next_hitch_trace: Duration::ZERO,
        }
    }
}

impl<const LANES: usize> FlightRecorder<LANES> {
    /// Takes a frame that has just ended, with its jobs and steps. A step longer than `ceiling` is an overrun.
    pub fn record(
        &mut self,
        times: FrameTimes<LANES>,
        events: impl Iterator<Item = Event<'static>> + Clone,
        ceiling: Duration,
    ) {
        push(&mut self.frames, RECENT_FRAMES, times);
        let start = events.clone().map(|event| event.start).min().unwrap_or_default();
        let end = events.clone().map(|event| event.start + event.length).max().unwrap_or_default();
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

    /// A copy of the last ten seconds, which another thread can pass to [`write_trace`](crate::write_trace).
    pub fn trace(&self) -> Vec<Event<'static>> {
        self.events.iter().copied().collect()
    }

    fn keep(&mut self, event: Event<'static>) {
        while self.events.pop_front_if(|oldest| oldest.start + TRACE_LENGTH < event.start).is_some() {}
        push(&mut self.events, EVENTS_MAX, event);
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

    #[test]
    fn the_ring_keeps_ten_seconds_and_never_grows() {
        let mut recorder = FlightRecorder::<0>::default();
        let capacity = recorder.events.capacity();
        (0..=60).map(Duration::from_secs).for_each(|start| recorder.note("cull", start..start));
        assert_eq!(recorder.trace()[0].start, Duration::from_secs(50));
        (0..2 * EVENTS_MAX).for_each(|_| recorder.note("cull", Duration::from_secs(60)..Duration::from_secs(60)));
        assert_eq!((recorder.trace().len(), recorder.events.capacity()), (EVENTS_MAX, capacity));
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
