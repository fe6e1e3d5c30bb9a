//! Plays one route again and again, each time in a fresh process: a warm heap would hide what first touches cost.

use super::journal::Journal;
use crate::{
    error::{Error, Result, Status},
    report::Report,
};
use anyhow::{Context, anyhow};
use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use tempfile::TempDir;

pub struct Replays {
    program: PathBuf,
    arguments: Vec<OsString>,
    least: Journal,
}

impl Replays {
    /// Plays the first. `arguments` start with `run`.
    pub fn start(arguments: Vec<OsString>) -> Result<Self> {
        Self::start_in(env::current_exe()?, arguments)
    }

    /// The same in another build of the program.
    pub fn start_in(program: PathBuf, arguments: Vec<OsString>) -> Result<Self> {
        let least = replay(&program, &arguments, Stdio::inherit())?;
        Ok(Self { program, arguments, least })
    }

    /// Whether a replay has failed, which no further one can mend.
    pub fn has_failed(&self) -> bool {
        self.least.facts().failures().next().is_some()
    }

    pub fn play_another(&mut self) -> Result<()> {
        // Its warnings would be those of the first again.
        let journal = replay(&self.program, &self.arguments, Stdio::piped())?;
        if journal.facts().failures().next().is_some() {
            self.least = journal;
            return Ok(());
        }
        Ok(self.least.keep_least(&journal)?)
    }

    pub fn report(&self) -> Result<Report> {
        Ok(self.least.report()?)
    }
}

fn replay(program: &Path, arguments: &[OsString], messages: Stdio) -> Result<Journal> {
    let folder = TempDir::with_prefix("landfall-replay-").context("cannot make a temporary folder")?;
    let (command, options) = arguments.split_at(1);
    let mut process = Command::new(program);
    process.args(command).arg("--journal").arg(folder.path()).args(options).stderr(messages);
    let ended = process.output().context("cannot start a replay")?;
    let cause = || anyhow!("a replay ended with {}. {}", ended.status, String::from_utf8_lossy(&ended.stderr).trim());
    match ended.status.code() {
        Some(0) => Ok(Journal::open(folder).context("cannot read a replay")?),
        Some(code) if code == Status::BadInput as i32 => Err(Error::BadInput(cause())),
        _ => Err(Error::Failed(cause())),
    }
}
