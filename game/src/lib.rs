//! A client that streams the world of Asheron's Call within a frame budget.

mod cli;
mod commands;
mod error;
mod files;
mod folders;
mod gate;
mod heap;
mod output;
mod play;
mod report;
mod run;
mod settings;
mod terminal;
mod world_data;

use clap::Parser;
use cli::{Cli, Command};
use error::{Result, Status};
use std::process::ExitCode;

/// Runs the command on the process's command line.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::start_logging();
    let status = dispatch(cli.command.unwrap_or(Command::Play(cli.play))).unwrap_or_else(|error| {
        log::error!("{error}");
        error.status()
    });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Play(arguments) => play::play(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Gate(arguments) => gate::gate(&arguments),
        Command::Bake(arguments) => commands::bake::bake(&arguments),
        Command::Inspect(arguments) => commands::inspect::inspect(&arguments),
        Command::DemoWorld(arguments) => commands::demo_world::demo_world(&arguments),
    }
}
