//! Plays a run again in a fresh process, since a warm heap would hide what the first touch of a page costs.
//!
//! The parent starts the program with a variable set, and the program finds its [`Parent`] by that.
//!
//! | The replay's | Carries |
//! |---|---|
//! | Standard input | What the parent gives it to play, and in a race one byte for each turn. When it closes, the replay stops. So it cannot outlive its parent, however that ends. |
//! | Standard output | Its frame records: into a temporary file, or in a race straight to the parent |
//! | Standard error | Messages, which the parent keeps in case it fails |

use crate::{
    error::{Error, Result},
    frame::FrameRecord,
    records::{Ending, RecordFile, RecordReader, RecordWriter, temporary_file},
};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    env,
    io::{self, Read, Stdout, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

/// A build that does not know this variable ignores it, and is then refused for what it writes. It would refuse an
/// unknown flag with a message that does not name the cause.
const VARIABLE: &str = "LANDFALL_REPLAY";
const ALONE: &str = "alone";
const IN_TURNS: &str = "in-turns";

/// How often a waiting parent looks whether it should stop. More often would disturb the replay.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Runs `command` as a replay, with `input` for [`Parent::input`]. Once `should_stop`, it asks the replay to end early.
pub fn play<T: Serialize + DeserializeOwned>(
    command: Command,
    input: &[u8],
    should_stop: impl Fn() -> bool,
) -> Result<RecordFile<T>> {
    let file = temporary_file()?;
    let mut process = Process::start(command, ALONE, file.try_clone().map_err(Error::Storage)?.into(), input)?;
    while !should_stop() && matches!(process.child.try_wait(), Ok(None)) {
        thread::sleep(POLL_INTERVAL);
    }
    process.finish()?;
    RecordFile::open(file)
}

/// A replay that plays one frame each time it is asked for one.
pub(crate) struct Turns {
    // Declared first, so that it is dropped first: a replay that is blocked in writing could not end.
    reader: RecordReader<ChildStdout>,
    process: Process,
    has_begun: bool,
}

impl Turns {
    /// Returns once the replay has played its first frame.
    pub fn start(command: Command) -> Result<Self> {
        let mut process = Process::start(command, IN_TURNS, Stdio::piped(), &[])?;
        match RecordReader::new(process.child.stdout.take().expect("it is piped")) {
            Ok(reader) => Ok(Self { reader, process, has_begun: false }),
            // Stopping a build of another version may make it fail. The version is the error to report.
            Err(error @ Error::Version { .. }) => Err(error),
            Err(error) => process.finish().and(Err(error)),
        }
    }

    /// `None` when the replay has no more frames.
    pub fn next_frame(&mut self) -> Result<Option<FrameRecord>> {
        if std::mem::replace(&mut self.has_begun, true) {
            self.process.send(&[0]);
        }
        self.reader.frame()
    }

    /// `frames` is the outcome of reading them. If the replay crashed, that is the better explanation.
    pub fn finish<T: DeserializeOwned>(self, frames: Result<()>) -> Result<Ending<T>> {
        let Self { reader, mut process, .. } = self;
        let ending = frames.and_then(move |()| reader.ending());
        process.finish().and(ending)
    }
}

/// Dropping it stops the replay and waits for it.
struct Process {
    child: Child,
    messages: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    fn start(mut command: Command, mode: &str, records: Stdio, input: &[u8]) -> Result<Self> {
        command.env(VARIABLE, mode).stdin(Stdio::piped()).stdout(records).stderr(Stdio::piped());
        let mut process = Self { child: command.spawn().map_err(Error::Start)?, messages: None };
        let mut stderr = process.child.stderr.take().expect("it is piped");
        let read_all = move || {
            let mut messages = Vec::new();
            _ = stderr.read_to_end(&mut messages);
            messages
        };
        process.messages = Some(thread::Builder::new().spawn(read_all).map_err(Error::Start)?);
        process.send(&[&(input.len() as u64).to_le_bytes(), input].concat());
        Ok(process)
    }

    /// A replay that does not take the bytes has ended, and its exit status will say why.
    fn send(&mut self, bytes: &[u8]) {
        _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(bytes));
    }

    /// Closes the replay's standard input, and waits for it.
    fn finish(&mut self) -> Result<()> {
        let status = self.child.wait().map_err(Error::Start)?;
        let messages = self.messages.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        if status.success() {
            return Ok(());
        }
        Err(Error::Exit { status, messages: String::from_utf8_lossy(&messages).trim().to_owned() })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

/// A replay's connection to the process that started it.
pub struct Parent {
    input: Vec<u8>,
    records: RecordWriter<Stdout>,
    takes_turns: bool,
    has_left: Arc<AtomicBool>,
}

impl Parent {
    /// `None` unless this process is a replay. If it is, it must print nothing to standard output.
    pub fn connect() -> Result<Option<Self>> {
        let Some(mode) = env::var_os(VARIABLE) else { return Ok(None) };
        let (mut length, mut input) = ([0; 8], Vec::new());
        io::stdin().read_exact(&mut length).map_err(Error::Start)?;
        io::stdin().take(u64::from_le_bytes(length)).read_to_end(&mut input).map_err(Error::Start)?;
        let (takes_turns, has_left) = (mode == IN_TURNS, Arc::new(AtomicBool::new(false)));
        if !takes_turns {
            let has_left = has_left.clone();
            let watch = move || {
                _ = io::copy(&mut io::stdin(), &mut io::sink());
                has_left.store(true, Relaxed);
            };
            thread::Builder::new().spawn(watch).map_err(Error::Start)?;
        }
        Ok(Some(Self { input, records: RecordWriter::new(io::stdout())?, takes_turns, has_left }))
    }

    /// What the parent passed to [`play`]. In a race it is empty.
    pub fn input(&self) -> &[u8] {
        &self.input
    }

    /// Sends a frame that has just ended. In a race it returns when it is this replay's turn again.
    pub fn send(&mut self, frame: &FrameRecord) -> Result<()> {
        self.records.write(frame)?;
        if self.takes_turns && (self.records.flush().is_err() || io::stdin().read_exact(&mut [0]).is_err()) {
            self.has_left.store(true, Relaxed);
        }
        Ok(())
    }

    /// Whether the parent has ended or wants no more frames. The replay should then finish.
    pub fn has_left(&self) -> bool {
        self.has_left.load(Relaxed)
    }

    pub fn finish<T: Serialize>(self, ending: &Ending<T>) -> Result<()> {
        self.records.end(ending)?.flush().map_err(Error::Storage)
    }
}
