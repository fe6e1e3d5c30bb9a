//! Files that the program writes for its user. Each is written beside its place and then renamed, so a full disk or a
//! crash never leaves half a file, or some files of one run beside some of another.

use crate::error::{Error, Result};
use anyhow::Context;
use landfall_render::Picture;
use serde::Serialize;
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
};
use tempfile::TempPath;

/// Files that replace the earlier ones of their names together, or not at all. The folder's other files are left alone.
pub struct OutputSet {
    folder: PathBuf,
    /// Holds the contents until the commit. It has no name, so nothing is left behind if the process is killed, and
    /// nothing is lost if the folder is deleted.
    spool: File,
    /// Where each file's content lies in the spool. `None` removes the file.
    files: BTreeMap<PathBuf, Option<Range<u64>>>,
    first_error: Option<anyhow::Error>,
}

impl OutputSet {
    /// Makes the folder. One that cannot be written to is refused now, before any work has been done.
    pub fn new(folder: &Path) -> Result<Self> {
        let spool = fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map_err(|error| Error::bad_input(format!("cannot write to the folder {}: {error}", folder.display())))?;
        Ok(Self { folder: folder.to_owned(), spool, files: BTreeMap::new(), first_error: None })
    }

    /// `name` is relative to the folder. An error waits for [`commit`](Self::commit), so that the work can finish and
    /// print its result.
    pub fn add(&mut self, name: impl AsRef<Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let (path, mut spool) = (self.folder.join(name), &self.spool);
        let written = spool.stream_position().and_then(|start| {
            write_buffered(spool, write)?;
            Ok(start..spool.stream_position()?)
        });
        match written.with_context(|| cannot_write(&path)) {
            Ok(range) => _ = self.files.insert(path, Some(range)),
            Err(error) => _ = self.first_error.get_or_insert(error),
        }
    }

    /// Removes an earlier file of this name.
    pub fn remove(&mut self, name: impl AsRef<Path>) {
        self.files.insert(self.folder.join(name), None);
    }

    pub fn commit(self) -> anyhow::Result<()> {
        let folder = self.folder.clone();
        self.replace_files().with_context(|| format!("the files in {} are unchanged", folder.display()))
    }

    fn replace_files(mut self) -> anyhow::Result<()> {
        self.first_error.map_or(Ok(()), Err)?;
        let mut changes = Vec::new();
        for (path, content) in self.files {
            let Some(Range { start, end }) = content else {
                changes.extend(path.is_file().then(|| Change::new(path, None)));
                continue;
            };
            self.spool.seek(SeekFrom::Start(start))?;
            let copy = |file: &mut dyn Write| io::copy(&mut (&self.spool).take(end - start), file).map(drop);
            let staged = fs::create_dir_all(folder_of(&path)).and_then(|()| stage(&path, copy));
            let (target, new) = staged.with_context(|| cannot_write(&path))?;
            changes.push(Change::new(target, Some(new)));
        }
        // Keeps two processes from renaming at once, where the platform can lock a folder.
        let _lock = File::open(&self.folder).and_then(|folder| folder.lock().map(|()| folder));
        // All old files leave before a new one arrives, so even a crash in between mixes none.
        let outcome = changes.iter_mut().try_for_each(Change::set_old_aside);
        let outcome = outcome.and_then(|()| changes.iter_mut().try_for_each(Change::put_new_in_place));
        if outcome.is_err() {
            changes.into_iter().for_each(Change::undo);
        }
        outcome
    }
}

/// The replacement or removal of one file. Dropping it deletes whatever still has a temporary name.
struct Change {
    target: PathBuf,
    new: Option<TempPath>,
    old: Option<TempPath>,
    is_new_in_place: bool,
}

impl Change {
    fn new(target: PathBuf, new: Option<TempPath>) -> Self {
        Self { target, new, old: None, is_new_in_place: false }
    }

    fn set_old_aside(&mut self) -> anyhow::Result<()> {
        if self.target.exists() {
            let old = beside(&self.target, |aside| fs::rename(&self.target, aside));
            self.old = Some(old.with_context(|| cannot_write(&self.target))?.1);
        }
        Ok(())
    }

    fn put_new_in_place(&mut self) -> anyhow::Result<()> {
        if let Some(new) = self.new.take() {
            new.persist(&self.target).map_err(io::Error::from).with_context(|| cannot_write(&self.target))?;
            self.is_new_in_place = true;
        }
        Ok(())
    }

    fn undo(self) {
        if self.is_new_in_place {
            _ = fs::remove_file(&self.target);
        }
        // If it cannot go back, it stays under its temporary name.
        _ = self.old.map(|old| old.persist(&self.target).map_err(|failure| failure.path.keep()));
    }
}

/// Replaces one file whole, or not at all.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    stage(path, write).and_then(|(target, new)| Ok(new.persist(target)?)).with_context(|| cannot_write(path))
}

/// Writes a file whole, or not at all, under the first of `names` that `folder` does not have. Returns its path.
pub fn write_new_file(
    folder: &Path,
    names: impl IntoIterator<Item = String>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let (file, mut new) = beside(&folder.join("new"), |path| File::create_new(path))?;
    write_buffered(&file, write)?;
    drop(file);
    for path in names.into_iter().map(|name| folder.join(name)) {
        match new.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => new = taken.path,
            Err(failure) => return Err(failure.error),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Writes a temporary file to replace `path`. It also returns what to rename it to, which is the target of a link.
fn stage(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<(PathBuf, TempPath)> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("a folder or a device has that name"));
    }
    let (file, new) = beside(&target, |path| File::create_new(path))?;
    // Some file systems have no permissions to copy.
    _ = old.map(|old| file.set_permissions(old.permissions()));
    write_buffered(&file, write)?;
    file.sync_all()?;
    Ok((target, new))
}

/// Has `make` create a file under an unused name in the folder of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".landfall-").rand_bytes(12).make_in(folder_of(path), make)?.into_parts())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn write_buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffered = BufWriter::new(file);
    write(&mut buffered).and_then(|()| buffered.flush())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub fn write_json(mut output: impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut output, value)?;
    writeln!(output)
}

pub fn write_png(output: impl Write, picture: &Picture) -> io::Result<()> {
    let mut encoder = png::Encoder::new(output, picture.size.x, picture.size.y);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.rgba)?;
    Ok(writer.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use tempfile::TempDir;

    /// A folder with an earlier run's `a` and `b` and the user's `notes`, and a set that replaces `a` and removes `b`.
    fn start() -> (TempDir, OutputSet) {
        let folder = TempDir::new().unwrap();
        ["a", "b", "notes"].into_iter().for_each(|name| fs::write(folder.path().join(name), "old").unwrap());
        let mut set = OutputSet::new(folder.path()).unwrap();
        set.add("a", |file| file.write_all(b"new"));
        set.remove("b");
        (folder, set)
    }

    /// Each entry as `name=content`.
    fn listing(folder: &TempDir) -> Vec<String> {
        let entry = |entry: fs::DirEntry| {
            format!("{}={}", entry.file_name().display(), fs::read_to_string(entry.path()).unwrap_or_default())
        };
        let mut entries: Vec<_> = fs::read_dir(folder).unwrap().flatten().map(entry).collect();
        entries.sort();
        entries
    }

    #[test]
    fn a_commit_changes_its_own_files_and_no_others() {
        let (folder, set) = start();
        set.commit().unwrap();
        assert_eq!(listing(&folder), ["a=new", "notes=old"]);
    }

    #[test]
    fn one_file_that_cannot_be_written_leaves_all_as_they_were() {
        let (folder, mut set) = start();
        set.add("c", |file| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into())));
        assert!(format!("{:#}", set.commit().unwrap_err()).contains("no storage space"));
        assert_eq!(listing(&folder), ["a=old", "b=old", "notes=old"]);

        let (folder, mut set) = start();
        fs::create_dir(folder.path().join("c")).unwrap();
        set.add("c", |_| Ok(()));
        assert!(format!("{:#}", set.commit().unwrap_err()).contains("a folder"));
        assert_eq!(listing(&folder), ["a=old", "b=old", "c=", "notes=old"]);
    }

    #[test]
    fn a_new_file_takes_a_free_name_and_is_never_left_half_written() {
        let (folder, _) = start();
        let names = || ["a", "b", "c", "d"].map(String::from);
        write_new_file(folder.path(), names(), |file| file.write_all(b"new")).unwrap();
        let full = |file: &mut dyn Write| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into()));
        assert!(write_new_file(folder.path(), names(), full).is_err());
        assert_eq!(listing(&folder), ["a=old", "b=old", "c=new", "notes=old"]);
    }

    #[test]
    fn a_rename_that_fails_takes_back_the_others() {
        let (folder, mut set) = start();
        set.add("c", |_| Ok(()));
        set.add("too long".repeat(40), |_| Ok(()));
        assert!(set.commit().is_err());
        assert_eq!(listing(&folder), ["a=old", "b=old", "notes=old"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_was_deleted_meanwhile_is_made_again() {
        let (folder, set) = start();
        fs::remove_dir_all(&folder).unwrap();
        set.commit().unwrap();
        assert_eq!(listing(&folder), ["a=new"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link() {
        let (folder, _) = start();
        std::os::unix::fs::symlink("a", folder.path().join("link")).unwrap();
        write_file(&folder.path().join("link"), |file| file.write_all(b"new")).unwrap();
        assert_eq!(listing(&folder), ["a=new", "b=old", "link=new", "notes=old"]);
    }
}
