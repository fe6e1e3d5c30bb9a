//! The sample worlds, which another program wrote and a third read.

use crate::*;
use glam::{Vec2, Vec3};
use landfall_dat::{RecordKind, records::*};
use landfall_space::{terrain::Diagonal, *};
use serde_json::{Map, Value, json};

fn entries(value: &Value) -> &Map<String, Value> {
    value.as_object().filter(|map| !map.is_empty()).unwrap()
}

#[test]
fn every_record_has_its_bytes_and_rewrites_to_them() {
    for name in ["sample-world", "sample-world-edited"] {
        for file in Dats::open(fixture(name)).unwrap().files() {
            let (expected, listing) = (&EXPECTED["files"][file.kind().name()], file.list());
            assert_eq!((json!(file.iteration()), listing.lost), (expected["iteration"].clone(), vec![]));
            assert_eq!(listing.entries.len(), entries(&expected["records"]).len());
            for id in listing.entries.iter().map(|entry| entry.id) {
                let bytes = file.read(id).unwrap().unwrap();
                let found = json!([bytes.len(), format!("{:08X}", crc32fast::hash(&bytes))]);
                assert_eq!(found, expected["records"][format!("{id:08X}")], "{id:08X}");
                let Some(kind) = RecordKind::of(file.kind(), id) else {
                    assert_eq!(id, 0xFFFF_0001);
                    continue;
                };
                let rewritten = kind.parse(&bytes).unwrap().encode(id).unwrap();
                // The program that wrote the fixtures leaves junk in padding, where we write zeros.
                let is_padded = matches!(
                    kind,
                    RecordKind::LandBlock | RecordKind::LandBlockInfo | RecordKind::Environment | RecordKind::Region
                );
                let same = |(at, (ours, theirs)): (usize, (&u8, &u8))| {
                    ours == theirs || (is_padded && *ours == 0 && at % 4 != 0)
                };
                assert!(
                    rewritten.len() == bytes.len() && rewritten.iter().zip(&bytes).enumerate().all(same),
                    "{id:08X}"
                );
            }
        }
    }
}

#[test]
fn the_records_of_people_parse_and_keep_their_length() {
    let listed: Value = serde_json::from_slice(&fs::read(fixture("peopled-world/records.json")).unwrap()).unwrap();
    let file = landfall_dat::DatFile::open(&fixture("peopled-world/client_portal.dat"), FileKind::Portal).unwrap();
    for (key, expected) in entries(&listed) {
        let (id, bytes) = (hex(key), file.read(hex(key)).unwrap().unwrap());
        let record = RecordKind::of(FileKind::Portal, id).unwrap().parse(&bytes).unwrap();
        assert_eq!(record.encode(id).unwrap().len(), expected[0], "{key}");
    }
}

#[test]
fn a_doors_motion_table_has_its_cycles_links_and_modifier() {
    let table = Dats::open(fixture("peopled-world")).unwrap().get(MotionTableId(0x0900_F001)).unwrap().unwrap();
    let key = |state| MotionKey::new(MotionCommand::NON_COMBAT, state);
    let clip = |low, high, rate| [Clip { animation: AnimationId(0x0300_F001), low, high, rate }];
    assert_eq!(table.default_states.get(table.default_stance), Some(&MotionCommand::OFF));
    assert_eq!(table.cycles.get(key(MotionCommand::ON)).unwrap().clips, clip(29, 29, 0.0));
    let closing = table.links.get(key(MotionCommand::ON)).unwrap().get(MotionCommand::OFF).unwrap();
    assert_eq!(closing.clips, clip(0, -1, -30.0));
    let turn = table.modifiers.get(MotionKey::new(MotionCommand::ANY, MotionCommand::TURN_RIGHT));
    assert_eq!(turn, Some(&Motion { turning: Some(Vec3::new(0.0, 0.0, -1.5)), ..Motion::default() }));
}

#[test]
fn landblocks_hold_what_is_expected() {
    let (dats, region) = (sample(), sample().region().unwrap());
    for (key, expected) in entries(&EXPECTED["landblocks"]) {
        let block: BlockId = key.parse().unwrap();
        let (land, info) =
            (dats.land_block(block).unwrap().unwrap(), dats.land_block_info(block).unwrap().unwrap_or_default());
        let cells: Vec<_> = info.cell_ids(block).filter_map(|id| dats.get(id).unwrap()).collect();
        let field = land.heightfield(block, &region);
        let cut =
            |cell: usize| if field.diagonal(cell / 8, cell % 8) == Diagonal::SouthWestToNorthEast { '1' } else { '0' };
        let found = json!({
            "has_info": land.has_info, "stabs": info.stabs.len(), "buildings": info.buildings.len(),
            "num_cells": cells.len(), "envcell_statics": cells.iter().map(|cell| cell.statics.len()).sum::<usize>(),
            "restrictions": info.restrictions.map_or(0, |table| table.objects.len()),
            "max_z": field.heights.into_iter().reduce(f32::max), "sw_to_ne_cut": (0..64).map(cut).collect::<String>(),
        });
        decoded::assert_within(&found, expected, key);
    }
}

#[test]
fn the_ground_is_where_it_is_expected() {
    let (dats, region) = (sample(), sample().region().unwrap());
    for expected in EXPECTED["terrain_samples"].as_array().unwrap() {
        let block: BlockId = expected["landblock"].as_str().unwrap().parse().unwrap();
        let field = dats.land_block(block).unwrap().unwrap().heightfield(block, &region);
        let number = |value: &Value| value.as_f64().unwrap() as f32;
        let point = Vec2::new(number(&expected["x"]), number(&expected["y"]));
        let normal = Vec3::from([0, 1, 2].map(|axis| number(&expected["normal"][axis])));
        assert!((field.height(point) - number(&expected["z"])).abs() < 1e-3, "{expected}");
        assert!(field.normal(point).abs_diff_eq(normal, 1e-3), "{expected}");
        assert_eq!(field.on_road(point), expected["on_road"], "{expected}");
    }
}

#[test]
fn trees_have_the_expected_nodes() {
    let dats = sample();
    let tags = |tree: Option<&BspTree>| {
        let nodes = tree.map_or(&[][..], |tree| &tree.nodes);
        let count = |tag| nodes.iter().filter(|node| node.tag == tag).count();
        Value::Object(nodes.iter().map(|node| (format!("{:?}", node.tag), json!(count(node.tag)))).collect())
    };
    for (key, expected) in entries(&EXPECTED["geometry"]) {
        let found = if let Some((id, cell)) = key.split_once('/') {
            let environment = dats.get(EnvironmentId(hex(id))).unwrap().unwrap();
            let cell = environment.cells.get(cell.parse().unwrap()).unwrap();
            json!({
                "vertices": cell.vertices.len(), "polygons": cell.polygons.len(), "portals": cell.portals.len(),
                "physics_polygons": cell.physics.polygons.len(), "physics_bsp": tags(Some(&cell.physics.tree)),
                "drawing_bsp": tags(cell.drawing_tree.as_ref()), "cell_bsp": tags(Some(&cell.cell_tree)),
            })
        } else {
            let mesh = dats.get(GfxObjId(hex(key))).unwrap().unwrap();
            let faces = [mesh.drawing.as_ref(), mesh.physics.as_ref()];
            let [drawing, physics] = faces.map(|faces| faces.map_or(0, |faces| faces.polygons.len()));
            let [drawing_tree, physics_tree] = faces.map(|faces| tags(faces.map(|faces| &faces.tree)));
            json!({
                "vertices": mesh.vertices.len(), "polygons": drawing, "physics_polygons": physics,
                "drawing_bsp": drawing_tree, "physics_bsp": physics_tree,
            })
        };
        assert_eq!(&found, expected, "{key}");
    }
}

#[test]
fn every_pixel_format_decodes() {
    let dats = sample();
    let mut formats = std::collections::BTreeSet::new();
    for (key, expected) in entries(&EXPECTED["textures"]) {
        let surface = dats.get(RenderSurfaceId(hex(key))).unwrap().unwrap();
        let mut image = surface.decode(dats.get(surface.palette).unwrap().as_ref(), SurfaceFlags::IMAGE).unwrap();
        assert_eq!(json!([surface.width, surface.height]), json!([expected["width"], expected["height"]]));
        formats.insert(surface.format);
        let tolerance = match surface.format {
            PixelFormat::R5G6B5 => 7,
            PixelFormat::JPEG => 4,
            PixelFormat::DXT1 | PixelFormat::DXT3 | PixelFormat::DXT5 => 2,
            _ => 0,
        };
        // The other reader shows a lone channel as opaque grey.
        if matches!(surface.format, PixelFormat::A8 | PixelFormat::LANDSCAPE_ALPHA) {
            image.pixels.iter_mut().for_each(|pixel| *pixel = [pixel[3], pixel[3], pixel[3], 255]);
        }
        for texel in expected["texels"].as_array().unwrap() {
            let [x, y, rgba @ ..]: [u32; 6] = serde_json::from_value(texel.clone()).unwrap();
            let ours = image.pixels[(y * image.width + x) as usize];
            assert!(
                ours.iter().zip(rgba).all(|(&ours, theirs)| theirs.abs_diff(ours.into()) <= tolerance),
                "{key} {texel} {ours:?}"
            );
        }
        if tolerance == 0 {
            assert_eq!(
                format!("{:08X}", crc32fast::hash(image.pixels.as_flattened())),
                expected["rgba_crc32"],
                "{key}"
            );
        }
    }
    assert_eq!(formats.len(), 13);
}
