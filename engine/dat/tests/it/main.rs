mod changes;
mod container;
mod decoded;
mod edge_cases;
mod files;
mod fixtures;
#[path = "../../../../tests/memory_cap.rs"]
mod memory_cap;
mod mutation;
mod retail;

use landfall_dat::{DatWriter, Dats, FileKind};
use std::path::{Path, PathBuf};
use std::{fs, sync::LazyLock};
use tempfile::TempDir;

const REQUIRED: [FileKind; 2] = [FileKind::Cell, FileKind::Portal];

/// What an independent reader found in the sample world.
static EXPECTED: LazyLock<serde_json::Value> = LazyLock::new(|| {
    serde_json::from_slice(&fs::read(fixture("sample-world").join("expected.json")).unwrap()).unwrap()
});

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn sample() -> Dats {
    Dats::open(fixture("sample-world")).unwrap()
}

/// A copy of a fixture that may be damaged.
fn copy(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for kind in REQUIRED {
        fs::write(folder.path().join(kind.name()), fs::read(fixture(name).join(kind.name())).unwrap()).unwrap();
    }
    folder
}

/// A world of the given files, and otherwise of empty ones.
fn world(writers: &[&DatWriter]) -> (TempDir, Dats) {
    let folder = tempfile::tempdir().unwrap();
    for writer in REQUIRED.map(DatWriter::new).iter().chain(writers.iter().copied()) {
        writer.save(folder.path()).unwrap();
    }
    let dats = Dats::open(folder.path()).unwrap();
    (folder, dats)
}

fn hex(text: &str) -> u32 {
    u32::from_str_radix(text, 16).unwrap()
}

fn word_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*bytes[offset..].first_chunk().unwrap())
}

fn set_word(bytes: &mut [u8], offset: usize, word: u32) {
    bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
}
