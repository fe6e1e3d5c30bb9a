//! Plays a route with no window.

use crate::{
    cli::RunArguments,
    error::{Error, Result, Status},
};

pub fn run(arguments: &RunArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
