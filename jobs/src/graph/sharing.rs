//! Decides from the frames before whether a frame is worth sharing with workers, and whether to time its jobs.

use std::time::Duration;

/// About what it costs the caller to wake a worker.
const WAKE_COST: Duration = Duration::from_micros(5);

/// About what it costs to pass a job to another core: a few cache lines have to follow it.
const HANDOVER_COST: Duration = Duration::from_nanos(250);

/// About how long a parked worker takes to start.
const WAKE_LATENCY: Duration = Duration::from_micros(30);

/// A frame that begins alone is shared once it has run for this long, whatever was expected of it.
const ALONE_TIME_MAX: Duration = Duration::from_micros(400);

/// Timing a frame and learning from it costs about 1% of the first, and of the second for each job. Frames that are
/// shorter than that are timed only now and then.
const TIMED_FRAME_MIN: Duration = Duration::from_micros(300);
const TIMED_JOB_MIN: Duration = Duration::from_micros(10);

/// The most frames in a row that are not timed, while sharing might pay.
const UNTIMED_FRAMES_MAX: u32 = 15;

/// When the caller asks the workers for help. The result is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing {
    /// From the start, if sharing the last frame would have saved more than it costs. Otherwise the caller begins alone,
    /// in declaration order, and shares the rest if the frame turns out much longer than the last.
    #[default]
    WhenItPays,
    /// In every frame.
    Always,
}

/// How much of a frame could have run at the same time.
#[derive(Clone, Copy, Default)]
pub(super) struct Parallelism {
    /// The time in all jobs and chunks.
    pub(super) work: Duration,
    /// The longest path, on which a chunked job counts as its longest chunk.
    pub(super) span: Duration,
    /// The time in jobs that only the caller can run.
    pub(super) pinned: Duration,
}

fn overhead(jobs: u32) -> Duration {
    WAKE_COST + HANDOVER_COST * jobs
}

pub(super) struct SharingPolicy {
    sharing: Sharing,
    /// How many workers the last timed frame could have kept busy, or 0 if sharing it did not pay.
    useful_workers: usize,
    last_duration: Duration,
    /// How many more frames may go by before one is timed.
    frames_until_timed: u32,
}

impl SharingPolicy {
    pub(super) fn new(sharing: Sharing) -> Self {
        Self { sharing, useful_workers: usize::MAX, last_duration: Duration::ZERO, frames_until_timed: 0 }
    }

    /// How many workers the next frame should begin with, at most.
    pub(super) fn workers(&self) -> usize {
        if self.sharing == Sharing::Always { usize::MAX } else { self.useful_workers }
    }

    pub(super) fn wants_times(&self, jobs: u32) -> bool {
        let might_pay = self.workers() > 0 || self.last_duration > overhead(jobs);
        might_pay && (self.frames_until_timed == 0 || self.last_duration > TIMED_FRAME_MIN + TIMED_JOB_MIN * jobs)
    }

    /// How long a frame that begins alone may stay alone.
    pub(super) fn time_alone(&self, jobs: u32) -> Duration {
        ALONE_TIME_MAX.min(2 * self.last_duration) + overhead(jobs)
    }

    pub(super) fn after_untimed_frame(&mut self, duration: Duration) {
        // A frame that is much longer may have a new long job, which the next should start early.
        let has_grown = duration > std::mem::replace(&mut self.last_duration, duration) * 5 / 4;
        self.frames_until_timed = if has_grown { 0 } else { self.frames_until_timed.saturating_sub(1) };
    }

    pub(super) fn after_timed_frame(&mut self, duration: Duration, frame: Parallelism, jobs: u32, threads: usize) {
        let Parallelism { work, span, pinned } = frame;
        let saving = work.saturating_sub(span.max(pinned).max(work / threads as u32));
        // Workers also start late and with cold caches, which takes a part of the saving from a short frame.
        let pays = saving > overhead(jobs) + WAKE_LATENCY.min(work / 8);
        self.useful_workers = if pays { (work.div_duration_f32(WAKE_LATENCY) as usize).max(1) } else { 0 };
        (self.last_duration, self.frames_until_timed) = (duration, UNTIMED_FRAMES_MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workers_after(work: u64, span: u64, pinned: u64, jobs: u32) -> usize {
        let [work, span, pinned] = [work, span, pinned].map(Duration::from_micros);
        let mut policy = SharingPolicy::new(Sharing::WhenItPays);
        policy.after_timed_frame(work, Parallelism { work, span, pinned }, jobs, 16);
        policy.workers()
    }

    #[test]
    fn only_a_frame_that_is_both_long_and_wide_is_shared() {
        assert_eq!(workers_after(20, 2, 0, 100), 0, "its jobs are too small");
        assert_eq!(workers_after(300, 280, 0, 40), 0, "it is nearly a chain");
        assert_eq!(workers_after(300, 50, 280, 40), 0, "it is nearly all pinned");
        assert_eq!(workers_after(100, 5, 0, 4), 3);
        assert!(workers_after(3000, 300, 200, 40) >= 15);
    }
}
