//! One route, as the gate plays it.

use crate::{
    cli::{EngineArguments, GateArguments, RunArguments},
    error::Result,
    run::{InputTexts, ReplayCommand, Replays},
};
use std::{path::Path, process::Command};

pub(super) struct GateRoute<'a> {
    pub name: &'static str,
    pub gate: &'a GateArguments,
}

impl GateRoute<'_> {
    /// With no workers, no time depends on how soon the system wakes a thread.
    fn plain_arguments(&self) -> [&'static str; 5] {
        ["run", self.name, "--demo", "--workers", "0"]
    }

    /// Plays the first replay.
    pub fn replays(&self) -> Result<Replays> {
        let arguments = RunArguments {
            route: self.name.into(),
            slow: self.gate.slow.clone(),
            world: self.gate.world(),
            engine: EngineArguments { workers: Some(0), ..EngineArguments::default() },
            ..RunArguments::default()
        };
        Replays::start(ReplayCommand::new(&arguments, &InputTexts::default())?)
    }

    /// Plays it with any build, without `--slow`. Each build keeps its own part of the cache.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.args(self.plain_arguments());
        command.args(self.gate.cache.iter().flat_map(|folder| ["--cache".as_ref(), folder.as_os_str()]));
        command
    }

    pub fn slow_options(&self) -> String {
        self.gate.slow.iter().map(|slow| format!(" --slow {slow}")).collect()
    }

    /// The command that shows what the gate saw.
    pub fn reproduction(&self, replays: u32) -> String {
        format!("landfall {}{} --replays {replays} --out report", self.plain_arguments().join(" "), self.slow_options())
    }
}
