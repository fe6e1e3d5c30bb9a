//! Plays a route with no window.

mod journal;
mod replays;

pub use replays::Replays;

use crate::{
    cli::{PlayArguments, RunArguments},
    error::{Error, Result, Status},
};
use std::{fs, path::Path};

pub fn run(arguments: &RunArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}

/// What `play` does when it cannot open a window.
pub fn tour_without_display(arguments: &PlayArguments) -> Result<Status> {
    log::info!("There is no display, so Landfall plays its tour without a window.");
    let (world, engine) = (arguments.world.clone(), arguments.engine.clone());
    run(&RunArguments { route: "tour".into(), replays: 1, world, engine, ..Default::default() })
}

pub fn make_output_folder(folder: &Path) -> Result<()> {
    let writable = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder).map(drop));
    writable.map_err(|error| Error::bad_input(format!("cannot write to the folder {}: {error}", folder.display())))
}
