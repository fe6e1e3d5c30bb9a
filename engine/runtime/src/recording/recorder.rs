//! Writes a recording. The frame's thread only copies into a batch that it already has, and another does the rest.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use landfall_jobs::{lower_thread_priority, telemetry};

use super::Entry;
use super::batch::Batch;
use super::file::{self, CHUNK_BYTES_MAX};

const THREAD_NAME: &str = "recording";
/// The most play that a crash loses.
const CHUNK_INTERVAL: Duration = Duration::from_secs(1);
const SPARE_BATCHES: usize = 3;
const DISK_TOO_SLOW: &str = "the disk has not kept up with it";

enum Message {
    /// With the way back for the batch.
    Entries(Batch, SyncSender<Batch>),
    /// Asks for the file's length, once all that came before has been written.
    Length(SyncSender<io::Result<u64>>),
    /// A recorder has had to stop.
    Overflow,
    End,
}

/// A file that one engine after another is [recorded](crate::EngineBuilder::record) in. Drop it after them.
pub struct Recording {
    path: PathBuf,
    messages: SyncSender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Recording {
    /// Replaces the file, and stops before it would pass `bytes_max`. `describe` is called on the recording's own
    /// thread, and a replay [reads it back](super::RecordingReader::description).
    pub fn start(
        path: &Path,
        bytes_max: u64,
        describe: impl FnOnce() -> io::Result<Vec<u8>> + Send + 'static,
    ) -> io::Result<Self> {
        let mut writer = Writer { file: File::create(path)?, length: 0, bytes_max };
        let (messages, queue) = mpsc::sync_channel(4 * SPARE_BATCHES);
        let thread = thread::Builder::new().name(THREAD_NAME.into()).spawn(move || {
            telemetry::name_thread(THREAD_NAME);
            let begun = describe().and_then(|text| writer.write(&[file::preamble(), file::chunk(&text)?].concat()));
            // Otherwise it would take the core of the frame that wakes it.
            lower_thread_priority();
            writer.serve(&queue, begun);
        })?;
        Ok(Self { path: path.to_owned(), messages, thread: Some(thread) })
    }

    /// Waits until all is written, and returns the file's length. It fails if anything is missing from the file.
    pub fn finish(self) -> io::Result<u64> {
        Snapshot::ask(&self.path, &self.messages).length()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::End);
        self.thread.take().map(JoinHandle::join);
    }
}

struct Writer {
    file: File,
    length: u64,
    bytes_max: u64,
}

impl Writer {
    /// After a failure it writes no more, since a replay cannot skip a frame.
    fn serve(&mut self, queue: &Receiver<Message>, mut state: io::Result<()>) {
        for message in queue {
            match message {
                Message::Entries(mut batch, way_back) => {
                    let entries = batch.drain();
                    state = state.and_then(|()| {
                        self.write_chunk(entries).inspect_err(|error| log::warn!("the recording has stopped: {error}"))
                    });
                    let _ = way_back.try_send(batch);
                }
                Message::Length(reply) => {
                    let copy = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
                    let _ = reply.try_send(state.as_ref().map(|()| self.length).map_err(copy));
                }
                Message::Overflow => state = state.and(Err(io::Error::other(DISK_TOO_SLOW))),
                Message::End => return,
            }
        }
    }

    fn write_chunk<'a>(&mut self, mut entries: impl Iterator<Item = Entry<'a>>) -> io::Result<()> {
        let content = entries.try_fold(Vec::new(), |bytes, entry| postcard::to_extend(&entry, bytes));
        let content = content.expect("an entry is plain data");
        if content.len() > CHUNK_BYTES_MAX {
            return Err(io::Error::other(DISK_TOO_SLOW));
        }
        self.write(&file::chunk(&content)?)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.length + bytes.len() as u64 > self.bytes_max {
            return Err(io::Error::other(format!("it has reached its limit of {} MiB", self.bytes_max >> 20)));
        }
        self.file.write_all(bytes).map(|()| self.length += bytes.len() as u64)
    }
}

/// A recording up to one moment, while the recording itself goes on. Any thread may copy it.
pub struct Snapshot {
    path: PathBuf,
    length: Receiver<io::Result<u64>>,
}

impl Snapshot {
    fn ask(path: &Path, messages: &SyncSender<Message>) -> Self {
        let (reply, length) = mpsc::sync_channel(1);
        let _ = messages.send(Message::Length(reply));
        Self { path: path.to_owned(), length }
    }

    /// It fails if the recording had stopped before that moment.
    pub fn copy_to(self, output: &mut dyn Write) -> io::Result<()> {
        let length = self.length()?;
        io::copy(&mut File::open(&self.path)?.take(length), output).map(drop)
    }

    fn length(&self) -> io::Result<u64> {
        self.length.recv().unwrap_or_else(|_| Err(io::Error::other("the recording has ended")))
    }
}

/// One engine's end of a [`Recording`].
pub(crate) struct Recorder {
    path: PathBuf,
    messages: SyncSender<Message>,
    /// `None` once it has had to stop.
    batch: Option<Batch>,
    spares: Receiver<Batch>,
    way_back: SyncSender<Batch>,
    due_at: Duration,
}

impl Recorder {
    pub fn new(recording: &Recording) -> Self {
        let (way_back, spares) = mpsc::sync_channel(SPARE_BATCHES);
        (0..SPARE_BATCHES).for_each(|_| _ = way_back.try_send(Batch::with_room()));
        let (path, messages) = (recording.path.clone(), recording.messages.clone());
        Self { path, messages, batch: Some(Batch::with_room()), spares, way_back, due_at: Duration::ZERO }
    }

    pub fn add(&mut self, entry: Entry<'_>) {
        let Some(batch) = &mut self.batch else { return };
        let frame_time = if let Entry::Frame(frame) = &entry { Some(frame.now) } else { None };
        batch.push(entry);
        if batch.is_overfull() {
            self.batch = None;
            let _ = self.messages.send(Message::Overflow);
        } else if let Some(now) = frame_time
            && (now >= self.due_at || batch.is_due())
            // While the disk is slow there is none, and the batch fills further.
            && let Ok(spare) = self.spares.try_recv()
        {
            self.due_at = now + CHUNK_INTERVAL;
            self.hand_over(spare);
        }
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.hand_over(self.spares.try_recv().unwrap_or_else(|_| Batch::with_room()));
        Snapshot::ask(&self.path, &self.messages)
    }

    fn hand_over(&mut self, spare: Batch) {
        if let Some(batch) = &mut self.batch {
            let _ = self.messages.send(Message::Entries(std::mem::replace(batch, spare), self.way_back.clone()));
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.hand_over(Batch::default());
    }
}
