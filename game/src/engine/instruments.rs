//! What Tracy is shown besides zones: plots, and a frame for each portal.

use landfall_archive::Generation;
use landfall_jobs::telemetry::{self, FrameSet, Plot};
use landfall_stream::{Outcome, lanes};

use super::{FrameStats, Parts};

pub struct Instruments {
    /// Each lane's microseconds and backlog.
    lanes: [[Plot; 2]; 4],
    uploaded: Plot,
    near_blocks: Plot,
    far_blocks: Plot,
    cpu_bytes: Plot,
    gpu_bytes: Plot,
    portals: FrameSet,
    /// The portal whose frame is open.
    pending: Option<Generation>,
}

impl Instruments {
    pub fn new() -> Self {
        Self {
            lanes: lanes::ALL.map(|lane| ["us", "backlog"].map(|what| Plot::new(&format!("{} {what}", lane.name())))),
            uploaded: Plot::new("bytes uploaded"),
            near_blocks: Plot::new("near blocks"),
            far_blocks: Plot::new("far blocks"),
            cpu_bytes: Plot::new("cpu bytes"),
            gpu_bytes: Plot::new("gpu bytes"),
            portals: FrameSet::new("portal"),
            pending: None,
        }
    }

    pub fn after_frame(&mut self, stats: &FrameStats, parts: &Parts) {
        let pending = parts.streamer.passage().filter(|passage| passage.outcome == Outcome::Pending);
        // A viewer that attaches in mid-portal must see that frame begin: it gives up on one that only ends.
        let pending = pending.map(|passage| passage.generation).filter(|_| telemetry::is_connected());
        if std::mem::replace(&mut self.pending, pending) != pending {
            if pending.is_some() { self.portals.begin() } else { self.portals.end() }
        }
        if !telemetry::is_connected() {
            return;
        }
        let streaming = parts.streamer.diagnostics();
        for (lane, [time, backlog]) in lanes::ALL.into_iter().zip(self.lanes) {
            time.set(streaming.lane_use(lane).real.as_secs_f64() * 1e6);
            backlog.set(streaming.lane_backlog(lane) as f64);
        }
        let uploaded: u64 = lanes::ALL.map(|lane| streaming.lane_use(lane).counted[lanes::UPLOADED]).iter().sum();
        let near_blocks = parts.world.buckets.iter().filter(|bucket| bucket.near.is_some()).count();
        self.uploaded.set(uploaded as f64);
        self.near_blocks.set(near_blocks as f64);
        self.far_blocks.set((parts.world.buckets.iter().count() - near_blocks) as f64);
        self.cpu_bytes.set(stats.cpu_bytes as f64);
        self.gpu_bytes.set(stats.gpu_bytes as f64);
    }
}
