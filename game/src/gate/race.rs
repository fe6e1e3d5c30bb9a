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
/// A race ends early only when nothing can be as much as this many allowances slower: 15%, or 300 us.
const MUST_CATCH: f64 = 1.5;
/// What "cannot be" means, in standard errors.
const DOUBT: f64 = 3.0;
/// Fewer say little of their own spread.
const HEATS_MIN: u32 = 6;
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
                if let Some(failure) = ours.facts().failures().next() {
                    return Err(anyhow::anyhow!(failure).into());
                }
                let theirs = match theirs {
                    Ok(theirs) => theirs,
                    Err(error) => return Ok(unfit(error)),
                };
                if !have_one_workload((&ours, our_times.add(&ours)?), (&theirs, their_times.add(&theirs)?)) {
                    return Ok(unfit("it does not play the same route in the same world"));
                }
                heats += 1;
            }
            let (ours, theirs) = (our_times.totals(), their_times.totals());
            let findings = slowdowns(&ours, &theirs);
            if heats >= HEATS_MAX || (heats >= HEATS_MIN && findings.is_empty() && !is_in_doubt(&ours, &theirs)) {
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

type Totals = BTreeMap<String, Total>;

fn pairs<'a>(ours: &'a Totals, theirs: &'a Totals) -> impl Iterator<Item = (&'a String, &'a Total, &'a Total)> {
    ours.iter().filter_map(|(name, ours)| Some((name, ours, theirs.get(name)?)))
}

fn allowance_us(theirs: &Total) -> f64 {
    (theirs.us * SLOWDOWN_MAX).max(LOSS_US_MIN)
}

/// The greatest first.
fn slowdowns(ours: &Totals, theirs: &Totals) -> Vec<Finding> {
    let mut slower: Vec<_> =
        pairs(ours, theirs).filter(|(_, ours, theirs)| ours.us > theirs.us + allowance_us(theirs)).collect();
    slower.sort_by(|a, b| (b.1.us / b.2.us).total_cmp(&(a.1.us / a.2.us)));
    let finding = |(name, Total { us, place, .. }, theirs): (&String, &Total, &Total)| {
        let (percent, was, limit) = ((us / theirs.us - 1.0) * 100.0, theirs.us, theirs.us + allowance_us(theirs));
        Finding(format!(
            "{name}{place}: {us:.0} us, {percent:.0}% more than {was:.0} us and past the limit of {limit:.0} us"
        ))
    };
    slower.into_iter().map(finding).collect()
}

/// Whether the noise so far could be hiding a slowdown that has to be caught.
fn is_in_doubt(ours: &Totals, theirs: &Totals) -> bool {
    let doubtful = pairs(ours, theirs).find(|(_, ours, theirs)| {
        ours.us + DOUBT * ours.error_against(theirs) > theirs.us + MUST_CATCH * allowance_us(theirs)
    });
    doubtful.inspect(|(name, ..)| log::debug!("{name} is still in doubt")).is_some()
}

/// Totals say nothing if one route is longer, or its world fuller. A portal may take a frame or two more in one build.
fn have_one_workload((ours, our_frames): (&Journal, usize), (theirs, their_frames): (&Journal, usize)) -> bool {
    our_frames.abs_diff(their_frames) * 50 <= their_frames && stops(ours) == stops(theirs) && !theirs.has_failed()
}

fn stops(journal: &Journal) -> Vec<(&str, u64)> {
    journal.facts().checkpoints.iter().map(|Checkpoint { name, objects, .. }| (name.as_str(), *objects)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Over eight heats, which are `noise` of the total above and below it in turn.
    fn totals(large: f64, small: f64, noise: f64) -> Totals {
        let total = |us: f64| Total {
            us,
            replays_us: [us * (1.0 + noise), us * (1.0 - noise)].repeat(4),
            place: String::new(),
        };
        [("job large".into(), total(large)), ("job small".into(), total(small))].into()
    }

    #[test]
    fn a_slowdown_of_15_percent_is_named_unless_it_is_too_small_to_measure() {
        let theirs = totals(100_000.0, 1000.0, 0.0);
        assert_eq!(slowdowns(&totals(109_000.0, 1190.0, 0.0), &theirs), []);
        let named = "job large: 115000 us, 15% more than 100000 us and past the limit of 110000 us";
        assert_eq!(slowdowns(&totals(115_000.0, 1150.0, 0.0), &theirs), [Finding(named.into())]);
    }

    #[test]
    fn a_race_goes_on_while_its_noise_could_hide_one_unless_both_builds_met_that_noise() {
        let doubts = |ours, theirs| is_in_doubt(&totals(102_000.0, 1000.0, ours), &totals(100_000.0, 1000.0, theirs));
        assert_eq!([doubts(0.05, 0.0), doubts(0.12, 0.0), doubts(0.3, 0.3)], [false, true, false]);
    }
}
