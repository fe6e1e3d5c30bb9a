//! The places and inhabitants of the world that is open.

mod bodies;
mod doorways;
mod listed;
#[cfg(test)]
mod play_tests;
mod population;
mod records;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use landfall_dat::{Dats, RecordError};
use landfall_host::Population;
use landfall_profiles::{FindError, NamedPlace, WorldDescription, find_place, name_key, with_distinct_names};
use landfall_space::{BlockId, ModelId, Place};

use records::Records;

/// A world's description, without the places and models that its files lack.
pub struct WorldData {
    dats: Arc<Dats>,
    login: Place,
    places: Vec<NamedPlace>,
    population: Population,
    model_names: BTreeMap<ModelId, Arc<str>>,
}

impl WorldData {
    pub fn new(dats: &Arc<Dats>) -> Result<Self, RecordError> {
        let records = Records { dats, region: &dats.region()? };
        let (mut description, described_login) = match WorldDescription::built_in(&records.region.name) {
            Some(known) if known.models().all(|model| records.has_model(model)) => {
                let login = known.login;
                (known, Some(login))
            }
            // Generated worlds often use the retail world's name, so its place names are kept where they exist.
            same_name => {
                let mut scanned = scan::scan(records);
                scanned.places.extend(same_name.into_iter().flat_map(|known| known.places));
                (scanned, None)
            }
        };
        let mut places = std::mem::take(&mut description.places);
        // Names from places.json replace ours. They stay even if their landblock is missing, as a test may want.
        let mut listed = listed::places(dats.folder());
        listed.iter_mut().for_each(|named_place| named_place.place = inside_dungeon(dats, &places, named_place.place));
        let taken: HashSet<_> = listed.iter().map(|named_place| name_key(&named_place.name)).collect();
        places.retain(|ours| records.position(ours.place).is_some() && !taken.contains(&name_key(&ours.name)));
        places.splice(0..0, with_distinct_names(listed));

        let mut logins = described_login.into_iter().chain(places.iter().map(|named_place| named_place.place));
        let login =
            logins.find(|&place| records.position(place).is_some()).unwrap_or(Place::landblock(BlockId::default()));
        let population = population::population(records, &description);
        Ok(Self { dats: Arc::clone(dats), login, places, population, model_names: description.model_names })
    }

    /// Turns any typed text into a place: coordinates in any form, or a name.
    pub fn find(&self, text: &str) -> Result<Place, FindError> {
        find_place(&self.places, text).map(|place| inside_dungeon(&self.dats, &self.places, place))
    }

    /// In a fixed order. Empty only if the world has no land.
    pub fn places(&self) -> &[NamedPlace] {
        &self.places
    }

    pub fn login(&self) -> Place {
        self.login
    }

    pub fn has_model(&self, model: ModelId) -> bool {
        records::has_model(&self.dats, model)
    }

    /// Of those scenery and furniture models that the description names.
    pub fn model_names(&self) -> &BTreeMap<ModelId, Arc<str>> {
        &self.model_names
    }

    pub fn population(&self) -> &Population {
        &self.population
    }
}

/// A landblock id alone means the ground in the block's middle, but over a dungeon that is an empty plain. There it
/// means the first named place inside, or else the first room. Any other place is returned as it is.
fn inside_dungeon(dats: &Dats, places: &[NamedPlace], place: Place) -> Place {
    let block = place.cell.block();
    if place != Place::landblock(block) {
        return place;
    }
    let is_inside = |named: &Place| named.cell.block() == block && named.cell.is_indoors();
    let named = places.iter().map(|named_place| named_place.place).find(is_inside);
    scan::first_dungeon_room(dats, block).map_or(place, |room| named.unwrap_or(room))
}
