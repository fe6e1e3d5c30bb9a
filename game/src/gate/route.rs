//! One route, as the gate plays it.

use super::timing;
use crate::{
    cli::{EngineArguments, GateArguments, RunArguments},
    error::Result,
    report::Report,
    run::{InputTexts, ReplayCommand, Replays},
};
use landfall_profiles::Route;
use landfall_space::Radii;
use std::{path::Path, process::Command};

/// Ten times the landblocks of the default quality.
const HEAVY_RADII: Radii = Radii { near: 14, far: 40 };
/// Where the text below is found from the repository's root, for a command that reproduces a failure.
const HEAVY_PATH: &str = "game/src/gate/heavy-frame.toml";
const HEAVY_TEXT: &str = include_str!("heavy-frame.toml");

#[derive(Clone, Copy)]
pub(super) struct GateRoute<'a> {
    /// In the verdict and the baseline, and of the folder for its report.
    pub name: &'static str,
    is_heavy: bool,
    /// With none, no time depends on how soon the system wakes a thread.
    workers: u16,
    gate: &'a GateArguments,
}

impl<'a> GateRoute<'a> {
    pub fn built_in(gate: &'a GateArguments) -> impl Iterator<Item = Self> {
        Route::built_in_names().map(move |name| Self { name, is_heavy: false, workers: 0, gate })
    }

    /// The heavy frame without workers, and with one.
    pub fn heavy(gate: &'a GateArguments) -> [Self; 2] {
        [("heavy-frame", 0), ("heavy-worker", 1)].map(|(name, workers)| Self { name, is_heavy: true, workers, gate })
    }

    /// Replays it until `is_enough`.
    pub fn play_until(&self, is_enough: impl FnMut(&Report) -> bool) -> Result<Report> {
        let radii = self.is_heavy.then_some(HEAVY_RADII);
        let (near, far) = radii.map(|radii| (radii.near, radii.far)).unzip();
        let arguments = RunArguments {
            route: if self.is_heavy { HEAVY_PATH } else { self.name }.into(),
            slow: self.gate.slow.clone(),
            world: self.gate.world(),
            engine: EngineArguments { near, far, workers: Some(self.workers), ..EngineArguments::default() },
            ..RunArguments::default()
        };
        let texts = InputTexts { route: self.is_heavy.then(|| HEAVY_TEXT.to_owned()), profile: None };
        Replays::start(ReplayCommand::new(&arguments, &texts)?)?.play_until(timing::MARGIN, is_enough)
    }

    /// As a user would type them, without `--slow`. None has a space in it.
    fn plain_arguments(&self) -> String {
        let Radii { near, far } = HEAVY_RADII;
        let route = if self.is_heavy { &format!("{HEAVY_PATH} --near {near} --far {far}") } else { self.name };
        format!("run {route} --demo --workers {}", self.workers)
    }

    /// Plays it with any build, without `--slow`. Each build keeps its own part of the cache.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.args(self.plain_arguments().split(' '));
        command.args(self.gate.cache.iter().flat_map(|folder| ["--cache".as_ref(), folder.as_os_str()]));
        command
    }

    pub fn slow_options(&self) -> String {
        self.gate.slow.iter().map(|slow| format!(" --slow {slow}")).collect()
    }

    /// The command that shows what the gate saw.
    pub fn reproduction(&self, replays: u32) -> String {
        format!("landfall {}{} --replays {replays} --out report", self.plain_arguments(), self.slow_options())
    }
}
