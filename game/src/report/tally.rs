//! Sums frames as they pass. Besides each frame's row, what it keeps has a fixed size.

use super::{
    Culprit, Facts, JobTime, Name, Names, OperationTime, Peak, Report, Spread, VERSION,
    frame::{Frame, Row, StepTime},
};
use landfall_stream::kinds::Subject;
use std::collections::BTreeMap;

/// Enough to tell one bad step from a bad operation. All are counted.
const OVERRUNS_KEPT: usize = 1000;
/// As many timelines as someone will scroll through.
const FRAMES_KEPT: usize = 12;

pub struct Tally {
    ceiling_us: f32,
    rows: Vec<Row>,
    /// By operation and lane.
    operations: BTreeMap<(Name, Name), Sum>,
    jobs: BTreeMap<Name, Sum>,
    overrun_count: u64,
    overruns: Longest<(usize, StepTime)>,
    busiest: Longest<(usize, Option<StepTime>)>,
    worst: Longest<(usize, Frame)>,
}

#[derive(Default)]
struct Sum {
    count: u64,
    units: u64,
    total_us: f64,
    max_us: f32,
}

impl Sum {
    fn add(&mut self, us: f32, units: u32) {
        self.count += 1;
        self.units += u64::from(units);
        self.total_us += f64::from(us);
        self.max_us = self.max_us.max(us);
    }

    /// To the nanosecond, past which the digits are only rounding.
    fn rounded_total_us(&self) -> f64 {
        (self.total_us * 1e3).round() / 1e3
    }
}

/// The few items with the longest times, longest first.
struct Longest<T> {
    items: Vec<(f32, T)>,
    capacity: usize,
}

impl<T> Longest<T> {
    fn new(capacity: usize) -> Self {
        Self { items: Vec::new(), capacity }
    }

    fn offer(&mut self, us: f32, item: impl FnOnce() -> T) {
        let rank = self.items.partition_point(|(longer, _)| *longer >= us);
        if rank < self.capacity {
            self.items.truncate(self.capacity - 1);
            self.items.insert(rank, (us, item()));
        }
    }
}

impl Tally {
    pub fn new(ceiling_us: u64) -> Self {
        Self {
            ceiling_us: ceiling_us as f32,
            rows: Vec::new(),
            operations: BTreeMap::new(),
            jobs: BTreeMap::new(),
            overrun_count: 0,
            overruns: Longest::new(OVERRUNS_KEPT),
            busiest: Longest::new(FRAMES_KEPT),
            worst: Longest::new(FRAMES_KEPT),
        }
    }

    pub fn add(&mut self, frame: &Frame) {
        let number = self.rows.len();
        self.rows.push(frame.row);
        for step in &frame.steps {
            self.operations.entry((step.operation, step.lane)).or_default().add(step.us, step.units);
            if step.us > self.ceiling_us {
                self.overrun_count += 1;
                self.overruns.offer(step.us, || (number, *step));
            }
        }
        for job in &frame.jobs {
            self.jobs.entry(job.name).or_default().add(job.us, 0);
        }
        let steps_us: f32 = frame.steps.iter().map(|step| step.us).sum();
        self.busiest.offer(steps_us + frame.between_steps_us, || (number, culprit(&frame.steps)));
        self.worst.offer(frame.row.frame_us, || (number, frame.clone()));
    }

    pub fn into_report(self, facts: Facts, mut names: Names, replays: u32) -> Report {
        // The lanes can be slow in a frame without performing any step.
        let no_step = StepTime { operation: names.of("none"), lane: names.of("none"), ..StepTime::default() };
        let blamed = |(us, (frame, step)): (f32, (usize, Option<StepTime>))| (us, (frame, step.unwrap_or(no_step)));
        let operation = |(&(name, lane), sum): (&(Name, Name), &Sum)| OperationTime {
            name: names[name].to_owned(),
            lane: names[lane].to_owned(),
            steps: sum.count,
            units: sum.units,
            total_us: sum.rounded_total_us(),
            max_us: sum.max_us,
        };
        let job = |(&name, sum): (&Name, &Sum)| JobTime {
            name: names[name].to_owned(),
            total_us: sum.rounded_total_us(),
            max_us: sum.max_us,
        };
        let named = |(us, (frame, step)): (f32, (usize, StepTime))| Culprit {
            frame,
            lane: names[step.lane].to_owned(),
            op: names[step.operation].to_owned(),
            block: Subject(step.subject).to_string(),
            cursor: step.cursor,
            us,
        };
        let peak = |kib: fn(&Row) -> u32| u64::from(self.rows.iter().map(kib).max().unwrap_or(0)) << 10;
        let mut ops: Vec<_> = self.operations.iter().map(operation).collect();
        ops.sort_by(|a, b| b.max_us.total_cmp(&a.max_us));
        let mut jobs: Vec<_> = self.jobs.iter().map(job).collect();
        jobs.sort_by(|a, b| b.total_us.total_cmp(&a.total_us));
        Report {
            version: VERSION,
            facts,
            replays,
            frames: self.rows.len(),
            frame_us: spread(self.rows.iter().map(|row| row.frame_us).collect()),
            stream_us: spread(self.rows.iter().map(|row| row.stream_us).collect()),
            peak: Peak { cpu_bytes: peak(|row| row.cpu_kib), gpu_bytes: peak(|row| row.gpu_kib) },
            ops,
            jobs,
            overrun_count: self.overrun_count,
            overruns: self.overruns.items.into_iter().map(named).collect(),
            busiest_frames: self.busiest.items.into_iter().map(blamed).map(named).collect(),
            worst_frames: self.worst.items.into_iter().map(|(_, frame)| frame).collect(),
            rows: self.rows,
            names,
        }
    }
}

/// The longest step of the operation that took most of the frame.
fn culprit(steps: &[StepTime]) -> Option<StepTime> {
    let mut totals = BTreeMap::<Name, f32>::new();
    for step in steps {
        *totals.entry(step.operation).or_default() += step.us;
    }
    let blame = |step: &StepTime| (totals[&step.operation], step.us);
    steps.iter().copied().reduce(|worst, step| if blame(&step) > blame(&worst) { step } else { worst })
}

/// Percentiles by nearest rank, so that each is a time that some frame really took.
fn spread(mut times: Vec<f32>) -> Spread {
    times.sort_unstable_by(f32::total_cmp);
    let at = |per_mille: usize| times.get((times.len() * per_mille).div_ceil(1000).saturating_sub(1)).copied();
    let [p50, p99, p999, max] = [500, 990, 999, 1000].map(|per_mille| at(per_mille).unwrap_or(0.0));
    Spread { p50, p99, p999, max }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::frame::{Interval, Span};

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let times = (1..=2000).rev().map(|time| time as f32).collect();
        assert_eq!(spread(times), Spread { p50: 1000.0, p99: 1980.0, p999: 1998.0, max: 2000.0 });
        assert_eq!(spread(vec![7.0]), Spread { p50: 7.0, p99: 7.0, p999: 7.0, max: 7.0 });
    }

    #[test]
    fn a_frame_can_be_the_busiest_without_a_step() {
        let (mut tally, mut names) = (Tally::new(250), Names::default());
        tally.add(&Frame::of_steps(&[100.0], &mut names));
        tally.add(&Frame { between_steps_us: 5000.0, ..Frame::of_steps(&[], &mut names) });
        let busiest = &tally.into_report(Facts::default(), names, 1).busiest_frames[0];
        assert_eq!((busiest.frame, busiest.us, busiest.op.as_str()), (1, 5000.0, "none"));
    }

    #[test]
    fn long_frames_do_not_overlap_in_the_trace() {
        let (mut tally, mut names) = (Tally::new(250), Names::default());
        for length_us in [40_000.0, 90_000.0, 10.0] {
            let span =
                Span { name: names.of("job"), interval: Interval { length_us, ..Interval::default() }, critical: 0 };
            tally.add(&Frame { spans: vec![span], ..Frame::of_steps(&[length_us], &mut names) });
        }
        let report = tally.into_report(Facts::default(), names, 1);
        let starts = report.events().filter(|event| event.name == "frame").map(|event| event.start.as_millis());
        assert_eq!(Vec::from_iter(starts), [40, 0, 130]);
    }

    #[test]
    fn every_overrun_is_counted_and_the_longest_are_kept() {
        let (mut tally, mut names) = (Tally::new(250), Names::default());
        for frame in 0..1500 {
            tally.add(&Frame::of_steps(&[250.0, 251.0 + frame as f32], &mut names));
        }
        let report = tally.into_report(Facts::default(), names, 1);
        assert_eq!((report.overrun_count, report.overruns.len()), (1500, OVERRUNS_KEPT));
        let longest = &report.overruns[0];
        assert_eq!((longest.frame, longest.cursor, longest.us, longest.op.as_str()), (1499, 1, 1750.0, "publish"));
        assert_eq!((report.busiest_frames[0].us, report.worst_frames.len()), (2000.0, FRAMES_KEPT));
        assert_eq!((report.ops[0].steps, report.ops[0].max_us), (3000, 1750.0));
    }
}
