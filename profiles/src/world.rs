//! Descriptions of worlds: the places, and all that the local host puts there.

use crate::{
    body::BodyDescription,
    names::{NamedPlace, find_place, name_key},
    numbers::{Integer, within},
    record_id::RecordId,
    text_file::{FileError, TextFile},
};
use landfall_space::{ModelId, Place};
use serde::{Deserialize, Deserializer};
use std::{collections::BTreeMap, sync::Arc};
use toml::Spanned;

const BUILT_IN: [(&str, &str); 2] =
    [("demo.toml", include_str!("../worlds/demo.toml")), ("dereth.toml", include_str!("../worlds/dereth.toml"))];

/// The named places and the inhabitants of a world, which its DAT files do not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldDescription {
    /// The name in the Region record of the worlds that this describes.
    pub region: String,
    pub login: Place,
    /// Also that of people and crowds.
    pub player_model: ModelId,
    pub player_holds: Held,
    pub portal_model: ModelId,
    pub doors: Option<Doors>,
    pub bodies: Vec<BodyDescription>,
    pub places: Vec<NamedPlace>,
    pub portals: Vec<PortalSpawn>,
    pub creatures: Vec<CreatureGroup>,
    pub people: Vec<PeopleGroup>,
    /// What scenery and furniture are called.
    pub model_names: BTreeMap<ModelId, Arc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Held {
    pub weapon: Option<ModelId>,
    pub shield: Option<ModelId>,
}

/// A door for every opening of a building that is `width` metres wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Doors {
    pub model: ModelId,
    pub width: f32,
}

/// A portal that one walks into.
#[derive(Clone, Debug, PartialEq)]
pub struct PortalSpawn {
    pub at: Place,
    pub to: NamedPlace,
}

/// Creatures of one kind that wander around one place.
#[derive(Clone, Debug, PartialEq)]
pub struct CreatureGroup {
    pub name: String,
    pub model: ModelId,
    pub holds: Held,
    pub around: Place,
    pub count: u32,
    /// In metres.
    pub range: f32,
    /// How many hits each can take.
    pub health: u32,
}

/// People who do the same thing around one place.
#[derive(Clone, Debug, PartialEq)]
pub struct PeopleGroup {
    /// At least one. The members take them in turn.
    pub names: Vec<String>,
    pub does: Activity,
    pub holds: Held,
    pub around: Place,
    pub count: u32,
    /// They start between these two distances from the place, in metres.
    pub inner: f32,
    pub range: f32,
    /// What they answer when used.
    pub says: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Stroll,
    Mingle,
    Stand,
    Cheer,
    Dance,
    Spar,
}

impl WorldDescription {
    /// The models of the player, portals, doors and creatures.
    pub fn models(&self) -> impl Iterator<Item = ModelId> {
        let others = self.creatures.iter().map(|group| group.model).chain(self.doors.map(|doors| doors.model));
        [self.player_model, self.portal_model].into_iter().chain(others)
    }

    /// The description that ships for a Region's name.
    pub fn built_in(region: &str) -> Option<Self> {
        let parse = |(name, text)| Self::parse(name, text).expect("the built-in descriptions are tested");
        BUILT_IN.into_iter().map(parse).find(|description| name_key(&description.region) == name_key(region))
    }

    /// Reads TOML text. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, FileError> {
        let source = TextFile::new(name, text);
        let file: WorldFile = source.toml()?;
        let find = |places: &[NamedPlace], text: &Spanned<String>| {
            find_place(places, text.get_ref()).map_err(|error| source.error_at(text.span(), error))
        };
        let mut places: Vec<NamedPlace> = Vec::new();
        for PlaceEntry { name, at } in file.place {
            let (span, name) = (name.span(), name.into_inner());
            if name.parse::<Place>().is_ok() || places.iter().any(|other| name_key(&other.name) == name_key(&name)) {
                return Err(source.error_at(span, format!("`{name}` already means another place; choose another name")));
            }
            places.push(NamedPlace { name, place: find(&[], &at)? });
        }
        let portal = |entry: PortalEntry| {
            let to = NamedPlace { place: find(&places, &entry.to)?, name: entry.to.into_inner() };
            Ok(PortalSpawn { at: find(&places, &entry.at)?, to })
        };
        let group = |entry: CreatureEntry| {
            Ok(CreatureGroup {
                around: find(&places, &entry.around)?,
                name: entry.name,
                model: entry.model.0,
                holds: held(entry.holds, entry.shield),
                count: entry.count.0,
                range: entry.range,
                health: entry.health.0,
            })
        };
        let people = |entry: PeopleEntry| {
            if entry.names.get_ref().is_empty() {
                return Err(source.error_at(entry.names.span(), "give at least one name"));
            }
            Ok(PeopleGroup {
                around: find(&places, &entry.around)?,
                names: entry.names.into_inner(),
                does: entry.does,
                holds: held(entry.holds, entry.shield),
                count: entry.count.map_or(1, |count| count.0),
                inner: entry.inner,
                range: entry.range.max(entry.inner),
                says: entry.says,
            })
        };
        let named = |(name, models): (String, Vec<Model>)| {
            let name = Arc::<str>::from(name);
            models.into_iter().map(move |model| (model.0, Arc::clone(&name)))
        };
        Ok(Self {
            region: file.region,
            login: find(&places, &file.login)?,
            player_model: file.player_model.0,
            player_holds: held(file.player_holds, file.player_shield),
            portal_model: file.portal_model.0,
            doors: file.doors.map(|DoorsEntry { model, width }| Doors { model: model.0, width }),
            bodies: file.body,
            people: file.people.into_iter().map(people).collect::<Result<_, _>>()?,
            portals: file.portal.into_iter().map(portal).collect::<Result<_, _>>()?,
            creatures: file.creature.into_iter().map(group).collect::<Result<_, _>>()?,
            places,
            model_names: file.names.into_iter().flat_map(named).collect(),
        })
    }
}

fn held(weapon: Option<Model>, shield: Option<Model>) -> Held {
    Held { weapon: weapon.map(|model| model.0), shield: shield.map(|model| model.0) }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorldFile {
    region: String,
    login: Spanned<String>,
    player_model: Model,
    player_holds: Option<Model>,
    player_shield: Option<Model>,
    portal_model: Model,
    doors: Option<DoorsEntry>,
    #[serde(default)]
    body: Vec<BodyDescription>,
    #[serde(default)]
    place: Vec<PlaceEntry>,
    #[serde(default)]
    portal: Vec<PortalEntry>,
    #[serde(default)]
    creature: Vec<CreatureEntry>,
    #[serde(default)]
    people: Vec<PeopleEntry>,
    #[serde(default)]
    names: BTreeMap<String, Vec<Model>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DoorsEntry {
    model: Model,
    #[serde(deserialize_with = "metres")]
    width: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlaceEntry {
    name: Spanned<String>,
    at: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PortalEntry {
    at: Spanned<String>,
    to: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CreatureEntry {
    name: String,
    model: Model,
    holds: Option<Model>,
    shield: Option<Model>,
    around: Spanned<String>,
    count: Integer<1, 64>,
    #[serde(deserialize_with = "metres")]
    range: f32,
    health: Integer<1, 1000>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PeopleEntry {
    names: Spanned<Vec<String>>,
    does: Activity,
    holds: Option<Model>,
    shield: Option<Model>,
    around: Spanned<String>,
    count: Option<Integer<1, 4096>>,
    #[serde(default, deserialize_with = "metres")]
    inner: f32,
    #[serde(default, deserialize_with = "metres")]
    range: f32,
    #[serde(default)]
    says: Vec<String>,
}

/// Up to half a landblock, so that a group wanders no farther than the neighbouring blocks.
fn metres<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "this distance", 0.0..=96.0).map(|metres| metres as f32)
}

type Model = RecordId<ModelId>;

#[cfg(test)]
mod tests {
    use super::*;

    fn demo() -> WorldDescription {
        WorldDescription::built_in("Landfall Demo").unwrap()
    }

    #[test]
    fn a_description_is_chosen_by_the_name_of_the_region() {
        assert_eq!(WorldDescription::built_in("Dereth").unwrap().login.cell.0, 0xA9B4_0019);
        assert_eq!(demo().login, demo().places[0].place);
        assert_eq!(WorldDescription::built_in("Elsewhere"), None);
    }

    #[test]
    fn dereths_towns_are_where_the_games_portals_lead_and_each_has_its_own_portal_close_by() {
        let dereth = WorldDescription::built_in("Dereth").unwrap();
        #[rustfmt::skip]
        let arrivals = [
            (0xA9B4, 84, 7), (0xDA55, 84, 99), (0x7D64, 31, 104), (0xC6A9, 46, 4), (0xBB9F, 169, 168),
            (0xA0A4, 96, 119), (0xC98C, 113, 190), (0xC080, 11, 155), (0x977B, 25, 73), (0x8F58, 183, 60),
            (0xC95B, 14, 0), (0xE64E, 138, 161), (0xE63E, 96, 37), (0xE632, 107, 10), (0x33D9, 59, 100),
        ];
        assert_eq!([dereth.places.len(), dereth.portals.len()], [arrivals.len(); 2]);
        for ((town, portal), arrival) in dereth.places.iter().zip(&dereth.portals).zip(arrivals) {
            let Place { cell, xy, .. } = town.place;
            assert_eq!((cell.block().raw(), xy.x as u32, xy.y as u32), arrival, "{}", town.name);
            let distance = portal.at.position(0.0).relative_to(cell.block()).truncate().distance(xy);
            assert!((5.0..10.0).contains(&distance), "{distance} m at {}", town.name);
        }
    }

    #[test]
    fn a_description_needs_no_bodies_doors_or_people() {
        let text = "region = 'R'\nlogin = 'Home'\nplayer_model = '0x02000001'\nportal_model = '0x02000002'\n\
            place = [{ name = 'Home', at = 'A9B4' }]\nportal = [{ at = 'A9B5', to = 'Home' }]\n[[creature]]\n\
            name = 'Goblin'\nmodel = '0x02000006'\nholds = '0x02000004'\naround = 'Home'\ncount = 3\nrange = 12.0\nhealth = 3";
        let description = WorldDescription::parse("world.toml", text).unwrap();
        assert_eq!((description.portals.len(), description.creatures[0].holds.weapon), (1, Some(ModelId(0x0200_0004))));
    }

    #[test]
    fn a_faulty_description_is_refused_at_its_line() {
        let head = "region = 'R'\nlogin = 'A9B4'\nplayer_model = '0x02000001'\nportal_model = '02000002'\n";
        for (tail, line, words) in [
            ("[[portal]]\nat = 'A9B4'\nto = 'Nowhere'", 7, "`Nowhere`"),
            ("[[place]]\nname = 'Face'\nat = 'A9B4'", 6, "already means"),
            ("[[place]]\nname = 'Old Mill'\nat = 'A9B4'\n[[place]]\nname = 'oldmill'\nat = 'A9B5'", 9, "already means"),
            ("[[creature]]\nmodel = '0x06000001'", 6, "not a model"),
            ("[[body]]\nmodel = '0x02000001'\nmotions = '0x03000001'", 7, "not a motion table"),
            ("[[people]]\nnames = []\ndoes = 'dance'\naround = 'A9B4'", 6, "at least one name"),
            ("[[people]]\nnames = ['Ann']\ndoes = 'juggle'", 7, "juggle"),
        ] {
            let error = WorldDescription::parse("world.toml", &format!("{head}{tail}")).unwrap_err();
            assert!(error.line() == Some(line) && error.to_string().contains(words), "{error}");
        }
    }
}
