//! TOML files in the configuration folder, which are replaced whole or not at all.

use anyhow::{Context, Result, ensure};
use landfall_profiles::{TextFile, limits::FILE_BYTES_MAX};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// Every file states it. Later releases go on reading the formats of earlier ones.
const VERSION: i64 = 1;

/// The content of one file.
pub trait Stored: Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + 'static {
    const FILE_NAME: &str;

    /// This, changed as `before` was to become `after`.
    fn with_changes(self, before: &Self, after: &Self) -> Self;

    /// Refuses values that the types alone let through.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// In the platform's configuration folder.
    pub fn of_user() -> Self {
        Self::new(crate::folders::settings())
    }

    /// The defaults stand in for a file that cannot be read. That file is moved aside, and the text says why and where.
    pub fn load<T: Stored>(&self) -> (T, Option<String>) {
        self.read_or_set_aside().unwrap_or_else(|error| (T::default(), Some(format!("{error:#}"))))
    }

    /// Changes the file as it is now, since an editor or a second client may have changed it meanwhile. If it has
    /// become unreadable, all of `after` takes its place, and the text is as for [`Self::load`].
    pub fn update<T: Stored>(&self, before: &T, after: &T) -> Result<Option<String>> {
        let (stored, warning) = self.read_or_set_aside::<T>()?;
        let value = if warning.is_some() { after.clone() } else { stored.with_changes(before, after) };
        let path = self.folder.join(T::FILE_NAME);
        write(&path, &value).with_context(|| format!("{} cannot be saved", path.display()))?;
        Ok(warning)
    }

    fn read_or_set_aside<T: Stored>(&self) -> Result<(T, Option<String>)> {
        let path = self.folder.join(T::FILE_NAME);
        let problem = match read(&path) {
            Ok(value) => return Ok((value, None)),
            Err(error) => format!("{} cannot be read: {error:#}", path.display()),
        };
        let mut names = (1..).map(|number| path.with_extension(format!("unreadable-{number}.toml")));
        let aside = names.find(|name| name.symlink_metadata().is_err()).expect("a folder holds only so many files");
        fs::rename(&path, &aside).with_context(|| format!("{problem}. Nor can it be moved, so nothing is saved"))?;
        Ok((T::default(), Some(format!("{problem}. It is kept as {}", aside.display()))))
    }
}

fn read<T: Stored>(path: &Path) -> Result<T> {
    let value: T = TextFile::read_if_present(path)?.map(|file| file.toml()).transpose()?.unwrap_or_default();
    value.check()?;
    Ok(value)
}

fn write<T: Stored>(path: &Path, value: &T) -> Result<()> {
    let text = format!("version = {VERSION}\n{}", toml::to_string(value)?);
    ensure!(text.len() as u64 <= FILE_BYTES_MAX, "it would be larger than 1 MiB");
    // Renaming onto a link would replace the link, and not the file that it leads to.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
