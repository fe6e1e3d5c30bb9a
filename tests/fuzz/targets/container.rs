//! Any file either is refused or can be listed and read without a panic, a hang or much memory.
#![no_main]

use landfall_dat::{DatFile, FileKind};
use std::{fs::File, sync::LazyLock, time::UNIX_EPOCH};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("file");
    std::fs::write(&path, bytes).unwrap();
    // Opening a file that was written a moment ago waits for its time to be in the past.
    File::options().write(true).open(&path).unwrap().set_modified(UNIX_EPOCH).unwrap();
    let Ok(file) = DatFile::open(&path, FileKind::Cell) else { return };
    file.iteration();
    for entry in file.list().entries.iter().take(200) {
        let read = file.read_entry(entry);
        assert!(!read.as_ref().is_err_and(|error| error.is_transient()), "bad bytes were taken for a failing disk");
        if file.find(entry.id) == Ok(Some(*entry)) {
            assert_eq!(file.read(entry.id), read.map(Some));
        }
    }
});
