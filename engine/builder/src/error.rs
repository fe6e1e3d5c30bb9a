//! How a build ends early.

use landfall_archive::BuildError;

use crate::limits::Limit;

pub(crate) type Result<T> = std::result::Result<T, BuildError>;

pub(crate) fn stop_if(cancelled: &dyn Fn() -> bool) -> Result<()> {
    if cancelled() { Err(BuildError::Cancelled) } else { Ok(()) }
}

/// Refuses the landblock that is being built if `count` is past `limit`.
pub(crate) fn refuse_past(limit: Limit, count: usize) -> Result<()> {
    limit.check(count).map_err(|limit| BuildError::Refused(format!("the landblock {limit}")))
}
