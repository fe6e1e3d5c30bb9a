//! One cached archive.
//!
//! ```text
//! | magic, 8 bytes | checksum, 8 bytes | the archive, to the end of the file |
//! ```
//!
//! A file is written under a temporary name and renamed, and after that is only ever replaced or deleted, so a reader
//! sees all of it or none. It is not synced: a file torn by a power cut fails its checksum like any other damage.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memmap2::MmapOptions;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::folder::{CacheUsage, DISK_BLOCK_BYTES, FINISHED, UNFINISHED, file_stem};
use crate::{Blob, Root};

const MAGIC: [u8; 8] = *b"LNDFALL1";
/// A multiple of 16, which keeps a mapped archive aligned.
const HEADER_BYTES: usize = 16;
/// A shorter file is copied instead. That is quicker than mapping and unmapping it, and leaves the process's 65,000
/// or so mappings to the files that gain from one.
const MAPPED_BYTES_MIN: u64 = 16 << 10;
/// Several times the largest build, so that junk under one of our names is not read to its end.
const FILE_BYTES_MAX: u64 = 1 << 30;
/// A file's modification time records its last use. It is updated at most this often, so that few hits cause a write.
const USE_TIME_STEP: Duration = Duration::from_secs(60 * 60);

impl CacheUsage {
    /// The room for one archive of this length.
    pub fn of_archive(len: usize) -> Self {
        Self { files: 1, bytes: ((HEADER_BYTES + len) as u64).next_multiple_of(DISK_BLOCK_BYTES) }
    }
}

pub enum Miss {
    Absent,
    Damaged,
}

pub struct Entry<'a> {
    world_folder: &'a Path,
    stem: String,
    /// Ties the checksum to the world and the name, so that an intact file in the wrong place is refused too.
    seed: u64,
}

impl<'a> Entry<'a> {
    pub fn new(world_folder: &'a Path, key: u64, name: u64) -> Self {
        Self { world_folder, stem: file_stem(name), seed: xxh3_64_with_seed(&name.to_le_bytes(), key) }
    }

    fn path(&self) -> PathBuf {
        self.world_folder.join(format!("{}{FINISHED}", self.stem))
    }

    fn header(&self, archive: &[u8]) -> [[u8; 8]; 2] {
        [MAGIC, xxh3_64_with_seed(archive, self.seed).to_le_bytes()]
    }

    /// The archive, with its checksum, its layout and its indices checked. The checksum reads every page, so the frame
    /// finds them all in memory.
    pub fn open<T: Root>(&self) -> Result<Blob<T>, Miss> {
        let path = self.path();
        let file = File::open(&path).map_err(|_| Miss::Absent)?;
        let metadata = file.metadata().map_err(|_| Miss::Absent)?;
        let blob = self.load(file, metadata.len()).ok_or(Miss::Damaged)?;
        if metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_TIME_STEP)) {
            // If the folder is read-only, nothing is evicted from it either.
            _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(blob)
    }

    #[expect(unsafe_code, reason = "mapping a file")]
    fn load<T: Root>(&self, mut file: File, len: u64) -> Option<Blob<T>> {
        if len < MAPPED_BYTES_MIN {
            let mut bytes = vec![0; len as usize];
            file.read_exact(&mut bytes).ok()?;
            return Blob::from_bytes(self.verified(&bytes)?).ok();
        } else if len > FILE_BYTES_MAX {
            return None;
        }
        // SAFETY: the mapped bytes must not change. No Landfall process writes to or shortens a finished file, and
        // replacing or deleting it leaves the mapping as it was. Nothing can stop another program from rewriting one
        // in place, which is the same hazard as its rewriting this program's own code.
        let map = unsafe { MmapOptions::new().len(len as usize).populate().map(&file) }.ok()?;
        self.verified(&map)?;
        Blob::from_mapping(map, HEADER_BYTES).ok()
    }

    fn verified<'b>(&self, bytes: &'b [u8]) -> Option<&'b [u8]> {
        let (header, archive) = bytes.split_at_checked(HEADER_BYTES)?;
        (header == self.header(archive).as_flattened()).then_some(archive)
    }

    pub fn write(&self, archive: &[u8]) -> io::Result<()> {
        let prefix = format!("{}.", self.stem);
        let create = || tempfile::Builder::new().prefix(&prefix).suffix(UNFINISHED).tempfile_in(self.world_folder);
        // The folder is missing at first, and again if it is cleared while we run.
        let mut file = create().or_else(|_| fs::create_dir_all(self.world_folder).and_then(|()| create()))?;
        file.as_file_mut().write_all(self.header(archive).as_flattened())?;
        file.as_file_mut().write_all(archive)?;
        let path = self.path();
        match file.persist(&path) {
            // Windows will not replace a file that another client has mapped, and that client wrote the same bytes.
            Err(failure) if !path.exists() => Err(failure.error),
            _ => Ok(()),
        }
    }
}
