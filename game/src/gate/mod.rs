//! Fails on a regression, and never on noise.

use crate::{
    cli::GateArguments,
    error::{Error, Result, Status},
};

pub fn gate(arguments: &GateArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
