//! Keeps the demo world in the cache folder, generating it on first use.
//!
//! A stamp, written last, holds the fingerprint of the finished files. A world that was interrupted or has been
//! damaged since does not match its stamp, and is generated again.

use super::program_id::program_id;
use crate::{error::Result, stop, terminal};
use anyhow::Context;
use landfall_dat::Dats;
use landfall_demo::Seed;
use std::{
    cmp::Reverse,
    fs::{self, File},
    path::Path,
};
use tempfile::TempDir;

const FOLDER_PREFIX: &str = "demo-";
const STAMP: &str = "stamp";
/// Each build of the program generates its own. With three, two builds that run in turns both keep theirs.
const WORLDS_KEPT: usize = 3;

/// If the cache cannot be written to, the world is generated in a temporary folder, which is returned with it.
pub(super) fn open(cache: &Path) -> Result<(Dats, Option<TempDir>)> {
    match open_cached(cache) {
        Ok(dats) => Ok((dats, None)),
        Err(error) => {
            stop::check()?;
            log::warn!("cannot write to the cache in {}: {error:#}; going on without it", cache.display());
            let folder = tempfile::tempdir().context("cannot make a temporary folder for the demo world")?;
            let generated = generate(folder.path());
            stop::check()?;
            generated.context("cannot write the demo world; give --cache a folder with room for it")?;
            Ok((Dats::open(folder.path())?, Some(folder)))
        }
    }
}

fn open_cached(cache: &Path) -> anyhow::Result<Dats> {
    let folder = cache.join(format!("{FOLDER_PREFIX}{:016X}", program_id()));
    if let Some(dats) = open_finished(&folder) {
        return Ok(dats);
    }
    fs::create_dir_all(cache)?;
    // The system releases the lock if this process is killed. A process that held it before may have generated the world.
    let lock = File::options().create(true).append(true).read(true).open(cache.join("demo.lock"))?;
    let _lock = stop::unless_requested(move || lock.lock().map(|()| lock))??;
    if let Some(dats) = open_finished(&folder) {
        return Ok(dats);
    }
    // Deleting the old files, and not overwriting them, leaves a client that has them open undisturbed.
    remove(&folder);
    remove_oldest(cache);
    generate(&folder).inspect_err(|_| remove(&folder))?;
    let dats = Dats::open(&folder)?;
    fs::write(folder.join(STAMP), stamp(&dats))?;
    Ok(dats)
}

fn open_finished(folder: &Path) -> Option<Dats> {
    let stamped = fs::read(folder.join(STAMP)).ok()?;
    Dats::open(folder).ok().filter(|dats| stamped == stamp(dats))
}

fn stamp(dats: &Dats) -> [u8; 8] {
    dats.fingerprint().to_le_bytes()
}

fn generate(folder: &Path) -> anyhow::Result<()> {
    log::info!("Generating the demo world, which is done once.");
    write(folder, Seed::DEFAULT)
}

/// Generates a demo world's DAT files, and shows a progress bar meanwhile. A request to stop ends the generating, which
/// takes seconds and is all in memory, but not the writing.
pub fn write(folder: &Path, seed: Seed) -> anyhow::Result<()> {
    let progress = terminal::progress("Generating", 100);
    let (folder, bar) = (folder.to_owned(), progress.downgrade());
    let show = move |done: f32| bar.upgrade().into_iter().for_each(|bar| bar.set_position((done * 100.0) as u64));
    Ok(stop::unless_requested(move || landfall_demo::generate(&folder, seed, &show))??.write()?)
}

/// Makes room for one more world.
fn remove_oldest(cache: &Path) {
    let is_world = |name: &str| {
        name.strip_prefix(FOLDER_PREFIX)
            .is_some_and(|key| key.len() == 16 && key.bytes().all(|c| c.is_ascii_hexdigit()))
    };
    let mut worlds: Vec<_> = fs::read_dir(cache).into_iter().flatten().flatten().collect();
    worlds.retain(|entry| {
        entry.file_name().to_str().is_some_and(is_world) && entry.file_type().is_ok_and(|kind| kind.is_dir())
    });
    worlds.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|metadata| metadata.modified()).ok()));
    worlds.iter().skip(WORLDS_KEPT - 1).for_each(|entry| remove(&entry.path()));
}

/// Deletes the files that generating makes, and the folder if it holds no others.
fn remove(folder: &Path) {
    _ = fs::remove_file(folder.join(STAMP));
    landfall_demo::remove(folder);
    _ = fs::remove_dir(folder);
}
