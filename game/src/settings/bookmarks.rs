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
        for removed in before.beyond(after) {
            let rows = || (0..self.list.len()).filter(|&row| self.list[row].is_stored_form_of(removed));
            if let Some(row) = rows().min_by_key(|&row| self.list[row].name != removed.name) {
                self.list.remove(row);
            }
        }
        for added in after.beyond(before) {
            self.add(&added.name, added.place);
        }
        self
    }
}

impl Bookmark {
    /// In the file its place is rounded, and its name has a number if another client had taken the plain one.
    fn is_stored_form_of(&self, other: &Self) -> bool {
        let is_there = self.place.cell == other.place.cell && self.place.xy.abs_diff_eq(other.place.xy, 0.01);
        let is_number = |text: &str| {
            text.strip_prefix(" (").and_then(|it| it.strip_suffix(')')).is_some_and(|it| it.parse::<u32>().is_ok())
        };
        is_there && self.name.strip_prefix(&other.name).is_some_and(|rest| rest.is_empty() || is_number(rest))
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

    /// Those that `other` lacks, or has fewer copies of.
    fn beyond(&self, other: &Self) -> impl Iterator<Item = &Bookmark> {
        let mut unmatched = Vec::from_iter(&other.list);
        self.list
            .iter()
            .filter(move |ours| unmatched.iter().position(|it| it == ours).map(|row| unmatched.remove(row)).is_none())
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

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> Bookmarks {
        let place = "42.1N, 33.6E".parse().unwrap();
        Bookmarks { list: names.iter().map(|&name| Bookmark { name: name.into(), place }).collect() }
    }

    #[test]
    fn removing_takes_one_bookmark_and_no_other_at_its_place() {
        let stored = |stored, before, after| named(stored).with_changes(&named(before), &named(after));
        assert_eq!(stored(&["Homestead"], &["Home"], &[]), named(&["Homestead"]));
        assert_eq!(stored(&["Home (2)", "Home"], &["Home"], &[]), named(&["Home (2)"]));
        assert_eq!(stored(&["Home", "Home"], &["Home", "Home"], &["Home"]), named(&["Home"]));
    }
}
