//! Part three: this build and another in turns, which shows a slowdown that is still well inside the budget.

use super::{
    Trial,
    times::{Times, Total},
    verdict::{Finding, Judgement},
};
use crate::{
    error::{Error, Result},
    report::Checkpoint,
    run::{Journal, Runner},
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

/// Between the 15% that must be caught and the 5% or so by which equal builds differ.
const SLOWDOWN_MAX: f64 = 0.10;
/// A smaller loss over a whole route cannot be told from noise, and costs the average frame a quarter of a microsecond.
const LOSS_US_MIN: f64 = 200.0;
/// The median of fewer is still mostly noise.
const HEATS_MIN: u32 = 4;
/// After so many, a total is good to about 2%.
const HEATS_FOR_CONFIDENCE: u32 = 24;
/// A slowdown has to outlast all of these, which a bad minute on the machine does not.
const HEATS_MAX: u32 = 40;

pub(super) struct Rival {
    binary: PathBuf,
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

    /// A heat is one replay of each build, in turns.
    pub fn race(&self, trial: &Trial) -> Result<Judgement> {
        log::info!("Racing {}", trial.route);
        let us = Runner::this_build(trial.run_arguments())?;
        let them = Runner { program: self.binary.clone(), arguments: trial.shared_arguments().collect() };
        let (mut our_times, mut their_times, mut heats) = (Times::default(), Times::default(), 0);
        loop {
            // Whichever goes first copies memory a few percent more slowly, so each does so once.
            let ([ours, theirs], [theirs_again, ours_again]) =
                (Runner::play_in_turns([&us, &them]), Runner::play_in_turns([&them, &us]));
            for (ours, theirs) in [(ours?, theirs), (ours_again?, theirs_again)] {
                let theirs = match theirs {
                    Ok(theirs) if have_one_workload(&ours, &theirs)? => theirs,
                    Ok(_) => return Ok(unfit("it does not play the same route in the same world")),
                    Err(error) => return Ok(unfit(error)),
                };
                our_times.add(&ours)?;
                their_times.add(&theirs)?;
                heats += 1;
            }
            let (ours, theirs) = (our_times.totals(), their_times.totals());
            let findings = slowdowns(&ours, &theirs, heats);
            findings.first().inspect(|worst| log::debug!("after heat {heats}, {}", worst.0));
            if heats >= HEATS_MAX || (heats >= HEATS_MIN && findings.is_empty()) {
                let [jobs, operations] = ["all jobs", "all operations"].map(|sum| ours[sum].us / theirs[sum].us);
                let remark = format!("jobs take {jobs:.2} of its time, operations {operations:.2}, after heat {heats}");
                let reproduction = format!("landfall gate --against {:?}{}", self.binary, trial.slow_options());
                return Ok(Judgement::of(findings, reproduction, remark));
            }
        }
    }
}

fn unfit(cause: impl std::fmt::Display) -> Judgement {
    Judgement::Incomparable(format!("the other build: {cause}"))
}

/// What may be too slow after so many heats, the worst first. Few heats could hide a slowdown in their noise, so the
/// allowance starts small, and grows as the noise falls: with the square root of their number.
fn slowdowns(ours: &BTreeMap<String, Total>, theirs: &BTreeMap<String, Total>, heats: u32) -> Vec<Finding> {
    let confidence = (f64::from(heats) / f64::from(HEATS_FOR_CONFIDENCE)).min(1.0).sqrt();
    let limit = |theirs: f64| theirs + (theirs * SLOWDOWN_MAX).max(LOSS_US_MIN) * confidence;
    let pairs =
        ours.iter().filter_map(|(name, ours)| Some((name.clone() + &ours.place, ours.us, theirs.get(name)?.us)));
    let mut slower: Vec<_> = pairs.filter(|&(_, ours, theirs)| ours > limit(theirs)).collect();
    slower.sort_by(|a, b| (b.1 / b.2).total_cmp(&(a.1 / a.2)));
    let finding = |(name, ours, theirs): (String, f64, f64)| {
        let (percent, limit) = ((ours / theirs - 1.0) * 100.0, limit(theirs));
        Finding(format!(
            "{name}: {ours:.0} us, {percent:.0}% more than {theirs:.0} us and past the limit of {limit:.0} us"
        ))
    };
    slower.into_iter().map(finding).collect()
}

/// Totals say nothing if one route is longer, or its world fuller. A portal may take a frame or two more in one build.
fn have_one_workload(ours: &Journal, theirs: &Journal) -> anyhow::Result<bool> {
    let (our_frames, their_frames) = (ours.report()?.frames, theirs.report()?.frames);
    let is_as_long = our_frames.abs_diff(their_frames) * 50 <= their_frames;
    Ok(is_as_long && stops(ours) == stops(theirs) && !ours.has_failed() && !theirs.has_failed())
}

fn stops(journal: &Journal) -> Vec<(&str, u64)> {
    journal.facts().checkpoints.iter().map(|Checkpoint { name, objects, .. }| (name.as_str(), *objects)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(heats: u32, large: f64, small: f64) -> Vec<Finding> {
        let total = |name: &str, us| (name.to_owned(), Total { us, ..Total::default() });
        let totals = |large, small| [total("job large", large), total("job small", small)].into();
        slowdowns(&totals(large, small), &totals(100_000.0, 1000.0), heats)
    }

    #[test]
    fn a_slowdown_of_15_percent_is_named_unless_it_is_too_small_to_measure() {
        assert_eq!(after(HEATS_MAX, 109_000.0, 1190.0), []);
        let named = "job large: 115000 us, 15% more than 100000 us and past the limit of 110000 us";
        assert_eq!(after(HEATS_MAX, 115_000.0, 1150.0), [Finding(named.into())]);
    }

    #[test]
    fn only_a_close_finish_ends_the_race_early() {
        assert_eq!((after(HEATS_MIN, 104_000.0, 1000.0).len(), after(HEATS_MIN, 105_000.0, 1000.0).len()), (0, 1));
    }
}
