//! What the performance overlay shows: the flight recorder, and the state of streaming.

use crate::report::frame_events;
use landfall_measure::{FlightRecorder, FrameTimes};
use landfall_runtime::EngineView;
use landfall_space::BlockId;
use landfall_stream::{BlockStatus, Diagnostics, lanes};
use std::time::Duration;

/// Every array of lanes here is in the order of [`lanes::ALL`].
pub const LANES: usize = lanes::ALL.len();

#[derive(Default)]
pub struct PerformanceMonitor {
    pub flight: FlightRecorder<LANES>,
    pub streaming: StreamingSnapshot,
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
        self.flight.record(times, frame_events(engine, &[]), streaming.settings().step_ceiling);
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
