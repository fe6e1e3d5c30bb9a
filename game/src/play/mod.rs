//! The client's window.

use crate::{
    cli::PlayArguments,
    error::{Error, Result, Status},
};

pub fn play(arguments: &PlayArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
