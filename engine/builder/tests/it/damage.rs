use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use glam::Affine3A;
use landfall_dat::records::{LandBlockInfo, Stab};
use landfall_dat::{DatWriter, FileKind, Key, LandBlockInfoKey, Packing};
use landfall_space::{CellId, Frame, GfxObjId, ModelId, SetupId};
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

fn warnings(during: impl FnOnce()) -> Vec<String> {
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
fn a_failed_read_fails_the_build_and_is_not_remembered() {
    let folder = EditedWorld::of_sample().save();
    let (builder, portal) = (open(folder.path()), folder.path().join(FileKind::Portal.name()));
    product(&builder, block_request(0xA9B4, BuildKind::Far));
    let whole = std::fs::read(&portal).unwrap();
    std::fs::write(&portal, &whole[..2048]).unwrap();
    assert!(matches!(builder.build(block_request(0xA9B4, BuildKind::Near), &|| false), Err(BuildError::Failed(_))));
    std::fs::write(&portal, &whole).unwrap();
    assert!(layers(&builder, 0xA9B4).1.bytes() == layers(&sample(), 0xA9B4).1.bytes());
}

#[test]
fn counts_that_multiply_are_cut_off() {
    let (mut edit, block, model) = (EditedWorld::of_sample(), BlockId::new(0, 0).unwrap(), SetupId(0x0200_0001));
    let parts = vec![GfxObjId(0x0100_0135); 10_000];
    edit.set(model, &landfall_dat::records::Setup { parts, ..Default::default() });
    let stabs = vec![Stab { model: ModelId::from(model), frame: Frame::IDENTITY }; 100_000];
    edit.set(LandBlockInfoKey(block), &LandBlockInfo { cell_count: u32::MAX, stabs, ..Default::default() });
    let logged = warnings(|| assert!(layers(&open(edit.save().path()), 0).1.parts.meshes.len() <= 1 << 20));
    assert!(logged[0].contains("02000001") && logged[1].contains("too many objects") && logged.len() == 1000);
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
            if let Product::Landblock { terrain, near: Some(near) } =
                product(&builder, block_request(block, BuildKind::Near))
            {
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
