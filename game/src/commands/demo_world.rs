//! Writes the demo world as DAT files.

use crate::{
    cli::DemoWorldArguments,
    error::{Error, Result, Status},
};

pub fn demo_world(arguments: &DemoWorldArguments) -> Result<Status> {
    Err(Error::bad_input(format!("this build cannot do that yet: {arguments:?}")))
}
