//! What the performance overlay shows: the flight recorder, and the state of streaming.

use crate::report::{Counter, frame_events};
use landfall_jobs::real_time;
use landfall_measure::{Event, FlightRecorder, FrameTimes, RECENT_FRAMES};
use landfall_render::{DrawCounts, GPU_PASSES};
use landfall_runtime::EngineView;
use landfall_space::BlockId;
use landfall_stream::{BlockStatus, Diagnostics, Outcome, Readiness, Wait, lanes};
use std::{collections::VecDeque, sync::LazyLock, time::Duration};

/// Every array of lanes here is in the order of [`lanes::ALL`].
pub const LANES: usize = lanes::ALL.len();

/// The names of the GPU's times in a trace.
static GPU_COUNTERS: LazyLock<[String; GPU_PASSES.len()]> =
    LazyLock::new(|| GPU_PASSES.map(|pass| format!("gpu_{pass}_us")));

#[derive(Default)]
pub struct PerformanceMonitor {
    pub flight: FlightRecorder<LANES>,
    pub streaming: StreamingSnapshot,
    /// Each of [`GPU_PASSES`] in the last frames that were timed, oldest first.
    pub gpu_times: VecDeque<[Duration; GPU_PASSES.len()]>,
    pub draws: DrawCounts,
    /// In use, of the world's data.
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
    marked: MarkedPortal,
}

/// How far the trace's marks have followed the latest portal.
#[derive(Default)]
struct MarkedPortal {
    /// It counts from 1.
    number: usize,
    readiness: Readiness,
    wait: Option<Wait>,
    has_ended: bool,
}

/// The state of streaming after the latest frame.
#[derive(Default)]
pub struct StreamingSnapshot {
    pub budget: Duration,
    pub backlogs: [usize; LANES],
    pub builds_in_flight: usize,
    pub blocks: Vec<(BlockId, BlockStatus)>,
    pub retiring: Vec<BlockId>,
}

impl PerformanceMonitor {
    /// Takes the frame that has just ended, which began `interval` after the one before.
    pub fn record(&mut self, interval: Duration, engine: EngineView) {
        let streaming = engine.streaming();
        let lanes = lanes::ALL.map(|lane| streaming.lane_use(lane).real);
        let [work, span] = [engine.stats().work, engine.stats().span];
        let times =
            FrameTimes { interval, frame: engine.stats().frame_time, work, span, gpu_wait: engine.gpu_wait(), lanes };
        let (now, gpu) = (real_time(), engine.gpu_times());
        let counter = move |name, value| Event::counter(name, now, value);
        let counters = Counter::ALL.map(|it| counter(it.name(), it.sample(engine)));
        let passes = GPU_COUNTERS.iter().map(String::as_str).zip(gpu.iter().flat_map(|gpu| gpu.passes));
        let gpu_counters =
            passes.chain([("gpu_wait_us", times.gpu_wait)]).map(|(name, time)| counter(name, time.as_micros() as u32));
        let events = frame_events(engine, &[]).chain(counters).chain(gpu_counters);
        self.flight.record(times, events, streaming.settings().step_ceiling);

        self.gpu_times.extend(gpu.map(|gpu| gpu.passes));
        self.gpu_times.drain(..self.gpu_times.len().saturating_sub(RECENT_FRAMES));
        (self.draws, self.cpu_bytes, self.gpu_bytes) =
            (engine.draw_counts(), engine.stats().cpu_bytes, engine.stats().gpu_bytes);
        self.mark_portal(engine, now);
    }

    /// Marks where a portal begins, what it waits for, each condition that it meets, and its end.
    fn mark_portal(&mut self, engine: EngineView, now: Duration) {
        let (Some(portal), marked) = (engine.portals().last(), &mut self.marked) else { return };
        let (teleport, mut mark) = (&portal.teleport, |text: String| self.flight.mark(text, now));
        if marked.number != engine.portals().len() {
            *marked = MarkedPortal { number: engine.portals().len(), ..MarkedPortal::default() };
            mark(format!("portal to {}", teleport.to));
        }
        let met = teleport.readiness.difference(std::mem::replace(&mut marked.readiness, teleport.readiness));
        met.iter_names().for_each(|(name, _)| mark(format!("ready: {}", name.to_lowercase())));
        match &teleport.outcome {
            Outcome::Pending if teleport.readiness.is_all() => {}
            Outcome::Pending => {
                let wait = engine.streaming().wait();
                if marked.wait.replace(wait) != Some(wait) {
                    mark(format!("portal waits for {}", wait.name()));
                }
            }
            _ if std::mem::replace(&mut marked.has_ended, true) => {}
            Outcome::Failed(missing) => mark(format!("portal failed: {missing}")),
            Outcome::Revealed | Outcome::Superseded => mark("portal revealed".to_owned()),
        }
    }

    /// Updates the snapshot. Its cost grows with the number of blocks, so call it only while the overlay shows.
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
}
