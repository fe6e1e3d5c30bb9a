//! The generated files, read back as the client reads them.

mod description;
mod folder;
mod interiors;
mod land;
mod people;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use landfall_dat::{Dats, FileKind, RecordKind};
use landfall_demo::{Seed, VERSION};
use landfall_space::ModelId;

/// Generating takes seconds, so the tests share one world of the default seed and one of another.
static WORLD: LazyLock<Arc<Dats>> = LazyLock::new(|| generate(Seed::DEFAULT));
static OTHER_WORLD: LazyLock<Arc<Dats>> = LazyLock::new(|| generate(Seed(u64::MAX)));
/// Set by whichever world is generated first, since every seed has the same models.
static MODEL_NAMES: OnceLock<BTreeMap<ModelId, &str>> = OnceLock::new();

fn folder_of(seed: Seed) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("demo-world-{}", seed.0))
}

fn generate(seed: Seed) -> Arc<Dats> {
    let reports = Mutex::new(Vec::new());
    let generated =
        landfall_demo::generate(&folder_of(seed), seed, &|done| reports.lock().unwrap().push(done)).unwrap();
    MODEL_NAMES.get_or_init(|| generated.model_names().clone());
    generated.write().unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(reports.len() > 5 && reports.is_sorted() && reports.last() == Some(&1.0), "progress was {reports:?}");
    Arc::new(Dats::open(folder_of(seed)).unwrap())
}

fn checksum(dats: &Dats, kind: FileKind) -> u32 {
    crc32fast::hash(&fs::read(dats.folder().join(kind.name())).unwrap())
}

#[test]
fn the_version_names_these_bytes() {
    let found = (VERSION, checksum(&WORLD, FileKind::Cell), checksum(&WORLD, FileKind::Portal));
    assert!(
        found == (6, 0xDCB9_563E, 0xA6AB_0181),
        "found {found:X?}. If you changed the world, raise VERSION, record the checksums here and update the gate's \
         baseline. If not, this platform computes something differently."
    );
}

#[test]
fn a_seed_changes_the_land_and_not_the_models() {
    assert_ne!(checksum(&WORLD, FileKind::Cell), checksum(&OTHER_WORLD, FileKind::Cell));
    assert_eq!(checksum(&WORLD, FileKind::Portal), checksum(&OTHER_WORLD, FileKind::Portal));
}

#[test]
fn every_record_parses_and_there_are_hundreds_of_models_and_textures() {
    let mut kinds = Vec::new();
    for file in WORLD.files() {
        for entry in file.list().entries {
            if let Some(kind) = RecordKind::of(file.kind(), entry.id) {
                kind.parse(&file.read_entry(&entry).unwrap())
                    .unwrap_or_else(|damage| panic!("{:08X}: {damage}", entry.id));
                kinds.push(kind);
            }
        }
    }
    let count = |wanted| kinds.iter().filter(|&&kind| kind == wanted).count();
    assert_eq!(count(RecordKind::LandBlock), 255 * 255);
    assert!(count(RecordKind::GfxObj) > 300 && count(RecordKind::RenderSurface) > 300);
}
