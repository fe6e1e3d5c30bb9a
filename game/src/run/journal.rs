//! A run written to a folder, frame by frame, for the process that started it.

use super::turns;
use crate::{
    output::{write_file, write_json},
    report::{Facts, Frame, Names, Report, Tally},
};
use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io::{BufReader, BufWriter, Write},
    path::Path,
};
use tempfile::TempDir;

const FRAMES: &str = "frames";
/// Its number rises with any change to the bytes of a frame, so that the gate refuses a build that it would misread.
const ENDING: &str = "ending-1.json";

/// Takes each frame as it ends.
pub type Sink<'a> = &'a mut dyn FnMut(&Frame) -> anyhow::Result<()>;

/// What is known only once the last frame has been played.
#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub facts: Facts,
    pub names: Names,
}

/// Writes the frames that `play` hands over, and then how it ended.
pub fn record<E: From<anyhow::Error>>(folder: &Path, play: impl FnOnce(Sink) -> Result<Ending, E>) -> Result<(), E> {
    let cannot = || format!("cannot write a replay to {}", folder.display());
    let mut frames = BufWriter::new(File::create(folder.join(FRAMES)).with_context(cannot)?);
    let mut takes_turns = turns::is_invited();
    let ending = play(&mut |frame| {
        frame.write(&mut frames).with_context(cannot)?;
        takes_turns = takes_turns && turns::pass().context("the race has been called off")?;
        Ok(())
    })?;
    frames.flush().with_context(cannot)?;
    Ok(write_file(&folder.join(ENDING), |file| write_json(file, &ending))?)
}

/// The least times of one or more replays. They stay on disk, since a long route has millions of steps.
pub struct Journal {
    folder: TempDir,
    ending: Ending,
    replays: u32,
}

impl Journal {
    /// Takes over a folder that [`record`] has filled.
    pub fn open(folder: TempDir) -> anyhow::Result<Self> {
        let ending = serde_json::from_slice(&fs::read(folder.path().join(ENDING)).context("it is of another format")?)?;
        Ok(Self { folder, ending, replays: 1 })
    }

    pub fn facts(&self) -> &Facts {
        &self.ending.facts
    }

    pub fn names(&self) -> &Names {
        &self.ending.names
    }

    pub fn has_failed(&self) -> bool {
        self.facts().failures().next().is_some()
    }

    /// Keeps the lesser of each time. It is an error if the other did different work.
    pub fn keep_least(&mut self, other: &Self) -> anyhow::Result<()> {
        let (mut our_frames, mut their_frames) = (self.frames()?, other.frames()?);
        let (mut ours, mut theirs) = (Frame::default(), Frame::default());
        let merged = self.folder.path().join("merged");
        let mut output = BufWriter::new(File::create(&merged)?);
        let mut number = 0;
        while ours.read(&mut our_frames)? {
            let is_same = theirs.read(&mut their_frames)? && ours.did_the_same_work(&theirs);
            ensure!(is_same, "two replays did different work in frame {number}, so the run is not deterministic");
            ours.keep_least(&theirs);
            ours.write(&mut output)?;
            number += 1;
        }
        output.flush()?;
        // Windows does not replace a file that is open.
        drop((output, our_frames));
        fs::rename(merged, self.folder.path().join(FRAMES))?;

        let (ours, theirs) = (&mut self.ending.facts, other.facts());
        ensure!(ours.state_hash == theirs.state_hash, "two replays ended with different state hashes");
        ours.startup_ms = ours.startup_ms.min(theirs.startup_ms);
        ours.allocations.settled_max = ours.allocations.settled_max.max(theirs.allocations.settled_max);
        self.ending.names.extend(&other.ending.names);
        self.replays += other.replays;
        Ok(())
    }

    pub fn report(&self) -> anyhow::Result<Report> {
        let mut tally = Tally::new(self.facts().ceiling_us);
        self.for_each_frame(|_, frame| tally.add(frame))?;
        Ok(tally.into_report(self.facts().clone(), self.names().clone(), self.replays))
    }

    /// Visits each frame with its number, and returns their count.
    pub fn for_each_frame(&self, mut visit: impl FnMut(usize, &Frame)) -> anyhow::Result<usize> {
        let (mut frames, mut frame, mut number) = (self.frames()?, Frame::default(), 0);
        while frame.read(&mut frames)? {
            visit(number, &frame);
            number += 1;
        }
        Ok(number)
    }

    fn frames(&self) -> anyhow::Result<BufReader<File>> {
        Ok(BufReader::new(File::open(self.folder.path().join(FRAMES))?))
    }
}
