//! Puts a world into a folder, whole or not at all.
//!
//! Writers take turns through a lock file. Each file is written under another name and then renamed, and the cell file
//! is deleted first and renamed last. So whenever both files are there, they are complete and belong together.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use landfall_dat::{DatFile, DatWriter, FileKind, Key, RegionKey};
use landfall_space::ModelId;

use crate::region::REGION_NAME;
use crate::world::{self, Seed, World};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    #[error("{} is not part of a demo world, so it was left alone; choose an empty folder", .0.display())]
    ForeignFile(PathBuf),
    #[error("cannot write the demo world to {}: {cause}", folder.display())]
    Io { folder: PathBuf, cause: io::Error },
}

/// A demo world in memory, with the folder that it is for.
#[must_use]
pub struct Generated {
    folder: PathBuf,
    world: World,
}

impl Generated {
    /// What the scenery and the furniture are called, which the files cannot say.
    pub fn model_names(&self) -> &BTreeMap<ModelId, &'static str> {
        &self.world.model_names
    }

    /// Writes `client_cell_1.dat` and `client_portal.dat`. A demo world that is in the folder already is replaced.
    pub fn write(self) -> Result<(), WriteError> {
        replace_files(&self.folder, &self.world.cell, &self.world.portal)
            .map_err(|cause| WriteError::Io { folder: self.folder, cause })
    }
}

/// Generates a world for `folder`, which is made if need be. It takes seconds and writes no file, so it can be abandoned.
/// `progress` is told the fraction done, in rising order and from any thread.
///
/// # Errors
///
/// If the folder holds DAT files of any other world, or cannot be made.
pub fn generate(folder: &Path, seed: Seed, progress: &(dyn Fn(f32) + Sync)) -> Result<Generated, WriteError> {
    let failed = |cause| WriteError::Io { folder: folder.into(), cause };
    fs::create_dir_all(folder).map_err(failed)?;
    if let Some(path) = foreign_file(folder).map_err(failed)? {
        return Err(WriteError::ForeignFile(path));
    }
    let stages_done = Mutex::new(0);
    let stage_done = || {
        let mut done = stages_done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        progress(*done as f32 / world::STAGES as f32);
    };
    let world = world::generate(seed, &stage_done).map_err(io::Error::other).map_err(failed)?;
    Ok(Generated { folder: folder.into(), world })
}

/// One of the game's files in `folder`, however its name is capitalised, unless they are a demo world's.
fn foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_named = |kind: FileKind| entry.file_name().eq_ignore_ascii_case(kind.name());
        let is_ours = || {
            [FileKind::Cell, FileKind::Portal].iter().any(|kind| entry.file_name() == kind.name())
                && has_demo_region(folder)
        };
        if [FileKind::Cell, FileKind::Portal, FileKind::Highres].into_iter().any(is_named) && !is_ours() {
            return Ok(Some(entry.path()));
        }
    }
    Ok(None)
}

fn has_demo_region(folder: &Path) -> bool {
    let portal = DatFile::open(&folder.join(FileKind::Portal.name()), FileKind::Portal).ok();
    let bytes = portal.and_then(|portal| portal.read(RegionKey.into()).ok()?);
    bytes.is_some_and(|bytes| RegionKey::parse(&bytes).is_ok_and(|region| region.name == REGION_NAME))
}

/// Deletes whichever files [`Generated::write`] has made in `folder`, finished or not, and no others.
pub fn remove(folder: &Path) {
    let dats = [FileKind::Cell, FileKind::Portal].into_iter().flat_map(|kind| [kind.name().into(), partial_name(kind)]);
    dats.chain([LOCK.into()]).for_each(|name| _ = fs::remove_file(folder.join(name)));
}

const LOCK: &str = ".lock";

fn partial_name(kind: FileKind) -> String {
    format!(".{}.partial", kind.name())
}

fn replace_files(folder: &Path, cell: &DatWriter, portal: &DatWriter) -> io::Result<()> {
    let lock = File::create(folder.join(LOCK))?;
    lock.lock()?;
    // Fixed names, so that what a killed run leaves behind is reused and does not pile up.
    let write_partial = |file: &DatWriter, kind: FileKind| {
        let partial = folder.join(partial_name(kind));
        let mut out = BufWriter::with_capacity(1 << 18, File::create(&partial)?);
        file.write(&mut out)?;
        out.into_inner()?.sync_all()?;
        io::Result::Ok((partial, folder.join(kind.name())))
    };
    let (cell, portal) = (write_partial(cell, FileKind::Cell)?, write_partial(portal, FileKind::Portal)?);
    if cell.1.exists() {
        fs::remove_file(&cell.1)?;
    }
    fs::rename(portal.0, portal.1)?;
    fs::rename(cell.0, cell.1)
}

#[cfg(test)]
mod tests {
    use landfall_dat::Packing;

    use super::*;

    #[test]
    fn writers_that_race_leave_one_whole_world() {
        let folder = tempfile::tempdir().unwrap();
        let kinds = [FileKind::Cell, FileKind::Portal];
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let [mut cell, mut portal] = kinds.map(DatWriter::new);
                cell.insert_bytes(1, vec![writer; 100_000], Packing::Plain).unwrap();
                portal.insert_bytes(1, vec![writer; 100_000], Packing::Plain).unwrap();
                let folder = folder.path();
                scope.spawn(move || replace_files(folder, &cell, &portal).unwrap());
            }
        });
        let read =
            |kind: FileKind| DatFile::open(&folder.path().join(kind.name()), kind).unwrap().read(1).unwrap().unwrap();
        let [cell, portal] = kinds.map(read);
        assert!(cell == portal && cell.iter().all(|&byte| byte == cell[0]));
    }
}
