//! Plays a route as often as its times need.
//!
//! This process is as fresh as any, so it plays the first pass itself. Only that pass takes shots and talks to Tracy.

use super::{
    plan::{InputTexts, Plan},
    replays::{REPLAY_TIME_MAX, ReplayCommand, Replays},
    session,
};
use crate::{
    cli::{ClockChoice, SchedulerChoice},
    error::{Error, Result},
    output::OutputSet,
    report::{Report, RunResult, TERMS, schema},
};
use anyhow::anyhow;
use landfall_measure::{Ending, FrameRecord, RecordWriter, TimingsBuilder};
use std::{fs::File, ops::ControlFlow, time::Instant};

/// A run allows nothing over its budget.
const NO_MARGIN: f32 = 1.0;
/// Unasked, a route is played at most this often. An interruption that hits one step every time is rare by then.
const PASSES_MAX: u32 = 6;
/// Unasked, the frames take no more of the temporary folder than this, which holds over an hour of play.
const RECORD_BYTES_MAX: u64 = 512 << 20;

pub(super) fn play(plan: &Plan, texts: &InputTexts, outputs: Option<&mut OutputSet>) -> Result<Report> {
    let arguments = plan.arguments;
    // The sync scheduler is meant to break the budget.
    let can_confirm = arguments.clock == ClockChoice::Virtual && arguments.scheduler == SchedulerChoice::Budgeted;
    match arguments.replays {
        Some(count @ 2..) => play_exactly(count, plan, texts, outputs),
        None if can_confirm => play_and_confirm(plan, texts, outputs),
        _ => Ok(play_once(plan, outputs, |_| {})?.0),
    }
}

fn play_once(
    plan: &Plan,
    outputs: Option<&mut OutputSet>,
    mut also: impl FnMut(&FrameRecord),
) -> Result<(Report, Ending<RunResult>)> {
    let mut timings = TimingsBuilder::new(schema(&plan.profile));
    let ending = session::play(plan, outputs, &mut |frame| {
        timings.add(frame);
        also(frame);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok((Report::new(ending.outcome.clone(), timings.finish(ending.names.clone(), TERMS, 1), NO_MARGIN), ending))
}

fn play_exactly(count: u32, plan: &Plan, texts: &InputTexts, outputs: Option<&mut OutputSet>) -> Result<Report> {
    let mut records = RecordWriter::temporary()?;
    let ending = session::play(plan, outputs, &mut |frame| Ok(ControlFlow::Continue(records.write(frame)?)))?;
    replays(plan, texts, records, ending)?.play_until(NO_MARGIN, |report| report.timings.replays >= count)
}

/// Replays only a run that seems over budget. If the machine cannot start or store a replay, the first pass is reported.
fn play_and_confirm(plan: &Plan, texts: &InputTexts, outputs: Option<&mut OutputSet>) -> Result<Report> {
    let mut records = RecordWriter::temporary().map_err(Error::from);
    let (first, ending) = play_once(plan, outputs, |frame| {
        let Ok(writer) = &mut records else { return };
        match writer.write(frame) {
            Err(error) => records = Err(error.into()),
            Ok(()) if writer.bytes_written() > RECORD_BYTES_MAX => {
                records = Err(anyhow!("it is too long to replay unless --replays asks for that").into());
            }
            Ok(()) => {}
        }
    })?;
    if first.result.has_failed() || !first.timings.seems_over_budget() {
        return Ok(first);
    }
    log::info!("The run seems over budget, so it is replayed to rule out the machine's own interruptions.");
    let started = Instant::now();
    let is_enough = |report: &Report| {
        let passes = report.timings.replays;
        let is_out_of_time = passes > 1 && started.elapsed() > REPLAY_TIME_MAX;
        !report.timings.seems_over_budget()
            || report.timings.has_slow_operation(report.timings.budget())
            || passes >= PASSES_MAX
            || is_out_of_time
    };
    let confirmed = records.and_then(|records| replays(plan, texts, records, ending)?.play_until(NO_MARGIN, is_enough));
    Ok(confirmed.inspect_err(|error| log::warn!("the run could not be replayed: {error}")).unwrap_or(first))
}

fn replays(plan: &Plan, texts: &InputTexts, records: RecordWriter<File>, ending: Ending<RunResult>) -> Result<Replays> {
    let mut arguments = plan.arguments.clone();
    // The world may have been found by a search, which `run` does not repeat.
    if arguments.world.dats.is_none() && !plan.files.is_demo() {
        arguments.world.dats = Some(plan.files.dats().folder().to_owned());
    }
    Ok(Replays::after(records.finish(ending)?, ReplayCommand::new(&arguments, texts)?))
}
