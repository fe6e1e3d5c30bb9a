//! `--slow`, which plants a slowdown to prove that it is seen.

use crate::{
    cli::Slowdown,
    error::{Error, Result},
};
use landfall_runtime::{EngineBuilder, EngineView};
use landfall_stream::kinds;

pub fn plant(slowdowns: &[Slowdown], builder: EngineBuilder) -> EngineBuilder {
    slowdowns.iter().fold(builder, |builder, slow| builder.slow_down(&slow.name, slow.spin))
}

/// Refuses a misspelt name, which would pass for a slowdown that nothing noticed. Call it after the first frame, which
/// declares the jobs.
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
