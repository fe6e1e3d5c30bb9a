//! Part two: real time, as the minimum over replays.
//!
//! A minimum only falls. So the first replay that leaves everything inside its limit proves a pass, and more are
//! played only while something is outside. An interruption lands on another step each time; a slow step stays.

use super::{
    Trial,
    verdict::{Finding, Judgement},
};
use crate::{
    error::Result,
    report::{Culprit, Report},
    run::Replays,
};

/// How much slower the gate's machine may be than one on which the budget holds.
const MARGIN: f32 = 2.0;
/// On a crowded machine, a step that wakes a builder can lose its core in every second replay. A route has a few dozen
/// such steps, so chance alone strikes one of them this many times running in under one gate in 10,000.
const REPLAYS_MAX: u32 = 20;
/// After this many, an operation whose mean step is past the limit is failed without waiting for the rest.
const REPLAYS_FOR_A_PATTERN: u32 = 3;
/// Fewer slow steps than this could still be chance.
const STEPS_FOR_A_PATTERN: u64 = 8;

/// Plays until the outcome is certain, and returns it with the report that it rests on.
pub(super) fn judge(replays: &mut Replays, trial: &Trial) -> Result<(Report, Judgement)> {
    loop {
        let report = replays.report()?;
        let findings = findings(&report);
        if findings.is_empty() || replays.has_failed() || is_certain(&report) {
            let longest_step = report.ops.first().map_or(0.0, |op| op.max_us);
            let busiest_frame = report.busiest_frames.first().map_or(0.0, |frame| frame.us);
            let count = report.replays;
            let remark =
                format!("streaming at most {busiest_frame:.0} us, a step {longest_step:.0} us, after replay {count}");
            let judgement = Judgement::of(findings, trial.reproduction(count), remark);
            return Ok((report, judgement));
        }
        replays.play_another()?;
    }
}

fn step_limit_us(report: &Report) -> f32 {
    MARGIN * report.facts.ceiling_us as f32
}

fn findings(report: &Report) -> Vec<Finding> {
    let past = |culprits: &[Culprit], what: &str, limit: f32| -> Vec<Finding> {
        let finding = |culprit: &Culprit| {
            Finding(format!("{culprit}: {what} took {:.0} us, past the limit of {limit} us", culprit.us))
        };
        culprits.iter().filter(|culprit| culprit.us > limit).map(finding).collect()
    };
    let mut findings = past(&report.overruns, "the step", step_limit_us(report));
    findings.extend(past(&report.busiest_frames, "the frame's streaming", MARGIN * report.facts.budget_us as f32));
    findings
}

fn is_certain(report: &Report) -> bool {
    let is_always_slow = |steps: u64, total_us: f64| {
        steps >= STEPS_FOR_A_PATTERN && total_us / steps as f64 > step_limit_us(report).into()
    };
    // Leaving out each operation's longest step keeps one long interruption from passing for a pattern.
    let has_pattern = report.ops.iter().any(|op| is_always_slow(op.steps - 1, op.total_us - f64::from(op.max_us)));
    report.replays >= REPLAYS_MAX || (report.replays >= REPLAYS_FOR_A_PATTERN && has_pattern)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Facts, Frame, Names, Tally};

    fn report(steps_us: &[f32], replays: u32) -> Report {
        let (mut tally, mut names) = (Tally::new(250), Names::default());
        tally.add(&Frame::of_steps(steps_us, &mut names));
        tally.into_report(Facts { budget_us: 2000, ceiling_us: 250, ..Facts::default() }, names, replays)
    }

    #[test]
    fn steps_and_frames_fail_just_past_twice_their_limits() {
        assert_eq!(findings(&report(&[500.0; 8], 1)), []);
        let step = "frame 0, lane near, operation publish, block 0000, cursor 1: the step took 501 us, past the limit of 500 us";
        assert_eq!(findings(&report(&[10.0, 501.0], 1)), [Finding(step.into())]);
        let [frame] = &findings(&report(&[445.0; 9], 1))[..] else { panic!("the frame alone is at fault") };
        assert!(frame.0.ends_with("the frame's streaming took 4005 us, past the limit of 4000 us"));
    }

    #[test]
    fn only_a_pattern_fails_before_the_last_replay() {
        let mut one_spike = [10.0; 20];
        one_spike[7] = 50_000.0;
        assert!(!is_certain(&report(&one_spike, REPLAYS_MAX - 1)) && is_certain(&report(&one_spike, REPLAYS_MAX)));
        assert!(!is_certain(&report(&[600.0; 20], 2)) && is_certain(&report(&[600.0; 20], 3)));
    }
}
