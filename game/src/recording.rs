//! What the program adds to the engine's recordings: a description of the session, and notes between its frames.
//!
//! Players hand these files to strangers, so nothing here names a folder, a server or a person.

use crate::{
    error::{Error, Result},
    files::WorldFiles,
};
use landfall_dat::Dats;
use landfall_measure::Machine;
use landfall_runtime::{Engine, Recording, is_recording};
use serde::{Deserialize, Serialize};
use std::{
    env,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    time::Duration,
};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// Reading the game's files whole would take many seconds, so a larger file is known by this many pieces of it.
const PIECES: u64 = 256;
const PIECE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// Of the route, or `play`.
    pub name: String,
    pub version: String,
    /// Tells one build from another, on any machine.
    pub program: String,
    /// Tells one set of DAT files from another, on any machine.
    pub dats: String,
    pub is_demo: bool,
    pub machine: Machine,
}

/// It concerns the frames that follow it, unless it says otherwise.
#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// The verb of a route's step.
    Phase(String),
    /// The route's text for the next portal.
    Destination(String),
    /// A route reached a checkpoint after the previous frame.
    Checkpoint { name: String, list: bool, vitals: [u32; 3] },
    /// The player asked for the recording after the previous frame.
    Saved,
    /// The previous frame was a hitch.
    Hitch(HitchLength),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HitchLength {
    /// Of the frame, with all that the window did for it.
    pub us: u32,
    /// The part of it that was a wait for the GPU or the display.
    pub gpu_wait_us: u32,
}

impl HitchLength {
    pub fn new(whole: Duration, gpu_wait: Duration) -> Self {
        let [us, gpu_wait_us] = [whole, gpu_wait].map(|time| time.as_micros().try_into().unwrap_or(u32::MAX));
        Self { us, gpu_wait_us }
    }
}

impl Note {
    /// It does nothing unless the engine is being recorded.
    pub fn add_to(&self, engine: &mut Engine) {
        engine.note(|| serde_json::to_string(self).expect("a note is plain data"));
    }
}

/// For `--record`. It replaces only a recording, since a slip can make that option take the name of a route.
pub fn start_in_named_file(path: &Path, name: &str, files: &WorldFiles) -> Result<Recording> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !is_recording(path) {
        return Err(Error::bad_input(format!("--record would replace {}, which is not a recording", path.display())));
    }
    let folder_made = path.parent().map_or(Ok(()), fs::create_dir_all);
    let started = folder_made.and_then(|()| start(path, u64::MAX, name, files));
    started.map_err(|error| Error::bad_input(format!("the recording cannot be written to {}: {error}", path.display())))
}

pub fn start(path: &Path, bytes_max: u64, name: &str, files: &WorldFiles) -> io::Result<Recording> {
    let (name, dats, is_demo) = (name.to_owned(), files.dats().clone(), files.is_demo());
    Recording::start(path, bytes_max, move || {
        let (version, machine) = (env!("CARGO_PKG_VERSION").to_owned(), Machine::this());
        let description =
            Description { name, version, program: program_key(), dats: dats_key(&dats)?, is_demo, machine };
        Ok(serde_json::to_vec(&description)?)
    })
}

/// Empty if the program cannot read itself.
pub fn program_key() -> String {
    env::current_exe().and_then(fs::read).map_or(String::new(), |bytes| format!("{:016X}", xxh3_64(&bytes)))
}

pub fn dats_key(dats: &Dats) -> io::Result<String> {
    let keys = dats.files().map(|file| file_key(file.path()).map(u64::to_le_bytes));
    Ok(format!("{:016X}", xxh3_64(keys.collect::<io::Result<Vec<_>>>()?.as_flattened())))
}

/// Hashes the length, and all of a small file or evenly spaced pieces of a large one. The first piece has a DAT file's
/// header, which any patch changes.
pub fn file_key(path: &Path) -> io::Result<u64> {
    let (mut file, mut hasher, mut piece) = (File::open(path)?, Xxh3Default::new(), Vec::new());
    let length = file.metadata()?.len();
    hasher.update(&length.to_le_bytes());
    for start in (0..length).step_by(PIECE_BYTES.max(length / PIECES) as usize) {
        piece.clear();
        file.seek(SeekFrom::Start(start))?;
        Read::take(&file, PIECE_BYTES).read_to_end(&mut piece)?;
        hasher.update(&piece);
    }
    Ok(hasher.digest())
}
