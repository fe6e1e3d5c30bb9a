//! TOML that the player edits by hand and the client edits too, keeping the player's comments, layout and mistakes.
//!
//! A line that is not valid TOML would make the whole file unreadable. So each such line is swapped for a placeholder
//! while the file is read or edited, and swapped back when it is written.

use anyhow::Result;
use landfall_profiles::{FileError, TextFile};
use std::mem;
use toml::{Spanned, de::DeTable};
use toml_edit::{Decor, DocumentMut, Item, RawString, Table, Value};

/// A file with more invalid lines than this counts as unreadable.
const INVALID_LINES_MAX: usize = 32;
/// A parser may notice a missing bracket some lines after the one that lacks it.
const LINES_SEARCHED_BACK_MAX: usize = 16;
const PLACEHOLDER_PREFIX: &str = "invalid-line-";

#[derive(Clone)]
pub(super) struct EditableToml {
    /// Valid TOML, with the same line numbers as the file.
    file: TextFile,
    invalid_lines: Vec<InvalidLine>,
    line_end: &'static str,
}

#[derive(Clone)]
struct InvalidLine {
    text: String,
    placeholder: String,
    error: FileError,
}

impl EditableToml {
    /// The content of a new file.
    pub fn empty(name: &str) -> Self {
        Self { file: TextFile::new(name, "version = 1\n"), invalid_lines: Vec::new(), line_end: "\n" }
    }

    /// Fails if the text is of another version, or too little like TOML.
    pub fn parse(mut file: TextFile) -> Result<Self, FileError> {
        let line_end = if file.text().contains("\r\n") { "\r\n" } else { "\n" };
        let mut invalid_lines: Vec<InvalidLine> = Vec::new();
        while let Some(error) = file.toml_syntax().err() {
            let mut lines: Vec<&str> = file.text().lines().collect();
            // The faulty statement starts on the last line that has only valid TOML before it.
            let rows = (0..error.line().unwrap_or(1).min(lines.len())).rev().take(LINES_SEARCHED_BACK_MAX);
            let row = rows.into_iter().find(|&row| DeTable::parse(&lines[..row].join("\n")).is_ok());
            let Some(row) = row.filter(|_| invalid_lines.len() < INVALID_LINES_MAX) else {
                return Err(invalid_lines.into_iter().next().map_or(error, |first| first.error));
            };
            let error = match error.line().filter(|&line| line != row + 1) {
                Some(line) => {
                    let start: usize = file.text().split_inclusive('\n').take(row).map(str::len).sum();
                    let cause = format!("what starts here is not closed, or has an error on line {line}");
                    file.error_at(start..start + lines[row].len(), cause)
                }
                None => error,
            };
            // A header stays a header, so that the keys under it are not read as those of the table above.
            let placeholder = if lines[row].trim_start().starts_with('[') {
                format!("[{PLACEHOLDER_PREFIX}{row}]")
            } else {
                format!("{PLACEHOLDER_PREFIX}{row} = 0")
            };
            let text = mem::replace(&mut lines[row], &placeholder).to_owned();
            file = TextFile::new(file.name(), &(lines.join("\n") + "\n"));
            invalid_lines.push(InvalidLine { text, placeholder, error });
        }
        file.toml_table()?;
        Ok(Self { file, invalid_lines, line_end })
    }

    pub fn file(&self) -> &TextFile {
        &self.file
    }

    pub fn syntax_errors(&self) -> Vec<FileError> {
        self.invalid_lines.iter().map(|line| line.error.clone()).collect()
    }

    /// The top-level table, less `version`. Its tables may hold placeholders: see [`remove_placeholders`].
    pub fn table(&self) -> Spanned<DeTable<'_>> {
        let mut table = self.file.toml_table().expect("parsing and editing leave valid TOML");
        remove_placeholders(table.get_mut());
        table
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let mut document: DocumentMut = self.file.text().parse()?;
        change(&mut document)?;
        let edited = TextFile::new(self.file.name(), &document.to_string());
        edited.toml_table()?;
        self.file = edited;
        Ok(())
    }

    /// The text to write to the file.
    pub fn text(&self) -> String {
        let original = |line: &str| self.invalid_lines.iter().find(|invalid| invalid.placeholder == line);
        let lines = self.file.text().lines().map(|line| original(line).map_or(line, |invalid| &invalid.text));
        lines.flat_map(|line| [line, self.line_end]).collect()
    }
}

/// Returns whether there were any.
pub(super) fn remove_placeholders(table: &mut DeTable) -> bool {
    let count = table.len();
    *table = mem::take(table).into_iter().filter(|(key, _)| !key.get_ref().starts_with(PLACEHOLDER_PREFIX)).collect();
    table.len() < count
}

pub(super) fn has_placeholders(table: &Table) -> bool {
    table.iter().any(|(key, _)| key.starts_with(PLACEHOLDER_PREFIX))
}

/// Empties a table of all but its invalid lines.
pub(super) fn keep_only_placeholders(table: &mut Table) {
    table.retain(|key, _| key.starts_with(PLACEHOLDER_PREFIX));
}

/// A table to add at the end of `document`, below any comments that end it.
pub(super) fn new_table(document: &mut DocumentMut) -> Table {
    let mut table = Table::new();
    table.decor_mut().set_prefix(format!("{}\n", document.trailing().as_str().unwrap_or_default()));
    document.set_trailing("");
    table
}

/// Sets an entry, and keeps the comment beside it. The table is added if there is none.
pub(super) fn set(document: &mut DocumentMut, table: &str, key: &str, mut value: Value) {
    if !document.get(table).is_some_and(Item::is_table_like) {
        let new = new_table(document);
        document.insert(table, new.into());
    }
    let item = &mut document[table][key];
    if let Some(old) = item.as_value() {
        value.decor_mut().clone_from(old.decor());
    }
    *item = value.into();
}

/// The comments above and beside an item, one to a line. TOML libraries delete these with the item.
pub(super) fn comments(decor: &Decor) -> String {
    let around = [decor.prefix(), decor.suffix()].into_iter().flatten().filter_map(RawString::as_str);
    around.flat_map(str::lines).filter(|line| line.contains('#')).flat_map(|line| [line.trim(), "\n"]).collect()
}

/// Puts the comments of a deleted item above the item that followed it.
pub(super) fn prepend_comments(next: &mut Decor, comments: &str) {
    if !comments.is_empty() {
        next.set_prefix(format!("{comments}{}", next.prefix().and_then(RawString::as_str).unwrap_or_default()));
    }
}

/// Puts the comments of a deleted item that had none after it at the end of the file.
pub(super) fn append_comments(document: &mut DocumentMut, comments: &str) {
    document.set_trailing(format!("{comments}{}", document.trailing().as_str().unwrap_or_default()));
}
