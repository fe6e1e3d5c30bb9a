use std::cell::Cell as Counter;
use std::collections::BTreeSet;

use glam::{Affine3A, Quat, Vec3};
use landfall_space::{Aabb, CellId, GfxObjId, ModelId};

use crate::*;

const TOWN: u16 = 0xA9B4;
const DUNGEON: u16 = 0x01D9;

#[test]
fn counts_heights_and_diagonals_match() {
    let builder = sample();
    for (block, expected) in expected_blocks("landblocks") {
        let (terrain, near) = layers(&builder, block);
        let (summary, cells) = (*near.summary, &near.cells);
        // One of this block's stabs names a Setup that does not exist.
        let stabs = summary.stabs + u32::from(block == 0xA9B3);
        let counts = [stabs, cells.buildings.len() as u32, cells.cells.len() as u32, summary.cell_statics];
        assert_eq!(
            ["stabs", "buildings", "num_cells", "envcell_statics"].map(|name| &expected[name]),
            counts.map(Value::from).each_ref()
        );
        assert_eq!(expected["is_dungeon"], summary.is_dungeon(), "{block:04X}");
        for (name, height) in [("min_z", terrain.bounds.min.z), ("max_z", terrain.bounds.max.z)] {
            assert!((expected[name].as_f64().unwrap() as f32 - height).abs() < 0.001, "{name} of {block:04X}");
        }
        let cuts: String = terrain.blends.iter().map(|blend| blend.rising_diagonal.to_string()).collect();
        assert_eq!(expected["sw_to_ne_cut"], cuts);
    }
}

#[test]
fn scenery_matches() {
    let (builder, mut total) = (sample(), 0);
    for (block, expected) in expected_blocks("scenery") {
        let near = layers(&builder, block).1;
        let scenery = &near.objects[near.summary.stabs as usize..][..near.summary.scenery as usize];
        assert_eq!(scenery.len(), expected.as_array().unwrap().len(), "{block:04X}");
        for (object, expected) in scenery.iter().zip(expected.as_array().unwrap()) {
            let [w, x, y, z] = numbers(&expected["quat"]);
            let is_alike = expected["id"] == object.model.to_string()
                && object.frame.origin.abs_diff_eq(numbers(&expected["pos"]).into(), 0.001)
                && (object.scale - expected["scale"].as_f64().unwrap() as f32).abs() < 0.001
                && object.frame.rotation().dot(Quat::from_xyzw(x, y, z, w)).abs() > 0.999_99;
            assert!(is_alike, "{block:04X}: {object:?}, not {expected}");
            total += 1;
        }
    }
    assert_eq!(total, 3603);
}

#[test]
fn blends_match() {
    let builder = sample();
    let region = asset(&builder, AssetId::REGION);
    let region = region.region().unwrap();
    let name = |id: AssetId| format!("{:08X}", id.record());
    let ground = |row: u8| name(region.grounds[usize::from(row)].texture);
    for (block, expected) in expected_blocks("terrain_blend") {
        for (cell, blend) in layers(&builder, block).0.blends.iter().enumerate() {
            let describe = |overlay: &Overlay| {
                serde_json::json!([
                    ground(overlay.ground),
                    name(region.masks[usize::from(overlay.mask)]),
                    overlay.rotation
                ])
            };
            let wanted = ["overlays", "roads"].into_iter().flat_map(|list| expected[cell][list].as_array().unwrap());
            assert_eq!(expected[cell]["base"], ground(blend.base), "cell {cell} of {block:04X}");
            assert_eq!(Vec::from_iter(blend.overlays().iter().map(describe)), Vec::from_iter(wanted.cloned()));
        }
    }
}

#[test]
fn a_hole_is_absent_and_a_far_build_has_terrain_alone() {
    let builder = sample();
    assert!(matches!(product(&builder, block_request(0xA7B6, BuildKind::Near)), Product::Absent));
    let Product::Landblock { terrain, near: None } = product(&builder, block_request(TOWN, BuildKind::Far)) else {
        panic!("a Far build has terrain and nothing else");
    };
    assert_eq!(terrain.bytes(), layers(&builder, TOWN).0.bytes());
}

#[test]
fn the_dungeon_is_one_consistent_graph() {
    let near = layers(&sample(), DUNGEON).1;
    let cells = &near.cells;
    let closet = cells.row_of(CellId(0x01D9_011E)).unwrap();
    assert_eq!(cells.cells[closet.index().unwrap()].shell.len, 0, "the closet has nothing to draw");

    let (mut reached, mut open) = (BTreeSet::from([CellRow(0)]), vec![CellRow(0)]);
    while let Some(row) = open.pop() {
        let cell = &cells.cells[row.index().unwrap()];
        let planes = cell.planes.of(&cells.planes);
        assert!(planes.len() >= 4 && planes.iter().all(|plane| plane.distance(cell.bounds.center()) > 0.0));
        for portal in cell.portals.of(&cells.portals) {
            assert!(portal.from == row && portal.plane.distance(cell.bounds.center()) > 0.0, "{:?}", cell.id);
            assert!(
                portal.corners.of(&cells.corners).iter().all(|&corner| portal.plane.distance(corner).abs() < 0.001)
            );
            assert!(cell.visible.of(&cells.visible).contains(&portal.to));
            open.extend(reached.insert(portal.to).then_some(portal.to));
        }
        let batches = cell.shell.of(&near.shells.batches);
        assert!(batches.is_sorted_by(|a, b| a.material < b.material), "one batch for each material");
        for &index in batches.iter().flat_map(|batch| batch.indices.of(&near.shells.indices)) {
            assert!(cell.bounds.inflate(0.001).contains(near.shells.vertices[index as usize].position));
        }
        for &object in cell.parts.of(&near.parts.objects) {
            assert_eq!(near.objects[object as usize].cell, row);
        }
    }
    assert_eq!(reached.len(), 123);
    assert!(near.summary.bounds.min.y < -20.0, "the rooms lie outside the block");
}

#[test]
fn buildings_lead_inside_through_unpainted_openings() {
    let near = layers(&sample(), TOWN).1;
    for building in near.cells.buildings.iter() {
        let doors = if near.objects[building.object as usize].model == ModelId(0x0100_015F) { 1 } else { 2 };
        assert_eq!(building.entrances.len, doors);
        for &row in building.entrances.of(&near.cells.entrances) {
            let portal = near.cells.portals[row as usize];
            assert_eq!(portal.to, CellRow::OUTDOORS);
            assert!(portal.corners.of(&near.cells.corners).iter().all(|&corner| building.bounds.contains(corner)));
        }
    }
    assert!(near.shells.materials.iter().all(|material| material.texture != AssetId::NONE));
    // The renderer hides a building's openings, so they must not make it a translucent part.
    let shell = near.parts.meshes.iter().position(|&mesh| mesh == GfxObjId(0x0100_015F)).unwrap();
    assert!(!near.translucent.contains(&(shell as u32)));
}

#[test]
fn each_model_collides_in_one_way() {
    let builder = sample();
    let mut seen = BTreeSet::new();
    for (block, _) in expected_blocks("landblocks") {
        let near = layers(&builder, block).1;
        for (row, object) in (0..).zip(near.objects.iter()) {
            let kind = |collider: &Collider| match (collider.shape, collider.height) {
                (AssetId::NONE, 0.0) => 's',
                (AssetId::NONE, _) => 'c',
                _ => 't',
            };
            let kinds: String = near.colliders.statics.iter().filter(|each| each.object == row).map(kind).collect();
            seen.insert((object.model.0, kinds));
        }
    }
    let kinds_of = |model| Vec::from_iter(seen.iter().filter(|each| each.0 == model).map(|each| each.1.as_str()));
    assert_eq!(kinds_of(0x0200_0105), ["cc"], "the conifer");
    assert_eq!(kinds_of(0x0200_0107), ["ss"], "the shrub");
    assert_eq!(kinds_of(0x0200_0110), ["ttt"], "the stack of crates");
    assert_eq!(kinds_of(0x0100_015A), ["t"], "the invisible blocker");
    assert_eq!(kinds_of(0x0200_0119), [""], "the floating glow");
}

#[test]
fn a_block_lists_every_asset_and_its_bounds_hold_every_vertex() {
    let builder = sample();
    for block in [TOWN, DUNGEON, 0xA8B5] {
        let near = layers(&builder, block).1;
        assert!(near.assets.is_sorted_by(|a, b| a < b));
        let mut used: BTreeSet<AssetId> = near.shells.materials.iter().map(|material| material.texture).collect();
        used.extend(near.parts.meshes.iter().map(|&mesh| AssetId::new(AssetKey::Mesh(mesh))));
        used.extend(near.colliders.structures.iter().chain(near.colliders.statics.iter()).map(|each| each.shape));
        used.extend(near.scripted.iter().map(|&row| AssetId::new(AssetKey::Model(near.objects[row as usize].model))));
        for &id in near.assets.iter() {
            let asset = asset(&builder, id);
            used.extend(asset.needs());
            if let Some(mesh) = asset.mesh() {
                used.extend(mesh.geometry.materials.iter().map(|material| material.texture));
                used.extend(
                    mesh.levels.iter().filter_map(|level| level.mesh.some()).map(AssetKey::Mesh).map(AssetId::new),
                );
            }
        }
        used.remove(&AssetId::NONE);
        assert_eq!(Vec::from_iter(used), near.assets[..], "{block:04X}");

        for (row, &mesh) in near.parts.meshes.iter().enumerate() {
            let (transform, sphere) = (Affine3A::from(near.parts.transforms[row]), near.parts.bounds.get(row));
            for vertex in asset(&builder, AssetKey::Mesh(mesh)).mesh().unwrap().geometry.vertices.iter() {
                let point = transform.transform_point3(vertex.position);
                assert!(sphere.distance(point) < 0.001 && near.summary.bounds.distance(point) < 0.001);
            }
        }
    }
}

#[test]
fn runs_of_outdoor_parts_are_compact() {
    let near = layers(&sample(), 0xA8B5).1;
    let centers: Vec<Vec3> = near.summary.outdoor_parts.range().map(|row| near.parts.bounds.get(row).center).collect();
    let area = |points: &[Vec3]| Aabb::from_points(points.iter().copied()).half_extents().truncate().element_product();
    let covered = centers.chunks(32).map(area).sum::<f32>() / area(&centers);
    assert!(covered < 3.0, "{} runs cover the block {covered} times", centers.len() / 32);
}

#[test]
fn lamps_shine_and_the_windmill_is_left_to_its_script() {
    let near = layers(&sample(), TOWN).1;
    let rows_of = |model| Vec::from_iter((0..).zip(near.objects.iter()).filter(|(_, each)| each.model.0 == model));
    let (lamps, mills) = (rows_of(0x0200_010C), rows_of(0x0200_0115));
    assert!(!lamps.is_empty() && !mills.is_empty());
    for (row, lamp) in lamps {
        assert!(near.scripted.contains(&row) && near.parts.objects.contains(&row));
        assert!(near.lights.iter().any(|light| (light.position - lamp.frame.origin).truncate().length() < 1.0));
        assert!(near.translucent.iter().any(|&part| near.parts.objects[part as usize] == row), "its glass");
    }
    for (row, mill) in mills {
        assert!(mill.flags.contains(ObjectFlags::ANIMATED) && near.scripted.contains(&row));
        assert!(!near.parts.objects.contains(&row));
    }
}

#[test]
fn bytes_do_not_depend_on_order_threads_or_compression() {
    let blocks: Vec<u16> = expected_blocks("landblocks").map(|(block, _)| block).collect();
    let bytes = |builder: &Builder, block| {
        let (terrain, near) = layers(builder, block);
        let assets = near.assets.iter().flat_map(|&id| asset(builder, id).bytes().to_vec());
        (terrain.bytes().to_vec(), near.bytes().to_vec(), (block == TOWN).then(|| Vec::from_iter(assets)))
    };
    let alone = Vec::from_iter(blocks.iter().map(|&block| (block, bytes(&sample(), block))));
    let shared = open(&fixture("sample-world-edited"));
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let (shared, mut order) = (&shared, Vec::from_iter(&alone));
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
            scope.spawn(move || order.iter().for_each(|(block, first)| assert!(bytes(shared, *block) == *first)));
        }
    });
}

#[test]
fn a_build_stops_when_it_is_cancelled() {
    let asked = Counter::new(0);
    let cancelled = || asked.replace(asked.get() + 1) == 50;
    let result = sample().build(block_request(DUNGEON, BuildKind::Near), &cancelled);
    assert!(matches!(result, Err(BuildError::Cancelled)) && asked.get() == 51);
}

#[test]
fn from_outdoors_only_the_cells_that_buildings_lead_to_are_built() {
    let (dats, mut edit) = (Dats::open(fixture("sample-world")).unwrap(), crate::damage::EditedWorld::of_sample());
    let town = BlockId::from_raw(TOWN).unwrap();
    let mut info = dats.land_block_info(town).unwrap().unwrap();
    let room = dats.get(landfall_space::CellId(0x01D9_0100)).unwrap().unwrap();
    let sealed = landfall_space::CellId::interior(town, 0x100 + info.cell_count as u16);
    let [below, cellar] = [1, 2].map(|step| landfall_space::CellId(sealed.0 + step));
    info.cell_count += 3;
    edit.set(landfall_dat::LandBlockInfoKey(town), &info);
    // All three are sealed. The second leads to the third, and that to a room of a house.
    for (id, leads_to) in [(sealed, None), (below, Some(cellar.low())), (cellar, Some(0x100))] {
        let portals = Vec::from_iter(
            leads_to.map(|other_cell| landfall_dat::records::CellPortal { other_cell, ..room.portals[0] }),
        );
        edit.set(id, &landfall_dat::records::EnvCell { portals, visible_cells: Vec::new(), ..room.clone() });
    }
    let builder = open(edit.save().path());
    let [outdoors, all] = [CellScope::FromOutdoors, CellScope::All].map(|cells| {
        match product(&builder, Request::Block(BlockRequest { cells, ..BlockRequest::near(town) })) {
            Product::Landblock { near: Some(near), .. } => near,
            other => panic!("{other:?}"),
        }
    });
    assert_eq!(
        [&outdoors, &all].map(|near| (near.cells.cells.len(), near.summary.unreached_cells)),
        [(10, 3), (13, 0)]
    );
    assert_eq!(
        [sealed, below, cellar, all.cells.cells[0].id].map(|id| all.has_no_way_out(id)),
        [true, false, false, false]
    );
    assert!(!all.summary.is_dungeon());
}
