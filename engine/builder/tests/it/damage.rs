use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use glam::Affine3A;
use landfall_dat::{DatWriter, FileKind, Key, Packing};
use landfall_space::{CellId, GfxObjId};
use tempfile::TempDir;

use crate::*;

/// The records of the sample world, to be changed and saved as another.
#[derive(Clone)]
pub struct EditedWorld {
    /// By whether they are in the cell file, and by id.
    records: BTreeMap<(bool, u32), Vec<u8>>,
}

impl EditedWorld {
    /// Leaves out the open sea.
    pub fn of_sample() -> Self {
        let mut records = BTreeMap::new();
        for file in Dats::open(fixture("sample-world")).unwrap().files() {
            let is_cell = file.kind() == FileKind::Cell;
            let is_wanted = |id: u32| id != 0xFFFF_0001 && !(is_cell && (0x20..=0x4D).contains(&(id >> 24)));
            let ids = EXPECTED["files"][file.kind().name()]["records"].as_object().unwrap().keys().map(|id| hex(id));
            records.extend(ids.filter(|&id| is_wanted(id)).map(|id| ((is_cell, id), file.read(id).unwrap().unwrap())));
        }
        Self { records }
    }

    pub fn set<K: Key>(&mut self, key: K, record: &K::Record) {
        *self.bytes(key) = key.encode(record).unwrap();
    }

    fn bytes<K: Key>(&mut self, key: K) -> &mut Vec<u8> {
        self.records.entry((K::KIND.file() == FileKind::Cell, key.into())).or_default()
    }

    pub fn save(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for kind in [FileKind::Cell, FileKind::Portal] {
            let mut writer = DatWriter::new(kind);
            for (&(_, id), bytes) in self.records.iter().filter(|(key, _)| key.0 == (kind == FileKind::Cell)) {
                writer.insert_bytes(id, bytes.clone(), Packing::Plain).unwrap();
            }
            writer.save(folder.path()).unwrap();
        }
        folder
    }
}

/// What each test's thread has logged.
struct Log(Mutex<Vec<(ThreadId, String)>>);

impl log::Log for Log {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().push((thread::current().id(), record.args().to_string()));
    }

    fn flush(&self) {}
}

pub fn warnings(during: impl FnOnce()) -> Vec<String> {
    static LOG: Log = Log(Mutex::new(Vec::new()));
    if log::set_logger(&LOG).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    while log::max_level() == log::LevelFilter::Off {
        thread::yield_now();
    }
    during();
    LOG.0.lock().unwrap().extract_if(.., |line| line.0 == thread::current().id()).map(|line| line.1).collect()
}

#[test]
fn a_missing_record_is_named_once() {
    let builder = sample();
    let build_all = || expected_blocks("landblocks").for_each(|(block, _)| drop(layers(&builder, block)));
    let logged = warnings(|| (0..2).for_each(|_| build_all()));
    assert_eq!(logged, ["Setup 0200011A is missing from the files; it is left out"]);
}

#[test]
fn a_damaged_cell_is_left_out_with_the_portals_into_it() {
    let (mut edit, damaged) = (EditedWorld::of_sample(), CellId(0x01D9_0101));
    edit.bytes(damaged).truncate(30);
    let folder = edit.save();
    let logged = warnings(|| {
        let near = layers(&open(folder.path()), 0x01D9).1;
        assert_eq!((near.cells.cells.len(), near.cells.row_of(damaged)), (122, None));
        let leads_back =
            |portal: &Portal| near.cells.portals.iter().any(|back| (back.to, back.from) == (portal.from, portal.to));
        assert!(near.cells.portals.iter().all(leads_back));
    });
    assert!(matches!(&logged[..], [line] if line.contains("01D90101")), "{logged:?}");
}

#[test]
fn what_a_cached_build_left_out_is_named_on_every_visit() {
    let (mut edit, cache) = (EditedWorld::of_sample(), tempfile::tempdir().unwrap());
    // The boulder, which is scenery in both blocks.
    edit.bytes(GfxObjId(0x0100_0141)).truncate(30);
    let folder = edit.save();
    let visit = |blocks: &[u16]| {
        let cache = Cache::new(open(folder.path()), cache.path(), 1, 1 << 30);
        let build = |&block| drop(cache.build(block_request(block, BuildKind::Near), &|| false).unwrap());
        (warnings(|| blocks.iter().for_each(build)), cache.counts().hits)
    };
    let (first, hits) = visit(&[0x0000, 0xFEFE]);
    assert!(hits == 0 && matches!(&first[..], [line] if line.contains("01000141")), "{first:?}");
    assert_eq!(visit(&[0x0000, 0xFEFE]), (first.clone(), 2));
    assert_eq!(visit(&[0xFEFE]), (first, 1), "this block was built from the summary that the other had made");
}

/// The build asks whether it is cancelled before each cell, which lets the test change a file at any point of it.
#[test]
fn files_that_change_during_a_build_fail_it_and_leave_no_trace() {
    let right = layers(&sample(), 0xA9B4).1;
    for (kind, moment) in [FileKind::Cell, FileKind::Portal].into_iter().flat_map(|kind| [0, 2, 5].map(|at| (kind, at)))
    {
        let (folder, cache_folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let install = |world: &str, kind: FileKind| {
            let bytes = std::fs::read(fixture(world).join(kind.name())).unwrap();
            std::fs::write(folder.path().join(kind.name()), bytes).unwrap();
        };
        [FileKind::Cell, FileKind::Portal].into_iter().for_each(|kind| install("sample-world", kind));
        let dats = Arc::new(Dats::open(folder.path()).unwrap());
        dats.record_checksums(|| true);
        let cache = Cache::new(Builder::new(dats), cache_folder.path(), 1, 1 << 30);
        let (request, calls) = (block_request(0xA9B4, BuildKind::Near), std::cell::Cell::new(0));
        let patch = || {
            if calls.replace(calls.get() + 1) == moment {
                install("sample-world-edited", kind);
            }
            false
        };
        let logged = warnings(|| {
            let error = cache.build(request, &patch).unwrap_err();
            assert!(error.to_string().contains("files changed"), "{kind} at {moment}: {error}");
        });
        assert_eq!((logged, cache_usage(cache_folder.path()).files), (vec![], 0));

        install("sample-world", kind);
        let again = cache.build(request, &|| false).unwrap().product;
        assert!(matches!(again, Product::Landblock { near: Some(near), .. } if near.bytes() == right.bytes()));
    }
}

/// Overwrites fields all over the world with the values most likely to hurt, and builds whatever is still there.
#[test]
fn mutated_records_give_finite_builds() {
    crate::memory_cap::apply();
    let floats = [f32::NAN, f32::INFINITY, f32::MAX, -1e30, 6e4, 1e-40, 0.0, -1.0].map(f32::to_bits);
    let values = [&floats[..], &[1, 0xFFFF, u32::MAX, 0x0100_0141, 0x0200_0115, 0x1100_0104]].concat();
    let (whole, mut built) = (EditedWorld::of_sample(), 0);
    for seed in 0..60 {
        let (mut edit, mut random) = (whole.clone(), fastrand::Rng::with_seed(seed));
        for bytes in edit.records.values_mut().filter(|bytes| bytes.len() > 4) {
            while random.u8(..3) == 0 {
                let at = random.usize(..=bytes.len() - 4) & !random.choice([0, 3]).unwrap();
                bytes[at..at + 4].copy_from_slice(&random.choice(&values).unwrap().to_le_bytes());
            }
        }
        let folder = edit.save();
        let (builder, mut assets) = (open(folder.path()), BTreeSet::from([AssetId::REGION]));
        if let Err(error) = builder.build(Request::Asset(AssetId::REGION), &|| false) {
            assert!(error.to_string().contains("13000000"), "seed {seed}: {error}");
            continue;
        }
        for block in [0xA9B4, 0xAAB4, 0x01D9, 0xFEFE] {
            let product = match builder.build(block_request(block, BuildKind::Near), &|| false) {
                Err(BuildError::Refused(_)) => continue,
                build => build.unwrap().product,
            };
            if let Product::Landblock { terrain, near: Some(near) } = product {
                assert!(terrain.bounds.center().is_finite() && is_finite(&near), "seed {seed}, block {block:04X}");
                assets.extend(near.assets.iter());
                built += 1;
            }
        }
        for id in assets {
            if let Product::Asset(asset) = product(&builder, Request::Asset(id)) {
                let mesh_is_finite =
                    |mesh: &ArchivedMesh| mesh.bounds.radius.is_finite() && is_drawable(&mesh.geometry);
                assert!(asset.mesh().is_none_or(mesh_is_finite), "seed {seed}, {id}");
            }
        }
    }
    assert!(built > 150, "only {built} landblocks survived");
}

fn is_drawable(geometry: &ArchivedGeometry) -> bool {
    geometry.vertices.iter().all(|vertex| vertex.position.is_finite() && vertex.uv.is_finite())
}

fn is_finite(near: &ArchivedNear) -> bool {
    let mut colliders = near.colliders.structures.iter().chain(near.colliders.statics.iter());
    (near.summary.bounds.is_empty() || near.summary.bounds.center().is_finite())
        && is_drawable(&near.shells)
        && near.parts.transforms.iter().all(|&transform| Affine3A::from(transform).is_finite())
        && (0..near.parts.bounds.len()).all(|row| near.parts.bounds.get(row).aabb().half_extents().is_finite())
        && near.lights.iter().all(|light| (light.position * light.reach * light.intensity).is_finite())
        && near.cells.planes.iter().all(|plane| (plane.normal * plane.d).is_finite())
        && colliders.all(|collider| collider.bounds.center().is_finite() && collider.size > 0.0)
}
