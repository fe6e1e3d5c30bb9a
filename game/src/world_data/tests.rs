use landfall_dat::records::Region;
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
            && data.population.player.is_none()
    );
}

fn peopled() -> Arc<Dats> {
    Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/peopled-world")).unwrap().into()
}

#[test]
fn a_scanned_world_with_the_retail_human_moves_it_at_its_own_pace_and_dresses_it_from_its_files() {
    let dats = peopled();
    let human = WorldData::new(&dats).unwrap().population.player.unwrap();
    let paces = human.paces.unwrap();
    assert!((paces.walk - 3.12).abs() < 0.05 && (paces.run - 4.0).abs() < 0.05, "{paces:?}");
    let outfits: HashSet<_> = (0..16_384).map(|number| human.wardrobe.outfit(number).unwrap()).collect();
    assert_eq!(outfits.len(), 16_384);
    assert!(outfits.iter().flat_map(|outfit| &outfit.colours).take(999).all(|it| dats.contains(it.palette).unwrap()));
    let is_noise = |palette: landfall_space::PaletteId| (0x0400_0104..=0x0400_0108).contains(&palette.0);
    assert!(!outfits.iter().flat_map(|outfit| &outfit.colours).any(|range| is_noise(range.palette)));

    let plain = WorldData::new(&sample()).unwrap().population.player.unwrap();
    assert_eq!((plain.paces, plain.wardrobe.outfit(1)), (None, None));
}

#[test]
fn a_door_stands_in_each_opening_of_its_width_and_faces_out() {
    let dats = sample();
    let records = Records { dats: &dats, region: &dats.region().unwrap() };
    let found = doorways::doorways(records, 2.0);
    let (_, heading) = found.iter().find(|(foot, _)| foot.local.distance([60.0, 126.0, 74.21].into()) < 0.02).unwrap();
    assert_eq!((heading.0.round(), doorways::doorways(records, 0.7)), (180.0, Vec::new()));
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
