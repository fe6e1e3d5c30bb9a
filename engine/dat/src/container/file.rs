//! One open file.

use super::chain::Blocks;
use super::directory::{Child, Entry, Listing, NODE_BYTES};
use super::header::{HEADER_END, HEADER_OFFSET, HIGHRES_SUBSET, Header, MAGIC};
use super::snapshot::{Snapshot, read_exact_at};
use crate::codec::{Codec, Decoder};
use crate::key::ITERATION_ID;
use crate::{Damage, FileError, FileKind, FileProblem, RECORD_BYTES_MAX, RecordError};
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

/// The game uses 256 and 1,024. This leaves room for other tools and keeps a damaged size from reaching arithmetic.
const BLOCK_SIZES: RangeInclusive<u32> = 64..=1 << 16;

/// A DAT file, open for reading alone and shared with other programs. Any number of threads may read at once.
#[derive(Debug)]
pub struct DatFile {
    path: PathBuf,
    kind: FileKind,
    blocks: Blocks,
    root: Child,
    fingerprint: u64,
}

impl DatFile {
    /// Opens a file that should be of the given kind, reading only its header and the root of its directory.
    pub fn open(path: &Path, kind: FileKind) -> Result<Self, FileError> {
        Self::open_checked(path, kind).map_err(|problem| FileError { path: path.to_owned(), problem })
    }

    fn open_checked(path: &Path, kind: FileKind) -> Result<Self, FileProblem> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(FileProblem::Missing),
            // Opening a pipe would wait for ever.
            Ok(metadata) if !metadata.is_file() => return Err(FileProblem::NotADat),
            _ => {}
        }
        let snapshot = Snapshot::new(File::open(path)?)?;
        let len = snapshot.opened.len;
        let mut start = [0; HEADER_END];
        match len {
            0 => return Err(FileProblem::Empty),
            _ if len < HEADER_END as u64 => return Err(FileProblem::TooShort(len)),
            _ => snapshot.read(|file| Ok(read_exact_at(file, &mut start, 0)?))?,
        }
        let header =
            Decoder::new(&start[HEADER_OFFSET..]).value(Header::default()).map_err(|_| FileProblem::NotADat)?;
        header.check(kind, len)?;
        let blocks = Blocks { snapshot, block_size: header.block_size as usize };
        let root = Child::new(header.root);
        root.node(&blocks)?;
        let root_bytes = blocks.read_chain(header.root, NODE_BYTES)?;
        let mut hasher = Xxh3::new();
        (start, root_bytes, blocks.snapshot.opened).hash(&mut hasher);
        Ok(Self { path: path.to_owned(), kind, blocks, root, fingerprint: hasher.finish() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    /// See [`crate::Dats::fingerprint`].
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// See [`crate::Dats::record_checksums`].
    pub(crate) fn record_checksum(&self, proceed: &mut impl FnMut() -> bool) {
        self.blocks.snapshot.record_checksum(proceed);
    }

    /// The number of patches that the file has received, if it says.
    pub fn iteration(&self) -> Option<i32> {
        self.read(ITERATION_ID).ok()??.first_chunk().copied().map(i32::from_le_bytes)
    }

    /// Reads the whole directory.
    pub fn list(&self) -> Listing {
        self.root.list(&self.blocks)
    }

    pub fn find(&self, id: u32) -> Result<Option<Entry>, RecordError> {
        self.root.find(&self.blocks, id).map_err(|damage| self.error(id, damage))
    }

    /// The unpacked bytes of a record, or `None` if the file has no such record.
    pub fn read(&self, id: u32) -> Result<Option<Vec<u8>>, RecordError> {
        self.find(id)?.map(|entry| self.read_entry(&entry)).transpose()
    }

    /// The unpacked bytes of the record that an entry of this file points to.
    pub fn read_entry(&self, entry: &Entry) -> Result<Vec<u8>, RecordError> {
        let stored = self.blocks.read_chain(entry.offset, entry.stored_size as usize);
        let bytes = if entry.is_compressed() { stored.and_then(|stored| unpack(&stored)) } else { stored };
        bytes.map_err(|damage| self.error(entry.id, damage))
    }

    /// Names a record of this file as damaged.
    pub fn error(&self, id: u32, damage: Damage) -> RecordError {
        RecordError { file: self.kind, id, damage }
    }
}

impl Header {
    /// Versions and iterations are not looked at, since players run patched files.
    fn check(&self, wanted: FileKind, len: u64) -> Result<(), FileProblem> {
        if self.magic != MAGIC || !BLOCK_SIZES.contains(&self.block_size) {
            return Err(FileProblem::NotADat);
        }
        let found = match (self.data_set, self.subset) {
            (1, HIGHRES_SUBSET) => FileKind::Highres.word(),
            (1, _) => FileKind::Portal.word(),
            (2, _) => FileKind::Cell.word(),
            (3, _) => "language",
            _ => return Err(FileProblem::NotADat),
        };
        if found != wanted.word() {
            Err(FileProblem::WrongKind { found, wanted })
        } else if len < self.file_size.into() {
            Err(FileProblem::Truncated { actual: len, expected: self.file_size.into() })
        } else {
            Ok(())
        }
    }
}

/// A `u32` length, then a zlib stream. Memory grows with what the stream really yields, not with what it claims.
fn unpack(stored: &[u8]) -> Result<Vec<u8>, Damage> {
    let (len, stream) = stored.split_first_chunk().ok_or(Damage::BrokenCompression)?;
    let len = u32::from_le_bytes(*len) as usize;
    if len > RECORD_BYTES_MAX {
        return Err(Damage::TooLarge);
    }
    let mut bytes = Vec::new();
    // Asking for one byte more reaches the stream's checksum, and notices a stream that is too long.
    match flate2::bufread::ZlibDecoder::new(stream).take(len as u64 + 1).read_to_end(&mut bytes) {
        Ok(unpacked) if unpacked == len => Ok(bytes),
        _ => Err(Damage::BrokenCompression),
    }
}
