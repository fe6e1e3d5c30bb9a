//! Sets two reports side by side.

use crate::{
    cli::{CompareArguments, word_for},
    error::{Error, OrBadInput, Result, Status},
    report::{RunResult, StoredReport},
    terminal,
};
use landfall_measure::compare::{Comparison, Measured, TimeLimits, Tolerance};
use landfall_profiles::TextFile;
use serde::Serialize;
use std::{fmt, path::Path};

pub fn compare(arguments: &CompareArguments) -> Result<Status> {
    let outcome = Outcome::of(load(&arguments.before)?, load(&arguments.after)?);
    if arguments.json { terminal::print(serde_json::to_string(&outcome)?) } else { terminal::print(&outcome) }?;
    Ok(match outcome.conclusion {
        Conclusion::Passed => Status::Success,
        Conclusion::Regression => Status::Regression,
        Conclusion::Incomparable => Status::Incomparable,
    })
}

fn load(path: &Path) -> Result<StoredReport> {
    let path = if path.is_dir() { &path.join("report.json") } else { path };
    TextFile::read_large(path).or_bad_input()?.json().map_err(|error| {
        Error::bad_input(format!("{error}\nThat is not a report. `landfall run ROUTE --out DIR` writes one."))
    })
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Conclusion {
    Passed,
    Regression,
    Incomparable,
}

#[derive(Serialize)]
struct Outcome {
    conclusion: Conclusion,
    /// The regressions, or why the runs cannot be compared.
    findings: Vec<String>,
    /// What else differed between the runs, and may explain a change.
    notes: Vec<String>,
    #[serde(flatten)]
    comparison: Option<Comparison>,
}

impl Outcome {
    fn of(before: StoredReport, after: StoredReport) -> Self {
        let incomparable =
            |findings| Self { conclusion: Conclusion::Incomparable, findings, notes: Vec::new(), comparison: None };
        let (Some(times_before), Some(times_after)) = (before.times, after.times) else {
            return incomparable(vec!["a report was written by an older build, and lacks the times to compare".into()]);
        };
        let (before, after) = (before.result, after.result);
        let stopped = [&before, &after].into_iter().filter_map(|run| run.stopped.as_ref());
        let mut findings = differences(work(&before), work(&after));
        findings.extend(stopped.map(|cause| format!("a run did not reach its end: {cause}")));
        if !findings.is_empty() {
            return incomparable(findings);
        }

        let mut notes = differences(conditions(&before), conditions(&after));
        let is_exact = [&before, &after].iter().all(|run| run.is_repeatable());
        notes.extend((!is_exact).then(|| "on the real clock only times are judged, since the steps vary".to_owned()));
        let measured = |run: &RunResult, times| {
            let mut figures = run.figures();
            figures.iter_mut().filter(|_| !is_exact).for_each(|figure| figure.tolerance = Tolerance::Unjudged);
            Measured { figures, times }
        };
        let is_same_machine = before.environment.machine == after.environment.machine;
        let limits = if is_same_machine { TimeLimits::SAME_MACHINE } else { TimeLimits::ANY_MACHINE };
        let reference = (&measured(&before, times_before)).into();
        let comparison = Comparison::new(&reference, &measured(&after, times_after), &limits);

        findings.extend(after.failures().filter(|_| !before.has_failed()));
        findings.extend(comparison.regressions().map(ToString::to_string));
        let conclusion = if findings.is_empty() { Conclusion::Passed } else { Conclusion::Regression };
        Self { conclusion, findings, notes, comparison: Some(comparison) }
    }
}

/// What must be equal in two runs for them to be compared.
fn work(run: &RunResult) -> Vec<(&'static str, String)> {
    let environment = &run.environment;
    vec![
        ("the hash of the route's steps", run.route_hash.clone()),
        ("the start", run.portals.first().map_or(String::new(), |login| login.to.clone())),
        ("the world", environment.world.clone()),
        ("the view", format!("Near {}, Far {}", environment.near, environment.far)),
        ("the picture's size", format!("{}x{}", environment.size[0], environment.size[1])),
        ("fault injection", if run.faults_injected > 0 { "on" } else { "off" }.to_owned()),
    ]
}

/// What may differ, since that may be the very change to measure.
fn conditions(run: &RunResult) -> Vec<(&'static str, String)> {
    let environment = &run.environment;
    vec![
        ("the build", format!("{} ({})", environment.version, environment.build)),
        ("the machine", environment.machine.to_string()),
        ("the GPU", run.gpu.clone()),
        ("the number of workers", run.workers.to_string()),
        ("the clock", word_for(run.clock)),
        ("the scheduler", word_for(run.scheduler)),
    ]
}

fn differences(before: Vec<(&str, String)>, after: Vec<(&str, String)>) -> Vec<String> {
    let pairs = before.into_iter().zip(after).filter(|(before, after)| before != after);
    pairs.map(|((what, before), (_, after))| format!("{what} was {before}, and is {after}")).collect()
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // A line end in one of the route's names must not look like a line of the result.
        let plain = |line: &String| line.replace('\n', " ");
        self.comparison.iter().try_for_each(|table| writeln!(f, "{table}\n"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {}.", plain(note)))?;
        f.write_str(match self.conclusion {
            Conclusion::Passed => "Nothing has regressed.",
            Conclusion::Regression => "The second run has regressed:",
            Conclusion::Incomparable => "The runs cannot be compared:",
        })?;
        self.findings.iter().try_for_each(|finding| write!(f, "\n  {}", plain(finding)))
    }
}
