//! Part two: real time, as the minimum over replays.
//!
//! A minimum only falls. So the first replay that leaves everything inside its limit proves a pass, and more are
//! played only while something is outside. An interruption hits another step each time, while a slow step stays slow.

use super::verdict::{Finding, Judgement};
use crate::report::Report;
use landfall_measure::Hotspot;

/// How much slower the gate's machine may be than one on which the budget holds.
pub(super) const MARGIN: f32 = 2.0;
/// On a busy machine, a step that wakes a builder can lose its core in every second replay. A route has a few dozen
/// such steps, so chance alone interrupts one of them this many times in a row in under one gate in 10,000.
const REPLAYS_MAX: u32 = 20;
/// A route that has passed is replayed this often while it seems over budget, so that its report shows less noise.
const REPLAYS_FOR_THE_REPORT: u32 = 3;

pub(super) fn is_decided(report: &Report) -> bool {
    if report.is_within(report.limits()) {
        !report.seems_over_budget() || report.timings.replays >= REPLAYS_FOR_THE_REPORT
    } else {
        report.timings.replays >= REPLAYS_MAX || report.has_slow_operation()
    }
}

pub(super) fn judge(report: &Report, reproduction: String) -> Judgement {
    let timings = &report.timings;
    let longest_step = timings.ops.first().map_or(0.0, |op| op.max_us);
    let busiest_frame = timings.busiest_frames.first().map_or(0.0, |frame| frame.us);
    let count = timings.replays;
    let remark = format!("streaming at most {busiest_frame:.0} us, a step {longest_step:.0} us, after replay {count}");
    Judgement::of(findings(report), reproduction, remark)
}

fn findings(report: &Report) -> Vec<Finding> {
    let finding = |hotspot: &Hotspot, what: &str, limit_us: f32| {
        Finding(format!("{hotspot}: {what} took {:.0} us, past the limit of {limit_us} us", hotspot.us))
    };
    let limits = report.limits();
    let steps = report.steps_past(limits).map(|step| finding(step, "the step", limits.step_us));
    steps
        .chain(report.frames_past(limits).map(|frame| finding(frame, "the frame's streaming", limits.stream_us)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{RunResult, TERMS, schema};
    use landfall_measure::{Event, EventKind, FrameRecord, Names, TimingsBuilder};
    use std::time::Duration;

    /// One frame with steps of these lengths.
    fn report(steps_us: &[u64], replays: u32) -> Report {
        let step = |(cursor, &us)| {
            let kind = EventKind::Step { lane: "near", subject: 0, cursor, units: 1, deferred: Duration::ZERO };
            Event { name: "publish", kind, thread: 0, start: Duration::ZERO, length: Duration::from_micros(us) }
        };
        let (mut frame, mut names) = (FrameRecord::default(), Names::default());
        frame.set_events((0..).zip(steps_us).map(step), &mut names);
        let schema = schema(&Default::default());
        (frame.lane_us, frame.counters) = (vec![0.0; schema.lanes.len()], vec![0; schema.counters.len()]);
        let mut builder = TimingsBuilder::new(schema);
        builder.add(&frame);
        Report::new(RunResult::default(), builder.finish(names, TERMS, replays), MARGIN)
    }

    #[test]
    fn steps_and_frames_fail_just_past_twice_their_limits() {
        assert_eq!(findings(&report(&[500; 8], 1)), []);
        let step = "frame 0, lane near, operation publish, block 0000, cursor 1: the step took 501 us, past the limit of 500 us";
        assert_eq!(findings(&report(&[10, 501], 1)), [Finding(step.into())]);
        let [frame] = &findings(&report(&[445; 9], 1))[..] else { panic!("the frame alone is at fault") };
        assert!(frame.0.ends_with("the frame's streaming took 4005 us, past the limit of 4000 us"));
    }

    #[test]
    fn a_report_says_over_budget_exactly_when_the_gate_fails() {
        for steps_us in [&[100; 8][..], &[400], &[240; 12], &[501], &[240; 17]] {
            let report = report(steps_us, REPLAYS_MAX);
            assert_eq!(
                report.summary().to_string().contains("Over budget"),
                !findings(&report).is_empty(),
                "{steps_us:?}"
            );
        }
    }

    #[test]
    fn only_a_pattern_fails_before_the_last_replay() {
        let mut one_spike = [10; 20];
        one_spike[7] = 50_000;
        assert!(!is_decided(&report(&one_spike, REPLAYS_MAX - 1)) && is_decided(&report(&one_spike, REPLAYS_MAX)));
        assert!(!is_decided(&report(&[600; 20], 2)) && is_decided(&report(&[600; 20], 3)));
    }
}
