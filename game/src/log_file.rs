//! A copy of the client's log on disk, for a player who has no terminal to read it in.
//!
//! Entries wait in memory and a thread of their own writes them, so that a slow disk costs no frame. Every client of a
//! user writes to the same file, under a lock, and marks its entries with its process id.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    mem,
    path::{Path, PathBuf},
    process,
    sync::{Mutex, OnceLock, PoisonError},
    thread::{self, Thread},
    time::SystemTime,
};

/// When the file would grow past this, its content replaces that of the `.old.log` file beside it.
const FILE_BYTES_MAX: usize = 1 << 20;

static PATH: OnceLock<PathBuf> = OnceLock::new();
static WRITER: OnceLock<Thread> = OnceLock::new();
/// Entries that have yet to be written. No more wait than fit in a file.
static WAITING: Mutex<String> = Mutex::new(String::new());

/// Until this is called, entries are not kept.
pub fn start(path: PathBuf) {
    PATH.get_or_init(|| path);
    let write = || {
        loop {
            flush();
            thread::park();
        }
    };
    // Without the thread, the entries are written when the program ends.
    if let Ok(writer) = thread::Builder::new().name("log file".into()).spawn(write) {
        WRITER.get_or_init(|| writer.thread().clone());
    }
    append(concat!("Landfall ", env!("CARGO_PKG_VERSION"), " has started."));
}

pub fn append(entry: &str) {
    if PATH.get().is_none() {
        return;
    }
    let time = humantime::format_rfc3339_seconds(SystemTime::now());
    // Further lines are indented, so that none can be taken for an entry.
    let line = format!("{time} [{}] {}\n", process::id(), entry.replace('\n', "\n    "));
    let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    if waiting.len() + line.len() <= FILE_BYTES_MAX {
        waiting.push_str(&line);
    }
    WRITER.get().into_iter().for_each(Thread::unpark);
}

/// Writes the waiting entries. Returns the file's path, unless there is no file or it cannot be written.
pub fn flush() -> Option<&'static Path> {
    /// Keeps entries in order, and makes a caller wait for a write that another thread has begun.
    static WRITING: Mutex<()> = Mutex::new(());

    let (path, _writing) = (PATH.get()?, WRITING.lock());
    let entries = mem::take(&mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner));
    write(path, &entries).ok().map(|()| path.as_path())
}

/// Opens the file anew each time, so that deleting it or its folder does no harm. A full file is copied and emptied
/// rather than renamed, since another client may have opened it and be waiting for the lock.
fn write(path: &Path, entries: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    if file.metadata()?.len() + entries.len() as u64 > FILE_BYTES_MAX as u64 {
        io::copy(&mut file, &mut File::create(path.with_extension("old.log"))?)?;
        file.set_len(0)?;
    }
    file.seek(SeekFrom::End(0))?;
    file.write_all(entries.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_writers_keep_the_files_bounded_and_lose_none_of_the_latest_entries() {
        let folder = tempfile::tempdir().unwrap();
        let (path, padding) = (folder.path().join("logs/landfall.log"), "x".repeat(FILE_BYTES_MAX / 101));
        let write_all = |client: char| {
            (0..80).for_each(|number| write(&path, &format!("{client} {number} {padding}\n")).unwrap());
        };
        thread::scope(|scope| _ = ['a', 'b'].map(|client| scope.spawn(move || write_all(client))));
        let read = || [path.with_extension("old.log"), path.clone()].map(|path| fs::read_to_string(path).unwrap());
        let all = read().concat();
        for client in ["a ", "b "] {
            let numbers = all.lines().filter_map(|line| line.strip_prefix(client)?.split(' ').next()?.parse().ok());
            assert_eq!(Vec::<u32>::from_iter(numbers), Vec::from_iter(0..80));
        }

        write_all('c');
        assert!(read().iter().all(|text| text.len() <= FILE_BYTES_MAX));
        assert_eq!(read().map(|text| text.lines().count()), [100, 40]);
    }
}
