//! Fails on a regression, and never on noise. `docs/gate.md` describes its parts.

mod exact;
mod race;
mod route;
mod timing;
mod verdict;

use crate::{
    cli::GateArguments,
    error::{Error, Result, Status},
    files::Located,
    output::OutputSet,
    report::Report,
    stop, terminal,
};
use anyhow::anyhow;
use exact::Baseline;
use landfall_profiles::Route;
use race::OtherBuild;
use route::GateRoute;
use std::path::Path;
use verdict::{Finding, Judgement, Part, Verdict};

const BASELINE: &str = "profiles/baseline.json";

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    let mut gate = Gate { arguments, verdict: Verdict::default(), reports: Vec::new() };
    // However this process ends, the verdict of an earlier gate must not be taken for its own.
    gate.write_files(&Verdict::unfinished())?;
    let outcome = gate.play();
    let printed = match &outcome {
        Ok(()) => terminal::print(&gate.verdict),
        Err(error) => {
            gate.verdict.abort(error);
            Ok(())
        }
    };
    let written = gate.write_files(&gate.verdict);
    Error::first_of([outcome, written, printed])?;
    Ok(gate.verdict.status())
}

struct Gate<'a> {
    arguments: &'a GateArguments,
    verdict: Verdict,
    /// With the names of their routes.
    reports: Vec<(&'static str, Report)>,
}

impl Gate<'_> {
    fn play(&mut self) -> Result<()> {
        let arguments = self.arguments;
        if arguments.dats.is_some() {
            return Err(Error::bad_input(
                "the gate plays only the demo world, which its baseline describes: leave out --dats",
            ));
        }
        let path = arguments.baseline.as_deref().unwrap_or(Path::new(BASELINE));
        if arguments.update {
            return self.update(path);
        }
        let other = arguments.against.as_deref().map(OtherBuild::new).transpose()?;
        match Baseline::load(path)? {
            Ok(baseline) => self.check_all(&baseline, other.as_ref())?,
            Err(cause) => Route::built_in_names()
                .for_each(|name| self.verdict.add(name, Part::Exact, Judgement::Incomparable(cause.clone()))),
        }
        Ok(())
    }

    fn check_all(&mut self, baseline: &Baseline, other: Option<&OtherBuild>) -> Result<()> {
        self.generate_world()?;
        for name in Route::built_in_names() {
            let route = GateRoute { name, gate: self.arguments };
            self.check(&route, |gate| gate.check_route(&route, baseline, other))?;
        }
        Ok(())
    }

    /// Makes the `checks` of one route, unless an earlier one has failed.
    fn check(&mut self, route: &GateRoute, checks: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        // The same cause would probably fail this route too, and confirming a failure takes many replays.
        if self.verdict.has_failed() {
            self.verdict.add(route.name, Part::Run, Judgement::Skipped);
            return Ok(());
        }
        log::info!("Playing {}", route.name);
        let checked = checks(self);
        stop::check()?;
        match checked {
            // A replay crashed, or did other work than the one before it.
            Err(Error::Failed(cause)) => self.add_failed_run(route, vec![Finding(format!("{cause:#}"))]),
            checked => checked?,
        }
        Ok(())
    }

    fn check_route(&mut self, route: &GateRoute, baseline: &Baseline, other: Option<&OtherBuild>) -> Result<()> {
        let report = route.replays()?.play_until(timing::MARGIN, timing::is_decided)?;
        if !report.result.has_failed() {
            self.verdict.add(route.name, Part::Exact, baseline.judge(&report, route));
            self.verdict.add(route.name, Part::Timing, timing::judge(&report, route));
        }
        self.keep(route, report);
        if let Some(other) = other.filter(|_| !self.verdict.has_failed()) {
            self.verdict.add(route.name, Part::Race, other.race(route)?);
        }
        Ok(())
    }

    fn keep(&mut self, route: &GateRoute, report: Report) {
        if report.result.has_failed() && !stop::is_requested() {
            self.add_failed_run(route, report.result.failures().map(Finding).collect());
        }
        self.reports.push((route.name, report));
    }

    fn add_failed_run(&mut self, route: &GateRoute, findings: Vec<Finding>) {
        self.verdict.add(route.name, Part::Run, Judgement::Failed { findings, reproduction: route.reproduction(2) });
    }

    fn update(&mut self, path: &Path) -> Result<()> {
        self.generate_world()?;
        let mut baseline = Baseline::default();
        for name in Route::built_in_names() {
            log::info!("Playing {name}");
            let report = GateRoute { name, gate: self.arguments }.replays()?.play_until(timing::MARGIN, |_| true)?;
            baseline.insert(name, &report);
            self.keep_for_baseline(name, report)?;
        }
        baseline.save(path)?;
        self.verdict.set_updated(path);
        Ok(())
    }

    fn keep_for_baseline(&mut self, name: &'static str, report: Report) -> Result<()> {
        let failure = report.result.failures().next();
        self.reports.push((name, report));
        failure
            .map_or(Ok(()), |failure| Err(anyhow!("the baseline is unchanged, since {name} failed: {failure}").into()))
    }

    /// The first replay would generate it too, but could not show its progress.
    fn generate_world(&self) -> Result<()> {
        Located::open(&self.arguments.world()).map(drop)
    }

    /// Replaces all that an earlier gate wrote to the folder.
    fn write_files(&self, verdict: &Verdict) -> Result<()> {
        let Some(folder) = &self.arguments.out else { return Ok(()) };
        let mut outputs = OutputSet::new(folder)?;
        verdict.add_files(&mut outputs);
        self.reports.iter().for_each(|(name, report)| report.add_files(&mut outputs, name.as_ref()));
        Route::built_in_names().for_each(|name| Report::remove_files(&mut outputs, name.as_ref()));
        Ok(outputs.commit()?)
    }
}
