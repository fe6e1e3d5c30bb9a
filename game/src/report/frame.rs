//! One frame's measurements as plain data, so that another process can read them and take minima.

use super::{
    Name, Names,
    trace::{Event, Kind, thread_of},
};
use bytemuck::{Pod, Zeroable};
use landfall_jobs::{FrameReport, StepRecord};
use landfall_stream::{kinds::Subject, lanes};
use std::{
    collections::BTreeMap,
    io::{self, BufRead, Write},
    time::Duration,
};

pub fn microseconds(time: Duration) -> f32 {
    time.as_nanos() as f32 / 1e3
}

/// A row of `frames.csv`, which is all that a run keeps of most frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// What the route was doing.
    pub phase: Name,
    /// Where it last went.
    pub place: Name,
    pub frame_us: f32,
    pub stream_us: f32,
    pub lane_us: [f32; lanes::ALL.len()],
    pub backlog: u32,
    pub cpu_kib: u32,
    pub gpu_kib: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StepTime {
    pub operation: Name,
    pub lane: Name,
    pub subject: u32,
    pub cursor: u32,
    pub units: u32,
    /// The least over the replays.
    pub us: f32,
    pub interval: Interval,
}

/// A job's time in one frame, on all threads together.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JobTime {
    pub name: Name,
    /// The least over the replays.
    pub us: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Span {
    pub name: Name,
    pub interval: Interval,
    /// Nonzero on the critical path.
    pub critical: u32,
}

/// Where something lay in the replay in which its frame was quickest. Minima from several would not fit together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Interval {
    pub thread: u32,
    /// From the start of the frame's first job.
    pub start_us: f32,
    pub length_us: f32,
}

/// Something that takes time in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timed {
    Job(Name),
    Operation(Name),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub(super) row: Row,
    /// The part of streaming that belongs to no step, such as looking at operations that wait.
    pub(super) between_steps_us: f32,
    pub(super) steps: Vec<StepTime>,
    pub(super) jobs: Vec<JobTime>,
    pub(super) spans: Vec<Span>,
}

impl Frame {
    /// Becomes the frame that has just ended, keeping its buffers.
    pub fn capture(&mut self, row: Row, graph: FrameReport, steps: &[StepRecord], names: &mut Names) {
        let (spans, critical_path) = (graph.spans(), graph.critical_path());
        let origin = spans.iter().map(|span| span.start).min().unwrap_or_default();
        let interval = |thread: usize, start: Duration, length| Interval {
            thread: thread as u32,
            start_us: microseconds(start.saturating_sub(origin)),
            length_us: microseconds(length),
        };
        self.row = row;
        self.between_steps_us = (row.stream_us - microseconds(steps.iter().map(|step| step.duration).sum())).max(0.0);
        self.steps.clear();
        self.steps.extend(steps.iter().map(|record| StepTime {
            operation: names.of(record.step.kind.name()),
            lane: names.of(record.lane.name()),
            subject: record.step.subject,
            cursor: record.step.cursor,
            units: record.step.units,
            us: microseconds(record.duration),
            interval: interval(thread_of(record, spans), record.start, record.duration),
        }));
        self.jobs.clear();
        self.jobs.extend(spans.chunk_by(|a, b| a.job == b.job).map(|parts| JobTime {
            name: names.of(parts[0].name),
            us: microseconds(parts.iter().map(|span| span.end - span.start).sum()),
        }));
        self.spans.clear();
        self.spans.extend(spans.iter().map(|span| Span {
            name: names.of(span.name),
            interval: interval(span.thread, span.start, span.end - span.start),
            critical: critical_path.contains(span).into(),
        }));
    }

    /// The microseconds of each job, and of all the steps of each operation.
    pub fn times(&self) -> BTreeMap<Timed, f32> {
        let mut times: BTreeMap<_, _> = self.jobs.iter().map(|job| (Timed::Job(job.name), job.us)).collect();
        self.steps.iter().for_each(|step| *times.entry(Timed::Operation(step.operation)).or_default() += step.us);
        times
    }

    /// The lane, block and cursor of an operation's longest step.
    pub fn place_of(&self, timed: Timed, names: &Names) -> Option<String> {
        let steps = self.steps.iter().filter(|step| Timed::Operation(step.operation) == timed);
        let StepTime { lane, subject, cursor, .. } = *steps.max_by(|a, b| a.us.total_cmp(&b.us))?;
        Some(format!("lane {}, block {}, cursor {cursor}", &names[lane], Subject(subject)))
    }

    /// Whether the two performed the same steps, as replays must.
    pub fn did_the_same_work(&self, other: &Self) -> bool {
        let work = |step: &StepTime| (step.operation, step.lane, step.subject, step.cursor, step.units);
        self.steps.iter().map(work).eq(other.steps.iter().map(work))
    }

    /// Keeps the lesser of each time. `other` is the same frame in another replay.
    pub fn keep_least(&mut self, other: &Self) {
        if other.row.frame_us < self.row.frame_us {
            self.spans.clone_from(&other.spans);
            self.steps.iter_mut().zip(&other.steps).for_each(|(ours, theirs)| ours.interval = theirs.interval);
        }
        let lower = |ours: &mut f32, theirs: f32| *ours = ours.min(theirs);
        lower(&mut self.row.frame_us, other.row.frame_us);
        lower(&mut self.row.stream_us, other.row.stream_us);
        lower(&mut self.between_steps_us, other.between_steps_us);
        self.row.lane_us.iter_mut().zip(other.row.lane_us).for_each(|(ours, theirs)| lower(ours, theirs));
        self.steps.iter_mut().zip(&other.steps).for_each(|(ours, theirs)| lower(&mut ours.us, theirs.us));
        // A job with nothing to share out leaves a span only if some thread happens to look at it.
        for ours in &mut self.jobs {
            lower(&mut ours.us, other.jobs.iter().find(|theirs| theirs.name == ours.name).map_or(0.0, |job| job.us));
        }
    }

    /// Writes the frame for [`read`](Self::read) in another process. A change to these bytes is a new journal format.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(bytemuck::bytes_of(&self.row))?;
        output.write_all(bytemuck::bytes_of(&self.between_steps_us))?;
        write_list(output, &self.steps)?;
        write_list(output, &self.jobs)?;
        write_list(output, &self.spans)
    }

    /// Becomes the next frame of `input`. False at its end.
    pub fn read(&mut self, input: &mut impl BufRead) -> io::Result<bool> {
        if input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        input.read_exact(bytemuck::bytes_of_mut(&mut self.row))?;
        input.read_exact(bytemuck::bytes_of_mut(&mut self.between_steps_us))?;
        read_list(input, &mut self.steps)?;
        read_list(input, &mut self.jobs)?;
        read_list(input, &mut self.spans)?;
        Ok(true)
    }

    /// The frame, its jobs and its steps, from `start` on.
    pub(super) fn events<'a>(
        &'a self,
        number: usize,
        start: Duration,
        names: &'a Names,
    ) -> impl Iterator<Item = Event<'a>> {
        let event = move |name, kind, Interval { thread, start_us, length_us }| Event {
            name,
            kind,
            thread: thread as usize,
            start: start + Duration::from_secs_f32(start_us / 1e6),
            length: Duration::from_secs_f32(length_us / 1e6),
        };
        let whole = Interval { length_us: self.length_us(), ..Interval::default() };
        let jobs = self.spans.iter().map(move |span| event(&names[span.name], Kind::Job, span.interval));
        let steps = self.steps.iter().map(move |step| {
            let kind = Kind::Step { lane: &names[step.lane], subject: step.subject, cursor: step.cursor };
            event(&names[step.operation], kind, step.interval)
        });
        [event("frame", Kind::Frame { number: number as u64 }, whole)].into_iter().chain(jobs).chain(steps)
    }

    /// From the start of the first job to the end of the last.
    pub(super) fn length_us(&self) -> f32 {
        self.spans.iter().map(|span| span.interval.start_us + span.interval.length_us).fold(0.0, f32::max)
    }
}

fn write_list<T: Pod>(output: &mut impl Write, list: &[T]) -> io::Result<()> {
    output.write_all(&list.len().to_ne_bytes())?;
    output.write_all(bytemuck::cast_slice(list))
}

fn read_list<T: Pod>(input: &mut impl BufRead, list: &mut Vec<T>) -> io::Result<()> {
    let mut length = 0usize;
    input.read_exact(bytemuck::bytes_of_mut(&mut length))?;
    list.resize(length, T::zeroed());
    input.read_exact(bytemuck::cast_slice_mut(list))
}

#[cfg(test)]
impl Frame {
    /// A frame that does nothing but steps of these lengths, with their places as their cursors.
    pub fn of_steps(lengths_us: &[f32], names: &mut Names) -> Self {
        let (operation, lane, total) = (names.of("publish"), names.of("near"), lengths_us.iter().sum());
        let step = |(cursor, &us)| StepTime { operation, lane, cursor, us, ..StepTime::default() };
        let row = Row { frame_us: total, stream_us: total, ..Row::default() };
        Self { row, steps: (0..).zip(lengths_us).map(step).collect(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_minimum_drops_noise_and_keeps_a_spike_that_every_replay_has() {
        let names = &mut Names::default();
        let mut least = Frame::of_steps(&[10.0, 4000.0, 900.0], names);
        least.keep_least(&Frame::of_steps(&[3000.0, 12.0, 905.0], names));
        assert_eq!(least.steps.iter().map(|step| step.us).collect::<Vec<_>>(), [10.0, 12.0, 900.0]);
        assert_eq!(least.row.frame_us, 3917.0);
    }

    #[test]
    fn a_job_that_one_replay_did_not_see_took_no_time() {
        let names = &mut Names::default();
        let mut with = |jobs: &[(&str, f32)]| {
            let jobs = jobs.iter().map(|&(name, us)| JobTime { name: names.of(name), us }).collect();
            Frame { jobs, ..Frame::default() }
        };
        let (mut least, other) = (with(&[("cull", 0.2), ("encode", 9.0)]), with(&[("encode", 7.0)]));
        assert!(least.did_the_same_work(&other));
        least.keep_least(&other);
        assert_eq!(least, with(&[("cull", 0.0), ("encode", 7.0)]));
        assert_eq!(Names::default().of("encode"), names.of("encode"));
    }

    #[test]
    fn frames_are_read_back_as_written() {
        let names = &mut Names::default();
        let frames = [Frame::of_steps(&[1.0, 2.0], names), Frame::of_steps(&[], names)];
        let mut bytes = Vec::new();
        frames.iter().for_each(|frame| frame.write(&mut bytes).unwrap());
        let (mut input, mut read) = (&bytes[..], Frame::default());
        for frame in &frames {
            assert!(read.read(&mut input).unwrap() && read == *frame);
        }
        assert!(!read.read(&mut input).unwrap());
        assert!(!frames[0].did_the_same_work(&frames[1]));
    }
}
