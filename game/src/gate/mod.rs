//! Fails on a regression, and never on noise. `docs/gate.md` describes the three parts.

mod exact;
mod race;
mod times;
mod timing;
mod verdict;

use crate::{
    cli::{GateArguments, WorldArguments},
    error::{Error, Result, Status},
    files::Located,
    output,
    run::Replays,
    terminal,
};
use exact::Baseline;
use landfall_profiles::Route;
use race::Rival;
use std::{ffi::OsString, fs, path::Path};
use verdict::{Check, Finding, Judgement, Part, Verdict};

const BASELINE: &str = "profiles/baseline.json";

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    let path = arguments.baseline.as_deref().unwrap_or(Path::new(BASELINE));
    arguments.out.as_deref().map(output::make_folder).transpose()?;
    if arguments.update {
        return update(arguments, path);
    }
    let rival = arguments.against.as_deref().map(Rival::new).transpose()?;
    let verdict = match Baseline::load(path)? {
        Ok(baseline) => check_all(arguments, &baseline, rival.as_ref())?,
        Err(cause) => Verdict(
            Route::built_in_names()
                .map(|route| Check::new(route, Part::Exact, Judgement::Incomparable(cause.clone())))
                .collect(),
        ),
    };
    terminal::print(&verdict)?;
    arguments.out.as_deref().map(|folder| verdict.write_files(folder)).transpose()?;
    Ok(verdict.status())
}

fn check_all(arguments: &GateArguments, baseline: &Baseline, rival: Option<&Rival>) -> Result<Verdict> {
    generate_world(arguments)?;
    let mut verdict = Verdict(Vec::new());
    for route in Route::built_in_names() {
        // Whatever failed would mostly fail again, and a failure is slow to make sure of.
        if verdict.has_failed() {
            verdict.0.push(Check::new(route, Part::Run, Judgement::Skipped));
            continue;
        }
        log::info!("Playing {route}");
        let trial = Trial { route, arguments };
        match check_route(&trial, baseline, rival, &mut verdict) {
            // A replay that crashed, or did other work than the one before it.
            Err(Error::Failed(cause)) => verdict.0.push(trial.broken(vec![Finding(format!("{cause:#}"))])),
            checked => checked?,
        }
    }
    Ok(verdict)
}

/// The first replay would do it too, but could not show its progress.
fn generate_world(arguments: &GateArguments) -> Result<()> {
    Located::open(&WorldArguments { dats: None, demo: true, cache: arguments.cache.clone() }).map(drop)
}

fn check_route(trial: &Trial, baseline: &Baseline, rival: Option<&Rival>, verdict: &mut Verdict) -> Result<()> {
    let route = trial.route;
    let (report, timing) = timing::judge(&mut Replays::start(trial.run_arguments())?, trial)?;
    if let Some(folder) = &trial.arguments.out {
        fs::create_dir_all(folder.join(route))?;
        report.write_files(&folder.join(route))?;
    }
    let failures: Vec<_> = report.facts.failures().map(Finding).collect();
    if !failures.is_empty() {
        verdict.0.push(trial.broken(failures));
        return Ok(());
    }
    verdict.0.push(Check::new(route, Part::Exact, baseline.judge(&report, trial)));
    verdict.0.push(Check::new(route, Part::Timing, timing));
    if let Some(rival) = rival.filter(|_| !verdict.has_failed()) {
        verdict.0.push(Check::new(route, Part::Race, rival.race(trial)?));
    }
    Ok(())
}

fn update(arguments: &GateArguments, path: &Path) -> Result<Status> {
    generate_world(arguments)?;
    let mut baseline = Baseline::default();
    for route in Route::built_in_names() {
        log::info!("Playing {route}");
        let report = Replays::start(Trial { route, arguments }.run_arguments())?.report()?;
        if let Some(failure) = report.facts.failures().next() {
            return Err(Error::from(anyhow::anyhow!("the baseline is unchanged, since {route} failed: {failure}")));
        }
        baseline.insert(route, &report);
    }
    baseline.save(path)?;
    terminal::print(format_args!("Wrote {}", path.display()))?;
    Ok(Status::Success)
}

/// One route, as the gate plays it.
struct Trial<'a> {
    route: &'static str,
    arguments: &'a GateArguments,
}

impl Trial<'_> {
    /// With no workers, no time depends on how soon the system wakes a thread.
    fn plain_arguments(&self) -> [&'static str; 5] {
        ["run", self.route, "--demo", "--workers", "0"]
    }

    /// What any build is given. Each keeps its own part of the cache.
    fn shared_arguments(&self) -> impl Iterator<Item = OsString> {
        let cache = self.arguments.cache.iter().flat_map(|folder| ["--cache".into(), folder.into()]);
        self.plain_arguments().map(OsString::from).into_iter().chain(cache)
    }

    /// What this build is given.
    fn run_arguments(&self) -> Vec<OsString> {
        let slow = self.arguments.slow.iter().map(|slow| format!("--slow={slow}").into());
        self.shared_arguments().chain(slow).collect()
    }

    fn slow_options(&self) -> String {
        self.arguments.slow.iter().map(|slow| format!(" --slow {slow}")).collect()
    }

    /// The command that shows what the gate saw.
    fn reproduction(&self, replays: u32) -> String {
        format!("landfall {}{} --replays {replays} --out report", self.plain_arguments().join(" "), self.slow_options())
    }

    /// The failed check of a run that went wrong, whose figures then mean nothing.
    fn broken(&self, findings: Vec<Finding>) -> Check {
        Check::new(self.route, Part::Run, Judgement::Failed { findings, reproduction: self.reproduction(2) })
    }
}
