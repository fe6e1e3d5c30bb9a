//! Saves screenshots, traces and recordings. These functions run on the [`FileWriter`](super::file_writer::FileWriter)'s thread.

use super::notices::Notice;
use crate::{
    folders,
    output::{write_file, write_new_file, write_png},
    report::{Environment, TERMS},
};
use anyhow::{Context, Result};
use landfall_measure::Trace;
use landfall_render::Picture;
use landfall_runtime::Snapshot;
use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

/// Traces of hitches are written automatically, so only this many are kept.
const HITCH_TRACES_KEPT: usize = 5;

pub fn save_screenshot(picture: &Picture) -> Result<Option<Notice>> {
    let path = write_numbered(&folders::screenshots(), "screenshot", "png", |file| write_png(file, picture))?;
    Ok(Some(Notice::info(format!("Saved {}", path.display()))))
}

/// The player is told of the recording, which is the one file to send, or else of the trace.
pub fn save_on_request(trace: Trace, environment: &Environment, recording: Option<Snapshot>) -> Result<Option<Notice>> {
    let path = write_numbered(&folders::traces(), "trace", "json", |file| trace.write(file, environment, TERMS))?;
    let saved = format!("Saved {}", path.display());
    let Some(recording) = recording else { return Ok(Some(Notice::info(saved))) };
    log::info!("{saved}");
    let path = write_numbered(&folders::recordings(), "recording", "rec", |file| recording.copy_to(file))?;
    Ok(Some(Notice::info(format!("Recorded in {}", path.display()))))
}

/// Replaces the oldest trace of a hitch, and the last such recording, whose marks a later one of the same session has too.
/// The outcome goes only to the log, since the player did not ask for it.
pub fn save_hitch(
    length: Duration,
    trace: Trace,
    environment: &Environment,
    recording: Option<Snapshot>,
) -> Result<Option<Notice>> {
    let folder = folders::traces();
    let paths = (1..=HITCH_TRACES_KEPT).map(|number| folder.join(format!("hitch-{number}.json")));
    let path =
        paths.min_by_key(|path| path.metadata().and_then(|file| file.modified()).ok()).context("none is kept")?;
    _ = fs::create_dir_all(&folder);
    match write_file(&path, |file| trace.write(file, environment, TERMS)) {
        Ok(()) => log::info!("A frame took {} ms. Its trace is {}", length.as_millis(), path.display()),
        Err(error) => log::warn!("{error:#}"),
    }
    let path = folders::recordings().join("hitch.rec");
    _ = fs::create_dir_all(folders::recordings());
    if let Some(Err(error)) = recording.map(|recording| write_file(&path, |file| recording.copy_to(file))) {
        log::warn!("{error:#}");
    }
    Ok(None)
}

/// Writes a new file under the first free number, as in `screenshot-0003.png`.
fn write_numbered(
    folder: &Path,
    stem: &str,
    extension: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<PathBuf> {
    let names = (1..).map(|number| format!("{stem}-{number:04}.{extension}"));
    fs::create_dir_all(folder)
        .and_then(|()| write_new_file(folder, names, write))
        .with_context(|| format!("the {stem} cannot be saved in {}", folder.display()))
}
