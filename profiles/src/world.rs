//! Descriptions of worlds: the places, portals and creatures that the local host provides.

use crate::{
    names::{NamedPlace, find_place, name_key},
    numbers::{Integer, within},
    record_id::RecordId,
    text_file::{FileError, TextFile},
};
use landfall_space::{ModelId, Place};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

const BUILT_IN: [(&str, &str); 2] =
    [("demo.toml", include_str!("../worlds/demo.toml")), ("dereth.toml", include_str!("../worlds/dereth.toml"))];

/// The named places, portals and creatures of a world, which its DAT files do not hold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldDescription {
    /// The name in the Region record of the worlds that this describes.
    pub region: String,
    pub login: Place,
    pub player_model: ModelId,
    pub portal_model: ModelId,
    pub places: Vec<NamedPlace>,
    pub portals: Vec<PortalSpawn>,
    pub creatures: Vec<CreatureGroup>,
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
    pub holds: Option<ModelId>,
    pub around: Place,
    pub count: u32,
    /// In metres.
    pub range: f32,
    /// How many hits each can take.
    pub health: u32,
}

impl WorldDescription {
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
                holds: entry.holds.map(|model| model.0),
                count: entry.count.0,
                range: entry.range,
                health: entry.health.0,
            })
        };
        Ok(Self {
            region: file.region,
            login: find(&places, &file.login)?,
            player_model: file.player_model.0,
            portal_model: file.portal_model.0,
            portals: file.portal.into_iter().map(portal).collect::<Result<_, _>>()?,
            creatures: file.creature.into_iter().map(group).collect::<Result<_, _>>()?,
            places,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorldFile {
    region: String,
    login: Spanned<String>,
    player_model: Model,
    portal_model: Model,
    #[serde(default)]
    place: Vec<PlaceEntry>,
    #[serde(default)]
    portal: Vec<PortalEntry>,
    #[serde(default)]
    creature: Vec<CreatureEntry>,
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
    around: Spanned<String>,
    count: Integer<1, 64>,
    #[serde(deserialize_with = "range")]
    range: f32,
    health: Integer<1, 1000>,
}

/// Half a landblock, so that a group wanders no farther than the neighbouring blocks.
fn range<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "the range", 0.0..=96.0).map(|metres| metres as f32)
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
    fn a_faulty_description_is_refused_at_its_line() {
        let head = "region = 'R'\nlogin = 'A9B4'\nplayer_model = '0x02000001'\nportal_model = '02000002'\n";
        for (tail, line, words) in [
            ("[[portal]]\nat = 'A9B4'\nto = 'Nowhere'", 7, "`Nowhere`"),
            ("[[place]]\nname = 'Face'\nat = 'A9B4'", 6, "already means"),
            ("[[place]]\nname = 'Old Mill'\nat = 'A9B4'\n[[place]]\nname = 'oldmill'\nat = 'A9B5'", 9, "already means"),
            ("[[creature]]\nmodel = '0x06000001'", 6, "not a model"),
        ] {
            let error = WorldDescription::parse("world.toml", &format!("{head}{tail}")).unwrap_err();
            assert!(error.line() == Some(line) && error.to_string().contains(words), "{error}");
        }
    }
}
