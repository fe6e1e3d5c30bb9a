//! Fails on a regression, and never on noise. `docs/gate.md` describes its parts.

mod baseline;
mod hitches;
mod parallel;
mod race;
mod route;

use crate::{
    cli::GateArguments,
    error::{Error, Result, Status},
    files::OpenDats,
    output::OutputSet,
    report::Report,
    stop, terminal,
};
use anyhow::anyhow;
use landfall_measure::{
    compare::{Comparison, Row, TimeLimits},
    gate::{Baseline, Conclusion, Judgement, Verdict, timing},
};
use race::OtherBuild;
use route::{GateRoute, Purpose, report_folder};
use std::path::Path;

const BASELINE: &str = "profiles/baseline.json";
/// The baseline's times are the minima of this many replays.
const REPLAYS_FOR_A_BASELINE: u32 = 2;

/// The parts' names in the verdict.
const RUN: &str = "run";
const EXACT: &str = "exact figures";
const TIMING: &str = "real time";
const JOBS: &str = "jobs";
const HITCHES: &str = "hitches";
const RACE: &str = "against a build";
const PARALLEL: &str = "parallel frame";

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    let mut gate = Gate { arguments, verdict: Verdict::default(), reports: Vec::new() };
    // However this process ends, the verdict of an earlier gate must not be taken for its own. Removing it
    // first works on a full disk too.
    gate.change_files(|outputs| Verdict::FILES.iter().for_each(|(name, _)| outputs.remove(name)))?;
    gate.remove_reports(GateRoute::default_names())?;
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
    Ok(match gate.verdict.conclusion() {
        Conclusion::Passed | Conclusion::Updated => Status::Success,
        Conclusion::Incomparable => Status::Incomparable,
        Conclusion::Regression => Status::Regression,
        Conclusion::Broken | Conclusion::Unfinished => Status::Failed,
    })
}

struct Gate<'a> {
    arguments: &'a GateArguments,
    verdict: Verdict,
    /// With the names of their routes.
    reports: Vec<(String, Report)>,
}

impl Gate<'_> {
    fn play(&mut self) -> Result<()> {
        let arguments = self.arguments;
        let routes = GateRoute::list(arguments)?;
        self.remove_reports(routes.iter().map(|route| &*route.name))?;
        let path = arguments.baseline.as_deref().unwrap_or(Path::new(BASELINE));
        if arguments.update {
            return self.update(&routes, path);
        }
        let other = arguments.against.as_deref().map(OtherBuild::new).transpose()?;
        let baseline = baseline::load(path)?;
        // Wrong DATs are refused even without a baseline, but the demo is not generated for nothing.
        if baseline.is_ok() || arguments.world.dats.is_some() {
            self.open_world()?;
        }
        for route in &routes {
            match &baseline {
                Ok(baseline) => self.check(route, baseline, other.as_ref())?,
                Err(_) if route.purpose != Purpose::Streaming => {}
                Err(cause) => self.verdict.add(&route.name, EXACT, Judgement::Incomparable { cause: cause.clone() }),
            }
        }
        Ok(())
    }

    fn check(&mut self, route: &GateRoute, baseline: &Baseline, other: Option<&OtherBuild>) -> Result<()> {
        log::info!("Playing {}", route.name);
        let checked = match route.purpose {
            Purpose::Streaming => self.check_against(route, baseline, EXACT).and_then(|()| self.race(route, other)),
            Purpose::WorkOverSpan => self.check_against(route, baseline, PARALLEL),
            Purpose::Worker => self.check_worker(route),
        };
        stop::check()?;
        match checked {
            // A replay crashed, or did other work than the one before it.
            Err(Error::Failed(cause)) => self.add_broken(route, vec![format!("{cause:#}")]),
            checked => checked?,
        }
        Ok(())
    }

    /// Plays the route, and judges its figures as `part`, its jobs and its steps.
    fn check_against(&mut self, route: &GateRoute, baseline: &Baseline, part: &'static str) -> Result<()> {
        let reference = baseline.get(&route.name).unwrap_or_default();
        let compare = |report: &Report| Comparison::new(&reference, &route.measured(report), &TimeLimits::ANY_MACHINE);
        let report = route.play_until(|report| {
            let (comparison, replays) = (compare(report), report.timings.replays);
            // Work over span is the one figure that another replay can change.
            let are_figures_decided = route.purpose == Purpose::Streaming
                || replays >= parallel::REPLAYS_MAX
                || !comparison.figures.iter().any(Row::is_regression);
            are_figures_decided
                && hitches::are_decided(report)
                && baseline::are_times_decided(&comparison, replays)
                && timing::is_decided(&report.timings)
        })?;
        if !report.result.has_failed() {
            let comparison = compare(&report);
            let advice = || vec![route.reproduction(report.timings.replays), route.update_hint(self.arguments)];
            self.verdict.add(&route.name, part, baseline::judge_figures(&comparison, advice()));
            self.verdict.add(&route.name, JOBS, baseline::judge_times(&comparison, advice()));
            self.verdict.add_comparison(&route.name, comparison);
            if let Some(recorded) = &report.result.recording {
                let advice = vec![route.reproduction(report.timings.replays)];
                self.verdict.add(&route.name, HITCHES, hitches::judge(recorded, advice));
            }
        }
        self.add_report(route, report);
        Ok(())
    }

    fn race(&mut self, route: &GateRoute, other: Option<&OtherBuild>) -> Result<()> {
        let judgement = match other {
            None => return Ok(()),
            Some(_) if self.verdict.has_failed(&route.name) => {
                Judgement::Skipped { cause: "a race takes minutes, and the route has failed already".to_owned() }
            }
            Some(other) => other.race(route, self.arguments)?,
        };
        self.verdict.add(&route.name, RACE, judgement);
        Ok(())
    }

    /// Plays the heavy frame with a worker, just after it was played without.
    fn check_worker(&mut self, route: &GateRoute) -> Result<()> {
        let alone = self.reports.last().filter(|(name, _)| name == route::HEAVY_NAMES[0]).map(|(_, report)| report);
        let Some(alone) = alone.filter(|report| !report.result.has_failed()) else {
            self.verdict.add(&route.name, RUN, Judgement::Skipped { cause: "it failed without a worker".to_owned() });
            return Ok(());
        };
        let finding = |report: &Report| parallel::worker_finding(&report.timings, alone.timings.frame_us.p50);
        let mut report = route.play_until(|report| {
            (finding(report).is_none() || report.timings.replays >= parallel::REPLAYS_MAX)
                && timing::is_decided(&report.timings)
        })?;
        if !report.result.has_failed() && report.result.state_hash != alone.result.state_hash {
            report.result.violations.push("a worker changes the state hash".to_owned());
        }
        if !report.result.has_failed() {
            let speedup = alone.timings.frame_us.p50 / report.timings.frame_us.p50;
            let remark = format!("a worker makes the frame {speedup:.2} times as fast");
            let advice = vec![route.reproduction(report.timings.replays)];
            let judgement = Judgement::of(Vec::from_iter(finding(&report)), advice, remark);
            self.verdict.add(&route.name, PARALLEL, judgement);
        }
        self.add_report(route, report);
        Ok(())
    }

    /// Keeps the report, and judges its steps. If the run itself failed, it records that failure instead.
    fn add_report(&mut self, route: &GateRoute, report: Report) {
        if !report.result.has_failed() {
            let advice = vec![route.reproduction(report.timings.replays)];
            self.verdict.add(&route.name, TIMING, timing::judge(&report.timings, advice));
        } else if !stop::is_requested() {
            self.add_broken(route, report.result.failures().collect());
        }
        self.reports.push((route.name.clone(), report));
    }

    fn add_broken(&mut self, route: &GateRoute, findings: Vec<String>) {
        self.verdict.add(&route.name, RUN, Judgement::Broken { findings, advice: vec![route.reproduction(2)] });
    }

    /// Replaces these routes in the baseline, and keeps its others.
    fn update(&mut self, routes: &[GateRoute], path: &Path) -> Result<()> {
        if self.arguments.baseline.is_none() && !self.arguments.is_on_the_default_world() {
            let cause =
                format!("{BASELINE} is for the demo world and the default profile: name your own with --baseline");
            return Err(Error::bad_input(cause));
        }
        let mut baseline = baseline::load_to_update(path)?;
        self.open_world()?;
        for route in routes.iter().filter(|route| route.purpose != Purpose::Worker) {
            log::info!("Playing {}", route.name);
            let report = route.play_until(|report| report.timings.replays >= REPLAYS_FOR_A_BASELINE)?;
            let (name, report) = self.reports.push_mut((route.name.clone(), report));
            if let Some(failure) = report.result.failures().next() {
                return Err(anyhow!("the baseline is unchanged, since {name} failed: {failure}").into());
            }
            let (before, measured) = (baseline.get(name).unwrap_or_default(), route.measured(report));
            self.verdict.add_comparison(name, Comparison::new(&before, &measured, &TimeLimits::ANY_MACHINE));
            baseline.insert(name, &measured);
        }
        baseline::save(&baseline, path)?;
        self.verdict.set_updated(path.display());
        Ok(())
    }

    /// The first replay would generate the demo too, but could not show its progress.
    fn open_world(&self) -> Result<()> {
        OpenDats::open(&self.arguments.world).map(drop)
    }

    fn remove_reports<'n>(&self, routes: impl Iterator<Item = &'n str>) -> Result<()> {
        self.change_files(|outputs| routes.for_each(|name| Report::remove_files(outputs, report_folder(name).as_ref())))
    }

    fn write_files(&self, verdict: &Verdict) -> Result<()> {
        self.change_files(|outputs| {
            Verdict::FILES.iter().for_each(|(name, write)| outputs.add(name, |file| write(verdict, file)));
            self.reports.iter().for_each(|(name, report)| report.add_files(outputs, report_folder(name).as_ref()));
        })
    }

    fn change_files(&self, change: impl FnOnce(&mut OutputSet)) -> Result<()> {
        let Some(folder) = &self.arguments.out else { return Ok(()) };
        let mut outputs = OutputSet::new(folder)?;
        change(&mut outputs);
        Ok(outputs.commit()?)
    }
}
