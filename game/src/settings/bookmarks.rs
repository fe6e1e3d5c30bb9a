//! Places that the player has named, and `bookmarks.toml`.

use super::{
    editable::{self, EditableToml},
    stored_file::StoredFile,
};
use anyhow::{Result, bail};
use landfall_profiles::{FileError, fold, printable, summarize};
use landfall_space::{Place, PlaceError};
use serde::{Deserialize, Deserializer, de::Error};
use std::{collections::HashSet, path::Path};
use toml::{Spanned, de::DeValue};
use toml_edit::{DocumentMut, InlineTable, Item, Value};

/// The key of the list in the file.
const LIST: &str = "bookmark";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bookmarks {
    pub list: Vec<Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Entry")]
pub struct Bookmark {
    pub name: String,
    /// A place in any form. It stays text, because a name means something only in the world that is open.
    pub place: String,
    coordinates: Option<Place>,
}

impl Bookmark {
    /// `None` if the place is given by its name.
    pub fn coordinates(&self) -> Option<Place> {
        self.coordinates
    }
}

/// A bookmark as the file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `name` and a `place`")]
struct Entry {
    name: String,
    #[serde(deserialize_with = "place")]
    place: (String, Option<Place>),
}

impl From<Entry> for Bookmark {
    fn from(Entry { name, place: (place, coordinates) }: Entry) -> Self {
        Self { name: printable(name.trim()), place, coordinates }
    }
}

fn place<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(String, Option<Place>), D::Error> {
    let text = String::deserialize(deserializer)?;
    match text.parse() {
        Ok(place) => Ok((text, Some(place))),
        Err(PlaceError::NotCoordinates(_)) => Ok((text, None)),
        Err(error) => Err(D::Error::custom(error)),
    }
}

impl Bookmarks {
    /// Names match in any letter case.
    pub fn find(&self, name: &str) -> Option<&Bookmark> {
        let name = fold(name.trim());
        self.list.iter().find(|bookmark| fold(&bookmark.name) == name)
    }

    /// `name`, with a number if it is taken, so that no bookmark hides another.
    fn unused_name(&self, name: &str) -> String {
        let taken: HashSet<_> = self.list.iter().map(|bookmark| fold(&bookmark.name)).collect();
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        [name.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|name| !taken.contains(&fold(name)))
            .expect("the list is finite")
    }
}

pub enum BookmarkChange {
    Add { name: String, place: Place },
    Remove(Bookmark),
}

/// What a save did.
#[derive(Default)]
pub struct SavedBookmarks {
    /// The names under which new bookmarks were stored.
    pub added: Vec<String>,
    pub warning: Option<String>,
}

pub struct BookmarksFile {
    file: StoredFile,
    /// Oldest first. They stay here until a save succeeds.
    unsaved: Vec<BookmarkChange>,
}

impl BookmarksFile {
    /// Also returns the bookmarks that could be read, and warnings about the rest.
    pub fn open(folder: &Path) -> (Self, Bookmarks, Vec<String>) {
        let (file, unreadable) = StoredFile::open(folder.join("bookmarks.toml"));
        let Rows { bookmarks, errors, .. } = Rows::read(&file.content());
        (Self { file, unsaved: Vec::new() }, bookmarks, unreadable.into_iter().chain(summarize(&errors)).collect())
    }

    /// Saves `change`, and earlier ones that could not be saved. Returns `None` if there was nothing to write.
    pub fn save(&mut self, change: Option<BookmarkChange>) -> Result<Option<SavedBookmarks>> {
        self.unsaved.extend(change);
        if self.unsaved.is_empty() && !self.file.was_deleted() {
            return Ok(None);
        }
        let mut added = Vec::new();
        let warning = self.file.change(|content| apply(content, &self.unsaved).map(|names| added = names))?;
        self.unsaved.clear();
        Ok(Some(SavedBookmarks { added, warning }))
    }

    /// Those in the file when it was last read or written, with the changes that could not be saved.
    pub fn bookmarks(&self) -> Bookmarks {
        let mut content = self.file.content();
        _ = apply(&mut content, &self.unsaved);
        Rows::read(&content).bookmarks
    }
}

/// The file's list, read entry by entry.
struct Rows {
    bookmarks: Bookmarks,
    /// Where each bookmark is in the file's list, which also holds the entries that cannot be read.
    rows: Vec<usize>,
    errors: Vec<FileError>,
}

impl Rows {
    fn read(content: &EditableToml) -> Self {
        let mut read = Self { bookmarks: Bookmarks::default(), rows: Vec::new(), errors: content.syntax_errors() };
        for (key, value) in content.table().into_inner() {
            match value.into_inner() {
                DeValue::Array(entries) if key.get_ref() == LIST => {
                    entries.into_iter().enumerate().for_each(|(row, entry)| read.push(content, row, entry))
                }
                _ => read.errors.push(content.file().error_at(key.span(), "each entry starts with `[[bookmark]]`")),
            }
        }
        read
    }

    fn push(&mut self, content: &EditableToml, row: usize, mut entry: Spanned<DeValue>) {
        let has_invalid_line = match entry.get_mut() {
            DeValue::Table(table) => editable::remove_placeholders(table),
            _ => false,
        };
        match content.file().deserialize_value(entry) {
            Ok(bookmark) => {
                self.bookmarks.list.push(bookmark);
                self.rows.push(row);
            }
            Err(_) if has_invalid_line => {}
            Err(error) => self.errors.push(error),
        }
    }
}

/// Returns the names that new bookmarks were given.
fn apply(content: &mut EditableToml, changes: &[BookmarkChange]) -> Result<Vec<String>> {
    let mut added = Vec::new();
    for change in changes {
        let Rows { bookmarks, rows, .. } = Rows::read(content);
        match change {
            BookmarkChange::Add { name, place } => {
                let name = bookmarks.unused_name(&printable(name.trim()));
                content.edit(|document| add(document, &name, *place))?;
                added.push(name);
            }
            BookmarkChange::Remove(bookmark) => {
                if let Some(index) = bookmarks.list.iter().position(|other| other == bookmark) {
                    content.edit(|document| remove(document, rows[index]))?;
                }
            }
        }
    }
    Ok(added)
}

fn add(document: &mut DocumentMut, name: &str, place: Place) -> Result<()> {
    let entry = [("name", name.to_owned()), ("place", place.to_string())];
    if let Some(list) = document.get_mut(LIST).and_then(Item::as_array_mut) {
        list.push(InlineTable::from_iter(entry));
        return Ok(());
    }
    let mut table = editable::new_table(document);
    table.extend(entry);
    let Item::ArrayOfTables(list) = document.entry(LIST).or_insert_with(toml_edit::array) else {
        bail!("its `bookmark` is not a list; start each entry with `[[bookmark]]`");
    };
    list.push(table);
    Ok(())
}

fn remove(document: &mut DocumentMut, row: usize) -> Result<()> {
    match &mut document[LIST] {
        // Its invalid lines may be another entry that lacks its header, so they stay, and so does the header.
        Item::ArrayOfTables(list) if list.get(row).is_some_and(editable::has_placeholders) => {
            list.get_mut(row).into_iter().for_each(editable::keep_only_placeholders);
        }
        Item::ArrayOfTables(list) => {
            let comments = editable::comments(list.remove(row).decor());
            match list.get_mut(row) {
                Some(next) => editable::prepend_comments(next.decor_mut(), &comments),
                None => editable::append_comments(document, &comments),
            }
        }
        Item::Value(Value::Array(list)) => {
            let comments = editable::comments(list.remove(row).decor());
            editable::append_comments(document, &comments);
        }
        _ => bail!("its `bookmark` is not a list"),
    }
    Ok(())
}
