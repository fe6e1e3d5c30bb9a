//! Makes sure that `--slow` names something, so that a misspelt name cannot pass for a slowdown that nothing noticed.

use crate::{
    cli::Slowdown,
    error::{Error, Result},
};
use landfall_runtime::EngineView;
use landfall_stream::kinds;

/// Call it after the first frame, which declares the jobs.
pub fn check(slowdowns: &[Slowdown], engine: EngineView) -> Result<()> {
    let (jobs, operations) =
        (Vec::from_iter(engine.jobs().names()), Vec::from_iter(kinds::ALL.iter().map(|kind| kind.name())));
    let is_known = |name: &str| jobs.contains(&name) || operations.contains(&name);
    let Some(Slowdown { name, .. }) = slowdowns.iter().find(|slow| !is_known(&slow.name)) else { return Ok(()) };
    let (jobs, operations) = (jobs.join(", "), operations.join(", "));
    Err(Error::bad_input(format!(
        "--slow: nothing is called `{name}`.\nThe jobs are {jobs}.\nThe operations are {operations}."
    )))
}
