//! A client that streams the world of Asheron's Call within a frame budget.

// Text leaves through `terminal`, which escapes it.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod cli;
mod commands;
mod connect;
mod error;
mod fatal;
mod files;
mod folders;
mod gate;
mod heap;
mod launch;
mod log_file;
mod output;
#[allow(clippy::disallowed_methods, reason = "what the window computes reaches a frame only as recorded input")]
mod play;
mod recording;
mod report;
mod run;
mod settings;
mod slowdowns;
mod stop;
mod terminal;
mod tracy;
mod workers;
mod world_data;

use cli::Command;
use error::{Result, Status};
use std::process::ExitCode;

/// Runs the command on the process's command line.
pub fn main() -> ExitCode {
    let command = launch::read_command();
    stop::listen();
    terminal::start_logging();
    fatal::log_panics();
    // The other commands are run from a terminal or a script, where standard error is read.
    let is_client = matches!(command, Command::Play(_));
    if is_client {
        log_file::start(folders::logs().join("landfall.log"));
    }

    let status = fatal::catch_panic(|| dispatch(command)).unwrap_or_else(|error| {
        fatal::log_error(&error);
        if is_client {
            fatal::show_dialog_if_unseen(&error);
        }
        error.status()
    });
    log_file::flush();
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Play(arguments) => play::play(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Replay(arguments) => run::replay(&arguments),
        Command::Gate(arguments) => gate::gate(&arguments),
        Command::Compare(arguments) => commands::compare::compare(&arguments),
        Command::Bake(arguments) => commands::bake::bake(&arguments),
        Command::Inspect(arguments) => commands::inspect::inspect(&arguments),
        Command::DemoWorld(arguments) => commands::demo_world::demo_world(&arguments),
    }
}
