//! Which frames the GPU has completed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::Device;

/// Under the virtual clock a frame completes exactly this many frames after it was recorded.
pub(crate) const LATENCY_FRAMES: u64 = 2;

/// Counts submitted frames from 1. Frame 0 was complete before the renderer existed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FrameNumber(pub u64);

#[derive(Default)]
pub(crate) struct Fences {
    submitted: FrameNumber,
    /// The latest submissions, newest first.
    recent: [Option<wgpu::SubmissionIndex>; LATENCY_FRAMES as usize],
    completed: Arc<AtomicU64>,
}

impl Fences {
    /// The frame that is being recorded.
    pub fn current(&self) -> FrameNumber {
        FrameNumber(self.submitted.0 + 1)
    }

    /// Ends the current frame with `submission`.
    pub fn signal(&mut self, queue: &wgpu::Queue, submission: wgpu::SubmissionIndex) {
        self.submitted = self.current();
        self.recent.rotate_right(1);
        self.recent[0] = Some(submission);
        let (completed, frame) = (Arc::clone(&self.completed), self.submitted.0);
        // Relaxed is enough: wgpu itself synchronises access to the GPU's memory.
        queue.on_submitted_work_done(move || _ = completed.fetch_max(frame, Ordering::Relaxed));
    }

    /// The latest frame that is complete by now.
    pub fn poll(&self, device: &Device) -> FrameNumber {
        device.poll(wgpu::PollType::Poll);
        FrameNumber(self.completed.load(Ordering::Relaxed))
    }

    /// Waits for `frame`, or for the oldest that is remembered if that is later.
    pub fn wait_for(&self, frame: FrameNumber, device: &Device) {
        let age = self.submitted.0.saturating_sub(frame.0).min(LATENCY_FRAMES - 1);
        if let Some(due) = &self.recent[age as usize] {
            device.poll(wgpu::PollType::Wait { submission_index: Some(due.clone()), timeout: None });
        }
    }

    /// Waits for the frame `LATENCY_FRAMES` before the current one, and returns it even if a later one is complete.
    pub fn wait(&self, device: &Device) -> FrameNumber {
        let due = FrameNumber(self.current().0.saturating_sub(LATENCY_FRAMES));
        if due > FrameNumber(0) {
            self.wait_for(due, device);
        }
        due
    }
}
