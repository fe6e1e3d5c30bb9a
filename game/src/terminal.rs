//! Results go to standard output, and everything else to standard error.

use crate::error::Result;
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use log::Level;
use std::{
    fmt,
    io::{self, Write},
};

/// Writes a result and a line end. A reader that has gone, as `head` does, is no error.
pub fn print(result: impl fmt::Display) -> Result<()> {
    let mut output = io::BufWriter::new(io::stdout().lock());
    match writeln!(output, "{result}").and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome.context("cannot write to standard output")?),
    }
}

/// A bar of `len` steps, which is drawn only on a terminal and clears itself when dropped.
pub fn progress(label: &'static str, len: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(len as u64).with_style(style).with_message(label).with_finish(ProgressFinish::AndClear)
}

/// Shows our own crates' messages. `LANDFALL_LOG` takes a filter such as `debug` or `wgpu=warn`.
pub fn start_logging() {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("LANDFALL_LOG", "landfall=info"))
        .format(|output, record| match record.level() {
            Level::Error => writeln!(output, "error: {}", record.args()),
            Level::Warn => writeln!(output, "warning: {}", record.args()),
            Level::Info => writeln!(output, "{}", record.args()),
            Level::Debug | Level::Trace => writeln!(output, "{}: {}", record.target(), record.args()),
        })
        .init();
}
