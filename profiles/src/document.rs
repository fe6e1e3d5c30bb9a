//! TOML text with a name, so that every refusal can point at a line.

use crate::limits::FILE_BYTES_MAX;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};
use std::{borrow::Cow, fmt, fs::File, io::Read, ops::RangeInclusive, path::Path};
use toml::{Spanned, de::DeTable};

/// Why a route or a profile was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct FileError {
    file: String,
    line: Option<usize>,
    cause: String,
}

impl FileError {
    /// The line at fault, counted from 1, unless it is the whole file.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Document {
    name: String,
    text: Cow<'static, str>,
}

impl Document {
    pub(crate) fn new(name: &str, text: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.to_owned(), text: text.into() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, FileError> {
        let name = path.display().to_string();
        let refuse = |cause: String| FileError { file: name.clone(), line: None, cause };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes))
            .map_err(|error| refuse(format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > FILE_BYTES_MAX {
            return Err(refuse("it is larger than the limit of 1 MiB".into()));
        }
        let (text, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
            return Err(refuse("it is not UTF-8 text; save it as UTF-8".into()));
        };
        Ok(Self::new(&name, text.into_owned()))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        self.deserialize(self.table()?)
    }

    /// The document's keys and values with their positions, for a reader that rearranges them first.
    pub(crate) fn table(&self) -> Result<Spanned<DeTable<'_>>, FileError> {
        let mut table = DeTable::parse(&self.text).map_err(|error| self.refuse_toml(&error))?;
        // The version is judged before any other key, since a later format may have keys that this one lacks.
        match table.get_mut().remove("version") {
            Some(version) if version.get_ref().as_integer().is_none_or(|number| number.as_str() != "1") => {
                Err(self.refuse(version.span().start, "this release reads `version = 1` only"))
            }
            _ => Ok(table),
        }
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(&self, table: Spanned<DeTable>) -> Result<T, FileError> {
        T::deserialize(toml::Deserializer::from(table)).map_err(|error| self.refuse_toml(&error))
    }

    /// An error about the line that holds the byte at `offset`.
    pub(crate) fn refuse(&self, offset: usize, cause: impl fmt::Display) -> FileError {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        FileError { file: self.name.clone(), line: Some(line), cause: cause.to_string() }
    }

    fn refuse_toml(&self, error: &toml::de::Error) -> FileError {
        let cause = error.message().replace("unknown field", "unknown key").replace("missing field", "missing key");
        let cause = cause.replace("unknown variant", "unknown step");
        self.refuse(error.span().map_or(0, |span| span.start), cause.replace("expected f64", "expected a number"))
    }
}

/// Reads a number that must lie in `range`. No range holds NaN.
pub(crate) fn within<'de, D: Deserializer<'de>>(
    deserializer: D,
    what: &str,
    range: RangeInclusive<f64>,
) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    let refusal = || format!("{what} must be from {} to {}, not {number}", range.start(), range.end());
    if range.contains(&number) { Ok(number) } else { Err(D::Error::custom(refusal())) }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Whole<const MIN: u32, const MAX: u32>(pub(crate) u32);

impl<'de, const MIN: u32, const MAX: u32> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = within(deserializer, "this number", MIN.into()..=MAX.into())?;
        if number.fract() != 0.0 {
            return Err(D::Error::custom(format!("this number must be whole, not {number}")));
        }
        Ok(Self(number as u32))
    }
}
