//! The plots that Tracy shows under the zones.

use landfall_jobs::telemetry::{self, Plot};
use landfall_stream::lanes;

use crate::resident;
use crate::resources::Resources;
use crate::view::FrameStats;

pub(crate) struct Plots {
    /// Each lane's microseconds and backlog.
    lanes: [[Plot; 2]; lanes::ALL.len()],
    uploaded: Plot,
    near_blocks: Plot,
    far_blocks: Plot,
    cpu_bytes: Plot,
    gpu_bytes: Plot,
    gpu_wait: Plot,
    draw_calls: Plot,
    triangles: Plot,
}

impl Plots {
    pub fn new() -> Self {
        Self {
            lanes: lanes::ALL.map(|lane| ["us", "backlog"].map(|what| Plot::new(&format!("{} {what}", lane.name())))),
            uploaded: Plot::new("bytes uploaded"),
            near_blocks: Plot::new("near blocks"),
            far_blocks: Plot::new("far blocks"),
            cpu_bytes: Plot::new("cpu bytes"),
            gpu_bytes: Plot::new("gpu bytes"),
            gpu_wait: Plot::new("gpu wait us"),
            draw_calls: Plot::new("draw calls"),
            triangles: Plot::new("triangles"),
        }
    }

    pub fn after_frame(&self, stats: &FrameStats, resources: &Resources) {
        if !telemetry::is_connected() {
            return;
        }
        let streaming = resources.streamer.diagnostics();
        for (lane, [time, backlog]) in lanes::ALL.into_iter().zip(self.lanes) {
            time.set(streaming.lane_use(lane).real.as_secs_f64() * 1e6);
            backlog.set(streaming.lane_backlog(lane) as f64);
        }
        let uploaded: u64 = lanes::ALL.map(|lane| streaming.lane_use(lane).counted[lanes::UPLOADED]).iter().sum();
        let [near_blocks, far_blocks] = resident::blocks(resources);
        self.uploaded.set(uploaded as f64);
        self.near_blocks.set(near_blocks as f64);
        self.far_blocks.set(far_blocks as f64);
        self.cpu_bytes.set(stats.cpu_bytes as f64);
        self.gpu_bytes.set(stats.gpu_bytes as f64);
        self.gpu_wait.set(resources.renderer.gpu_wait().as_secs_f64() * 1e6);
        self.draw_calls.set(resources.renderer.draw_counts().calls.into());
        self.triangles.set(resources.renderer.draw_counts().triangles as f64);
    }
}
