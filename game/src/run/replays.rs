//! Plays one route again and again, each time in a fresh process: a warm heap would hide what first touches cost.

use super::{journal::Journal, turns};
use crate::{
    error::{Error, Result, Status},
    report::Report,
};
use anyhow::{Context, anyhow};
use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
};
use tempfile::TempDir;

/// What a replay says goes to this file beside its journal, since nobody reads a pipe while it plays.
const MESSAGES: &str = "messages";

/// A build of the program, and the arguments with which it plays a route. They start with `run`.
pub struct Runner {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Runner {
    pub fn this_build(arguments: Vec<OsString>) -> Result<Self> {
        Ok(Self { program: env::current_exe()?, arguments })
    }

    /// Plays both once, [in turns](turns).
    pub fn play_in_turns(runners: [&Self; 2]) -> [Result<Journal>; 2] {
        let mut replays = runners.map(|runner| runner.start(turns::invite));
        turns::give(replays.iter_mut().flatten().map(|replay| &mut replay.process));
        replays.map(|replay| Ok(replay?.finish()?.0))
    }

    fn play(&self) -> Result<(Journal, String)> {
        self.start(|command| command.stdout(Stdio::null()))?.finish()
    }

    fn start(&self, connect: fn(&mut Command) -> &mut Command) -> Result<Replay> {
        let folder = TempDir::with_prefix("landfall-replay-").context("cannot make a temporary folder")?;
        let (verb, options) = self.arguments.split_at(1);
        let mut command = Command::new(&self.program);
        command.args(verb).arg("--journal").arg(folder.path()).args(options);
        command.stderr(File::create(folder.path().join(MESSAGES))?);
        Ok(Replay { process: connect(&mut command).spawn().context("cannot start a replay")?, folder })
    }
}

struct Replay {
    process: Child,
    folder: TempDir,
}

impl Replay {
    /// Its journal, and what it had to say.
    fn finish(mut self) -> Result<(Journal, String)> {
        let status = self.process.wait()?;
        let messages = String::from_utf8_lossy(&fs::read(self.folder.path().join(MESSAGES))?).into_owned();
        let cause = || anyhow!("a replay ended with {status}. {}", messages.trim());
        match status.code() {
            Some(0) => Ok((Journal::open(self.folder).context("cannot read a replay")?, messages)),
            Some(code) if code == Status::BadInput as i32 => Err(Error::BadInput(cause())),
            _ => Err(Error::Failed(cause())),
        }
    }
}

/// The least times of this build's replays so far.
pub struct Replays {
    runner: Runner,
    least: Journal,
}

impl Replays {
    /// Plays the first, and passes its warnings on. Those of the others would be the same.
    pub fn start(arguments: Vec<OsString>) -> Result<Self> {
        let runner = Runner::this_build(arguments)?;
        let (least, messages) = runner.play()?;
        _ = io::stderr().write_all(messages.as_bytes());
        Ok(Self { runner, least })
    }

    /// Whether a replay has failed, which no further one can mend.
    pub fn has_failed(&self) -> bool {
        self.least.has_failed()
    }

    pub fn play_another(&mut self) -> Result<()> {
        let (journal, _) = self.runner.play()?;
        if journal.has_failed() {
            self.least = journal;
            return Ok(());
        }
        Ok(self.least.keep_least(&journal)?)
    }

    pub fn report(&self) -> Result<Report> {
        Ok(self.least.report()?)
    }
}
