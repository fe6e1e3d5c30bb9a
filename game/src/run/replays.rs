//! Plays a route again in fresh processes, and keeps the minimum of each time.

use super::plan::InputTexts;
use crate::{
    cli::{ReplayArguments, RunArguments},
    error::{Error, Result, Status},
    report::{Report, RunResult, TERMS},
    stop,
};
use anyhow::anyhow;
use landfall_measure::{self as measure, RecordFile, replay};
use std::{env, ffi::OsString, path::PathBuf, process::Command, time::Duration};

/// Replays that were not asked for, and only confirm a broken budget, stop once they have taken this long.
pub(super) const REPLAY_TIME_MAX: Duration = Duration::from_secs(20);

/// How to start one more replay with this build.
pub struct ReplayCommand {
    program: PathBuf,
    arguments: Vec<OsString>,
    input: Vec<u8>,
}

impl ReplayCommand {
    pub fn new(arguments: &RunArguments, texts: &InputTexts) -> Result<Self> {
        Ok(Self { program: env::current_exe()?, arguments: arguments.for_replay(), input: serde_json::to_vec(texts)? })
    }

    pub fn of_recording(arguments: &ReplayArguments) -> Result<Self> {
        Ok(Self { program: env::current_exe()?, arguments: arguments.for_replay(), input: Vec::new() })
    }

    fn play(&self) -> Result<RecordFile<RunResult>> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        replay::play(command, &self.input, stop::is_requested).map_err(|error| match error {
            measure::Error::Exit { status, .. } if status.code() == Some(Status::BadInput as i32) => {
                Error::BadInput(error.into())
            }
            _ => error.into(),
        })
    }
}

/// The minima of the replays so far.
pub struct Replays {
    command: ReplayCommand,
    minima: RecordFile<RunResult>,
}

impl Replays {
    /// Plays the first.
    pub fn start(command: ReplayCommand) -> Result<Self> {
        Ok(Self { minima: command.play()?, command })
    }

    /// Goes on from a pass that this process has played.
    pub(super) fn after(first: RecordFile<RunResult>, command: ReplayCommand) -> Self {
        Self { command, minima: first }
    }

    /// Replays until `is_enough`, or until one fails, which no further one could change. The report allows
    /// `margin` times the budget. A replay that crashes or does other work fails the report of those before it.
    pub fn play_until(mut self, margin: f32, mut is_enough: impl FnMut(&Report) -> bool) -> Result<Report> {
        loop {
            let mut report = Report::new(self.minima.ending.outcome.clone(), self.minima.timings(TERMS)?, margin);
            if report.result.has_failed() || is_enough(&report) {
                return Ok(report);
            }
            let other = stop::check().map_err(Error::from).and_then(|()| self.command.play());
            // A replay that was cut short is of no use, however it ended.
            if stop::is_requested() {
                report.result.set_interrupted(format_args!("after replay {}", report.timings.replays));
                return Ok(report);
            }
            match other.and_then(|other| self.add(other)) {
                Err(Error::Failed(cause)) if !is_lack_of_resources(&cause) => {
                    report.result.violations.push(format!("in replay {}, {cause:#}", report.timings.replays + 1));
                    return Ok(report);
                }
                added => added?,
            }
        }
    }

    fn add(&mut self, other: RecordFile<RunResult>) -> Result<()> {
        if other.ending.outcome.has_failed() {
            self.minima = other;
            return Ok(());
        }
        self.minima.keep_minima(&other)?;
        let (ours, theirs) = (&mut self.minima.ending.outcome, other.ending.outcome);
        if ours.state_hash != theirs.state_hash {
            return Err(anyhow!("two replays ended with different state hashes").into());
        }
        ours.memory.peak_resident_bytes = ours.memory.peak_resident_bytes.max(theirs.memory.peak_resident_bytes);
        ours.startup_ms = ours.startup_ms.min(theirs.startup_ms);
        ours.allocations.settled_max = ours.allocations.settled_max.max(theirs.allocations.settled_max);
        Ok(())
    }
}

/// Whether the machine could not start or store a replay, which says nothing about the run.
fn is_lack_of_resources(cause: &anyhow::Error) -> bool {
    matches!(cause.downcast_ref(), Some(measure::Error::Start(_) | measure::Error::Storage(_)))
}
