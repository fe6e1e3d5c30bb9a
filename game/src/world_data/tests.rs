use landfall_dat::{DatWriter, FileKind, LandBlockKey, RegionKey};

use super::*;

pub(super) fn sample() -> Arc<Dats> {
    Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/sample-world")).unwrap().into()
}

#[test]
fn a_world_without_a_description_is_scanned_and_keeps_the_names_in_its_folder() {
    let data = WorldData::new(&sample()).unwrap();
    let block = |name| data.find(name).map(|place| place.cell.block().raw()).ok();
    let found = ["town 1", "Dungeon 1", "edge", "map corner", "Town 9"].map(block);
    assert_eq!(found, [Some(0xA9B4), Some(0x01D9), Some(0x0000), Some(0x0000), None]);
    assert_eq!(data.login(), data.find("town-square").unwrap());
}

#[test]
fn a_world_that_uses_the_retail_name_gets_only_the_towns_that_it_has() {
    let (sample, folder) = (sample(), tempfile::tempdir().unwrap());
    let (mut cell, mut portal) = (DatWriter::new(FileKind::Cell), DatWriter::new(FileKind::Portal));
    let holtburg = "A9B4".parse().unwrap();
    cell.insert(LandBlockKey(holtburg), &sample.land_block(holtburg).unwrap().unwrap()).unwrap();
    portal.insert(RegionKey, &Region { name: "Dereth".into(), ..sample.region().unwrap() }).unwrap();
    [cell, portal].iter().for_each(|file| file.save(folder.path()).unwrap());

    let data = WorldData::new(&Dats::open(folder.path()).unwrap().into()).unwrap();
    assert!(data.find("Holtburg").is_ok() && data.find("Shoushi").is_err());
    assert!(
        data.login().cell.block() == holtburg
            && data.population.inhabitants.is_empty()
            && data.population.player_model.is_none()
    );
}

#[test]
fn a_dungeons_landblock_id_means_a_room_of_it() {
    let data = WorldData::new(&sample()).unwrap();
    for text in ["01D9", "0x01d9ffff", "/tele 0x01D9"] {
        assert_eq!(data.find(text), data.find("dungeon-start"), "{text}");
    }
    assert_eq!(inside_dungeon(&sample(), &[], "01D9".parse().unwrap()).cell.0, 0x01D9_0100);
    // A town has rooms too, and a position above a dungeon is taken at its word.
    for text in ["A9B4", "0x01D90025 [96 96 0]"] {
        assert_eq!(data.find(text).ok(), text.parse().ok(), "{text}");
    }
}
