//! The names in a cache folder, and its size limit.
//!
//! ```text
//! builds-KEY/NAME.build          a finished archive; KEY and NAME are sixteen hex digits
//! builds-KEY/NAME.RANDOM.part    one being written, or left by a process that was killed
//! ```
//!
//! Nothing with any other name is counted or deleted, and links are not followed: users point `--cache` at folders
//! that hold other things.

use std::fs::{self, DirEntry, FileType};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{TRIMS_PER_LIMIT, entry::HEADER_BYTES};

const SHELF_PREFIX: &str = "builds-";
pub(super) const FINISHED: &str = ".build";
pub(super) const UNFINISHED: &str = ".part";
/// Writing a file takes milliseconds, so one that is unfinished after this long has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// The usual unit in which disks hand out room. Many builds are smaller.
const DISK_BLOCK_BYTES: u64 = 4096;

/// The room that builds take on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheUsage {
    pub files: u64,
    pub bytes: u64,
}

impl CacheUsage {
    /// The room for one archive of this length.
    pub fn of_archive(len: usize) -> Self {
        Self { files: 1, bytes: ((HEADER_BYTES + len) as u64).next_multiple_of(DISK_BLOCK_BYTES) }
    }
}

/// Measures the builds of every world in a cache folder.
pub fn cache_usage(folder: &Path) -> CacheUsage {
    let add = |usage: CacheUsage, file: Stored| CacheUsage { files: usage.files + 1, bytes: usage.bytes + file.bytes };
    shelves(folder).flat_map(|shelf| stored(&shelf)).fold(CacheUsage::default(), add)
}

pub(super) fn shelf(root: &Path, key: u64) -> PathBuf {
    root.join(format!("{SHELF_PREFIX}{}", file_stem(key)))
}

pub(super) fn file_stem(name: u64) -> String {
    format!("{name:016X}")
}

/// What follows a stem that [`file_stem`] could have written.
fn after_stem(name: &str) -> Option<&str> {
    let (stem, rest) = name.split_at_checked(16)?;
    stem.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'F')).then_some(rest)
}

pub(super) fn capacity(limit_bytes: u64) -> u64 {
    limit_bytes - limit_bytes / TRIMS_PER_LIMIT
}

/// Deletes abandoned files, and then the least recently used until the rest fit.
///
/// Failures are ignored: another client may be trimming too, and Windows keeps a file that is mapped.
pub(super) fn trim(root: &Path, limit_bytes: u64) {
    let shelves: Vec<_> = shelves(root).collect();
    let mut files: Vec<_> = shelves.iter().flat_map(|shelf| stored(shelf)).collect();
    files.sort_unstable_by_key(|file| file.used);
    let mut total: u64 = files.iter().map(|file| file.bytes).sum();
    for file in files {
        let is_unwanted = match file.state {
            State::Finished => total > capacity(limit_bytes),
            State::Unfinished => is_abandoned(file.used),
        };
        if is_unwanted {
            _ = fs::remove_file(&file.path);
            total -= if file.path.exists() { 0 } else { file.bytes };
        }
    }
    // Only an empty folder can be removed, and a young one may be about to receive its first file.
    let is_old = |shelf: &PathBuf| fs::metadata(shelf).and_then(|metadata| metadata.modified()).is_ok_and(is_abandoned);
    shelves.into_iter().filter(is_old).for_each(|shelf| _ = fs::remove_dir(shelf));
}

fn is_abandoned(touched: SystemTime) -> bool {
    touched.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
}

enum State {
    Finished,
    Unfinished,
}

struct Stored {
    path: PathBuf,
    state: State,
    bytes: u64,
    used: SystemTime,
}

fn entries(folder: &Path, is_wanted: fn(&FileType) -> bool) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(move |entry| entry.file_type().is_ok_and(|kind| is_wanted(&kind)))
}

fn shelves(root: &Path) -> impl Iterator<Item = PathBuf> {
    entries(root, FileType::is_dir).filter_map(|entry| {
        after_stem(entry.file_name().to_str()?.strip_prefix(SHELF_PREFIX)?)?.is_empty().then(|| entry.path())
    })
}

fn stored(shelf: &Path) -> impl Iterator<Item = Stored> + use<> {
    entries(shelf, FileType::is_file).filter_map(|entry| {
        let state = match after_stem(entry.file_name().to_str()?)? {
            FINISHED => State::Finished,
            rest if rest.starts_with('.') && rest.ends_with(UNFINISHED) => State::Unfinished,
            _ => return None,
        };
        let metadata = entry.metadata().ok()?;
        let bytes = metadata.len().next_multiple_of(DISK_BLOCK_BYTES);
        Some(Stored { path: entry.path(), state, bytes, used: metadata.modified().ok()? })
    })
}
