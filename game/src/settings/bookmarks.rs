//! Places that the player has named.

use super::Stored;
use landfall_space::Place;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bookmarks {
    #[serde(rename = "bookmark")]
    pub list: Vec<Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub name: String,
    #[serde(serialize_with = "write_place", deserialize_with = "read_place")]
    pub place: Place,
}

impl Stored for Bookmarks {
    const FILE_NAME: &str = "bookmarks.toml";

    fn with_changes(mut self, before: &Self, after: &Self) -> Self {
        for removed in before.list.iter().filter(|bookmark| !after.list.contains(bookmark)) {
            let rows = || (0..self.list.len()).filter(|&row| self.list[row].is_stored_form_of(removed));
            if let Some(row) = rows().min_by_key(|&row| self.list[row].name != removed.name) {
                self.list.remove(row);
            }
        }
        for added in after.list.iter().filter(|bookmark| !before.list.contains(bookmark)) {
            self.add(&added.name, added.place);
        }
        self
    }
}

impl Bookmark {
    /// In the file its place is rounded, and its name has a number if another client had taken the plain one.
    fn is_stored_form_of(&self, other: &Self) -> bool {
        let is_there = self.place.cell == other.place.cell && self.place.xy.abs_diff_eq(other.place.xy, 0.01);
        is_there && self.name.starts_with(&other.name)
    }
}

impl Bookmarks {
    /// Names match in any letter case.
    pub fn find(&self, name: &str) -> Option<&Bookmark> {
        let name = name.trim().to_lowercase();
        self.list.iter().find(|bookmark| bookmark.name.to_lowercase() == name)
    }

    /// A name that is taken gets a number, so that no bookmark replaces another. Returns the name given.
    pub fn add(&mut self, name: &str, place: Place) -> String {
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        let name = names.find(|name| self.find(name).is_none()).expect("the list is finite");
        self.list.push(Bookmark { name: name.clone(), place });
        name
    }

    pub fn remove(&mut self, name: &str) {
        if let Some(index) = self.list.iter().position(|bookmark| bookmark.name == name) {
            self.list.remove(index);
        }
    }
}

fn write_place<S: Serializer>(place: &Place, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(place)
}

fn read_place<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Place, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}
