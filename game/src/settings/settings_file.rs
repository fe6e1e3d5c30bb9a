//! Reads and changes `settings.toml`, one setting at a time.

use super::{
    editable::{self, EditableToml},
    stored_file::StoredFile,
    values::Settings,
};
use anyhow::Result;
use landfall_profiles::{FileError, summarize};
use std::{mem, path::Path};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
use toml_edit::{DocumentMut, Item, Value};

/// Writing a setting can change what another one reads as, as when two keys swap. No chain is longer than this.
const WRITE_PASSES_MAX: usize = 64;

pub struct SettingsFile {
    file: StoredFile,
    /// The settings in use at the last successful save. The next one writes only what differs from these.
    saved: Settings,
}

impl SettingsFile {
    /// Also returns the settings, with the default for each that cannot be read, and warnings about those.
    pub fn open(folder: &Path) -> (Self, Settings, Vec<String>) {
        let (file, unreadable) = StoredFile::open(folder.join("settings.toml"));
        let (settings, errors) = read(&file.content());
        (Self { file, saved: settings.clone() }, settings, unreadable.into_iter().chain(summarize(&errors)).collect())
    }

    /// Writes what this client has changed, and leaves what others have. May return a warning.
    pub fn save(&mut self, settings: &Settings) -> Result<Option<String>> {
        if *settings == self.saved && !self.file.was_deleted() {
            return Ok(None);
        }
        let warning = self.file.change(|content| apply(content, &self.saved, settings))?;
        self.saved.clone_from(settings);
        Ok(warning)
    }
}

/// Takes the entries in the file's order, and keeps each that is valid together with those kept before it.
fn read(content: &EditableToml) -> (Settings, Vec<FileError>) {
    let (file, mut errors) = (content.file(), content.syntax_errors());
    let (mut settings, mut kept) = (Settings::default(), DeTable::new());
    for (name, mut table) in content.table().into_inner() {
        // Reads the tables that were kept so far, with `table` as the present one. `span` is blamed for a bad value.
        let read_with = |table: &Spanned<DeValue>, span| {
            let mut root = kept.clone();
            root.insert(name.clone(), table.clone());
            let settings: Settings = file.deserialize(Spanned::new(0..0, root))?;
            settings.check().map(|()| settings).map_err(|error| file.error_at(span, error))
        };
        let mut entries = match table.get_mut() {
            DeValue::Table(entries) => mem::take(entries),
            _ => DeTable::new(),
        };
        if let Err(error) = read_with(&table, name.span()) {
            errors.push(error);
            continue;
        }
        editable::remove_placeholders(&mut entries);
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            // With the entry's span, an error about the whole table, such as a key that is bound twice, points at it.
            let span = key.span().start..value.span().end;
            let mut candidate = Spanned::new(span.clone(), table.get_ref().clone());
            if let DeValue::Table(entries) = candidate.get_mut() {
                entries.insert(key, value);
            }
            match read_with(&candidate, span) {
                Ok(read) => (settings, table) = (read, candidate),
                Err(error) => errors.push(error),
            }
        }
        kept.insert(name, table);
    }
    (settings, errors)
}

/// Makes the changes from `before` to `after` in the file's `content`.
fn apply(content: &mut EditableToml, before: &Settings, after: &Settings) -> Result<()> {
    let mut stored = read(content).0;
    let mut merged = toml_edit::ser::to_document(&stored)?;
    write_differences(&mut merged, before, after)?;
    // Two clients' changes may not fit together, such as a Near radius beyond the other's Far. Then the later one wins.
    let merged = toml_edit::de::from_document::<Settings>(merged).ok().filter(|merged| merged.check().is_ok());
    let wanted = merged.as_ref().unwrap_or(after);
    for _ in 0..WRITE_PASSES_MAX {
        if stored == *wanted {
            break;
        }
        content.edit(|document| write_differences(document, &stored, wanted))?;
        stored = read(content).0;
    }
    Ok(())
}

fn write_differences(document: &mut DocumentMut, before: &Settings, after: &Settings) -> Result<()> {
    let (before, after) = (toml::Table::try_from(before)?, toml::Table::try_from(after)?);
    for (name, new) in &after {
        let (Some(old), Some(new)) = (before[name].as_table(), new.as_table()) else { continue };
        for key in old.keys().filter(|&key| !new.contains_key(key)) {
            unset(document, name, key);
        }
        for (key, value) in new.iter().filter(|&(key, value)| old.get(key) != Some(value)) {
            editable::set(document, name, key, value.to_string().parse()?);
        }
    }
    Ok(())
}

fn unset(document: &mut DocumentMut, table: &str, key: &str) {
    let Some(table) = document.get_mut(table).and_then(Item::as_table_like_mut) else { return };
    let Some((name, item)) = table.get_key_value(key) else { return };
    let decors = [Some(name.leaf_decor()), item.as_value().map(Value::decor)];
    let comments: String = decors.into_iter().flatten().map(editable::comments).collect();
    let row = table.iter().position(|(other, _)| other == key).expect("it was just found");
    table.remove(key);
    let next =
        table.iter_mut().nth(row).map(|(mut next, _)| editable::prepend_comments(next.leaf_decor_mut(), &comments));
    if next.is_none() {
        editable::append_comments(document, &comments);
    }
}
