//! `history.toml`: where the player last was in each world, and the accounts that they have logged in to.

use super::{
    editable::{self, EditableToml},
    stored_file::StoredFile,
};
use anyhow::Result;
use landfall_profiles::{FileError, summarize};
use landfall_space::Place;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, de::Error};
use std::{cmp::Reverse, collections::BTreeMap, path::Path};
use toml::de::DeValue;
use toml_edit::{DocumentMut, Item};

const WORLDS: &str = "worlds";
const LOGINS: &str = "logins";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// By the world's folder, or `demo`.
    pub worlds: BTreeMap<String, LastView>,
    /// The latest first.
    pub logins: Vec<RememberedLogin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastView {
    #[serde(serialize_with = "write_place", deserialize_with = "read_place")]
    pub place: Place,
    /// In degrees above level.
    #[serde(default)]
    pub pitch: f64,
    #[serde(default)]
    pub flying: bool,
}

impl LastView {
    /// On foot, looking level.
    pub fn at(place: Place) -> Self {
        Self { place, pitch: 0.0, flying: false }
    }
}

fn write_place<S: Serializer>(place: &Place, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(place)
}

fn read_place<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Place, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// An account on a server. Its password is never kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RememberedLogin {
    pub server: String,
    pub account: String,
    /// When it was last used, in seconds since 1970.
    #[serde(default)]
    pub used: u64,
}

impl RememberedLogin {
    fn key(&self) -> String {
        format!("{} on {}", self.account, self.server).to_lowercase()
    }
}

#[derive(Clone, Debug)]
pub enum HistoryChange {
    View { world: String, view: LastView },
    LoggedIn(RememberedLogin),
    Forget(RememberedLogin),
}

impl History {
    pub fn apply(&mut self, change: HistoryChange) {
        match change {
            HistoryChange::View { world, view } => drop(self.worlds.insert(world, view)),
            HistoryChange::LoggedIn(login) => {
                self.logins.retain(|other| other.key() != login.key());
                self.logins.insert(0, login);
            }
            HistoryChange::Forget(login) => self.logins.retain(|other| other.key() != login.key()),
        }
    }
}

pub struct HistoryFile(StoredFile);

impl HistoryFile {
    /// Also returns the entries that could be read, and warnings about the rest.
    pub fn open(folder: &Path) -> (Self, History, Vec<String>) {
        let (file, unreadable) = StoredFile::open(folder.join("history.toml"));
        let content = file.content();
        let mut errors = content.syntax_errors();
        let worlds = entries(&content, WORLDS, &mut errors);
        let mut logins: Vec<RememberedLogin> = entries(&content, LOGINS, &mut errors).into_values().collect();
        logins.sort_by_key(|login| Reverse(login.used));
        (Self(file), History { worlds, logins }, unreadable.into_iter().chain(summarize(&errors)).collect())
    }

    /// Changes one entry, and leaves those of other clients. May return a warning.
    pub fn save(&mut self, change: &HistoryChange) -> Result<Option<String>> {
        self.0.change(|content| {
            content.edit(|document| match change {
                HistoryChange::View { world, view } => set(document, WORLDS, world, view),
                HistoryChange::LoggedIn(login) => set(document, LOGINS, &login.key(), login),
                HistoryChange::Forget(login) => {
                    document.get_mut(LOGINS).and_then(Item::as_table_like_mut).map(|table| table.remove(&login.key()));
                    Ok(())
                }
            })
        })
    }
}

fn entries<T: DeserializeOwned>(
    content: &EditableToml,
    table: &str,
    errors: &mut Vec<FileError>,
) -> BTreeMap<String, T> {
    let found = content.table().into_inner().into_iter().find(|(name, _)| name.get_ref() == table);
    let Some(DeValue::Table(mut entries)) = found.map(|(_, value)| value.into_inner()) else { return BTreeMap::new() };
    editable::remove_placeholders(&mut entries);
    let read = entries.into_iter().filter_map(|(key, value)| {
        let entry = content.file().deserialize_value(value).map_err(|error| errors.push(error)).ok()?;
        Some((key.into_inner().into_owned(), entry))
    });
    read.collect()
}

fn set(document: &mut DocumentMut, table: &str, key: &str, entry: &impl Serialize) -> Result<()> {
    editable::set(document, table, key, entry.serialize(toml_edit::ser::ValueSerializer::new())?);
    Ok(())
}
