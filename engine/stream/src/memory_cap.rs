//! What streaming does when an upload finds no room below the cap on GPU memory.
//!
//! The upload waits, so its landblock or object is not shown. Meanwhile the assets that nothing uses are evicted. If that
//! is not enough, the log says so, and a teleport that waits for it fails.

use landfall_world::Assets;

use crate::reveal::Missing;
use crate::state::State;

/// Released memory comes back with its frame's fence, and at most three frames are in flight.
const STUCK_FRAMES_MAX: u32 = 10;

#[derive(Default)]
pub(crate) struct MemoryCap {
    pub is_reached: bool,
    /// For how many frames it has been reached with nothing left to release.
    stuck_frames: u32,
}

impl State {
    /// How much of the assets that nothing pins is kept.
    pub fn idle_bytes_max(&self) -> u64 {
        if self.memory_cap.is_reached { 0 } else { self.settings.idle_asset_bytes }
    }

    /// Call it once a frame, after the lanes.
    pub fn watch_memory_cap(&mut self, assets: &Assets) {
        let is_stuck = self.memory_cap.is_reached
            && self.controller.detach_cursor == 0
            && self.retirements.blocks().len() == 0
            && self.loader.next_unpin().is_none()
            && assets.next_to_evict(0).is_none();
        self.memory_cap.stuck_frames = if is_stuck { self.memory_cap.stuck_frames.saturating_add(1) } else { 0 };
        if self.memory_cap.stuck_frames == STUCK_FRAMES_MAX {
            log::warn!("{}", Missing::GpuMemory);
        }
        let is_ready = self.reveal.as_ref().is_some_and(|reveal| reveal.teleport.readiness.is_all());
        if self.memory_cap.stuck_frames >= STUCK_FRAMES_MAX && !is_ready {
            self.fail(Missing::GpuMemory);
        }
    }
}
