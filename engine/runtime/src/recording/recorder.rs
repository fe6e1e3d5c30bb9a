//! Writes a recording. The frame's thread only copies into a batch that it already has, and another does the rest.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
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
    /// With the sender that returns the emptied batch.
    Entries(Batch, SyncSender<Batch>),
    /// Asks for the file's length, once all that came before has been written.
    Length(SyncSender<io::Result<u64>>),
    End,
}

/// A file that one engine after another is [recorded](crate::EngineBuilder::record) in. Drop it after them.
pub struct Recording {
    path: PathBuf,
    messages: SyncSender<Message>,
    /// Set by a recorder that has had to stop. It is no message, since there may be no room for one.
    has_overflowed: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Recording {
    /// Replaces the file once there are two frames for it, or one and a snapshot, so a start that is refused in or
    /// after its first frame loses nothing. It stops before the file would pass `bytes_max`. `describe` is called on the
    /// recording's own thread, and a replay [reads it back](super::RecordingReader::description).
    pub fn start(
        path: &Path,
        bytes_max: u64,
        describe: impl FnOnce() -> io::Result<Vec<u8>> + Send + 'static,
    ) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        let has_overflowed = Arc::<AtomicBool>::default();
        let mut writer = Writer {
            file,
            unwritten: file::preamble(),
            frames: 0,
            length: 0,
            bytes_max,
            has_overflowed: Arc::clone(&has_overflowed),
        };
        let (messages, queue) = mpsc::sync_channel(4 * SPARE_BATCHES);
        let thread = thread::Builder::new().name(THREAD_NAME.into()).spawn(move || {
            telemetry::name_thread(THREAD_NAME);
            let begun = describe().and_then(|text| writer.add_chunk(&text));
            // Otherwise it would take the core of the frame that wakes it.
            lower_thread_priority();
            writer.serve(&queue, begun);
        })?;
        Ok(Self { path: path.to_owned(), messages, has_overflowed, thread: Some(thread) })
    }

    /// Waits until all is written, and returns the file's length. It fails if anything is missing from the file.
    pub fn finish(self) -> io::Result<u64> {
        let (reply, length) = mpsc::sync_channel(1);
        let _ = self.messages.send(Message::Length(reply));
        wait_for(&length)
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
    /// What has yet to go into the file.
    unwritten: Vec<u8>,
    frames: u64,
    length: u64,
    bytes_max: u64,
    has_overflowed: Arc<AtomicBool>,
}

impl Writer {
    /// After a failure it writes no more, since a replay cannot skip a frame.
    fn serve(&mut self, queue: &Receiver<Message>, mut state: io::Result<()>) {
        for message in queue {
            let was_running = state.is_ok();
            if self.has_overflowed.load(Relaxed) {
                state = state.and(Err(io::Error::other(DISK_TOO_SLOW)));
            }
            match message {
                Message::Entries(mut batch, spare_sender) => {
                    let entries = batch.drain();
                    state = state.and_then(|()| self.write_entries(entries));
                    let _ = spare_sender.try_send(batch);
                }
                Message::Length(reply) => {
                    state = state.and_then(|()| if self.frames > 0 { self.flush() } else { Ok(()) });
                    let copy = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
                    let _ = reply.try_send(state.as_ref().map(|()| self.length).map_err(copy));
                }
                Message::End => return,
            }
            if let (true, Err(error)) = (was_running, &state) {
                log::warn!("the recording has stopped: {error}");
            }
        }
    }

    fn write_entries<'a>(&mut self, entries: impl Iterator<Item = Entry<'a>>) -> io::Result<()> {
        let mut content = Vec::new();
        for entry in entries {
            self.frames += u64::from(matches!(entry, Entry::Frame(_)));
            content = postcard::to_extend(&entry, content).expect("an entry is plain data");
        }
        if content.len() > CHUNK_BYTES_MAX {
            return Err(io::Error::other(DISK_TOO_SLOW));
        }
        self.add_chunk(&content)?;
        if self.frames > 1 { self.flush() } else { Ok(()) }
    }

    fn add_chunk(&mut self, content: &[u8]) -> io::Result<()> {
        file::chunk(content).map(|chunk| self.unwritten.extend(chunk))
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.unwritten);
        if self.length + bytes.len() as u64 > self.bytes_max {
            return Err(io::Error::other(format!("it has reached its limit of {} MiB", self.bytes_max >> 20)));
        }
        if self.length == 0 && self.file.metadata()?.len() > 0 {
            self.file.set_len(0)?;
        }
        self.file.write_all(&bytes).map(|()| self.length += bytes.len() as u64)
    }
}

fn wait_for(length: &Receiver<io::Result<u64>>) -> io::Result<u64> {
    length.recv().unwrap_or_else(|_| Err(io::Error::other("the recording has ended")))
}

/// A recording up to one moment, while the recording itself goes on. Any thread may copy it.
pub struct Snapshot {
    path: PathBuf,
    length: Receiver<io::Result<u64>>,
}

impl Snapshot {
    /// It fails if the recording had stopped before that moment.
    pub fn copy_to(self, output: &mut dyn Write) -> io::Result<()> {
        let length = wait_for(&self.length)?;
        io::copy(&mut File::open(&self.path)?.take(length), output).map(drop)
    }
}

/// One engine's end of a [`Recording`].
pub(crate) struct Recorder {
    path: PathBuf,
    messages: SyncSender<Message>,
    has_overflowed: Arc<AtomicBool>,
    /// `None` once it has had to stop.
    batch: Option<Batch>,
    spares: Receiver<Batch>,
    spare_sender: SyncSender<Batch>,
    due_at: Duration,
}

impl Recorder {
    pub fn new(recording: &Recording) -> Self {
        let (spare_sender, spares) = mpsc::sync_channel(SPARE_BATCHES);
        (0..SPARE_BATCHES).for_each(|_| _ = spare_sender.try_send(Batch::with_room()));
        let (path, messages) = (recording.path.clone(), recording.messages.clone());
        let has_overflowed = Arc::clone(&recording.has_overflowed);
        Self {
            path,
            messages,
            has_overflowed,
            batch: Some(Batch::with_room()),
            spares,
            spare_sender,
            due_at: Duration::ZERO,
        }
    }

    pub fn add(&mut self, entry: Entry<'_>) {
        let Some(batch) = &mut self.batch else { return };
        let frame_time = if let Entry::Frame(frame) = &entry { Some(frame.now) } else { None };
        batch.push(entry);
        if batch.is_overfull() {
            self.batch = None;
            self.has_overflowed.store(true, Relaxed);
        } else if let Some(now) = frame_time
            && (now >= self.due_at || batch.is_due())
            // While the disk is slow there is none, and the batch fills further.
            && let Ok(spare) = self.spares.try_recv()
        {
            self.due_at = now + CHUNK_INTERVAL;
            self.hand_over(spare);
        }
    }

    /// It never waits. If the disk is too far behind, the snapshot fails and the recording goes on.
    pub fn snapshot(&mut self) -> Snapshot {
        let (reply, length) = mpsc::sync_channel(1);
        let spare = self.spares.try_recv().unwrap_or_else(|_| Batch::with_room());
        if !(self.hand_over(spare) && self.messages.try_send(Message::Length(reply.clone())).is_ok()) {
            let _ = reply.try_send(Err(io::Error::other(DISK_TOO_SLOW)));
        }
        Snapshot { path: self.path.clone(), length }
    }

    /// Sends the batch and goes on in `spare`, if the queue has room. Returns whether it did.
    fn hand_over(&mut self, spare: Batch) -> bool {
        let Some(batch) = &mut self.batch else { return false };
        let message = Message::Entries(std::mem::replace(batch, spare), self.spare_sender.clone());
        let Err(TrySendError::Full(Message::Entries(unsent, _))) = self.messages.try_send(message) else { return true };
        let _ = self.spare_sender.try_send(std::mem::replace(batch, unsent));
        false
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(batch) = self.batch.take() {
            let _ = self.messages.send(Message::Entries(batch, self.spare_sender.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::recording::{RecordedFrame, RecordingReader};
    use crate::{Intent, Settings};

    const EARLIER: &[u8] = &[7; 10_000];

    fn frame(second: u64) -> Entry<'static> {
        Entry::Frame(RecordedFrame {
            now: Duration::from_secs(second),
            elapsed: Duration::from_secs(1),
            intent: Intent::default(),
            settings: Settings::new(glam::UVec2::ONE, landfall_space::Radii::new(0, 0).unwrap()),
            host_events: Cow::Borrowed(&[]),
            completions: Cow::default(),
            answers: Cow::default(),
            isolations: Cow::Borrowed(&[]),
            hashes: Default::default(),
            frame_us: 0,
            gpu_wait_us: 0,
        })
    }

    fn earlier_file() -> tempfile::NamedTempFile {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(EARLIER).unwrap();
        file
    }

    /// Returns it with the sender that lets its thread go on.
    fn stalled_recording(path: &Path) -> (Recording, mpsc::Sender<Vec<u8>>) {
        let (resume, description) = mpsc::channel();
        (Recording::start(path, u64::MAX, move || Ok(description.recv().unwrap())).unwrap(), resume)
    }

    fn entries_in(path: &Path) -> usize {
        let mut reader = RecordingReader::open(path).unwrap();
        std::iter::from_fn(|| reader.next_entry().unwrap()).count()
    }

    #[test]
    fn the_earlier_file_stays_until_there_is_a_frame() {
        let file = earlier_file();
        let record = |entry: Option<Entry<'_>>| {
            let recording = Recording::start(file.path(), u64::MAX, || Ok(Vec::new())).unwrap();
            Recorder::new(&recording).add(Entry::Note("a start".into()));
            entry.into_iter().for_each(|entry| Recorder::new(&recording).add(entry));
            recording.finish().unwrap()
        };
        record(None);
        assert_eq!(std::fs::read(file.path()).unwrap(), EARLIER);
        assert_eq!(record(Some(frame(0))), file.path().metadata().unwrap().len());
        assert_eq!(entries_in(file.path()), 2);
    }

    #[test]
    fn it_stops_at_its_limit_with_whole_frames_and_says_so() {
        let file = earlier_file();
        let recording = Recording::start(file.path(), 1000, || Ok(Vec::new())).unwrap();
        let mut recorder = Recorder::new(&recording);
        let saved = (0..100).take_while(|&second| {
            recorder.add(frame(second));
            recorder.snapshot().copy_to(&mut io::sink()).is_ok()
        });
        let saved = saved.count();
        drop(recorder);
        assert!(recording.finish().unwrap_err().to_string().contains("its limit"));
        assert!((1..100).contains(&saved) && file.path().metadata().unwrap().len() <= 1000);
        assert!((saved..=saved + 1).contains(&entries_in(file.path())));
    }

    #[test]
    fn a_stalled_disk_fails_snapshots_but_neither_blocks_nor_loses_a_frame() {
        let file = earlier_file();
        let (recording, resume) = stalled_recording(file.path());
        let mut recorder = Recorder::new(&recording);
        let mut snapshots = Vec::from_iter((0..20).map(|second| {
            recorder.add(frame(second));
            recorder.snapshot()
        }));
        assert_eq!(snapshots.pop().unwrap().copy_to(&mut io::sink()).unwrap_err().to_string(), DISK_TOO_SLOW);

        resume.send(Vec::new()).unwrap();
        snapshots.remove(0).copy_to(&mut io::sink()).unwrap();
        drop(recorder);
        recording.finish().unwrap();
        assert_eq!(entries_in(file.path()), 20);
    }

    #[test]
    fn a_disk_that_stalls_for_hours_stops_it() {
        let file = earlier_file();
        let (recording, resume) = stalled_recording(file.path());
        let mut recorder = Recorder::new(&recording);
        let added = (0..1 << 20).take_while(|_| {
            recorder.add(Entry::Note(Cow::default()));
            recorder.batch.is_some()
        });
        assert!(added.count() < 1 << 20);
        resume.send(Vec::new()).unwrap();
        assert_eq!(recording.finish().unwrap_err().to_string(), DISK_TOO_SLOW);
    }
}
