//! Part three: this build and another in turns, which shows a slowdown that is still well inside the budget.

use super::{
    Trial,
    verdict::{Finding, Judgement},
};
use crate::{
    error::{Error, Result},
    report::{Checkpoint, Report},
    run::Replays,
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

/// Between the 15% that must be caught and the 10% by which copying memory has varied on a crowded machine.
const SLOWDOWN_MAX: f64 = 0.12;
/// A smaller loss over a whole route cannot be told from noise, and costs the average frame a quarter of a microsecond.
const LOSS_US_MIN: f64 = 200.0;
/// With fewer, two builds could look alike because both are still full of noise.
const TURNS_MIN: u32 = 4;
/// A slowdown has to outlast all of these. On a crowded machine a lane's job is interrupted in most replays.
const TURNS_MAX: u32 = 30;

pub(super) struct Rival {
    binary: PathBuf,
}

/// The microseconds that each job and operation took over a whole route.
struct Times(BTreeMap<String, f64>);

impl Times {
    fn of(report: &Report) -> Self {
        let mut times = BTreeMap::new();
        let mut add = |name: String, us| *times.entry(name).or_default() += us;
        // An operation may have moved between lanes, and work between operations, so the sums are compared too.
        for op in &report.ops {
            add(format!("operation {}", op.name), op.total_us);
            add("all operations".to_owned(), op.total_us);
        }
        for job in &report.jobs {
            add(format!("job {}", job.name), job.total_us);
            add("all jobs".to_owned(), job.total_us);
        }
        Self(times)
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

    /// Each build keeps the minimum of every step and job over all of its turns.
    pub fn race(&self, trial: &Trial) -> Result<Judgement> {
        log::info!("Racing {}", trial.route);
        let unfit = |error| Ok(Judgement::Incomparable(format!("the other build: {error}")));
        let mut theirs = match Replays::start_in(self.binary.clone(), trial.shared_arguments().collect()) {
            Ok(replays) => replays,
            Err(error) => return unfit(error),
        };
        let mut ours = Replays::start(trial.run_arguments())?;
        loop {
            let (our_report, their_report) = (ours.report()?, theirs.report()?);
            if ours.has_failed() || theirs.has_failed() || !have_one_workload(&our_report, &their_report) {
                return unfit(Error::from(anyhow::anyhow!("it does not play the same route in the same world")));
            }
            let (our_times, their_times, turns) =
                (Times::of(&our_report), Times::of(&their_report), our_report.replays);
            let findings = our_times.slower_than(&their_times);
            // While the other build looks slower, its times may yet fall below ours.
            let are_level = findings.is_empty() && their_times.slower_than(&our_times).is_empty();
            if turns >= TURNS_MAX || (turns >= TURNS_MIN && are_level) {
                let [jobs, operations] =
                    ["all jobs", "all operations"].map(|sum| our_times.0[sum] / their_times.0[sum]);
                let remark = format!("jobs take {jobs:.2} of its time, operations {operations:.2}, after turn {turns}");
                let reproduction = format!("landfall gate --against {:?}{}", self.binary, trial.slow_options());
                return Ok(Judgement::of(findings, reproduction, remark));
            }
            if let Err(error) = theirs.play_another() {
                return unfit(error);
            }
            ours.play_another()?;
        }
    }
}

/// Totals say nothing if one route is longer, or its world fuller. A portal may take a frame or two more in one build.
fn have_one_workload(ours: &Report, theirs: &Report) -> bool {
    ours.frames.abs_diff(theirs.frames) * 50 <= theirs.frames && stops(ours) == stops(theirs)
}

fn stops(report: &Report) -> Vec<(&str, u64)> {
    report.facts.checkpoints.iter().map(|Checkpoint { name, objects, .. }| (name.as_str(), *objects)).collect()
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
        let named = "job large: 115000 us, 15% more than 100000 us and past the limit of 112000 us";
        assert_eq!(times(115_000.0, 1150.0).slower_than(&theirs), [Finding(named.into())]);
    }
}
