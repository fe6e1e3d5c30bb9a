//! Hands a run's results on: to the user, or to the process that started this one as a replay.

use crate::{
    error::{Error, Result, Status},
    output::OutputSet,
    report::{Report, RunResult},
    terminal,
};
use landfall_measure::{Ending, FrameRecord, replay::Parent};
use std::{ops::ControlFlow, path::Path};

/// Takes each frame as it ends, and says whether to play on.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&FrameRecord) -> anyhow::Result<ControlFlow<()>>;

/// Prints the summary and writes `outputs`, with the report's files if there is an `out` folder.
pub(super) fn publish(report: &Report, mut outputs: Option<OutputSet>, out: Option<&Path>) -> Result<Status> {
    // Neither a full disk nor a full standard output may cost the other its copy of the result.
    let printed = terminal::print(report.summary()).inspect_err(|_| log::info!("{}", report.summary()));
    if let Some(outputs) = outputs.as_mut().filter(|_| out.is_some()) {
        report.add_files(outputs, Path::new(""));
    }
    let written = outputs.map_or(Ok(()), OutputSet::commit).map_err(Error::from);
    if let (Ok(()), Some(folder)) = (&written, out) {
        log::info!("Wrote {}", folder.join("report.html").display());
    }
    Error::first_of([written, printed])?;
    Ok(if report.result.has_failed() { Status::Failed } else { Status::Success })
}

/// Sends `parent` each frame that `play` gives its sink, and then the ending.
pub(super) fn send_to(mut parent: Parent, play: impl FnOnce(Sink<'_>) -> Result<Ending<RunResult>>) -> Result<Status> {
    let ending = play(&mut |frame| {
        parent.send(frame)?;
        Ok(if parent.has_left() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    parent.finish(&ending)?;
    Ok(Status::Success)
}
