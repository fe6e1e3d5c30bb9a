//! How a build ends early.

use landfall_archive::BuildError;

pub(crate) type Result<T> = std::result::Result<T, BuildError>;

pub(crate) fn stop_if(cancelled: &dyn Fn() -> bool) -> Result<()> {
    if cancelled() { Err(BuildError::Cancelled) } else { Ok(()) }
}
