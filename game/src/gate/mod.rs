//! Fails on a regression, and never on noise. `docs/gate.md` describes its parts.

mod exact;
mod race;
mod route;
mod timing;
mod verdict;

use crate::{
    cli::{GateArguments, WorldArguments},
    error::{Error, Result, Status},
    files::Located,
    output, terminal,
};
use exact::Baseline;
use landfall_profiles::Route;
use race::OtherBuild;
use route::GateRoute;
use std::{fs, path::Path};
use verdict::{Check, Finding, Judgement, Part, Verdict};

const BASELINE: &str = "profiles/baseline.json";

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    let path = arguments.baseline.as_deref().unwrap_or(Path::new(BASELINE));
    arguments.out.as_deref().map(output::make_folder).transpose()?;
    if arguments.update {
        return update(arguments, path);
    }
    let other = arguments.against.as_deref().map(OtherBuild::new).transpose()?;
    let verdict = match Baseline::load(path)? {
        Ok(baseline) => check_all(arguments, &baseline, other.as_ref())?,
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

fn check_all(gate: &GateArguments, baseline: &Baseline, other: Option<&OtherBuild>) -> Result<Verdict> {
    generate_world(gate)?;
    let mut verdict = Verdict(Vec::new());
    for name in Route::built_in_names() {
        // The same cause would probably fail the other routes too, and confirming a failure takes many replays.
        if verdict.has_failed() {
            verdict.0.push(Check::new(name, Part::Run, Judgement::Skipped));
            continue;
        }
        log::info!("Playing {name}");
        let route = GateRoute { name, gate };
        match check_route(&route, baseline, other, &mut verdict) {
            // A replay crashed, or did other work than the one before it.
            Err(Error::Failed(cause)) => verdict.0.push(failed_run(&route, vec![Finding(format!("{cause:#}"))])),
            checked => checked?,
        }
    }
    Ok(verdict)
}

/// The first replay would generate it too, but could not show its progress.
fn generate_world(arguments: &GateArguments) -> Result<()> {
    Located::open(&WorldArguments { dats: None, demo: true, cache: arguments.cache.clone() }).map(drop)
}

fn check_route(
    route: &GateRoute,
    baseline: &Baseline,
    other: Option<&OtherBuild>,
    verdict: &mut Verdict,
) -> Result<()> {
    let name = route.name;
    let report = route.replays()?.play_until(timing::is_decided)?;
    if let Some(folder) = &route.gate.out {
        fs::create_dir_all(folder.join(name))?;
        report.write_files(&folder.join(name))?;
    }
    if report.result.has_failed() {
        verdict.0.push(failed_run(route, report.result.failures().map(Finding).collect()));
        return Ok(());
    }
    verdict.0.push(Check::new(name, Part::Exact, baseline.judge(&report, route)));
    verdict.0.push(Check::new(name, Part::Timing, timing::judge(&report, route)));
    if let Some(other) = other.filter(|_| !verdict.has_failed()) {
        verdict.0.push(Check::new(name, Part::Race, other.race(route)?));
    }
    Ok(())
}

/// The check of a run that went wrong, whose figures then mean nothing.
fn failed_run(route: &GateRoute, findings: Vec<Finding>) -> Check {
    Check::new(route.name, Part::Run, Judgement::Failed { findings, reproduction: route.reproduction(2) })
}

fn update(gate: &GateArguments, path: &Path) -> Result<Status> {
    generate_world(gate)?;
    let mut baseline = Baseline::default();
    for name in Route::built_in_names() {
        log::info!("Playing {name}");
        let report = GateRoute { name, gate }.replays()?.play_until(|_| true)?;
        if let Some(failure) = report.result.failures().next() {
            return Err(Error::from(anyhow::anyhow!("the baseline is unchanged, since {name} failed: {failure}")));
        }
        baseline.insert(name, &report);
    }
    baseline.save(path)?;
    terminal::print(format_args!("Wrote {}", path.display()))?;
    Ok(Status::Success)
}
