//! The places and inhabitants of the world that is open.

mod listed;
#[cfg(test)]
mod play_tests;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::f32::consts::TAU;
use std::sync::Arc;

use glam::Vec2;
use landfall_dat::records::Region;
use landfall_dat::{Dats, RecordError};
use landfall_host::{Inhabitant, Population, Role};
use landfall_profiles::{
    CreatureGroup, FindError, NamedPlace, PortalSpawn, WorldDescription, find_place, name_key, with_distinct_names,
};
use landfall_space::{BlockId, Heading, ModelId, Place, Position, SetupId};

use scan::Draft;

/// A world's description, without the places and models that its files lack.
pub struct WorldData {
    dats: Arc<Dats>,
    login: Place,
    places: Vec<NamedPlace>,
    population: Population,
}

impl WorldData {
    pub fn new(dats: &Arc<Dats>) -> Result<Self, RecordError> {
        let records = Records { dats, region: &dats.region()? };
        let mut draft = match WorldDescription::built_in(&records.region.name) {
            Some(known) if records.has_models_of(&known) => Draft {
                login: Some(known.login),
                player_model: known.player_model,
                portal_model: known.portal_model,
                places: known.places,
                portals: known.portals,
                creatures: known.creatures,
            },
            // Generated worlds often use the retail world's name, so its place names are kept where they exist.
            same_name => {
                let mut draft = scan::scan(dats, records.region);
                draft.places.extend(same_name.into_iter().flat_map(|known| known.places));
                draft
            }
        };
        // Names from places.json replace ours. They stay even if their landblock is missing, as a test may want.
        let mut listed = listed::places(dats.folder());
        listed
            .iter_mut()
            .for_each(|named_place| named_place.place = inside_dungeon(dats, &draft.places, named_place.place));
        let taken: HashSet<_> = listed.iter().map(|named_place| name_key(&named_place.name)).collect();
        draft.places.retain(|ours| records.position(ours.place).is_some() && !taken.contains(&name_key(&ours.name)));
        draft.places.splice(0..0, with_distinct_names(listed));
        Ok(records.finish(draft))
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

/// Looks up what a world's files hold. A damaged record counts as missing here; the builder reports it when it is needed.
struct Records<'a> {
    dats: &'a Arc<Dats>,
    region: &'a Region,
}

impl Records<'_> {
    fn has(&self, model: ModelId) -> bool {
        match model.as_gfx_obj() {
            Some(mesh) => self.dats.contains(mesh),
            None => self.dats.contains(SetupId(model.0)),
        }
        .unwrap_or(false)
    }

    fn has_models_of(&self, known: &WorldDescription) -> bool {
        let creatures = known.creatures.iter().map(|group| group.model);
        creatures.chain([known.player_model, known.portal_model]).all(|model| self.has(model))
    }

    /// `None` if the place's landblock or room does not exist.
    fn position(&self, place: Place) -> Option<Position> {
        let block = place.cell.block();
        let ground = self.dats.land_block(block).ok()??.heightfield(block, self.region).height(place.xy);
        (!place.cell.is_indoors() || self.dats.contains(place.cell).ok()?).then(|| place.position(ground))
    }

    fn finish(&self, draft: Draft) -> WorldData {
        let logins = draft.login.into_iter().chain(draft.places.iter().map(|named_place| named_place.place));
        let nowhere = Place::landblock(BlockId::default());
        let login = logins.into_iter().find(|&place| self.position(place).is_some()).unwrap_or(nowhere);
        let portals = draft.portals.iter().filter_map(|portal| self.portal(portal, draft.portal_model));
        let creatures = (0..).zip(&draft.creatures).flat_map(|(seed, group)| self.group(group, seed));
        let inhabitants = portals.chain(creatures).filter(|inhabitant| self.has(inhabitant.model)).collect();
        let player_model = Some(draft.player_model).filter(|&model| self.has(model));
        WorldData {
            dats: Arc::clone(self.dats),
            login,
            places: draft.places,
            population: Population { player_model, inhabitants },
        }
    }

    fn portal(&self, PortalSpawn { at, to }: &PortalSpawn, model: ModelId) -> Option<Inhabitant> {
        self.position(to.place)?;
        let (name, role) = (format!("Portal to {}", to.name).into(), Role::Portal { to: to.place });
        Some(Inhabitant { name, model, start: self.position(*at)?, heading: at.heading, role })
    }

    /// The creatures start in a ring, so that a player who arrives in its middle has room.
    fn group(&self, group: &CreatureGroup, seed: u64) -> impl Iterator<Item = Inhabitant> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..group.count).filter_map(move |member| {
            let home = self.position(group.around)?;
            let angle = TAU * (member as f32 + random.f32()) / group.count as f32;
            let offset = Vec2::from_angle(angle) * group.range * (0.5 + 0.5 * random.f32());
            let aside = Position { local: home.local + offset.extend(0.0), ..home }.normalized()?;
            let start = self.position(Place { height: group.around.height, ..Place::new(aside, Heading::NORTH) })?;
            let holds = group.holds.filter(|&item| self.has(item));
            let holds = holds.map(|item| (format!("{}'s weapon", group.name).into(), item));
            Some(Inhabitant {
                name: group.name.as_str().into(),
                model: group.model,
                start,
                heading: Heading(360.0 * random.f32()),
                role: Role::Creature { holds, home, range: group.range, health: group.health },
            })
        })
    }
}
