//! Makes a test of a player's hitch: a recording fails for as long as one of its hitches is ours.

use crate::report::{Recorded, Report};
use landfall_measure::gate::Judgement;

/// A hitch is ours only if every replay has it. A long frame is easily interrupted, but not this often in a row.
const REPLAYS_MAX: u32 = 20;

/// Whether to stop replaying.
pub(super) fn are_decided(report: &Report) -> bool {
    report.timings.replays >= REPLAYS_MAX || !report.result.has_our_hitch()
}

pub(super) fn judge(recorded: &Recorded, advice: Vec<String>) -> Judgement {
    let remark = format!("{} recorded, and none is ours", recorded.hitch_count);
    Judgement::of(recorded.our_hitches().map(ToString::to_string).collect(), advice, remark)
}
