//! One pass over a recording.

use super::watch::Screen;
use crate::{
    cli::{GpuChoice, ReplayArguments},
    error::{Error, Result},
    files::WorldFiles,
    heap,
    output::OutputSet,
    recording::{self, Description, Note},
    report::{Recorded, RunResult},
    run::{
        collector::{Collector, RunSubject},
        engine::{EngineChoices, open_device},
        results::Sink,
    },
    slowdowns, stop,
    tracy::{self, TracyListener},
};
use landfall_archive::Cache;
use landfall_builder::Builder;
use landfall_jobs::telemetry;
use landfall_measure::Ending;
use landfall_profiles::{Profile, TextFile};
use landfall_render::Device;
use landfall_runtime::{Engine, EngineSetup, Entry, RecordedFrame, RecordingError, RecordingReader, StatePart};
use std::{fmt::Display, ops::ControlFlow, sync::Arc, time::Instant};

/// Plays the recording once. It adds the frame's graph to `outputs`.
pub(super) fn play(
    arguments: &ReplayArguments,
    outputs: Option<&mut OutputSet>,
    sink: Sink<'_>,
) -> Result<Ending<RunResult>> {
    let mut file = RecordingFile::open(arguments)?;
    let files = WorldFiles::open(&arguments.world)?;
    file.check_world(&files)?;
    let tracy = arguments.tracy.then(tracy::listen).transpose()?;
    let (setup, notes, first) = match file.next()? {
        Some(Entry::Engine(setup)) => file.first_frame_of(setup)?.ok_or_else(|| file.refuse(RecordingError::Empty))?,
        _ => return Err(file.refuse(RecordingError::Empty)),
    };
    let profile = file.profile(&setup)?;
    let screen = arguments.watch.then(|| Screen::open(first.settings().size)).transpose()?;
    let engines = Engines { arguments, source: files.source(&profile), screen };
    let started = Instant::now();
    let engine = engines.start(&setup, profile, &first)?;
    let subject = RunSubject {
        name: &file.description.name,
        work_hash: file.work_hash()?,
        files: &files,
        profile: &profile,
        size: first.settings().size,
        clock: setup.clock.into(),
        scheduler: setup.mode.into(),
        gpu: engines.gpu(),
    };
    let mut collector = Collector::new(subject, engine.view(), started.elapsed());
    let first_frame = arguments.frames.map_or(0, |frames| frames.start);
    collector.expect_recording(first_frame);
    collector.begin_phase("play");
    let recorded = Recorded { description: file.description.clone(), first_frame, ..Recorded::default() };

    let mut pass = Pass { file, engines, engine, collector, recorded, sink, tracy, frames: 0, agreed_in: [None; _] };
    notes.iter().for_each(|note| pass.note(note));
    pass.play(first)?;
    let Pass { file, engines, engine, mut collector, mut recorded, frames, .. } = pass;
    if frames <= first_frame && !collector.result.has_failed() {
        return Err(file.refuse(format_args!("--frames begins at {first_frame}, and the recording has only {frames}")));
    }
    recorded.is_cut_short = file.reader.is_cut_short();
    collector.result.recording = Some(recorded);
    if let Some(outputs) = outputs {
        outputs.add("graph.dot", |file| file.write_all(engine.view().jobs().dot().as_bytes()));
    }
    let ending = collector.finish(engine, engines.source.counts());
    telemetry::linger();
    Ok(ending)
}

/// A recording, and the words for what is wrong with it.
struct RecordingFile<'a> {
    arguments: &'a ReplayArguments,
    reader: RecordingReader,
    description: Description,
}

/// An engine's setup, the notes from before its first frame, and that frame.
type EngineStart = (EngineSetup, Vec<String>, RecordedFrame<'static>);

impl<'a> RecordingFile<'a> {
    fn open(arguments: &'a ReplayArguments) -> Result<Self> {
        let refuse = |cause: &dyn Display| Error::bad_input(format!("{}: {cause}", arguments.recording.display()));
        // It is read again for each replay, which a pipe would not allow.
        if arguments.recording.exists() && !arguments.recording.is_file() {
            return Err(refuse(&"a recording must be a file"));
        }
        let reader = RecordingReader::open(&arguments.recording).map_err(|error| refuse(&error))?;
        let description = serde_json::from_slice(reader.description());
        let description = description.map_err(|_| refuse(&RecordingError::NotARecording))?;
        Ok(Self { arguments, reader, description })
    }

    fn check_world(&self, files: &WorldFiles) -> Result<()> {
        if recording::dats_key(files.dats())? == self.description.dats {
            return Ok(());
        }
        Err(self.refuse(match (self.description.is_demo, files.is_demo()) {
            (true, true) => format!("it was made on other DAT files: those of {}'s demo world", self.other_build()),
            (true, false) => format!("it was made on the demo world's DAT files, not on {files}: leave --dats out"),
            (false, _) => {
                format!("it was made on other DAT files than those of {files}: give the player's with --dats")
            }
        }))
    }

    /// Two replays play the same work if their recordings are the same, and they measure the same frames.
    fn work_hash(&self) -> Result<u64> {
        let frames = self.arguments.frames.map_or([0; 2], |frames| [frames.start, frames.end]);
        Ok(recording::file_key(&self.arguments.recording)? ^ frames[0].rotate_left(32) ^ frames[1])
    }

    fn profile(&self, setup: &EngineSetup) -> Result<Profile> {
        let profile = Profile::from_file(&TextFile::new("its profile", &setup.profile));
        // The cache is this machine's own affair.
        let mut profile = profile.map_err(|error| self.refuse(error))?;
        profile.disk_cache_bytes = Profile::default().disk_cache_bytes;
        Ok(profile)
    }

    fn next(&mut self) -> Result<Option<Entry<'static>>> {
        self.reader.next_entry().map_err(|error| self.refuse(error))
    }

    /// An engine that ran no frame is passed over.
    fn first_frame_of(&mut self, mut setup: EngineSetup) -> Result<Option<EngineStart>> {
        let mut notes = Vec::new();
        while let Some(entry) = self.next()? {
            match entry {
                Entry::Engine(next) => setup = next,
                Entry::Note(note) => notes.push(note.into_owned()),
                Entry::Frame(frame) => return Ok(Some((setup, notes, frame))),
            }
        }
        Ok(None)
    }

    fn other_build(&self) -> String {
        format!("another build (Landfall {} for {})", self.description.version, self.description.machine.os)
    }

    fn refuse(&self, cause: impl Display) -> Error {
        Error::bad_input(format!("{}: {cause}", self.arguments.recording.display()))
    }
}

/// Makes engines like those that were recorded.
struct Engines<'a> {
    arguments: &'a ReplayArguments,
    source: Arc<Cache<Builder>>,
    screen: Option<Screen>,
}

impl Engines<'_> {
    fn gpu(&self) -> GpuChoice {
        if self.screen.is_some() { GpuChoice::Auto } else { self.arguments.gpu.unwrap_or(GpuChoice::None) }
    }

    fn start(&self, setup: &EngineSetup, profile: Profile, first: &RecordedFrame<'_>) -> Result<Engine> {
        let mut device = match &self.screen {
            Some(screen) => Device::for_window(screen.window.clone(), &[])?,
            None => open_device(self.gpu())?,
        };
        if !device.imitate(setup.gpu) {
            let name = device.name();
            return Err(Error::bad_input(format!("{name} can do less than the recording's GPU: use `--gpu none`")));
        }
        let &EngineSetup { clock, mode, fault_seed, .. } = setup;
        let (workers, slow) = (self.arguments.workers, &self.arguments.slow);
        let choices = EngineChoices { profile, clock, mode, fault_seed, workers, slow, recording: None };
        choices.start(device, self.source.clone(), first.settings())
    }
}

struct Pass<'a, 's> {
    file: RecordingFile<'a>,
    engines: Engines<'a>,
    engine: Engine,
    collector: Collector,
    recorded: Recorded,
    sink: Sink<'s>,
    /// Until the first frame that is measured.
    tracy: Option<TracyListener>,
    /// How many have been played, by all engines.
    frames: u64,
    /// For each part of the state, the last frame in which it was checked.
    agreed_in: [Option<u64>; StatePart::ALL.len()],
}

impl Pass<'_, '_> {
    fn play(&mut self, first: RecordedFrame<'static>) -> Result<()> {
        let mut entry = Some(Entry::Frame(first));
        loop {
            match entry {
                None => return Ok(()),
                Some(Entry::Note(note)) => self.note(&note),
                Some(Entry::Frame(frame)) if self.frame(&frame)?.is_break() => return Ok(()),
                Some(Entry::Frame(_)) => {}
                Some(Entry::Engine(setup)) => {
                    let Some((setup, notes, first)) = self.file.first_frame_of(setup)? else { return Ok(()) };
                    self.replace_engine(&setup, &first)?;
                    notes.iter().for_each(|note| self.note(note));
                    entry = Some(Entry::Frame(first));
                    continue;
                }
            }
            entry = self.file.next()?;
        }
    }

    fn replace_engine(&mut self, setup: &EngineSetup, first: &RecordedFrame<'_>) -> Result<()> {
        // A window has room for only one device's surface, and the old engine still has it.
        if let Some(screen) = &mut self.engines.screen {
            screen.replace_window()?;
        }
        let engine = self.engines.start(setup, self.file.profile(setup)?, first)?;
        self.collector.close_engine(std::mem::replace(&mut self.engine, engine));
        Ok(())
    }

    /// One of a kind that this build does not know is of no use to it.
    fn note(&mut self, text: &str) {
        match (serde_json::from_str(text), self.frames.checked_sub(1)) {
            (Ok(Note::Phase(verb)), _) => self.collector.begin_phase(&verb),
            (Ok(Note::Destination(to)), _) => self.collector.expect_portal(self.engine.view().portals().len(), &to),
            (Ok(Note::Checkpoint { name, list, vitals }), Some(_)) if self.engine.view().stats().frames > 0 => {
                self.collector.checkpoint(&name, list, self.engine.view(), vitals);
            }
            (Ok(Note::Saved), Some(frame)) => self.recorded.saved_at.push(frame),
            (Ok(Note::Hitch(length)), Some(frame)) => self.recorded.marked.push((frame, length)),
            _ => {}
        }
    }

    fn frame(&mut self, frame: &RecordedFrame<'_>) -> Result<ControlFlow<()>> {
        let (number, arguments) = (self.frames, self.engines.arguments);
        if arguments.frames.is_some_and(|frames| number >= frames.end) {
            return Ok(ControlFlow::Break(()));
        }
        let is_measured = number >= self.recorded.first_frame;
        // The earlier frames could fill the memory of a viewer that is already attached.
        telemetry::set_muted(!is_measured);
        self.tracy.take_if(|_| is_measured).map(TracyListener::await_viewer).transpose()?;
        let pause = if is_measured { frame.elapsed() } else { Default::default() };
        let is_open =
            self.engines.screen.as_mut().is_none_or(|screen| screen.await_frame(frame.settings().size, pause));

        let allocated_before = heap::frame_allocations();
        let differing = self.engine.replay(frame, |_| {})?;
        let allocated = heap::frame_allocations() - allocated_before;
        self.frames += 1;
        if number == 0 {
            slowdowns::check(&arguments.slow, self.engine.view())?;
        }
        let record = self.collector.frame(self.engine.view(), allocated);
        record.counters.extend([frame.frame_us, frame.gpu_wait_us]);
        let is_unwanted = is_measured && (self.sink)(record)?.is_break();

        if let Some(part) = differing {
            return self.diverge(number, part).map(ControlFlow::Break);
        }
        for part in StatePart::ALL.into_iter().filter(|part| frame.has_hash(*part)) {
            self.agreed_in[part as usize] = Some(number);
        }
        if is_unwanted || !is_open || stop::is_requested() {
            self.collector.result.set_interrupted(format_args!("after {} frames", self.frames));
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(()))
    }

    /// In the build that made the recording it is a fault. In another it is what a change to the frame does.
    fn diverge(&mut self, frame: u64, part: StatePart) -> Result<()> {
        let since = match self.agreed_in[part as usize] {
            Some(agreed) if agreed + 1 < frame => format!(", last checked in frame {agreed}"),
            _ => String::new(),
        };
        let place = format!("frame {frame}, in {part}{since}");
        if recording::program_key() != self.file.description.program {
            let build = self.file.other_build();
            return Err(self
                .file
                .refuse(format_args!("it was made by {build}, whose frame differs from ours at {place}")));
        }
        let cause = format!("the replay diverges from the recording at {place}");
        log::error!("{cause}");
        self.collector.result.stopped = Some(cause);
        Ok(())
    }
}
