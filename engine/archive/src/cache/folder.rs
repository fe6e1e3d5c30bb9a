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

/// The folder is measured each time this fraction of the limit has been written, and not at the start: a full cache
/// has some 100,000 files, and a visit that builds nothing should not have to list them.
pub(super) const TRIMS_PER_LIMIT: u64 = 16;
const WORLD_FOLDER_PREFIX: &str = "builds-";
pub(super) const FINISHED: &str = ".build";
pub(super) const UNFINISHED: &str = ".part";
/// Writing a file takes milliseconds, so if one is unfinished after this long its writer has died.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// The usual unit in which disk space is allocated. Many builds are smaller.
pub(super) const DISK_BLOCK_BYTES: u64 = 4096;

/// The room that builds take on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheUsage {
    pub files: u64,
    pub bytes: u64,
}

/// Measures the builds of every world in a cache folder.
pub fn cache_usage(folder: &Path) -> CacheUsage {
    let add =
        |usage: CacheUsage, file: CacheFile| CacheUsage { files: usage.files + 1, bytes: usage.bytes + file.bytes };
    world_folders(folder).flat_map(|world_folder| cache_files(&world_folder)).fold(CacheUsage::default(), add)
}

pub(super) fn world_folder(root: &Path, key: u64) -> PathBuf {
    root.join(format!("{WORLD_FOLDER_PREFIX}{}", file_stem(key)))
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
    let world_folders: Vec<_> = world_folders(root).collect();
    let mut files: Vec<_> = world_folders.iter().flat_map(|world_folder| cache_files(world_folder)).collect();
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
    let is_old = |world_folder: &PathBuf| {
        fs::metadata(world_folder).and_then(|metadata| metadata.modified()).is_ok_and(is_abandoned)
    };
    world_folders.into_iter().filter(is_old).for_each(|world_folder| _ = fs::remove_dir(world_folder));
}

fn is_abandoned(touched: SystemTime) -> bool {
    touched.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
}

enum State {
    Finished,
    Unfinished,
}

struct CacheFile {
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

fn world_folders(root: &Path) -> impl Iterator<Item = PathBuf> {
    entries(root, FileType::is_dir).filter_map(|entry| {
        after_stem(entry.file_name().to_str()?.strip_prefix(WORLD_FOLDER_PREFIX)?)?.is_empty().then(|| entry.path())
    })
}

fn cache_files(world_folder: &Path) -> impl Iterator<Item = CacheFile> + use<> {
    entries(world_folder, FileType::is_file).filter_map(|entry| {
        let state = match after_stem(entry.file_name().to_str()?)? {
            FINISHED => State::Finished,
            rest if rest.starts_with('.') && rest.ends_with(UNFINISHED) => State::Unfinished,
            _ => return None,
        };
        let metadata = entry.metadata().ok()?;
        let bytes = metadata.len().next_multiple_of(DISK_BLOCK_BYTES);
        Some(CacheFile { path: entry.path(), state, bytes, used: metadata.modified().ok()? })
    })
}
