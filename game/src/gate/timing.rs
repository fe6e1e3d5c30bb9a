//! Part two: real time, as the minimum over replays.
//!
//! A minimum only falls. So the first replay that leaves everything inside its limit proves a pass, and more are
//! played only while something is outside. An interruption lands on another step each time; a slow step stays.

use super::{
    route::GateRoute,
    verdict::{Finding, Judgement},
};
use crate::report::Report;
use landfall_measure::{Hotspot, Timings};

/// How much slower the gate's machine may be than one on which the budget holds.
const MARGIN: f32 = 2.0;
/// On a crowded machine, a step that wakes a builder can lose its core in every second replay. A route has a few dozen
/// such steps, so chance alone strikes one of them this many times running in under one gate in 10,000.
const REPLAYS_MAX: u32 = 20;
/// After this many, an operation whose mean step is past the limit is failed without waiting for the rest.
const REPLAYS_FOR_A_PATTERN: u32 = 3;
/// Fewer slow steps than this could still be chance.
const STEPS_FOR_A_PATTERN: u64 = 8;

/// Whether further replays could no longer change the judgement.
pub(super) fn is_decided(report: &Report) -> bool {
    findings(&report.timings).is_empty() || is_certain(&report.timings)
}

pub(super) fn judge(report: &Report, route: &GateRoute) -> Judgement {
    let timings = &report.timings;
    let longest_step = timings.ops.first().map_or(0.0, |op| op.max_us);
    let busiest_frame = timings.busiest_frames.first().map_or(0.0, |frame| frame.us);
    let count = timings.replays;
    let remark = format!("streaming at most {busiest_frame:.0} us, a step {longest_step:.0} us, after replay {count}");
    Judgement::of(findings(timings), route.reproduction(count), remark)
}

fn step_limit_us(timings: &Timings) -> f32 {
    MARGIN * timings.ceiling_us as f32
}

fn findings(timings: &Timings) -> Vec<Finding> {
    let past = |hotspots: &[Hotspot], what: &str, limit: f32| -> Vec<Finding> {
        let finding = |hotspot: &Hotspot| {
            Finding(format!("{hotspot}: {what} took {:.0} us, past the limit of {limit} us", hotspot.us))
        };
        hotspots.iter().filter(|hotspot| hotspot.us > limit).map(finding).collect()
    };
    let mut findings = past(&timings.overruns, "the step", step_limit_us(timings));
    findings.extend(past(&timings.busiest_frames, "the frame's streaming", MARGIN * timings.budget_us as f32));
    findings
}

fn is_certain(timings: &Timings) -> bool {
    let is_always_slow = |steps: u64, total_us: f64| {
        steps >= STEPS_FOR_A_PATTERN && total_us / steps as f64 > step_limit_us(timings).into()
    };
    // Leaving out each operation's longest step keeps one long interruption from passing for a pattern.
    let has_pattern = timings.ops.iter().any(|op| is_always_slow(op.steps - 1, op.total_us - f64::from(op.max_us)));
    timings.replays >= REPLAYS_MAX || (timings.replays >= REPLAYS_FOR_A_PATTERN && has_pattern)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TERMS;
    use landfall_measure::{Event, EventKind, FrameRecord, Names, Schema, TimingsBuilder};
    use std::time::Duration;

    /// One frame with steps of these lengths.
    fn timings(steps_us: &[u64], replays: u32) -> Timings {
        let step = |(cursor, &us)| {
            let kind = EventKind::Step { lane: "near", subject: 0, cursor, units: 1 };
            Event { name: "publish", kind, thread: 0, start: Duration::ZERO, length: Duration::from_micros(us) }
        };
        let (mut frame, mut names) = (FrameRecord::default(), Names::default());
        frame.set_events((0..).zip(steps_us).map(step), &mut names);
        let mut builder = TimingsBuilder::new(Schema { budget_us: 2000, ceiling_us: 250, ..Schema::default() });
        builder.add(&frame);
        builder.finish(names, TERMS, replays)
    }

    #[test]
    fn steps_and_frames_fail_just_past_twice_their_limits() {
        assert_eq!(findings(&timings(&[500; 8], 1)), []);
        let step = "frame 0, lane near, operation publish, block 0000, cursor 1: the step took 501 us, past the limit of 500 us";
        assert_eq!(findings(&timings(&[10, 501], 1)), [Finding(step.into())]);
        let [frame] = &findings(&timings(&[445; 9], 1))[..] else { panic!("the frame alone is at fault") };
        assert!(frame.0.ends_with("the frame's streaming took 4005 us, past the limit of 4000 us"));
    }

    #[test]
    fn only_a_pattern_fails_before_the_last_replay() {
        let mut one_spike = [10; 20];
        one_spike[7] = 50_000;
        assert!(!is_certain(&timings(&one_spike, REPLAYS_MAX - 1)) && is_certain(&timings(&one_spike, REPLAYS_MAX)));
        assert!(!is_certain(&timings(&[600; 20], 2)) && is_certain(&timings(&[600; 20], 3)));
    }
}
