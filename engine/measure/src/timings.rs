//! Sums a run's frames as they pass. Besides a few figures for each frame, what it keeps has a fixed size.

use crate::{
    frame::{FrameRecord, Row, StepLocation, StepTime},
    names::{Name, Names},
    schema::{Schema, Terms},
    slices::{Times, TimesBuilder},
    trace::{Event, write_trace},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fmt,
    io::{self, Write},
    time::Duration,
};

/// Enough to tell one bad step from a bad operation. All are counted.
const OVERRUNS_KEPT: usize = 1000;
/// As many timelines as someone will scroll through.
const FRAMES_KEPT: usize = 12;
/// A trace of a longer run samples its counters less often than once a frame.
const COUNTER_SAMPLES_MAX: usize = 10_000;

/// The times of a whole run. It serializes as the fields of a report.
#[derive(Serialize)]
pub struct Timings {
    pub budget_us: u64,
    pub ceiling_us: u64,
    /// Every time is the minimum over this many processes.
    pub replays: u32,
    pub frames: usize,
    pub frame_us: Quantiles,
    pub stream_us: Quantiles,
    /// `None` if no frame had GPU times.
    pub gpu_us: Option<Quantiles>,
    pub gpu_passes_us: BTreeMap<String, Quantiles>,
    pub gpu_wait_us: Quantiles,
    pub parallel: Parallel,
    /// Sorted by their longest steps, longest first.
    pub ops: Vec<OperationTotal>,
    /// The costliest first.
    pub jobs: Vec<JobTotal>,
    /// The frames whose steps add up to more than the budget, with the time between steps.
    pub frames_over_budget: u64,
    pub overrun_count: u64,
    /// The longest first, and no more than a thousand.
    pub overruns: Vec<Hotspot>,
    /// The frames whose steps add up to most, with the time between steps: twelve, and up to a thousand that are over
    /// the budget. Each has the longest step of its costliest operation.
    pub busiest_frames: Vec<Hotspot>,
    /// What a [`Comparison`](crate::compare::Comparison) reads.
    pub times: Times,
    #[serde(skip)]
    pub(crate) table: Table,
    /// With their numbers, the slowest first.
    #[serde(skip)]
    pub(crate) worst_frames: Vec<(usize, FrameRecord)>,
    #[serde(skip)]
    pub(crate) names: Names,
    #[serde(skip)]
    pub(crate) terms: Terms,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quantiles {
    pub p50: f32,
    pub p99: f32,
    pub p999: f32,
    pub max: f32,
}

impl Quantiles {
    /// By nearest rank, so that each is a time that some frame really took.
    fn of(times: impl Iterator<Item = f32>) -> Self {
        let mut times: Vec<_> = times.collect();
        times.sort_unstable_by(f32::total_cmp);
        let at = |per_mille: usize| times.get((times.len() * per_mille).div_ceil(1000).saturating_sub(1)).copied();
        let [p50, p99, p999, max] = [500, 990, 999, 1000].map(|per_mille| at(per_mille).unwrap_or(0.0));
        Self { p50, p99, p999, max }
    }

    /// Those that a comparison shows.
    fn named(self, name: &str) -> [(String, f32); 3] {
        [("p50", self.p50), ("p99", self.p99), ("worst", self.max)].map(|(rank, us)| (format!("{name}: {rank}"), us))
    }
}

/// The medians of the frames' [work](Row::work_us) and [span](Row::span_us).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Parallel {
    pub work_us: f32,
    pub span_us: f32,
}

impl Parallel {
    /// The most threads that the frame can keep busy.
    pub fn work_over_span(self) -> f32 {
        if self.span_us > 0.0 { self.work_us / self.span_us } else { 1.0 }
    }
}

/// All the steps of one operation in one lane.
#[derive(Clone, Debug, Serialize)]
pub struct OperationTotal {
    pub name: String,
    pub lane: String,
    pub steps: u64,
    /// Of work, in the operation's own unit.
    pub units: u64,
    pub total_us: f64,
    pub max_us: f32,
}

/// One job over the whole run, on all threads.
#[derive(Clone, Debug, Serialize)]
pub struct JobTotal {
    pub name: String,
    pub total_us: f64,
    pub max_us: f32,
}

/// A long time in one frame, with the step that accounts for most of it.
#[derive(Clone, Debug, Serialize)]
pub struct Hotspot {
    pub frame: usize,
    #[serde(flatten)]
    pub step: StepLocation,
    pub us: f32,
}

impl fmt::Display for Hotspot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "frame {}, {}", self.frame, self.step)
    }
}

/// What is kept of every frame.
pub(crate) struct Table {
    pub schema: Schema,
    pub rows: Vec<Row>,
    /// A column for each lane of the schema, and one for each counter.
    pub lane_us: Vec<Vec<f32>>,
    pub counters: Vec<Vec<u32>>,
    /// A column for each GPU pass.
    pub gpu_us: Vec<Vec<Option<f32>>>,
}

impl Table {
    fn gpu_total_us(&self, frame: usize) -> Option<f32> {
        self.gpu_us.iter().map(|column| column[frame]).reduce(|sum, us| Some(sum? + us?))?
    }
}

impl Timings {
    pub fn rows(&self) -> &[Row] {
        &self.table.rows
    }

    /// The value in each frame of the schema's counter at `index`.
    pub fn counter(&self, index: usize) -> &[u32] {
        &self.table.counters[index]
    }

    pub fn counter_quantiles(&self, index: usize) -> Quantiles {
        Quantiles::of(self.counter(index).iter().map(|&count| count as f32))
    }

    /// Writes the worst frames, the slowest first, with the counters of the whole run and `marks` at their frames.
    /// Each frame starts where it would with one every `period`, or later if the one before it is still running then.
    /// `about` says what was run, and becomes the trace's `metadata`.
    pub fn write_trace(
        &self,
        output: impl Write,
        period: Duration,
        marks: &[(u64, String)],
        about: &impl Serialize,
    ) -> io::Result<()> {
        let marks = marks.iter().map(|(frame, text)| Event::mark(text, period * *frame as u32));
        let counters = self.table.schema.counters.iter().zip(&self.table.counters).flat_map(|(name, column)| {
            let samples = (self.table.schema.first_frame as u32..)
                .zip(column)
                .step_by(self.frames.div_ceil(COUNTER_SAMPLES_MAX).max(1));
            let mut before = None;
            let changes = samples.filter(move |&(_, value)| before.replace(value) != Some(value));
            changes.map(move |(frame, &value)| Event::counter(name, period * frame, value))
        });
        write_trace(output, self.events(period).chain(marks).chain(counters), about, self.terms)
    }

    fn events(&self, period: Duration) -> impl Iterator<Item = Event<'_>> {
        let in_order: BTreeMap<_, _> = self.worst_frames.iter().map(|(number, frame)| (*number, frame)).collect();
        let (mut starts, mut free_from) = (BTreeMap::new(), Duration::ZERO);
        for (number, frame) in in_order {
            let start = *starts.entry(number).or_insert((free_from + frame.lead).max(period * number as u32));
            let ends = frame.events(number, start, &self.names).map(|event| event.start + event.length);
            free_from = ends.fold(start, Duration::max) + Duration::from_micros(1);
        }
        self.worst_frames.iter().flat_map(move |(number, frame)| frame.events(*number, starts[number], &self.names))
    }
}

/// Takes a run's frames in order, and makes its [`Timings`].
pub struct TimingsBuilder {
    table: Table,
    /// By operation and lane.
    operations: BTreeMap<(Name, Name), Sum>,
    jobs: BTreeMap<Name, Sum>,
    times: TimesBuilder,
    frames_over_budget: u64,
    overrun_count: u64,
    overruns: Longest<(usize, StepTime)>,
    busiest_frames: Longest<(usize, Option<StepTime>)>,
    worst_frames: Longest<(usize, FrameRecord)>,
}

impl TimingsBuilder {
    pub fn new(schema: Schema) -> Self {
        let (lane_us, counters) = (vec![Vec::new(); schema.lanes.len()], vec![Vec::new(); schema.counters.len()]);
        Self {
            table: Table {
                gpu_us: vec![Vec::new(); schema.gpu_passes.len()],
                schema,
                rows: Vec::new(),
                lane_us,
                counters,
            },
            times: TimesBuilder::default(),
            operations: BTreeMap::new(),
            jobs: BTreeMap::new(),
            frames_over_budget: 0,
            overrun_count: 0,
            overruns: Longest::new(OVERRUNS_KEPT),
            busiest_frames: Longest::new(OVERRUNS_KEPT),
            worst_frames: Longest::new(FRAMES_KEPT),
        }
    }

    /// # Panics
    /// If the frame does not have the schema's number of lanes and of counters.
    pub fn add(&mut self, frame: &FrameRecord) {
        let (row, table) = (self.table.rows.len(), &mut self.table);
        let number = table.schema.first_frame + row;
        let widths = (frame.lane_us.len(), frame.counters.len());
        assert_eq!(widths, (table.lane_us.len(), table.counters.len()), "lanes and counters must match the schema");
        table.rows.push(frame.row);
        table.lane_us.iter_mut().zip(&frame.lane_us).for_each(|(column, us)| column.push(*us));
        table.counters.iter_mut().zip(&frame.counters).for_each(|(column, count)| column.push(*count));
        table.gpu_us.iter_mut().for_each(|column| column.push(None));
        if let Some(gpu) = &frame.gpu
            && let Some(timed) = row.checked_sub(gpu.frames_ago as usize)
        {
            table.gpu_us.iter_mut().zip(&gpu.pass_us).for_each(|(column, us)| column[timed] = Some(*us));
        }
        self.times.add(frame);
        for step in &frame.steps {
            self.operations.entry((step.operation, step.lane)).or_default().add(step.us, step.units);
            if step.us > table.schema.ceiling_us as f32 {
                self.overrun_count += 1;
                self.overruns.offer(step.us, || (number, *step));
            }
        }
        for &(name, us) in &frame.job_us {
            self.jobs.entry(name).or_default().add(us, 0);
        }
        let streaming_us = frame.steps_us() + frame.between_steps_us;
        self.frames_over_budget += u64::from(streaming_us > table.schema.budget_us as f32);
        self.busiest_frames.offer(streaming_us, || (number, costliest_step(&frame.steps)));
        self.worst_frames.offer(frame.row.frame_us, || (number, frame.clone()));
    }

    /// The frames were the minima of so many `replays`, and `names` has their names.
    pub fn finish(self, mut names: Names, terms: Terms, replays: u32) -> Timings {
        // Streaming can be slow in a frame that performs no step.
        let none = names.intern("none");
        let no_step = StepTime { operation: none, lane: none, ..StepTime::default() };
        let hotspot = |us, frame, step: StepTime| Hotspot { frame, step: step.location(&names, terms), us };
        let operation = |(&(name, lane), sum): (&(Name, Name), &Sum)| OperationTotal {
            name: names[name].to_owned(),
            lane: names[lane].to_owned(),
            steps: sum.count,
            units: sum.units,
            total_us: sum.rounded_total_us(),
            max_us: sum.max_us,
        };
        let job = |(&name, sum): (&Name, &Sum)| JobTotal {
            name: names[name].to_owned(),
            total_us: sum.rounded_total_us(),
            max_us: sum.max_us,
        };
        let mut ops: Vec<_> = self.operations.iter().map(operation).collect();
        ops.sort_by(|a, b| b.max_us.total_cmp(&a.max_us));
        let mut jobs: Vec<_> = self.jobs.iter().map(job).collect();
        jobs.sort_by(|a, b| b.total_us.total_cmp(&a.total_us));
        let quantiles = |time: fn(&Row) -> f32| Quantiles::of(self.table.rows.iter().map(time));
        let is_kept = |rank: usize, us: f32| rank < FRAMES_KEPT || us > self.table.schema.budget_us as f32;
        let busiest_frames = self.busiest_frames.items.into_iter().enumerate();
        let busiest_frames = busiest_frames.filter_map(|(rank, item)| is_kept(rank, item.0).then_some(item));
        let gpu_totals = Vec::from_iter((0..self.table.rows.len()).filter_map(|frame| self.table.gpu_total_us(frame)));
        let passes = self.table.schema.gpu_passes.iter().zip(&self.table.gpu_us).filter(|_| !gpu_totals.is_empty());
        let [frame_us, stream_us] = [quantiles(|row| row.frame_us), quantiles(|row| row.stream_us)];
        let gpu_us = (!gpu_totals.is_empty()).then(|| Quantiles::of(gpu_totals.iter().copied()));
        let gpu_passes_us =
            BTreeMap::from_iter(passes.map(|(name, us)| (name.clone(), Quantiles::of(us.iter().flatten().copied()))));
        let wholes = [("frame", frame_us), ("streaming", stream_us)].into_iter().chain(gpu_us.map(|us| ("gpu", us)));
        let compared = wholes.flat_map(|(name, quantiles)| quantiles.named(name));
        let compared = compared.chain(gpu_passes_us.iter().map(|(pass, us)| (format!("gpu pass {pass}: p50"), us.p50)));
        Timings {
            times: self.times.finish(&names, compared.collect()),
            budget_us: self.table.schema.budget_us,
            ceiling_us: self.table.schema.ceiling_us,
            replays,
            frames: self.table.rows.len(),
            frame_us,
            stream_us,
            gpu_us,
            gpu_passes_us,
            gpu_wait_us: quantiles(|row| row.gpu_wait_us),
            parallel: Parallel { work_us: quantiles(|row| row.work_us).p50, span_us: quantiles(|row| row.span_us).p50 },
            ops,
            jobs,
            frames_over_budget: self.frames_over_budget,
            overrun_count: self.overrun_count,
            overruns: self.overruns.items.into_iter().map(|(us, (frame, step))| hotspot(us, frame, step)).collect(),
            busiest_frames: busiest_frames
                .map(|(us, (frame, step))| hotspot(us, frame, step.unwrap_or(no_step)))
                .collect(),
            worst_frames: self.worst_frames.items.into_iter().map(|(_, frame)| frame).collect(),
            table: self.table,
            names,
            terms,
        }
    }
}

/// The longest step of the operation that took most of the frame.
pub(crate) fn costliest_step(steps: &[StepTime]) -> Option<StepTime> {
    let mut totals = BTreeMap::<Name, f32>::new();
    for step in steps {
        *totals.entry(step.operation).or_default() += step.us;
    }
    let cost = |step: &StepTime| (totals[&step.operation], step.us);
    steps.iter().copied().reduce(|worst, step| if cost(&step) > cost(&worst) { step } else { worst })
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

    /// To the nanosecond, past which the digits are only rounding errors.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        frame::{GpuTimes, frame_of_steps},
        schema::TEST_TERMS,
    };
    use serde_json::json;

    fn start() -> (TimingsBuilder, Names) {
        (TimingsBuilder::new(Schema { budget_us: 2000, ceiling_us: 250, ..Schema::default() }), Names::default())
    }

    #[test]
    fn quantiles_are_by_nearest_rank() {
        let times = (1..=2000).rev().map(|time| time as f32);
        assert_eq!(Quantiles::of(times), Quantiles { p50: 1000.0, p99: 1980.0, p999: 1998.0, max: 2000.0 });
        assert_eq!(Quantiles::of([7.0].into_iter()), Quantiles { p50: 7.0, p99: 7.0, p999: 7.0, max: 7.0 });
    }

    #[test]
    fn a_frame_can_be_the_busiest_without_a_step() {
        let (mut builder, mut names) = start();
        builder.add(&frame_of_steps(&[100], &mut names));
        builder.add(&FrameRecord { between_steps_us: 5000.0, ..frame_of_steps(&[], &mut names) });
        let busiest = &builder.finish(names, TEST_TERMS, 1).busiest_frames[0];
        assert_eq!((busiest.frame, busiest.us, busiest.step.operation.as_str()), (1, 5000.0, "none"));
    }

    #[test]
    fn long_frames_do_not_overlap_in_the_trace() {
        let (mut builder, mut names) = start();
        for length_us in [40_000, 90_000, 10] {
            builder.add(&frame_of_steps(&[length_us], &mut names));
        }
        let timings = builder.finish(names, TEST_TERMS, 1);
        let frames = timings.events(Duration::from_millis(16)).filter(|event| event.name == "frame");
        assert_eq!(Vec::from_iter(frames.map(|event| event.start.as_millis())), [40, 0, 130]);
    }

    #[test]
    fn gpu_times_go_to_the_frame_that_they_are_of() {
        let schema = Schema { gpu_passes: vec!["shadows".into(), "world".into()], ..Schema::default() };
        let (mut builder, late) = (TimingsBuilder::new(schema), GpuTimes { frames_ago: 2, pass_us: vec![1.0, 20.0] });
        [None, Some(late.clone()), None, Some(late)]
            .into_iter()
            .for_each(|gpu| builder.add(&FrameRecord { gpu, ..FrameRecord::default() }));
        let timings = builder.finish(Names::default(), TEST_TERMS, 1);
        assert_eq!(timings.table.gpu_us[1], [None, Some(20.0), None, None]);
        assert_eq!((timings.gpu_us.unwrap().p50, timings.gpu_passes_us["shadows"].max), (21.0, 1.0));
        let compared = &timings.times.quantiles_us;
        assert_eq!((compared["gpu: worst"], compared["gpu pass world: p50"]), (21.0, 20.0));
        assert_eq!(start().0.finish(Names::default(), TEST_TERMS, 1).gpu_us, None);
    }

    #[test]
    fn every_overrun_is_counted_and_the_longest_are_kept() {
        let (mut builder, mut names) = start();
        for frame in 0..1500 {
            builder.add(&frame_of_steps(&[250, 251 + frame], &mut names));
        }
        let timings = builder.finish(names, TEST_TERMS, 1);
        assert_eq!((timings.overrun_count, timings.overruns.len()), (1500, OVERRUNS_KEPT));
        let longest = json!({"frame": 1499, "lane": "near", "op": "publish", "tile": "#7", "subject": "tile #7", "cursor": 1, "us": 1750.0});
        assert_eq!(json!(timings.overruns[0]), longest);
        assert_eq!((timings.busiest_frames[0].us, timings.worst_frames.len()), (2000.0, FRAMES_KEPT));
        assert_eq!((timings.ops[0].steps, timings.ops[0].max_us), (3000, 1750.0));
    }
}
