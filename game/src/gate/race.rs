//! A race against another build, which shows a slowdown that is still well inside the budget.

use super::route::GateRoute;
use crate::{
    cli::GateArguments,
    error::{Error, Result},
    report::{Checkpoint, RunResult, TERMS},
    stop,
};
use anyhow::anyhow;
use landfall_measure::{Race, RaceLimits, RaceResult, gate::Judgement};
use std::{
    env, fmt,
    path::{Path, PathBuf},
    process::Command,
};

const LIMITS: RaceLimits = RaceLimits {
    // Between the 15% that must be caught and the 5% or so by which equal builds differ.
    loss_fraction: 0.10,
    // A smaller loss cannot be told from noise, and costs the average frame a quarter of a microsecond.
    loss_us: 200.0,
    // That is 15%, or 300 us.
    must_catch: 1.5,
    // Fewer rounds say little about their own spread. A busy minute on the machine does not last through all of them.
    rounds: 6..=40,
};

/// The build that `--against` names.
pub(super) struct OtherBuild {
    binary: PathBuf,
}

impl OtherBuild {
    pub fn new(binary: &Path) -> Result<Self> {
        let refuse =
            |cause: String| Error::bad_input(format!("{} is not a build of landfall: {cause}", binary.display()));
        // A bare name would otherwise be looked for on the PATH.
        let binary = std::path::absolute(binary).map_err(|error| refuse(error.to_string()))?;
        let version = Command::new(&binary).arg("--version").output().map_err(|error| refuse(error.to_string()))?;
        if !version.stdout.starts_with(b"landfall ") {
            return Err(refuse("its --version says otherwise".into()));
        }
        Ok(Self { binary })
    }

    pub fn race(&self, route: &GateRoute, gate: &GateArguments) -> Result<Judgement> {
        log::info!("Racing {}", route.name);
        let (this_build, mut race) = (env::current_exe()?, Race::default());
        let RaceResult { rounds, jobs_ratio, operations_ratio, slowdowns } = loop {
            let commands = route.race_commands(&this_build, &self.binary);
            let Some([ours, theirs]) = race.play_round::<RunResult>(commands, stop::is_requested) else {
                return Err(stop::Stopped.into());
            };
            let ours = ours?;
            if let Some(failure) = ours.outcome.failures().next() {
                return Err(anyhow!(failure).into());
            }
            let theirs = match theirs {
                Ok(theirs) => theirs,
                Err(error) => return Ok(incomparable(error)),
            };
            // Totals say nothing if one route is longer, or its world fuller. A portal may differ by a frame or two.
            let is_as_long = ours.frames.abs_diff(theirs.frames) * 50 <= theirs.frames;
            if !is_as_long || contents(&ours.outcome) != contents(&theirs.outcome) || theirs.outcome.has_failed() {
                return Ok(incomparable("it does not play the same route in the same world"));
            }
            if let Some(result) = race.result(&LIMITS, TERMS) {
                break result;
            }
        };
        Ok(Judgement::of(
            slowdowns.iter().map(ToString::to_string).collect(),
            vec![route.race_reproduction(gate, &self.binary)],
            format!("jobs take {jobs_ratio:.2} of its time, operations {operations_ratio:.2}, after round {rounds}"),
        ))
    }
}

fn incomparable(cause: impl fmt::Display) -> Judgement {
    Judgement::Incomparable { cause: format!("the other build: {cause}") }
}

/// Each checkpoint's name, and the objects that were resident there.
fn contents(result: &RunResult) -> Vec<(&str, u64)> {
    result.checkpoints.iter().map(|Checkpoint { name, objects, .. }| (name.as_str(), *objects)).collect()
}
