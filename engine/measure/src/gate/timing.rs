//! Holds steps and streaming to their budget in real time, as the minimum over replays.
//!
//! A minimum only falls. So the first replay that leaves everything inside its limit proves a pass, and more are
//! played only while something is outside. An interruption hits another step each time, while a slow step stays slow.

use super::verdict::Judgement;
use crate::timings::{Hotspot, Timings};

/// How much slower the gate's machine may be than one on which the budget holds.
pub const MARGIN: f32 = 2.0;
/// On a busy machine, a step that wakes a builder can lose its core in every second replay. A route has a few dozen
/// such steps, so chance alone interrupts one of them this many times in a row in under one gate in 10,000.
const REPLAYS_MAX: u32 = 20;
/// A route that has passed is replayed this often while it seems over budget, so that its report shows less noise.
const REPLAYS_FOR_THE_REPORT: u32 = 3;

/// Whether to stop replaying.
pub fn is_decided(timings: &Timings) -> bool {
    let limits = timings.budget().times(MARGIN);
    if timings.is_within(limits) {
        !timings.seems_over_budget() || timings.replays >= REPLAYS_FOR_THE_REPORT
    } else {
        timings.replays >= REPLAYS_MAX || timings.has_slow_operation(limits)
    }
}

/// `advice` follows a failure.
pub fn judge(timings: &Timings, advice: Vec<String>) -> Judgement {
    let longest_step = timings.ops.first().map_or(0.0, |op| op.max_us);
    let busiest_frame = timings.busiest_frames.first().map_or(0.0, |frame| frame.us);
    let count = timings.replays;
    let remark = format!("streaming at most {busiest_frame:.0} us, a step {longest_step:.0} us, after replay {count}");
    Judgement::of(findings(timings), advice, remark)
}

fn findings(timings: &Timings) -> Vec<String> {
    let describe = |past: Vec<&Hotspot>, kept: usize, all: u64, what: &str, limit_us: f32| {
        let finding = |hotspot: &&Hotspot| {
            let (us, percent) = (hotspot.us, (hotspot.us / limit_us - 1.0) * 100.0);
            format!("{hotspot}: {what} took {us:.0} us, {percent:.0}% past the limit of {limit_us} us")
        };
        let unlisted = all.saturating_sub(kept as u64);
        let more =
            (past.len() == kept && unlisted > 0).then(|| format!("{what} was over the budget {unlisted} more times"));
        Vec::from_iter(past.iter().map(finding).chain(more))
    };
    let limits = timings.budget().times(MARGIN);
    let (steps, frames) = (timings.steps_past(limits).collect(), timings.frames_past(limits).collect());
    let (steps_kept, frames_kept) = (timings.overruns.len(), timings.busiest_frames.len());
    [
        describe(steps, steps_kept, timings.overrun_count, "a step", limits.step_us),
        describe(frames, frames_kept, timings.frames_over_budget, "streaming", limits.stream_us),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Names, Schema, TimingsBuilder, frame::frame_of_steps, schema::TEST_TERMS};

    /// So many frames, each with steps of these lengths.
    fn timings(frames: usize, steps_us: &[u64], replays: u32) -> Timings {
        let mut builder = TimingsBuilder::new(Schema { budget_us: 2000, ceiling_us: 250, ..Schema::default() });
        let mut names = Names::default();
        (0..frames).for_each(|_| builder.add(&frame_of_steps(steps_us, &mut names)));
        builder.finish(names, TEST_TERMS, replays)
    }

    #[test]
    fn steps_and_frames_fail_just_past_twice_their_limits() {
        assert!(findings(&timings(1, &[500; 8], 1)).is_empty());
        let step = "frame 0, lane near, operation publish, tile #7, cursor 1: a step took 550 us, 10% past the limit of 500 us";
        assert_eq!(findings(&timings(1, &[10, 550], 1)), [step]);
        let [frame] = &findings(&timings(1, &[445; 9], 1))[..] else { panic!("the frame alone is at fault") };
        assert!(frame.ends_with("streaming took 4005 us, 0% past the limit of 4000 us"));
    }

    #[test]
    fn every_failure_is_listed_and_those_past_a_thousand_are_counted() {
        assert_eq!(findings(&timings(40, &[5000], 1)).len(), 80);
        assert_eq!(findings(&timings(1200, &[600], 1))[1000..], ["a step was over the budget 200 more times"]);
    }

    #[test]
    fn only_a_pattern_fails_before_the_last_replay() {
        let mut one_spike = [10; 20];
        one_spike[7] = 50_000;
        let is_decided = |steps_us: &[u64], replays| is_decided(&timings(1, steps_us, replays));
        assert!(!is_decided(&one_spike, REPLAYS_MAX - 1) && is_decided(&one_spike, REPLAYS_MAX));
        assert!(!is_decided(&[600; 20], 2) && is_decided(&[600; 20], 3));
    }
}
