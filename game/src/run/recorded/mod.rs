//! `landfall replay`: repeats a recording, and reports on it as on a route.

mod pass;
mod watch;

use super::{
    replays::{REPLAY_TIME_MAX, ReplayCommand, Replays},
    results,
};
use crate::{
    cli::ReplayArguments,
    error::{Result, Status},
    output::OutputSet,
    report::Report,
};
use landfall_measure::{RecordWriter, replay::Parent};
use std::{ops::ControlFlow, time::Instant};

/// A replay allows nothing over its budget.
const NO_MARGIN: f32 = 1.0;
/// Unasked, a recording is played at most this often.
const PASSES_MAX: u32 = 3;

pub fn replay(arguments: &ReplayArguments) -> Result<Status> {
    if let Some(parent) = Parent::connect()? {
        return results::send_to(parent, |sink| pass::play(arguments, None, sink));
    }
    let mut outputs = arguments.out.as_deref().map(OutputSet::new).transpose()?;
    let (mut records, started) = (RecordWriter::temporary()?, Instant::now());
    let ending =
        pass::play(arguments, outputs.as_mut(), &mut |frame| Ok(ControlFlow::Continue(records.write(frame)?)))?;
    let is_enough = |report: &Report| match arguments.replays {
        Some(count) => report.timings.replays >= count,
        None if arguments.watch => true,
        None => {
            let doubts_budget = report.timings.seems_over_budget() && started.elapsed() < REPLAY_TIME_MAX;
            report.timings.replays >= PASSES_MAX || !(report.result.has_our_hitch() || doubts_budget)
        }
    };
    let replays = Replays::after(records.finish(ending)?, ReplayCommand::of_recording(arguments)?);
    results::publish(&replays.play_until(NO_MARGIN, is_enough)?, outputs, arguments.out.as_deref())
}
