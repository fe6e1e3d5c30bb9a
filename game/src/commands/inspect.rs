//! Describes the files, a landblock or a place.

use crate::{
    cli::InspectArguments,
    error::{Error, Result, Status},
};

pub fn inspect(arguments: &InspectArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
