//! Plays a route with no window.

mod collector;
mod plan;
mod replays;
mod session;

pub use plan::InputTexts;
pub use replays::{ReplayCommand, Replays};

use crate::{
    cli::{PlayArguments, RunArguments},
    error::{Result, Status},
    files::{self, Files},
    folders, output,
    report::{Report, TERMS, schema},
    settings::SettingsFile,
    terminal,
};
use landfall_measure::{Ending, RecordWriter, TimingsBuilder, replay::Parent};
use plan::Plan;
use std::ops::ControlFlow;

pub fn run(arguments: &RunArguments) -> Result<Status> {
    match Parent::connect()? {
        Some(parent) => replay_for(parent, arguments),
        None => run_and_report(arguments, || Files::open(&arguments.world)),
    }
}

/// What `play` does when it cannot open a window.
pub fn tour_without_display(arguments: &PlayArguments) -> Result<Status> {
    log::info!("There is no display, so Landfall plays its tour without a window.");
    let (world, engine) = (&arguments.world, arguments.engine.clone());
    let tour = RunArguments { route: "tour".into(), replays: 1, world: world.clone(), engine, ..Default::default() };
    run_and_report(&tour, || {
        let saved = (!files::is_named(world)).then(|| SettingsFile::open(&folders::settings()));
        let (folder, warnings) =
            saved.map(|(_, settings, warnings)| (settings.world.game_folder, warnings)).unwrap_or_default();
        let (files, passed_over) = Files::open_to_play(world, folder.as_deref())?;
        warnings.iter().chain(&passed_over).for_each(|warning| log::warn!("{warning}"));
        arguments.at.as_deref().map(|text| files.place(text)).transpose()?;
        Ok(files)
    })
}

fn run_and_report(arguments: &RunArguments, open_world: impl FnOnce() -> Result<Files>) -> Result<Status> {
    let texts = InputTexts::read(arguments)?;
    arguments.out.as_deref().map(output::make_folder).transpose()?;
    let plan = Plan::new(arguments, &texts, open_world)?;
    let report = if arguments.replays > 1 { play_with_replays(&plan, &texts)? } else { play_once(&plan)? };
    terminal::print(report.summary())?;
    if let Some(folder) = &arguments.out {
        report.write_files(folder)?;
        log::info!("Wrote {}", folder.join("report.html").display());
    }
    Ok(if report.result.has_failed() { Status::Failed } else { Status::Success })
}

fn play_once(plan: &Plan) -> Result<Report> {
    let mut timings = TimingsBuilder::new(schema(&plan.profile));
    let Ending { names, outcome, .. } = session::play(plan, &mut |frame| {
        timings.add(frame);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(Report::new(outcome, timings.finish(names, TERMS, 1)))
}

/// This process is as fresh as any, so it plays the first replay itself.
fn play_with_replays(plan: &Plan, texts: &InputTexts) -> Result<Report> {
    let mut records = RecordWriter::temporary()?;
    let ending = session::play(plan, &mut |frame| Ok(ControlFlow::Continue(records.write(frame)?)))?;
    let replays = Replays::after(records.finish(ending)?, ReplayCommand::new(plan.arguments, texts)?);
    replays.play_until(|report| report.timings.replays >= plan.arguments.replays)
}

/// Plays the route for the process that started this one, and sends it the frames.
fn replay_for(mut parent: Parent, arguments: &RunArguments) -> Result<Status> {
    let texts =
        if parent.input().is_empty() { InputTexts::read(arguments)? } else { serde_json::from_slice(parent.input())? };
    let plan = Plan::new(arguments, &texts, || Files::open(&arguments.world))?;
    let ending = session::play(&plan, &mut |frame| {
        parent.send(frame)?;
        Ok(if parent.has_left() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    parent.finish(&ending)?;
    Ok(Status::Success)
}
