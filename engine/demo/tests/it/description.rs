//! `profiles/worlds/demo.toml` against the files, for more than one seed.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use landfall_dat::Dats;
use landfall_profiles::{PeopleGroup, WorldDescription};
use landfall_space::Place;
use landfall_space::terrain::is_walkable;

use crate::interiors::Cell;
use crate::{MODEL_NAMES, OTHER_WORLD, WORLD};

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
fn the_models_have_the_names_that_the_generator_gives_them() {
    let (described, generated) = (description().model_names, MODEL_NAMES.get().unwrap());
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    generated.iter().for_each(|(model, name)| by_name.entry(name).or_default().push(format!("0x{model}")));
    let table = String::from_iter(by_name.iter().map(|(name, models)| format!("{name:?} = {models:?}\n")));
    let is_same =
        described.iter().map(|(model, name)| (model, &**name)).eq(generated.iter().map(|(id, name)| (id, *name)));
    assert!(is_same, "demo.toml should end with:\n[names]\n{table}");

    let blocks = description().places.into_iter().map(|named| named.place.cell.block());
    for stab in blocks.flat_map(|block| WORLD.land_block_info(block).unwrap().unwrap().stabs) {
        assert!(described.contains_key(&stab.model), "{} has no name", stab.model);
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
fn one_arrives_in_a_dungeon_with_its_portal_behind() {
    for portal in description().portals.iter().filter(|portal| portal.at.cell.is_indoors()) {
        let places = description().places;
        let arrival = places.iter().find(|named| named.place.cell == portal.at.cell).unwrap().place;
        assert!((portal.at.xy - arrival.xy).dot(arrival.heading.forward().truncate()) < -4.0, "{arrival}");
    }
}

#[test]
fn the_fair_has_two_thousand_people_on_level_ground_or_on_its_stage() {
    let (block, people) = (place("Midsummer Fair").cell.block(), description().people);
    let groups = people.iter().filter(|group| group.around.cell.block() == block);
    assert_eq!(groups.clone().map(|group| group.count).sum::<u32>(), 2000);
    for dats in [&WORLD, &OTHER_WORLD] {
        let ground = dats.land_block(block).unwrap().unwrap().heightfield(block, &dats.region().unwrap());
        let level = ground.height(Vec2::splat(96.0));
        for PeopleGroup { around, range, .. } in groups.clone() {
            assert!([-range, *range].iter().all(|&reach| (ground.height(around.xy + reach) - level).abs() < 1e-3));
            assert!(around.height.is_none_or(|height| (height - level - 1.5).abs() < 0.02), "{around} over {level}");
        }
    }
}
