//! Writes the demo world as DAT files.

use crate::{
    cli::DemoWorldArguments,
    error::{OrBadInput, Result, Status},
    terminal,
};
use landfall_demo::{Seed, WriteError};
use std::path::Path;

pub fn demo_world(arguments: &DemoWorldArguments) -> Result<Status> {
    // Either way that this can fail, the remedy is another folder.
    write(&arguments.folder, arguments.seed.map_or(Seed::DEFAULT, Seed)).or_bad_input()?;
    terminal::print(format_args!("Wrote the demo world to {}", arguments.folder.display()))?;
    Ok(Status::Success)
}

/// With a progress bar.
pub fn write(folder: &Path, seed: Seed) -> std::result::Result<(), WriteError> {
    let progress = terminal::progress("Generating", 100);
    landfall_demo::write(folder, seed, &|done| progress.set_position((done * 100.0) as u64))
}
