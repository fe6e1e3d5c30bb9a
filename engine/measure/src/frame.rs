//! One frame's measurements as plain data, which another process can read and take minima of.

use crate::{
    names::{Name, Names},
    schema::{Subject, Terms},
    trace::{Event, EventKind},
};
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use std::{fmt, time::Duration};

pub fn microseconds(time: Duration) -> f32 {
    (time.as_nanos() as f64 / 1e3) as f32
}

/// All that is measured in one frame. Reuse one, so that recording allocates nothing between frames.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FrameRecord {
    pub row: Row,
    /// One for each lane of the [`Schema`](crate::Schema).
    pub lane_us: Vec<f32>,
    /// One for each of its counters.
    pub counters: Vec<u32>,
    /// The GPU's times arrive a few frames late, so these are those of an earlier frame.
    pub gpu: Option<GpuTimes>,
    /// The part of streaming that belongs to no step, such as checking on operations that wait.
    pub(crate) between_steps_us: f32,
    pub(crate) steps: Vec<StepTime>,
    /// Each job's time on all threads together.
    pub(crate) job_us: Vec<(Name, f32)>,
    pub(crate) job_runs: Vec<JobRun>,
    /// Those that have ended since the frame before.
    pub(crate) background: Vec<BackgroundRun>,
    /// How long before the frame's first job the first of those began.
    pub(crate) lead: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuTimes {
    pub frames_ago: u32,
    /// One for each GPU pass of the [`Schema`](crate::Schema).
    pub pass_us: Vec<f32>,
}

/// The figures that every frame has, in any game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What the player was doing.
    pub phase: Name,
    /// Where the player was.
    pub place: Name,
    pub frame_us: f32,
    /// The part of the frame that the budget applies to.
    pub stream_us: f32,
    /// The time in all jobs, on all threads together.
    pub work_us: f32,
    /// The longest chain of dependent jobs, in which a chunked job counts as its longest chunk.
    pub span_us: f32,
    /// The wait for the GPU or the display, which none of the times above includes.
    pub gpu_wait_us: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepTime {
    pub operation: Name,
    pub lane: Name,
    pub subject: u32,
    pub cursor: u32,
    pub units: u32,
    /// The minimum over the replays.
    pub us: f32,
    pub interval: Interval,
}

/// One thread's part in a job.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobRun {
    pub name: Name,
    pub interval: Interval,
    pub is_critical: bool,
}

/// A job on a background thread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BackgroundRun {
    pub name: Name,
    pub subject: Option<u32>,
    /// It starts from [`FrameRecord::lead`] before the frame's first job.
    pub interval: Interval,
}

/// When and where something ran. A frame's intervals all come from its quickest replay, since those of several
/// replays would overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interval {
    pub thread: usize,
    /// From the start of the frame's first job.
    pub start: Duration,
    pub length: Duration,
}

/// Tells one step of a frame from the others.
#[derive(Clone, Debug, PartialEq)]
pub struct StepLocation {
    pub lane: String,
    pub operation: String,
    pub subject: Subject,
    pub cursor: u32,
    /// As [`Terms::subject`].
    usual_noun: &'static str,
}

impl StepTime {
    pub fn location(&self, names: &Names, terms: Terms) -> StepLocation {
        StepLocation {
            lane: names[self.lane].to_owned(),
            operation: names[self.operation].to_owned(),
            subject: (terms.describe)(&names[self.operation], self.subject),
            cursor: self.cursor,
            usual_noun: terms.subject,
        }
    }
}

impl fmt::Display for StepLocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { lane, operation, subject, cursor, .. } = self;
        write!(f, "lane {lane}, operation {operation}, {subject}, cursor {cursor}")
    }
}

impl Serialize for StepLocation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(Some(5))?;
        fields.serialize_entry("lane", &self.lane)?;
        fields.serialize_entry("op", &self.operation)?;
        fields.serialize_entry(self.usual_noun, &(self.subject.noun == self.usual_noun).then_some(&self.subject.id))?;
        fields.serialize_entry("subject", &self.subject.to_string())?;
        fields.serialize_entry("cursor", &self.cursor)?;
        fields.end()
    }
}

impl FrameRecord {
    /// Replaces the jobs, the steps and the background jobs. Set [`Row::stream_us`] first.
    pub fn set_events<'a>(&mut self, events: impl IntoIterator<Item = Event<'a>, IntoIter: Clone>, names: &mut Names) {
        let events = events.into_iter();
        let origin = events.clone().filter(Event::is_frame_work).map(|event| event.start).min().unwrap_or_default();
        let earliest = events.clone().map(|event| event.start).fold(origin, Duration::min);
        self.lead = origin - earliest;
        self.background.clear();
        self.steps.clear();
        self.job_us.clear();
        self.job_runs.clear();
        for event @ Event { name, kind, thread, start, length } in events {
            let (name, us) = (names.intern(name), microseconds(event.cost()));
            let interval =
                Interval { thread, start: start - if event.is_frame_work() { origin } else { earliest }, length };
            match kind {
                EventKind::Frame { .. } | EventKind::Counter { .. } | EventKind::Mark => {}
                EventKind::Background { subject } => self.background.push(BackgroundRun { name, subject, interval }),
                EventKind::Job { is_critical } => {
                    self.job_runs.push(JobRun { name, interval, is_critical });
                    match self.job_us.iter_mut().rfind(|(job, _)| *job == name) {
                        Some((_, total_us)) => *total_us += us,
                        None => self.job_us.push((name, us)),
                    }
                }
                EventKind::Step { lane, subject, cursor, units, .. } => {
                    let lane = names.intern(lane);
                    self.steps.push(StepTime { operation: name, lane, subject, cursor, units, us, interval });
                }
            }
        }
        self.between_steps_us = (self.row.stream_us - self.steps_us()).max(0.0);
    }

    pub(crate) fn steps_us(&self) -> f32 {
        self.steps.iter().map(|step| step.us).sum()
    }

    /// Whether the two performed the same steps, as replays must.
    pub(crate) fn did_the_same_work(&self, other: &Self) -> bool {
        let work = |step: &StepTime| (step.operation, step.lane, step.subject, step.cursor, step.units);
        self.steps.iter().map(work).eq(other.steps.iter().map(work))
    }

    /// Keeps the lesser of each time. `other` is the same frame in another replay.
    pub(crate) fn keep_minima(&mut self, other: &Self) {
        if other.row.frame_us < self.row.frame_us {
            self.job_runs.clone_from(&other.job_runs);
            self.background.clone_from(&other.background);
            self.lead = other.lead;
            self.steps.iter_mut().zip(&other.steps).for_each(|(ours, theirs)| ours.interval = theirs.interval);
        }
        let lower = |ours: &mut f32, theirs: f32| *ours = ours.min(theirs);
        lower(&mut self.row.frame_us, other.row.frame_us);
        lower(&mut self.row.stream_us, other.row.stream_us);
        lower(&mut self.row.work_us, other.row.work_us);
        lower(&mut self.row.span_us, other.row.span_us);
        lower(&mut self.row.gpu_wait_us, other.row.gpu_wait_us);
        if let (Some(ours), Some(theirs)) = (&mut self.gpu, &other.gpu)
            && ours.frames_ago == theirs.frames_ago
        {
            ours.pass_us.iter_mut().zip(&theirs.pass_us).for_each(|(ours, theirs)| lower(ours, *theirs));
        }
        lower(&mut self.between_steps_us, other.between_steps_us);
        self.lane_us.iter_mut().zip(&other.lane_us).for_each(|(ours, theirs)| lower(ours, *theirs));
        self.steps.iter_mut().zip(&other.steps).for_each(|(ours, theirs)| lower(&mut ours.us, theirs.us));
        // A chunked job that has no chunks may leave no event, and then it took no time.
        for (name, ours) in &mut self.job_us {
            lower(ours, other.job_us.iter().find(|(job, _)| job == name).map_or(0.0, |(_, us)| *us));
        }
    }

    /// The frame and all that ran in it or before it, as if it had begun at `start`, which is no less than its lead.
    pub(crate) fn events<'a>(
        &'a self,
        number: usize,
        start: Duration,
        names: &'a Names,
    ) -> impl Iterator<Item = Event<'a>> {
        let event = move |name, kind, interval: Interval| {
            let Interval { thread, length, .. } = interval;
            Event { name: &names[name], kind, thread, start: start + interval.start, length }
        };
        let jobs = self
            .job_runs
            .iter()
            .map(move |&JobRun { name, interval, is_critical }| event(name, EventKind::Job { is_critical }, interval));
        let steps =
            self.steps.iter().map(move |&StepTime { operation, lane, subject, cursor, units, interval, .. }| {
                event(
                    operation,
                    EventKind::Step { lane: &names[lane], subject, cursor, units, deferred: Duration::ZERO },
                    interval,
                )
            });
        let background = self.background.iter().map(move |&BackgroundRun { name, subject, interval }| {
            let event = event(name, EventKind::Background { subject }, interval);
            Event { start: event.start - self.lead, ..event }
        });
        [Event::frame(number as u64, start, self.length())].into_iter().chain(jobs).chain(steps).chain(background)
    }

    /// From the start of the first job to the end of the last.
    pub(crate) fn length(&self) -> Duration {
        self.job_runs.iter().map(|run| run.interval.start + run.interval.length).max().unwrap_or_default()
    }
}

/// A frame whose one job performs steps of these lengths, with their indices as their cursors.
#[cfg(test)]
pub(crate) fn frame_of_steps(lengths_us: &[u64], names: &mut Names) -> FrameRecord {
    let (mut events, mut end) = (Vec::new(), Duration::ZERO);
    for (cursor, length) in (0..).zip(lengths_us.iter().map(|&us| Duration::from_micros(us))) {
        let kind = EventKind::Step { lane: "near", subject: 7, cursor, units: 1, deferred: Duration::ZERO };
        events.push(Event { name: "publish", kind, thread: 0, start: end, length });
        end += length;
    }
    let kind = EventKind::Job { is_critical: true };
    events.push(Event { name: "stream", kind, thread: 0, start: Duration::ZERO, length: end });
    let row = Row { frame_us: microseconds(end), stream_us: microseconds(end), ..Row::default() };
    let mut frame = FrameRecord { row, ..FrameRecord::default() };
    frame.set_events(events, names);
    frame
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_minimum_drops_noise_and_keeps_a_spike_that_every_replay_has() {
        let names = &mut Names::default();
        let mut minima = frame_of_steps(&[10, 4000, 900], names);
        minima.keep_minima(&frame_of_steps(&[3000, 12, 905], names));
        assert_eq!(minima.steps.iter().map(|step| step.us).collect::<Vec<_>>(), [10.0, 12.0, 900.0]);
        assert_eq!((minima.row.frame_us, minima.length()), (3917.0, Duration::from_micros(3917)));
    }

    #[test]
    fn a_job_takes_the_time_of_all_its_threads_and_none_if_one_replay_did_not_see_it() {
        let names = &mut Names::default();
        let mut with = |jobs: &[(&'static str, u64)]| {
            let (kind, start) = (EventKind::Job { is_critical: false }, Duration::ZERO);
            let event = |(thread, &(name, us))| Event { name, kind, thread, start, length: Duration::from_micros(us) };
            let mut frame = FrameRecord::default();
            frame.set_events(jobs.iter().enumerate().map(event), names);
            frame
        };
        let (mut minima, other) = (with(&[("cull", 1), ("pose", 9)]), with(&[("pose", 3), ("pose", 4)]));
        assert!(minima.did_the_same_work(&other));
        minima.keep_minima(&other);
        assert_eq!(minima.job_us, [(names.intern("cull"), 0.0), (Names::default().intern("pose"), 7.0)]);
    }

    #[test]
    fn a_build_keeps_its_place_before_the_frame_and_a_texture_is_no_tile() {
        let (mut names, mut frame, ms) = (Names::default(), FrameRecord::default(), Duration::from_millis);
        let event = |kind, start| Event { name: "load", kind, thread: 1, start: ms(start), length: ms(2) };
        let step = EventKind::Step { lane: "near", subject: 500, cursor: 0, units: 1, deferred: Duration::ZERO };
        frame.set_events([event(EventKind::Background { subject: None }, 93), event(step, 100)], &mut names);
        assert_eq!(Vec::from_iter(frame.events(0, ms(10), &names).map(|event| event.start)), [10, 10, 3].map(ms));
        let location = serde_json::json!(frame.steps[0].location(&names, crate::schema::TEST_TERMS));
        assert!(location["tile"].is_null() && location["subject"] == "texture #500", "{location}");
    }

    #[test]
    fn events_come_back_to_the_nanosecond_however_long_the_frame() {
        let (mut names, mut frame) = (Names::default(), FrameRecord::default());
        let job = |start, length| {
            let (start, length) = (Duration::from_nanos(start), Duration::from_nanos(length));
            Event { name: "job", kind: EventKind::Job { is_critical: false }, thread: 0, start, length }
        };
        frame.set_events([job(5, 9_000_000_001), job(9_000_000_006, 3)], &mut names);
        let events = frame.events(0, Duration::ZERO, &names);
        let times: Vec<_> = events.map(|event| (event.start.as_nanos(), event.length.as_nanos())).collect();
        assert_eq!(times, [(0, 9_000_000_004), (0, 9_000_000_001), (9_000_000_001, 3)]);
    }
}
