//! Fills the cache ahead of time.

use crate::{
    cli::BakeArguments,
    error::{Error, Result, Status},
};

pub fn bake(arguments: &BakeArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
