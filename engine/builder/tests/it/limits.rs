//! Records and landblocks at their limits, and just past them.

use glam::Vec3;
use landfall_dat::LandBlockInfoKey;
use landfall_dat::records::{self, LandBlockInfo, Setup, Stab};
use landfall_space::{CellId, GfxObjId, Isometry, SetupId, Sphere};

use crate::damage::{EditedWorld, warnings};
use crate::*;

/// A dungeon, so that it has no scenery.
const BLOCK: u16 = 0x01D9;
const MODEL: SetupId = SetupId(0x0200_0001);
const BOULDER: GfxObjId = GfxObjId(0x0100_0141);
const LEAVES: GfxObjId = GfxObjId(0x0100_013A);

/// `count` of the model, in rows of 200 that are `spacing` apart.
fn stabs(count: usize, spacing: f32) -> Vec<Stab> {
    let at = |index: usize| Isometry::at(Vec3::new((index % 200) as f32, (index / 200) as f32, 0.0) * spacing);
    (0..count).map(|index| Stab { model: MODEL.into(), frame: at(index) }).collect()
}

fn build(edit: &mut EditedWorld, model: &Setup, info: LandBlockInfo) -> Result<Blob<Near>, BuildError> {
    edit.set(MODEL, model);
    edit.set(LandBlockInfoKey(BlockId::from_raw(BLOCK).unwrap()), &info);
    match open(edit.save().path()).build(block_request(BLOCK, BuildKind::Near), &|| false)?.product {
        Product::Landblock { near: Some(near), .. } => Ok(near),
        other => panic!("{other:?}"),
    }
}

fn lamp(lights: usize, falloff: f32) -> Setup {
    Setup { lights: vec![records::Light { falloff, ..Default::default() }; lights].into(), ..Setup::default() }
}

fn ball(spheres: usize, radius: f32) -> Setup {
    Setup { spheres: vec![Sphere::new(Vec3::ZERO, radius); spheres], ..Setup::default() }
}

#[track_caller]
fn assert_refused(result: Result<Blob<Near>, BuildError>, limit: &str) {
    assert!(
        matches!(&result, Err(BuildError::Refused(why)) if why.contains("damaged") && why.contains(limit)),
        "{result:?}"
    );
}

#[test]
fn a_landblock_is_built_whole_at_a_limit_and_refused_past_it() {
    let mut edit = EditedWorld::of_sample();
    edit.set(landfall_space::ScriptId(0x3300_0001), &records::PhysicsScript::default());
    let scripted = Setup { script: landfall_space::ScriptId(0x3300_0001), ..Setup::default() };
    for (model, count, spacing, limit) in [
        (Setup::default(), 32_768, 1.0, "32768 objects"),
        (scripted, 8192, 1.0, "8192 objects with a script"),
        (lamp(2, 5.0), 4096, 1.0, "8192 lights"),
        (Setup { parts: vec![LEAVES; 256], ..Setup::default() }, 512, 1.0, "131072 parts"),
        (ball(8, 0.1), 16_384, 5.0, "131072 colliders"),
        (ball(1, 0.1), 1024, 0.0, "1024 colliders over one square"),
    ] {
        let mut with =
            |count| build(&mut edit, &model, LandBlockInfo { stabs: stabs(count, spacing), ..Default::default() });
        assert_eq!(with(count).unwrap().summary.stabs as usize, count, "{limit}");
        assert_refused(with(count + 1), limit);
    }
}

#[test]
fn too_many_cells_buildings_or_lights_in_a_cell_refuse_the_landblock() {
    let mut edit = EditedWorld::of_sample();
    let cells = |cell_count| LandBlockInfo { cell_count, ..Default::default() };
    assert_refused(build(&mut edit, &Setup::default(), cells(16_385)), "16384 cells");
    let buildings = vec![records::Building { model: BOULDER.into(), ..Default::default() }; 1025];
    assert_refused(build(&mut edit, &Setup::default(), LandBlockInfo { buildings, ..cells(0) }), "1024 buildings");

    let id = CellId(0x01D9_0100);
    let cell = Dats::open(fixture("sample-world")).unwrap().get(id).unwrap().unwrap();
    edit.set(id, &records::EnvCell { statics: stabs(257, 0.0), ..cell });
    assert_refused(build(&mut edit, &lamp(1, 5.0), cells(1)), "256 lights in one cell");
}

#[test]
fn a_model_past_a_limit_is_named_and_left_out_whole() {
    let mut edit = EditedWorld::of_sample();
    let parts = |count| Setup { parts: vec![BOULDER; count], ..Setup::default() };
    for (at_limit, past_limit, limit) in [
        (parts(256), parts(257), "256 parts"),
        (lamp(256, 5.0), lamp(257, 5.0), "256 lights"),
        (lamp(1, 256.0), lamp(1, 256.5), "256 m for the falloff"),
        (ball(256, 1.0), ball(257, 1.0), "256 collision cylinders and spheres"),
        (ball(1, 96.0), ball(1, 96.5), "96 m for the radius"),
        (ball(1, 96.0), ball(1, f32::INFINITY), "96 m for the radius"),
    ] {
        let mut place = |model: &Setup, expected: u32| {
            let info = LandBlockInfo { stabs: stabs(2, 50.0), ..Default::default() };
            warnings(|| assert_eq!(build(&mut edit, model, info).unwrap().summary.stabs, expected, "{limit}"))
        };
        assert_eq!(place(&at_limit, 2), [""; 0]);
        let logged = place(&past_limit, 0);
        assert!(
            matches!(&logged[..], [line] if line.contains("02000001 is damaged") && line.contains(limit)),
            "{logged:?}"
        );
    }
}

#[test]
fn a_room_with_too_many_planes_is_named_and_left_out() {
    let mut edit = EditedWorld::of_sample();
    let dats = Dats::open(fixture("sample-world")).unwrap();
    let cell = dats.get(CellId(0x01D9_0100)).unwrap().unwrap();
    let room = dats.get(cell.environment).unwrap().unwrap().cells.get(cell.structure.into()).unwrap().clone();
    for (planes, cells) in [(256, 1), (257, 0)] {
        let cell_tree = records::BspTree::convex(&vec![room.cell_tree.walls().next().unwrap(); planes]);
        let rooms = [(cell.structure.into(), records::CellStruct { cell_tree, ..room.clone() })];
        edit.set(cell.environment, &records::Environment { cells: rooms.into_iter().collect() });
        let info = LandBlockInfo { cell_count: 1, ..Default::default() };
        let logged =
            warnings(|| assert_eq!(build(&mut edit, &Setup::default(), info).unwrap().cells.cells.len(), cells));
        assert_eq!(logged.iter().filter(|line| line.contains("256 planes")).count(), 1 - cells, "{logged:?}");
    }
}
