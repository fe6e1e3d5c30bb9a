//! Describes the files, a landblock, an asset or a place.

mod asset;
mod block;
mod dats;
mod deep;
mod place;

use crate::{
    cli::{InspectArguments, Subject},
    error::{OrBadInput, Result, Status},
    files::{OpenDats, WorldFiles},
    stop, terminal,
};
use serde::Serialize;
use std::fmt::Display;

pub fn inspect(arguments: &InspectArguments) -> Result<Status> {
    match &arguments.subject {
        Subject::Dats { records, deep } => {
            let description = dats::describe(&OpenDats::open(&arguments.world)?, *records, *deep)?;
            stop::check()?;
            show(&description, arguments)?;
            return Ok(if description.has_no_errors() { Status::Success } else { Status::Failed });
        }
        Subject::Block { block } => {
            let block = block.parse().or_bad_input()?;
            show(&block::describe(&WorldFiles::open(&arguments.world)?, block)?, arguments)?;
        }
        Subject::Asset { id } => {
            let keys = asset::keys(id)?;
            show(&asset::describe(&WorldFiles::open(&arguments.world)?, &keys)?, arguments)?;
        }
        Subject::Place { place } => show(&place::describe(&WorldFiles::open(&arguments.world)?, place)?, arguments)?,
    }
    Ok(Status::Success)
}

fn show(description: &(impl Serialize + Display), arguments: &InspectArguments) -> Result<()> {
    if arguments.json { terminal::print(serde_json::to_string(description)?) } else { terminal::print(description) }
}
