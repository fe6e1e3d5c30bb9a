//! Plays a route or a recording with no window.

mod collector;
mod engine;
mod memory;
mod passes;
mod plan;
mod portals;
mod recorded;
mod replays;
mod results;
mod session;

pub use plan::InputTexts;
pub use recorded::replay;
pub use replays::{ReplayCommand, Replays};

use crate::{
    cli::{PlayArguments, RunArguments},
    error::{Error, Result, Status},
    files::WorldFiles,
    output::OutputSet,
    settings::saved_game_folder,
};
use landfall_measure::replay::Parent;
use plan::Plan;
use std::path::Path;

pub fn run(arguments: &RunArguments) -> Result<Status> {
    match Parent::connect()? {
        Some(parent) => replay_for(parent, arguments),
        None => run_and_report(arguments, || WorldFiles::open(&arguments.world)),
    }
}

/// What `play` does when it cannot open a window.
pub fn tour_without_display(arguments: &PlayArguments) -> Result<Status> {
    if arguments.server.server.is_some() {
        return Err(Error::bad_input("there is no display to play on: `landfall run ROUTE --server` needs none"));
    }
    log::info!("There is no display, so Landfall plays its tour without a window.");
    let (world, engine) = (&arguments.world, arguments.engine.clone());
    let tour = RunArguments {
        route: "tour".into(),
        at: arguments.at.clone(),
        world: world.clone(),
        engine,
        ..Default::default()
    };
    run_and_report(&tour, || {
        let (files, passed_over) = WorldFiles::open_to_play(world, saved_game_folder(world).as_deref())?;
        passed_over.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(files)
    })
}

fn run_and_report(arguments: &RunArguments, open_world: impl FnOnce() -> Result<WorldFiles>) -> Result<Status> {
    let texts = InputTexts::read(arguments)?;
    let mut outputs = arguments.out.as_deref().map(OutputSet::new).transpose()?;
    let plan = Plan::new(arguments, &texts, open_world)?;
    match &mut outputs {
        // If this run ends before a shot, an earlier run's must not stay beside its report.
        Some(outputs) => plan.shot_names().for_each(|name| outputs.remove(format!("{name}.png"))),
        None if plan.takes_shots() => outputs = Some(OutputSet::new(Path::new("."))?),
        None => {}
    }
    let report = passes::play(&plan, &texts, outputs.as_mut())?;
    results::publish(&report, outputs, arguments.out.as_deref())
}

/// Plays the route for the process that started this one, and sends it the frames.
fn replay_for(parent: Parent, arguments: &RunArguments) -> Result<Status> {
    let texts =
        if parent.input().is_empty() { InputTexts::read(arguments)? } else { serde_json::from_slice(parent.input())? };
    let plan = Plan::new(arguments, &texts, || WorldFiles::open(&arguments.world))?;
    results::send_to(parent, |sink| session::play(&plan, None, sink))
}
