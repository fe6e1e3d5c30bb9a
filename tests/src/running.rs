//! A program that a test watches and signals while it runs.

use crate::program::Outcome;
use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// Only a hang takes this long, even with software drawing on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(180);

/// It is killed when this is dropped.
pub struct Running {
    process: Child,
    log: mpsc::Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (sender, log) = mpsc::channel();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, log }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Reads standard error up to a line that holds `text`, and returns the rest of that line.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        let start = Instant::now();
        loop {
            // Other lines must not prolong the wait.
            let left = TIMEOUT.saturating_sub(start.elapsed());
            let Ok(line) = self.log.recv_timeout(left) else { panic!("the log never said `{text}`") };
            println!("{line}");
            if let Some((_, rest)) = line.split_once(text) {
                return rest.trim().to_owned();
            }
        }
    }

    /// Sends a signal such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        Outcome::of(Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.id())])).expect(0);
    }

    /// Waits for the end. The outcome holds the part of standard error that has not been read, and no standard output.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        eventually("the program ends", || self.process.try_wait().unwrap().is_some());
        let stderr = Vec::from_iter(self.log.iter()).join("\n");
        Outcome { status: self.process.wait().unwrap().code(), stdout: String::new(), stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Waits until `holds` is true. `what` ends the sentence "it never happened that".
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIMEOUT, "it never happened that {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
