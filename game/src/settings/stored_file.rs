//! Changes a TOML file that other clients and the player's editor may be changing too.
//!
//! A change takes a lock, reads the file as it is then, edits it, and replaces it whole or not at all.

use super::editable::EditableToml;
use anyhow::{Context, Result, ensure};
use landfall_profiles::{FileError, TextFile, limits::FILE_BYTES_MAX};
use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    iter,
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// As many links in a row as Linux follows.
const LINKS_MAX: usize = 40;

pub(super) struct StoredFile {
    path: PathBuf,
    /// As it was last read or written, if it ever was. A file that is deleted or ruined is written again from this.
    content: Option<EditableToml>,
}

impl StoredFile {
    /// Writes nothing. A file that cannot be read at all counts as empty, and a warning says why.
    pub fn open(path: PathBuf) -> (Self, Option<String>) {
        let content = parse(TextFile::read_if_present(&path));
        let warning = content.as_ref().err().map(|error| format!("ignoring all of {error}"));
        (Self { path, content: content.ok().flatten() }, warning)
    }

    pub fn content(&self) -> EditableToml {
        self.content.clone().unwrap_or_else(|| EditableToml::empty(&self.path.display().to_string()))
    }

    pub fn was_deleted(&self) -> bool {
        self.content.is_some() && !self.path.exists()
    }

    /// Returns once the change is on the disk. `edit` runs again if the file changed meanwhile. If the file could not
    /// be read, it is copied before it is replaced, and the returned warning names the copy.
    pub fn change(&mut self, edit: impl FnMut(&mut EditableToml) -> Result<()>) -> Result<Option<String>> {
        self.replace(edit).with_context(|| format!("{} cannot be saved", self.path.display()))
    }

    fn replace(&mut self, mut edit: impl FnMut(&mut EditableToml) -> Result<()>) -> Result<Option<String>> {
        // Renaming onto a symbolic link would replace the link, and not the file that it leads to.
        let target = link_target(&self.path);
        let folder = target.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let _lock = lock(&target)?;
        loop {
            let found = TextFile::read_if_present(&self.path);
            let stored = parse(found.clone());
            let mut content = stored.clone().ok().flatten().unwrap_or_else(|| self.content());
            edit(&mut content)?;
            let replacement = write_beside(&target, &content.text())?;
            // An editor takes no lock, and may have saved while the disk was busy with the replacement.
            if TextFile::read_if_present(&self.path) != found {
                continue;
            }
            let warning = stored.err().map(|error| self.copy_unreadable(&error)).transpose()?;
            replacement.persist(&target)?;
            // This makes the rename survive a power cut. Windows cannot open a folder, and does not need it.
            _ = File::open(folder).and_then(|folder| folder.sync_all());
            self.content = Some(content);
            return Ok(warning);
        }
    }

    fn copy_unreadable(&self, error: &FileError) -> Result<String> {
        let mut names = (1..).map(|number| self.path.with_extension(format!("unreadable-{number}.toml")));
        let copy = names.find(|name| name.symlink_metadata().is_err()).expect("a folder holds only so many files");
        fs::copy(&self.path, &copy).context("it cannot be read, nor copied")?;
        Ok(format!("a file was unreadable, so it was copied to {} and replaced: {error}", copy.display()))
    }
}

fn parse(found: Result<Option<TextFile>, FileError>) -> Result<Option<EditableToml>, FileError> {
    found?.map(EditableToml::parse).transpose()
}

/// The file at the end of any symbolic links, which need not exist.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path.to_owned()), follow).take(LINKS_MAX).last().expect("it starts with `path`")
}

/// Waits for other clients. The lock is on a file of its own, because `target` is replaced while it is held. The system
/// releases it when the returned file is closed, or the process is killed.
fn lock(target: &Path) -> io::Result<File> {
    let file = File::options().create(true).append(true).read(true).open(target.with_added_extension("lock"))?;
    match file.lock() {
        Err(error) if error.kind() != ErrorKind::Unsupported => Err(error),
        _ => Ok(file),
    }
}

/// Writes `text` through to the disk, in a temporary file with the folder and the permissions of `target`.
fn write_beside(target: &Path, text: &str) -> Result<NamedTempFile> {
    ensure!(text.len() as u64 <= FILE_BYTES_MAX, "it would be larger than the limit of 1 MiB");
    let mut file = NamedTempFile::new_in(target.with_file_name(""))?;
    file.write_all(text.as_bytes())?;
    // Some file systems have no permissions, which must not stop a save.
    _ = fs::metadata(target).and_then(|old| file.as_file().set_permissions(old.permissions()));
    file.as_file().sync_all()?;
    Ok(file)
}
