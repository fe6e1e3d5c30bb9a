//! A recording's file.
//!
//! | Bytes | Content |
//! |---|---|
//! | 19 | `Landfall recording` and a line feed |
//! | 4 | The format's version. Numbers are little-endian |
//! | 12 + n, for each chunk | n, the CRC-32 of those four bytes, the CRC-32 of the rest, and n deflated bytes |
//!
//! The first chunk is the front end's description of the session. Each later one is a second or so of [`Entry`]s in
//! postcard's encoding. A chunk is written whole, so a crash costs only the last.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use landfall_space::Radii;

use super::Entry;

const MAGIC: &[u8] = b"Landfall recording\n";
/// Raise it with any change to the encoding of an [`Entry`].
const VERSION: u32 = 1;
/// Of a chunk, deflated or not. Creating all the objects that a client holds takes about 4 MiB.
pub(super) const CHUNK_BYTES_MAX: usize = 64 << 20;
/// The least that a disk writes at once.
const SECTOR_BYTES: u64 = 512;
/// No adapter draws a larger picture.
const PIXELS_PER_SIDE_MAX: u32 = 1 << 15;

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("the recording cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("this is not a Landfall recording")]
    NotARecording,
    #[error("the recording is in format {0}, and this build reads only format {VERSION}: use the build that made it")]
    OtherVersion(u32),
    #[error("the recording is damaged, in the part that begins at byte {0}")]
    Damaged(u64),
    #[error("the recording ends before its first frame")]
    Empty,
}

/// Whether the file begins as a recording does. A pipe is left unread.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

pub(super) fn preamble() -> Vec<u8> {
    [MAGIC, &VERSION.to_le_bytes()].concat()
}

pub(super) fn chunk(content: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content)?;
    let deflated = encoder.finish()?;
    let length = (deflated.len() as u32).to_le_bytes();
    let sums = [crc32fast::hash(&length), crc32fast::hash(&deflated)].map(u32::to_le_bytes);
    Ok([&length, sums.as_flattened(), &deflated].concat())
}

/// Reads a recording's entries in order, a chunk at a time.
pub struct RecordingReader {
    input: BufReader<File>,
    description: Vec<u8>,
    chunk: Vec<u8>,
    read_in_chunk: usize,
    /// Where the present chunk begins in the file, and where the next does.
    offsets: [u64; 2],
    is_cut_short: bool,
}

impl RecordingReader {
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let (mut input, mut start) = (BufReader::new(File::open(path)?), Vec::new());
        input.by_ref().take(preamble().len() as u64).read_to_end(&mut start)?;
        match start.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()).map(u32::from_le_bytes) {
            Some(VERSION) => {}
            Some(other) => return Err(RecordingError::OtherVersion(other)),
            None => return Err(RecordingError::NotARecording),
        }
        let (description, chunk, offsets) = (Vec::new(), Vec::new(), [start.len() as u64; 2]);
        let mut reader = Self { input, description, chunk, read_in_chunk: 0, offsets, is_cut_short: false };
        reader.description = reader.read_chunk()?.ok_or(RecordingError::Empty)?;
        Ok(reader)
    }

    /// What the front end gave to [`Recording::start`](super::Recording::start).
    pub fn description(&self) -> &[u8] {
        &self.description
    }

    /// Whether the file has ended within a chunk.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// `None` at the end, also of a file that was cut short.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'static>>, RecordingError> {
        while self.read_in_chunk == self.chunk.len() {
            let Some(chunk) = self.read_chunk()? else { return Ok(None) };
            (self.chunk, self.read_in_chunk) = (chunk, 0);
        }
        let decoded = postcard::take_from_bytes(&self.chunk[self.read_in_chunk..]).ok();
        let (entry, rest) = decoded.filter(|(entry, _)| is_within_limits(entry)).ok_or(self.damage())?;
        self.read_in_chunk = self.chunk.len() - rest.len();
        Ok(Some(entry))
    }

    fn read_chunk(&mut self) -> Result<Option<Vec<u8>>, RecordingError> {
        self.offsets[0] = self.offsets[1];
        let head = self.read_up_to(12)?;
        let (&[length_bytes, length_sum, sum], _) = head.as_chunks() else {
            self.is_cut_short |= !head.is_empty();
            return Ok(None);
        };
        let length = u32::from_le_bytes(length_bytes) as usize;
        if crc32fast::hash(&length_bytes).to_le_bytes() != length_sum || length > CHUNK_BYTES_MAX {
            return self.after_bad_checksum(&head);
        }
        let deflated = self.read_up_to(length)?;
        if deflated.len() < length {
            self.is_cut_short = true;
            return Ok(None);
        }
        let (mut inflating, mut content) =
            (DeflateDecoder::new(&*deflated).take(CHUNK_BYTES_MAX as u64 + 1), Vec::new());
        let is_whole = crc32fast::hash(&deflated).to_le_bytes() == sum
            && inflating.read_to_end(&mut content).is_ok_and(|length| length <= CHUNK_BYTES_MAX);
        if is_whole { Ok(Some(content)) } else { self.after_bad_checksum(&deflated) }
    }

    /// After a power cut, a file can end in zeros where its last writes or sectors never reached the disk. Anything else
    /// is damage. `bytes` are the last that were read.
    fn after_bad_checksum(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>, RecordingError> {
        let (zeros, end) = (bytes.iter().rev().take_while(|byte| **byte == 0).count(), self.offsets[1]);
        let is_unwritten = zeros == bytes.len() || (end - zeros as u64).next_multiple_of(SECTOR_BYTES) < end;
        self.is_cut_short = is_unwritten && self.read_up_to(CHUNK_BYTES_MAX)?.iter().all(|byte| *byte == 0);
        if self.is_cut_short { Ok(None) } else { Err(self.damage()) }
    }

    fn read_up_to(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.offsets[1] += self.input.by_ref().take(length as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    fn damage(&self) -> RecordingError {
        RecordingError::Damaged(self.offsets[0])
    }
}

/// A file from a stranger must not decide how much memory a replay takes.
fn is_within_limits(entry: &Entry<'_>) -> bool {
    match entry {
        Entry::Engine(setup) => (1..=PIXELS_PER_SIDE_MAX).contains(&setup.gpu.side_max),
        Entry::Frame(frame) => {
            let Radii { near, far } = frame.settings.radii;
            near <= Radii::NEAR_MAX && (near..=Radii::FAR_MAX).contains(&far)
        }
        Entry::Note(_) => true,
    }
}
