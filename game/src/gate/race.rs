//! Part three: this build and another in turns, which shows a slowdown that is still well inside the budget.
//!
//! The two speak only through `report.json`, so the other can be any release.

use super::{
    Trial,
    verdict::{Finding, Judgement},
};
use crate::{
    error::{Error, Result},
    report::{Checkpoint, JobTime, OperationTime, VERSION},
};
use anyhow::{Context, ensure};
use serde::Deserialize;
use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

/// Leaves room on both sides: a slowdown of 15% is caught, and the layout of code alone moves times by a few percent.
const SLOWDOWN_MAX: f64 = 0.10;
/// A smaller loss over a whole route cannot be told from noise, and costs the average frame a quarter of a microsecond.
const LOSS_US_MIN: f64 = 200.0;
/// Enough for the minimum per step to remove interruptions.
const REPLAYS_PER_TURN: u32 = 3;
/// A machine is also slower and faster for seconds at a time. One turn could flatter us by slowing the other build.
const TURNS_MIN: u32 = 2;
/// A slowdown has to outlast all of these.
const TURNS_MAX: u32 = 6;

pub(super) struct Rival {
    binary: PathBuf,
}

/// As much of `report.json` as the race reads.
#[derive(Deserialize)]
struct Turn {
    version: u32,
    ops: Vec<OperationTime>,
    jobs: Vec<JobTime>,
    checkpoints: Vec<Checkpoint>,
}

impl Turn {
    fn take(command: &mut Command) -> anyhow::Result<Self> {
        let folder = TempDir::with_prefix("landfall-race-")?;
        let ended = command.arg(format!("--replays={REPLAYS_PER_TURN}")).arg("--out").arg(folder.path()).output()?;
        let messages = String::from_utf8_lossy(&ended.stderr);
        ensure!(
            ended.status.success(),
            "its run ended with {}. {}",
            ended.status,
            messages.lines().last().unwrap_or("")
        );
        let turn: Self = serde_json::from_slice(&fs::read(folder.path().join("report.json"))?).context("its report")?;
        ensure!(turn.version == VERSION, "its report is of version {}", turn.version);
        Ok(turn)
    }

    fn has_the_workload_of(&self, other: &Self) -> bool {
        let workload = |point: &Checkpoint| (point.name.clone(), point.objects);
        self.checkpoints.iter().map(workload).eq(other.checkpoints.iter().map(workload))
    }

    fn times(&self) -> Times {
        let mut times = Times::default();
        let mut add = |name: String, us| *times.0.entry(name).or_default() += us;
        // An operation may have moved between lanes, and work between operations, so the sums are compared too.
        for op in &self.ops {
            add(format!("operation {}", op.name), op.total_us);
            add("all operations".to_owned(), op.total_us);
        }
        for job in &self.jobs {
            add(format!("job {}", job.name), job.total_us);
            add("all jobs".to_owned(), job.total_us);
        }
        times
    }
}

/// The microseconds that each job and operation took over a whole route.
#[derive(Default)]
struct Times(BTreeMap<String, f64>);

impl Times {
    fn keep_least(&mut self, other: Self) {
        for (name, us) in other.0 {
            self.0.entry(name).and_modify(|least| *least = least.min(us)).or_insert(us);
        }
    }

    /// The greatest slowdown first.
    fn slower_than(&self, theirs: &Self) -> Vec<Finding> {
        let pairs = self.0.iter().filter_map(|(name, &ours)| Some((name, ours, *theirs.0.get(name)?)));
        let limit = |theirs: f64| theirs + (theirs * SLOWDOWN_MAX).max(LOSS_US_MIN);
        let mut slower: Vec<_> = pairs.filter(|&(_, ours, theirs)| ours > limit(theirs)).collect();
        slower.sort_by(|a, b| (b.1 / b.2).total_cmp(&(a.1 / a.2)));
        let finding = |(name, ours, theirs): (&String, f64, f64)| {
            let (percent, limit) = ((ours / theirs - 1.0) * 100.0, limit(theirs));
            Finding(format!(
                "{name}: {ours:.0} us, {percent:.0}% more than {theirs:.0} us and past the limit of {limit:.0} us"
            ))
        };
        slower.into_iter().map(finding).collect()
    }
}

impl Rival {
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

    pub fn race(&self, trial: &Trial) -> Result<Judgement> {
        let (mut ours, mut theirs) = (Times::default(), Times::default());
        let mut turns = 0;
        while turns < TURNS_MIN || (turns < TURNS_MAX && !ours.slower_than(&theirs).is_empty()) {
            turns += 1;
            log::info!("Racing {}, turn {turns}", trial.route);
            let their_turn = match Turn::take(Command::new(&self.binary).args(trial.shared_arguments())) {
                Ok(turn) => turn,
                Err(error) => return Ok(Judgement::Incomparable(format!("the other build: {error:#}"))),
            };
            let our_turn = Turn::take(Command::new(env::current_exe()?).args(trial.run_arguments()))?;
            if !our_turn.has_the_workload_of(&their_turn) {
                return Ok(Judgement::Incomparable("the two builds differ in this route or in the demo world".into()));
            }
            ours.keep_least(our_turn.times());
            theirs.keep_least(their_turn.times());
        }
        let ratio = |name: &str| ours.0.get(name).zip(theirs.0.get(name)).map_or(1.0, |(ours, theirs)| ours / theirs);
        let remark =
            format!("jobs take {:.2} of its time, and operations {:.2}", ratio("all jobs"), ratio("all operations"));
        let reproduction = format!("landfall gate --against {:?}{}", self.binary, trial.slow_options());
        Ok(Judgement::of(ours.slower_than(&theirs), reproduction, remark))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(large: f64, small: f64) -> Times {
        Times([("job large".to_owned(), large), ("job small".to_owned(), small)].into())
    }

    #[test]
    fn a_slowdown_of_15_percent_is_named_unless_it_is_too_small_to_measure() {
        let theirs = times(100_000.0, 1000.0);
        assert_eq!(times(109_000.0, 1190.0).slower_than(&theirs), []);
        let named = "job large: 115000 us, 15% more than 100000 us and past the limit of 110000 us";
        assert_eq!(times(115_000.0, 1150.0).slower_than(&theirs), [Finding(named.into())]);
    }

    #[test]
    fn one_good_turn_clears_a_slowdown() {
        let mut ours = times(150_000.0, 1000.0);
        ours.keep_least(times(100_000.0, 9000.0));
        assert_eq!(ours.slower_than(&times(100_000.0, 1000.0)), []);
    }
}
