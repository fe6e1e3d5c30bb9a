//! The one reader of TOML and JSON files, whose errors show the line at fault and point into it.

mod typos;

use crate::limits::FILE_BYTES_MAX;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::{
    fmt,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::Path,
    sync::Arc,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

/// A file that a script wrote may have the same fault in thousands of entries.
const WARNINGS_MAX: usize = 10;
/// Holds the report of a route with the most checkpoints that one may have.
const LARGE_FILE_BYTES_MAX: u64 = 256 << 20;

/// A file's text, and its name for messages. Cloning it is cheap.
///
/// ```
/// use landfall_profiles::TextFile;
///
/// let error = TextFile::new("sizes.json", "[1,\n 2,]").json::<Vec<u32>>().unwrap_err();
/// assert!(error.to_string().starts_with("sizes.json, line 2: trailing comma"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextFile {
    name: Arc<str>,
    text: Arc<str>,
}

impl TextFile {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// Reads UTF-8, or UTF-16 that starts with a byte order mark.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::decode(path, File::open(path), FILE_BYTES_MAX)
    }

    /// As [`Self::read`], for a report or a baseline, which grows with its route.
    pub fn read_large(path: &Path) -> Result<Self, FileError> {
        Self::decode(path, File::open(path), LARGE_FILE_BYTES_MAX)
    }

    /// As [`Self::read`], but `None` if there is no such file.
    pub fn read_if_present(path: &Path) -> Result<Option<Self>, FileError> {
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => Self::decode(path, opened, FILE_BYTES_MAX).map(Some),
        }
    }

    fn decode(path: &Path, opened: io::Result<File>, bytes_max: u64) -> Result<Self, FileError> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        let unread = Self::new(&name, "");
        opened
            .and_then(|file| file.take(bytes_max + 1).read_to_end(&mut bytes))
            .map_err(|error| unread.error(format!("it cannot be read: {error}")))?;
        if bytes.len() as u64 > bytes_max {
            return Err(unread.error(format!("it is larger than the limit of {} MiB", bytes_max >> 20)));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = Self::new(&name, &text);
        match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
            Some(at) => Err(file.error_at(at..at + 1, "this is not UTF-8 text; save the file as UTF-8")),
            None => Ok(file),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.deserialize(self.toml_table()?)
    }

    /// The keys and values with their positions, for a caller that rearranges them before [`Self::deserialize`].
    /// Any file may state `version = 1`, which is checked and left out.
    pub fn toml_table(&self) -> Result<Spanned<DeTable<'_>>, FileError> {
        let mut table = self.toml_syntax()?;
        // The version is checked before any other key, since a later format may have keys that this one lacks.
        match table.get_mut().remove("version") {
            Some(version) if version.get_ref().is_str() => {
                Err(self.error_at(version.span(), "the version is a number: write `version = 1`, without quotes"))
            }
            Some(version) if version.get_ref().as_integer().is_none_or(|number| number.as_str() != "1") => {
                Err(self.error_at(version.span(), "this release reads `version = 1` only"))
            }
            _ => Ok(table),
        }
    }

    /// Parses TOML without looking at what it says. An error is about the first line that has one.
    pub fn toml_syntax(&self) -> Result<Spanned<DeTable<'_>>, FileError> {
        let (table, errors) = DeTable::parse_recoverable(&self.text);
        match errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start)) {
            Some(error) => Err(self.syntax_error(error.span().unwrap_or_default(), error.message())),
            None => Ok(table),
        }
    }

    pub fn deserialize<T: DeserializeOwned>(&self, table: Spanned<DeTable>) -> Result<T, FileError> {
        self.deserialize_value(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    /// As [`Self::deserialize`], for one value out of the table.
    pub fn deserialize_value<T: DeserializeOwned>(&self, value: Spanned<DeValue>) -> Result<T, FileError> {
        T::deserialize(ValueDeserializer::from(value)).map_err(|error| match error.span() {
            // A key that is missing from the top level belongs to no line.
            Some(span) if span != (0..0) => self.error_at(span, error.message()),
            _ => self.error(error.message()),
        })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        serde_json::from_str(&self.text).map_err(|error| self.json_error(&error))
    }

    /// Reads a JSON array item by item, so that one bad item does not cost the others.
    pub fn json_items<T: DeserializeOwned>(&self) -> Result<Vec<Result<T, FileError>>, FileError> {
        let items: Vec<&RawValue> = serde_json::from_str(&self.text).map_err(|error| self.json_error(&error))?;
        let read = |item: &RawValue| {
            let start = item.get().as_ptr().addr() - self.text.as_ptr().addr();
            // Reading from a `Value` keeps line numbers that count from the item out of the message.
            let read = serde_json::from_str(item.get()).and_then(serde_json::from_value);
            read.map_err(|error| self.error_at(start..start + item.get().len(), error))
        };
        Ok(items.into_iter().map(read).collect())
    }

    /// An error about the whole file.
    pub fn error(&self, cause: impl fmt::Display) -> FileError {
        FileError { file: self.clone(), span: None, cause: printable(&cause.to_string()), remedy: None }
    }

    /// An error about these bytes of the text.
    pub fn error_at(&self, span: Range<usize>, cause: impl fmt::Display) -> FileError {
        let span = self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        FileError { span: Some(span), ..self.error(cause) }
    }

    fn json_error(&self, error: &serde_json::Error) -> FileError {
        let line_start: usize =
            self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        // Columns count bytes from 1, and column 0 is the line break before them.
        let end = line_start + error.column();
        let span = end.saturating_sub(1)..end;
        if error.is_data() { self.error_at(span, error) } else { self.syntax_error(span, error) }
    }

    /// A parser says what it expected. Where a common typo is the cause, this names the typo instead.
    fn syntax_error(&self, span: Range<usize>, message: impl fmt::Display) -> FileError {
        match typos::find(&self.text, self.text.floor_char_boundary(span.start)) {
            Some(typo) => FileError { remedy: Some(typo.remedy), ..self.error_at(typo.span, typo.cause) },
            None => self.error_at(span, message),
        }
    }
}

/// Why a text file, or one entry of it, was refused.
#[derive(Clone, PartialEq, Eq)]
pub struct FileError {
    file: TextFile,
    span: Option<Range<usize>>,
    cause: String,
    remedy: Option<&'static str>,
}

impl FileError {
    /// The line at fault, counted from 1, unless it is the whole file.
    pub fn line(&self) -> Option<usize> {
        let before = &self.file.text[..self.span.as_ref()?.start];
        Some(1 + before.matches('\n').count())
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, span, cause, remedy } = self;
        let Some((span, line)) = span.clone().zip(self.line()) else { return write!(f, "{}: {cause}", file.name) };
        let snippet = Snippet::source(file.text()).annotation(AnnotationKind::Primary.span(span).label(*remedy));
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        write!(f, "{}, line {line}: {cause}\n{excerpt}", file.name)
    }
}

/// Leaves out the file's text, which may be a mebibyte.
impl fmt::Debug for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for FileError {}

/// Warnings about entries that were passed over: one for each of the first few, in the file's order, then a count.
pub fn summarize(errors: &[FileError]) -> impl Iterator<Item = String> {
    let mut errors = Vec::from_iter(errors);
    errors.sort_by_key(|error| error.span.as_ref().map(|span| span.start));
    let others = errors.split_off(errors.len().min(WARNINGS_MAX));
    let count = others.first().map(|next| format!("ignoring {} more in {}", others.len(), next.file.name));
    errors.into_iter().map(|error| format!("ignoring {error}")).chain(count)
}

/// Text from a file with its control characters spelt out, as in `\u001b`, so that it stays on one line and can be typed.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown += &format!("\\u{:04x}", u32::from(character))
        } else {
            shown.push(character)
        }
    }
    shown
}

#[cfg(test)]
mod tests;
