//! One route or recording, as the gate plays it.

use super::parallel;
use crate::{
    cli::{EngineArguments, GateArguments, ReplayArguments, RunArguments},
    error::{Error, Result},
    report::Report,
    run::{InputTexts, ReplayCommand, Replays},
};
use landfall_measure::{compare::Measured, gate::timing};
use landfall_profiles::Route;
use landfall_runtime::is_recording;
use landfall_space::Radii;
use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    process::Command,
};

/// Ten times the landblocks of the default quality.
const HEAVY_RADII: Radii = Radii { near: 14, far: 40 };
/// Where the text below is found from the repository's root, for a command that reproduces a failure.
const HEAVY_PATH: &str = "game/src/gate/heavy-frame.toml";
const HEAVY_TEXT: &str = include_str!("heavy-frame.toml");
pub(super) const HEAVY_NAMES: [&str; 2] = ["heavy-frame", "heavy-worker"];
/// Well inside what file systems allow, even in characters of four bytes.
const FOLDER_CHARACTERS_MAX: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Streaming,
    /// The heavy frame without workers.
    WorkOverSpan,
    /// The heavy frame with one.
    Worker,
}

pub(super) struct GateRoute {
    /// In the verdict and the baseline.
    pub name: String,
    pub purpose: Purpose,
    /// For a recording, only its path, world and slowdowns count.
    run: RunArguments,
    source: Source,
}

enum Source {
    Route(InputTexts),
    Recording,
}

impl GateRoute {
    /// The routes that the command line names, or else the built-in ones. With no world or profile of the user's
    /// either, the heavy frame follows them.
    pub fn list(gate: &GateArguments) -> Result<Vec<Self>> {
        let built_in = Route::built_in_names().filter(|_| gate.routes.is_empty()).map(PathBuf::from);
        let mut routes = Vec::<Self>::new();
        for path in gate.routes.iter().cloned().chain(built_in) {
            // Without workers, no time depends on how soon the system wakes a thread.
            let run = run_arguments(gate, path, 0, None);
            let (name, source) = if is_recording(&run.route) {
                (run.route.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Source::Recording)
            } else {
                let texts = InputTexts::read(&run)?;
                (texts.parse(&run)?.0.name, Source::Route(texts))
            };
            let folder = report_folder(&name).to_lowercase();
            if let Some(other) = routes.iter().find(|other| report_folder(&other.name).to_lowercase() == folder) {
                let [first, second] = [&other.run.route, &run.route].map(|path| path.display());
                return Err(Error::bad_input(format!("{first} and {second} are both called `{name}`: rename one")));
            }
            routes.push(Self { name, purpose: Purpose::Streaming, run, source });
        }
        if gate.routes.is_empty() && gate.is_on_the_default_world() {
            let heavy = HEAVY_NAMES.into_iter().zip([(Purpose::WorkOverSpan, 0), (Purpose::Worker, 1)]);
            routes.extend(heavy.map(|(name, (purpose, workers))| Self {
                name: name.to_owned(),
                purpose,
                run: run_arguments(gate, HEAVY_PATH.into(), workers, Some(HEAVY_RADII)),
                source: Source::Route(InputTexts { route: Some(HEAVY_TEXT.to_owned()), profile: None }),
            }));
        }
        Ok(routes)
    }

    /// Of all that a gate may play without being told to.
    pub fn default_names() -> impl Iterator<Item = &'static str> {
        Route::built_in_names().chain(HEAVY_NAMES)
    }

    /// Replays it until `is_enough`.
    pub fn play_until(&self, is_enough: impl FnMut(&Report) -> bool) -> Result<Report> {
        let command = match &self.source {
            Source::Route(texts) => ReplayCommand::new(&self.run, texts),
            Source::Recording => ReplayCommand::of_recording(&replay_arguments(&self.run)),
        };
        Replays::start(command?)?.play_until(timing::MARGIN, is_enough)
    }

    /// What the baseline keeps of it.
    pub fn measured(&self, report: &Report) -> Measured {
        let figures = match self.purpose {
            Purpose::Streaming => report.result.figures(),
            Purpose::WorkOverSpan | Purpose::Worker => vec![parallel::work_over_span(&report.timings)],
        };
        Measured { figures, times: report.timings.times.clone() }
    }

    /// Plays it with `ours`, and without `--slow` with `theirs`. Each build keeps its own part of the cache.
    pub fn race_commands(&self, ours: &Path, theirs: &Path) -> [Command; 2] {
        let mut unslowed = self.run.clone();
        unslowed.engine.slow.clear();
        [(ours, &self.run), (theirs, &unslowed)].map(|(program, run)| {
            let mut command = Command::new(program);
            command.args(match self.source {
                Source::Route(_) => run.for_replay(),
                Source::Recording => replay_arguments(run).for_replay(),
            });
            command
        })
    }

    /// The command that shows what the gate saw.
    pub fn reproduction(&self, replays: u32) -> String {
        let engine = &self.run.engine;
        let radii =
            engine.near.zip(engine.far).map_or(String::new(), |(near, far)| format!(" --near {near} --far {far}"));
        let (file, workers, slow) = (quoted(&self.run.route), engine.workers.unwrap_or(0), self.slow_options());
        let play = match self.source {
            Source::Route(_) => format!("run {file}{radii}{}", self.world_options()),
            Source::Recording => format!("replay {file}{}", self.dats_option()),
        };
        format!("To reproduce: landfall {play} --workers {workers}{slow} --replays {replays} --out report")
    }

    /// The command that repeats the race.
    pub fn race_reproduction(&self, gate: &GateArguments, binary: &Path) -> String {
        let (route, world, slow) = (quoted(&self.run.route), self.world_options(), self.slow_options());
        format!(
            "To reproduce: landfall gate {route}{world}{} --against {}{slow}",
            baseline_option(gate),
            quoted(binary)
        )
    }

    /// The command that accepts its present figures.
    pub fn update_hint(&self, gate: &GateArguments) -> String {
        let route = if gate.routes.is_empty() { String::new() } else { format!(" {}", quoted(&self.run.route)) };
        format!(
            "If the change is meant: landfall gate{route}{}{} --update",
            self.world_options(),
            baseline_option(gate)
        )
    }

    fn dats_option(&self) -> String {
        self.run.world.dats.as_ref().map_or(" --demo".into(), |dats| format!(" --dats {}", quoted(dats)))
    }

    fn world_options(&self) -> String {
        let profile = self.run.engine.profile.as_ref().map(|profile| format!(" --profile {}", quoted(profile)));
        self.dats_option() + &profile.unwrap_or_default()
    }

    fn slow_options(&self) -> String {
        self.run.engine.slow.iter().map(|slow| format!(" --slow {slow}")).collect()
    }
}

fn run_arguments(gate: &GateArguments, route: PathBuf, workers: u16, radii: Option<Radii>) -> RunArguments {
    let (near, far) = radii.map(|radii| (radii.near, radii.far)).unzip();
    let (profile, slow) = (gate.profile.clone(), gate.slow.clone());
    let engine = EngineArguments { near, far, workers: Some(workers), profile, slow, ..Default::default() };
    RunArguments { route, world: gate.world.clone(), engine, ..Default::default() }
}

fn replay_arguments(run: &RunArguments) -> ReplayArguments {
    let RunArguments { route: recording, world, engine, .. } = run.clone();
    ReplayArguments { recording, slow: engine.slow, world, workers: engine.workers, ..Default::default() }
}

fn baseline_option(gate: &GateArguments) -> String {
    gate.baseline.as_ref().map_or(String::new(), |path| format!(" --baseline {}", quoted(path)))
}

/// As one word for a shell.
fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).map(Cow::into_owned).unwrap_or_default()
}

/// The folder in `--out` for the report of a route, whose name may be any text.
pub(super) fn report_folder(name: &str) -> String {
    let characters = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' });
    characters.chain(name.is_empty().then_some('_')).take(FOLDER_CHARACTERS_MAX).collect()
}
