//! `profiles/worlds/demo.toml` against the files, for more than one seed.

use glam::Vec3;
use landfall_dat::Dats;
use landfall_dat::records::Setup;
use landfall_profiles::WorldDescription;
use landfall_space::terrain::is_walkable;
use landfall_space::{ModelId, Place};

use crate::interiors::Cell;
use crate::{OTHER_WORLD, WORLD};

pub fn description() -> WorldDescription {
    WorldDescription::built_in(&WORLD.region().unwrap().name).expect("the Region's name picks the description")
}

pub fn place(name: &str) -> Place {
    description().places.iter().find(|landmark| landmark.name == name).unwrap().place
}

fn assert_one_can_stand(dats: &Dats, place: Place) {
    let block = place.cell.block();
    if place.cell.is_indoors() {
        let (cell, feet) = (Cell::read(dats, place.cell), place.xy.extend(place.height.unwrap()));
        assert!(cell.contains(feet) && !cell.contains(feet - Vec3::Z * 0.05), "{place} is not on its cell's floor");
        return;
    }
    let ground = dats.land_block(block).unwrap().unwrap().heightfield(block, &dats.region().unwrap());
    assert!(is_walkable(ground.normal(place.xy)) && ground.water_depth(place.xy) == 0.0, "{place} is wet or steep");
    let buildings = dats.land_block_info(block).unwrap().unwrap().buildings;
    assert!(
        buildings.iter().all(|building| building.frame.origin.truncate().distance(place.xy) > 7.0),
        "{place} is in a house"
    );
}

#[test]
fn every_place_and_portal_is_on_a_floor() {
    let description = description();
    let places = description.places.iter().map(|landmark| landmark.place);
    for place in places.chain(description.portals.iter().map(|portal| portal.at)) {
        assert_one_can_stand(&WORLD, place);
        assert_one_can_stand(&OTHER_WORLD, place);
    }
}

#[test]
fn every_outdoor_portal_stands_in_an_arch() {
    for at in description().portals.iter().map(|portal| portal.at).filter(|at| !at.cell.is_indoors()) {
        let stabs = WORLD.land_block_info(at.cell.block()).unwrap().unwrap().stabs;
        assert!(stabs.iter().any(|stab| stab.frame.origin.truncate().distance(at.xy) < 0.01), "nothing stands at {at}");
    }
}

#[test]
fn live_models_move_and_those_that_hold_have_a_hand() {
    let setup = |model: ModelId| -> Setup { WORLD.get(model.as_setup().unwrap()).unwrap().unwrap() };
    let description = description();
    for model in
        description.creatures.iter().map(|herd| herd.model).chain([description.player_model, description.portal_model])
    {
        let setup = setup(model);
        assert!(setup.parts.len() > 1);
        assert_eq!(WORLD.get(setup.animation).unwrap().unwrap().part_count as usize, setup.parts.len());
        assert_eq!(setup.spheres.is_empty(), model == description.portal_model, "only a portal can be walked through");
    }
    for (herd, item) in description.creatures.iter().filter_map(|herd| Some((herd, herd.holds.weapon?))) {
        assert!(!setup(herd.model).holding_locations.is_empty() && setup(item).parts.len() == 1, "{}", herd.name);
    }
}
