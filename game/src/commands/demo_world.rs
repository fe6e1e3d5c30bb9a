//! Writes the demo world as DAT files.

use crate::{
    cli::DemoWorldArguments,
    error::{OrBadInput, Result, Status},
    files::write_demo,
    terminal,
};
use landfall_demo::Seed;

pub fn demo_world(arguments: &DemoWorldArguments) -> Result<Status> {
    // It fails only if the folder cannot be written to or holds another world, so a failure is bad input.
    write_demo(&arguments.folder, arguments.seed.map_or(Seed::DEFAULT, Seed)).or_bad_input()?;
    terminal::print(format_args!("Wrote the demo world to {}", arguments.folder.display()))?;
    Ok(Status::Success)
}
