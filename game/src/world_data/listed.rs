//! The `places.json` beside a world's files: a list of `{"name", "loc"}`.

use std::path::Path;

use landfall_profiles::{NamedPlace, TextFile, printable, summarize};
use landfall_space::Place;
use serde::{Deserialize, Deserializer, de::Error};

#[derive(Deserialize)]
#[serde(expecting = r#"a place such as { "name": "Home", "loc": "42.1N, 33.6E" }"#)]
struct Row {
    name: String,
    #[serde(deserialize_with = "place")]
    loc: Place,
}

fn place<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Place, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// What cannot be read is logged and left out, since the world is playable without it.
pub(super) fn places(folder: &Path) -> Vec<NamedPlace> {
    let file = TextFile::read_if_present(&folder.join("places.json"));
    let rows = file.and_then(|file| file.map_or(Ok(Vec::new()), |file| file.json_items()));
    let rows = rows.inspect_err(|error| log::warn!("ignoring all of {error}")).unwrap_or_default();
    let (mut places, mut errors) = (Vec::new(), Vec::new());
    for row in rows {
        match row {
            Ok(Row { name, loc }) => places.push(NamedPlace { name: printable(name.trim()), place: loc }),
            Err(error) => errors.push(error),
        }
    }
    summarize(&errors).for_each(|warning| log::warn!("{warning}"));
    places
}
