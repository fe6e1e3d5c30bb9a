//! Fails on a regression, and never on noise. `docs/gate.md` describes its parts.

mod exact;
mod parallel;
mod race;
mod route;
mod timing;
mod verdict;

use crate::{
    cli::GateArguments,
    error::{Error, Result, Status},
    files::OpenDats,
    output::OutputSet,
    report::Report,
    stop, terminal,
};
use anyhow::anyhow;
use exact::Baseline;
use race::OtherBuild;
use route::GateRoute;
use std::path::Path;
use verdict::{Finding, Judgement, Part, Verdict};

const BASELINE: &str = "profiles/baseline.json";

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    let mut gate = Gate { arguments, verdict: Verdict::default(), reports: Vec::new() };
    // However this process ends, the verdict of an earlier gate must not be taken for its own. Removing it
    // first works on a full disk too.
    gate.remove_files()?;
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
            Err(cause) => GateRoute::built_in(arguments)
                .for_each(|route| self.verdict.add(route.name, Part::Exact, Judgement::Incomparable(cause.clone()))),
        }
        Ok(())
    }

    fn check_all(&mut self, baseline: &Baseline, other: Option<&OtherBuild>) -> Result<()> {
        self.generate_world()?;
        for route in GateRoute::built_in(self.arguments) {
            self.check(&route, |gate| gate.check_route(&route, baseline, other))?;
        }
        let [alone, shared] = GateRoute::heavy(self.arguments);
        self.check(&alone, |gate| gate.check_parallel(&alone, &shared, baseline))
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
        let report = route.play_until(timing::is_decided)?;
        let exact = baseline.judge(&report, route);
        self.add_checks(route, report, Part::Exact, exact);
        if let Some(other) = other.filter(|_| !self.verdict.has_failed()) {
            self.verdict.add(route.name, Part::Race, other.race(route)?);
        }
        Ok(())
    }

    /// Plays the heavy frame `alone`, and then `shared` with a worker.
    fn check_parallel(&mut self, alone: &GateRoute, shared: &GateRoute, baseline: &Baseline) -> Result<()> {
        let Some(before) = baseline.figure(alone.name, parallel::FIGURE) else {
            let cause = "the baseline lacks work over span, which --update adds".to_owned();
            self.verdict.add(alone.name, Part::Parallel, Judgement::Incomparable(cause));
            return Ok(());
        };
        let play =
            |route: &GateRoute, find: &dyn Fn(&Report) -> Option<Finding>, remark: &dyn Fn(&Report) -> String| {
                let report = route
                    .play_until(|report| timing::is_decided(report) && parallel::is_decided(report, find(report)))?;
                let reproduction = route.reproduction(report.timings.replays);
                let judgement = Judgement::of(Vec::from_iter(find(&report)), reproduction, remark(&report));
                Result::Ok((report, judgement))
            };
        let remark = |report: &Report| format!("work over span is {:.2}", report.timings.parallel.work_over_span());
        let (report, judgement) = play(alone, &|report| parallel::work_over_span_finding(report, before), &remark)?;
        let (alone_us, state_hash) = (report.timings.frame_us.p50, report.result.state_hash.clone());
        self.add_checks(alone, report, Part::Parallel, judgement);

        self.check(shared, |gate| {
            let remark = |report: &Report| {
                format!("a worker makes the frame {:.2} times as fast", alone_us / report.timings.frame_us.p50)
            };
            let (mut report, judgement) = play(shared, &|report| parallel::worker_finding(report, alone_us), &remark)?;
            if !report.result.has_failed() && report.result.state_hash != state_hash {
                report.result.violations.push("a worker changes the state hash".to_owned());
            }
            gate.add_checks(shared, report, Part::Parallel, judgement);
            Ok(())
        })
    }

    /// Records `judgement` and the timing check. If the run itself failed, records that failure instead.
    fn add_checks(&mut self, route: &GateRoute, report: Report, part: Part, judgement: Judgement) {
        if !report.result.has_failed() {
            self.verdict.add(route.name, part, judgement);
            self.verdict.add(
                route.name,
                Part::Timing,
                timing::judge(&report, route.reproduction(report.timings.replays)),
            );
        } else if !stop::is_requested() {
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
        for route in GateRoute::built_in(self.arguments) {
            baseline.insert(route.name, self.play_for_baseline(&route, 1)?);
        }
        let [alone, _] = GateRoute::heavy(self.arguments);
        let report = self.play_for_baseline(&alone, parallel::REPLAYS_FOR_A_BASELINE)?;
        baseline.set_figure(alone.name, parallel::FIGURE, parallel::work_over_span_percent(report));
        baseline.save(path)?;
        self.verdict.set_updated(path);
        Ok(())
    }

    fn play_for_baseline(&mut self, route: &GateRoute, replays: u32) -> Result<&Report> {
        log::info!("Playing {}", route.name);
        let report = route.play_until(|report| report.timings.replays >= replays)?;
        let (name, report) = self.reports.push_mut((route.name, report));
        let failure = report.result.failures().next();
        match failure {
            Some(failure) => Err(anyhow!("the baseline is unchanged, since {name} failed: {failure}").into()),
            None => Ok(report),
        }
    }

    /// The first replay would generate it too, but could not show its progress.
    fn generate_world(&self) -> Result<()> {
        OpenDats::open(&self.arguments.world()).map(drop)
    }

    fn remove_files(&self) -> Result<()> {
        self.change_files(|outputs| {
            Verdict::remove_files(outputs);
            for route in GateRoute::built_in(self.arguments).chain(GateRoute::heavy(self.arguments)) {
                Report::remove_files(outputs, route.name.as_ref());
            }
        })
    }

    fn write_files(&self, verdict: &Verdict) -> Result<()> {
        self.change_files(|outputs| {
            verdict.add_files(outputs);
            self.reports.iter().for_each(|(name, report)| report.add_files(outputs, name.as_ref()));
        })
    }

    fn change_files(&self, change: impl FnOnce(&mut OutputSet)) -> Result<()> {
        let Some(folder) = &self.arguments.out else { return Ok(()) };
        let mut outputs = OutputSet::new(folder)?;
        change(&mut outputs);
        Ok(outputs.commit()?)
    }
}
