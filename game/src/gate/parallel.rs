//! Whether a heavy frame can still use many cores.
//!
//! A speedup can be timed only on idle cores, which a gate cannot count on. Work over span bounds the speedup on any
//! number of cores, and one thread can measure it, so that is what is held. The frame is then played with a worker too.

use landfall_measure::{
    Timings,
    compare::{Figure, Tolerance, Unit},
};

/// Work over span is a ratio of times, and processors differ in which jobs they are good at.
const TOLERANCE: Tolerance = Tolerance::Content { percent: 25 };
/// On a machine whose other cores are busy, a worker gains nothing and costs a little. This is more than that.
const WORKER_SLOWDOWN_MAX: f32 = 1.5;
/// A shared host can run at half speed for several seconds, and the replays have to outlast that.
pub(super) const REPLAYS_MAX: u32 = 30;

/// The work over span that a tenth of the frames reach, in a run without workers.
///
/// A span is made of each job's longest chunk, so any stall or cache miss lengthens it, and on a busy machine most
/// frames have one. Noise then lowers the median by a third. It hardly ever raises a frame's ratio, so the best frames
/// show the graph itself, while a job that has become serial lowers them too.
pub(super) fn work_over_span(alone: &Timings) -> Figure {
    let percent = |work_us: f32, span_us: f32| (100.0 * work_us / span_us.max(f32::EPSILON)).round() as u64;
    let mut frames = Vec::from_iter(alone.rows().iter().map(|row| percent(row.work_us, row.span_us)));
    frames.sort_unstable();
    let value = frames.get(frames.len() * 9 / 10).copied().unwrap_or(0);
    Figure::new("parallel: work_over_span_percent", value, Unit::Count, TOLERANCE)
}

/// `shared` is the run with a worker.
pub(super) fn worker_finding(shared: &Timings, alone_us: f32) -> Option<String> {
    let (shared_us, limit_us) = (shared.frame_us.p50, WORKER_SLOWDOWN_MAX * alone_us);
    (shared_us > limit_us).then(|| {
        format!(
            "the median frame takes {shared_us:.0} us with a worker and {alone_us:.0} us without ({:+.0}%), past the \
             limit of {limit_us:.0} us",
            (shared_us / alone_us - 1.0) * 100.0
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TERMS;
    use landfall_measure::{FrameRecord, Names, Row, Schema, TimingsBuilder};

    /// Each frame as its work and its span, played by one thread.
    fn timings(frames: impl IntoIterator<Item = (f32, f32)>) -> Timings {
        let (mut builder, mut frame) = (TimingsBuilder::new(Schema::default()), FrameRecord::default());
        for (work_us, span_us) in frames {
            frame.row = Row { frame_us: work_us, work_us, span_us, ..Row::default() };
            builder.add(&frame);
        }
        builder.finish(Names::default(), TERMS, 1)
    }

    #[test]
    fn stalls_in_four_frames_of_five_do_not_lower_work_over_span_and_a_serial_job_does() {
        let with_stalls = |span_us: f32| {
            let stalls = [300.0, 40.0, 0.0, 4000.0, 90.0].into_iter().cycle().take(100);
            work_over_span(&timings(stalls.map(|stall_us| (1600.0 + stall_us, span_us + stall_us)))).value
        };
        assert_eq!([200.0, 400.0].map(with_stalls), [800, 400]);
    }

    #[test]
    fn a_worker_need_not_gain_but_must_not_cost_half_the_frame_again() {
        let fails = |shared_us| worker_finding(&timings([(shared_us, 100.0)]), 1000.0).is_some();
        assert_eq!([600.0, 1500.0, 1501.0].map(fails), [false, false, true]);
    }
}
