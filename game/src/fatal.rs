//! Makes sure that an error which ends the program is seen, and that a panic ends it as any other error does.

use crate::{error::Result, log_file, stop, terminal::Escaped};
use anyhow::anyhow;
use native_dialog::{DialogBuilder, MessageLevel};
use std::{
    backtrace::{Backtrace, BacktraceStatus},
    env,
    fmt::Display,
    io::{self, IsTerminal},
    panic::{self, AssertUnwindSafe},
    thread,
};

/// Sends the message of every panic to the log, where it would otherwise go to standard error alone and unescaped.
pub fn log_panics() {
    panic::set_hook(Box::new(|panic| {
        let (thread, backtrace) = (thread::current(), Backtrace::capture());
        let has_backtrace = backtrace.status() == BacktraceStatus::Captured;
        let backtrace = if has_backtrace { format!("\n{backtrace}") } else { String::new() };
        // A warning, because some panics are caught and recovered from. One that is not is followed by an error.
        log::warn!("thread '{}' {panic}{backtrace}", thread.name().unwrap_or("unnamed"));
        // The process may be about to abort.
        log_file::flush();
    }));
}

/// Turns a panic in `work` into an error. What `work` had borrowed may then be half changed.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(anyhow!("an internal error: {}", message.unwrap_or("the log has its cause")).into())
    })
}

pub fn log_error(error: impl Display) {
    log::error!("{error}");
}

/// Shows `error` in a dialog and waits for that to be closed, if the player has no other way to see it.
pub fn show_dialog_if_unseen(error: impl Display) {
    let has_terminal = io::stdin().is_terminal() || io::stderr().is_terminal();
    if stop::is_requested() || env::var_os("CI").is_some() || !platform::is_started_from_desktop(has_terminal) {
        return;
    }
    let log = log_file::flush().map(|path| format!("\n\nThe log is in {}", path.display())).unwrap_or_default();
    let text = Escaped(&format!("Landfall has to stop: {error}{log}")).to_string();
    let show =
        || DialogBuilder::message().set_level(MessageLevel::Error).set_title("Landfall").set_text(text).alert().show();
    if let Ok(Err(error)) = stop::unless_requested(show) {
        log::warn!("the error cannot be shown in a dialog: {error}");
    }
}

#[cfg(unix)]
mod platform {
    use std::{
        env,
        fs::File,
        io,
        os::{fd::AsFd, unix::fs::FileTypeExt},
    };

    /// A desktop sends standard error to the journal, to `/dev/null` or to a file of the session's. A script or a test
    /// reads it from a pipe or a file, but unlike a double click it also gives arguments.
    ///
    /// macOS opens a terminal for a program that is double-clicked, and leaves it open.
    pub fn is_started_from_desktop(has_terminal: bool) -> bool {
        let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().filter_map(env::var_os).any(|it| !it.is_empty());
        let standard_error = io::stderr().as_fd().try_clone_to_owned().and_then(|owned| File::from(owned).metadata());
        let is_read =
            standard_error.is_ok_and(|it| it.file_type().is_fifo() || (it.is_file() && env::args_os().len() > 1));
        has_display && !has_terminal && !is_read && !cfg!(target_os = "macos")
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod platform {
    use windows_sys::Win32::System::Console::GetConsoleProcessList;

    /// Explorer gives the program a console of its own, which closes when the program ends. A shell shares its console,
    /// and a script or a test that makes a new one redirects the streams.
    pub fn is_started_from_desktop(has_terminal: bool) -> bool {
        let mut processes = [0; 2];
        // SAFETY: the pointer and the length are those of `processes`.
        has_terminal && unsafe { GetConsoleProcessList(processes.as_mut_ptr(), processes.len() as u32) } == 1
    }
}
