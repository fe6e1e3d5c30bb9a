//! Writes the demo world as DAT files.

use crate::{
    cli::DemoWorldArguments,
    error::{Error, Result, Status},
    files::write_demo,
    terminal,
};
use landfall_demo::{Seed, WriteError};

pub fn demo_world(arguments: &DemoWorldArguments) -> Result<Status> {
    match write_demo(&arguments.folder, arguments.seed.map_or(Seed::DEFAULT, Seed)) {
        // The folder cannot be written to, or holds another world.
        Err(error) if error.is::<WriteError>() => return Err(Error::BadInput(error)),
        written => written?,
    }
    terminal::print(format_args!("Wrote the demo world to {}", arguments.folder.display()))?;
    Ok(Status::Success)
}
