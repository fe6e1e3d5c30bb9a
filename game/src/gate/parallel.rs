//! Part four: whether a heavy frame can still use many cores.
//!
//! A speedup can be timed only on idle cores, which a gate cannot count on. Work over span bounds the speedup on any
//! number of cores, and one thread can measure it, so that is what is held. The frame is then played with a worker too.

use super::verdict::Finding;
use crate::report::Report;

/// The figure's name in the baseline, which holds whole numbers.
pub(super) const FIGURE: &str = "parallel: work_over_span_percent";
/// Work over span is a ratio of times, and processors differ in which jobs they are good at.
const FALL_MAX_PERCENT: u64 = 25;
/// On a machine whose other cores are busy, a worker gains nothing and costs a little. This is more than that.
const WORKER_SLOWDOWN_MAX: f32 = 1.5;
/// The figures are medians over the frames, which few interruptions move. But a shared host can run at half speed for
/// several seconds, and the replays have to outlast that.
const REPLAYS_MAX: u32 = 30;
/// The number of replays from which `--update` takes the baseline's figure.
pub(super) const REPLAYS_FOR_A_BASELINE: u32 = 2;

pub(super) fn work_over_span_percent(report: &Report) -> u64 {
    (100.0 * report.timings.parallel.work_over_span()).round() as u64
}

/// `alone` is the run without workers.
pub(super) fn work_over_span_finding(alone: &Report, baseline_percent: u64) -> Option<Finding> {
    let (percent, limit) =
        (work_over_span_percent(alone), baseline_percent.saturating_mul(100 - FALL_MAX_PERCENT) / 100);
    let [now, limit_ratio, before] = [percent, limit, baseline_percent].map(|percent| percent as f64 / 100.0);
    let parallel = alone.timings.parallel;
    (percent < limit).then(|| {
        Finding(format!(
            "work over span is {now:.2} ({:.0} us over {:.0} us), below the limit of {limit_ratio:.2}; the baseline \
             has {before:.2}",
            parallel.work_us, parallel.span_us
        ))
    })
}

/// `shared` is the run with a worker.
pub(super) fn worker_finding(shared: &Report, alone_us: f32) -> Option<Finding> {
    let (shared_us, limit_us) = (shared.timings.frame_us.p50, WORKER_SLOWDOWN_MAX * alone_us);
    (shared_us > limit_us).then(|| {
        Finding(format!(
            "the median frame takes {shared_us:.0} us with a worker and {alone_us:.0} us without, past the limit of \
             {limit_us:.0} us"
        ))
    })
}

/// Whether to stop replaying: the check passes, or it still fails after the last replay.
pub(super) fn is_decided(report: &Report, finding: Option<Finding>) -> bool {
    finding.is_none() || report.timings.replays >= REPLAYS_MAX
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{RunResult, TERMS, schema};
    use landfall_measure::{FrameRecord, Names, Row, TimingsBuilder};

    /// Each frame as its work and its span, played by one thread.
    fn report(frames: &[(f32, f32)]) -> Report {
        let schema = schema(&Default::default());
        let mut frame = FrameRecord::default();
        (frame.lane_us, frame.counters) = (vec![0.0; schema.lanes.len()], vec![0; schema.counters.len()]);
        let mut builder = TimingsBuilder::new(schema);
        for &(work_us, span_us) in frames {
            frame.row = Row { frame_us: work_us, work_us, span_us, ..Row::default() };
            builder.add(&frame);
        }
        Report::new(RunResult::default(), builder.finish(Names::default(), TERMS, 1), 1.0)
    }

    #[test]
    fn a_fall_of_more_than_a_quarter_fails_and_interrupted_frames_do_not() {
        assert_eq!(work_over_span_finding(&report(&[(1200.0, 200.0)]), 800), None);
        let fallen = "work over span is 5.97 (1200 us over 201 us), below the limit of 6.00; the baseline has 8.00";
        assert_eq!(work_over_span_finding(&report(&[(1200.0, 201.0)]), 800), Some(Finding(fallen.into())));
        let interrupted = [(1600.0, 200.0), (9600.0, 8200.0), (1600.0, 200.0), (5600.0, 4200.0), (1600.0, 200.0)];
        assert_eq!(work_over_span_finding(&report(&interrupted), 800), None);
    }

    #[test]
    fn a_worker_need_not_gain_but_must_not_cost_half_the_frame_again() {
        let fails = |shared_us| worker_finding(&report(&[(shared_us, 100.0)]), 1000.0).is_some();
        assert_eq!([600.0, 1500.0, 1501.0].map(fails), [false, false, true]);
    }
}
