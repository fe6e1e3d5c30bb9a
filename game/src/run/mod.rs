//! Plays a route with no window.

mod itinerary;
mod journal;
mod recorder;
mod replays;
mod session;
mod turns;

pub use journal::Journal;
pub use replays::{Replays, Runner};

use crate::{
    cli::{ClockChoice, GpuChoice, PlayArguments, RunArguments, WorldArguments},
    error::{Error, OrBadInput, Result, Status},
    files::{self, Files},
    output,
    report::{Report, Tally},
    settings::{Settings, Store},
    terminal,
};
use itinerary::Itinerary;
use journal::Ending;
use landfall_archive::Cache;
use landfall_builder::Builder;
use landfall_profiles::{Profile, Route, Step};
use std::{env, path::Path, sync::Arc};

pub fn run(arguments: &RunArguments) -> Result<Status> {
    run_in(arguments, Files::open)
}

fn run_in(arguments: &RunArguments, open_world: impl FnOnce(&WorldArguments) -> Result<Files>) -> Result<Status> {
    // Whatever can be refused is, before the demo world takes its seconds to generate.
    let (route, origin) = find_route(&arguments.route)?;
    let profile = arguments.engine.profile()?;
    refuse_conflicts(arguments, &route, origin)?;
    arguments.out.as_deref().map(output::make_folder).transpose()?;
    let files = open_world(&arguments.world)?;
    let itinerary = Itinerary::new(route, origin, files.data())?;
    let plan = Plan { itinerary, source: files.source(&profile), files, profile, arguments };

    if let Some(folder) = &arguments.journal {
        journal::record(folder, |sink| session::play(&plan, sink))?;
        return Ok(Status::Success);
    }
    let report = if arguments.replays > 1 { replay(arguments.replays)? } else { play_once(&plan)? };
    terminal::print(report.summary())?;
    if let Some(folder) = &arguments.out {
        report.write_files(folder)?;
        log::info!("Wrote {}", folder.join("report.html").display());
    }
    Ok(if report.facts.failures().next().is_some() { Status::Failed } else { Status::Success })
}

/// What `play` does when it cannot open a window.
pub fn tour_without_display(arguments: &PlayArguments) -> Result<Status> {
    log::info!("There is no display, so Landfall plays its tour without a window.");
    let (world, engine) = (arguments.world.clone(), arguments.engine.clone());
    let tour = RunArguments { route: "tour".into(), replays: 1, world, engine, ..Default::default() };
    run_in(&tour, |world| {
        let (settings, unreadable) = if files::is_named(world) { Default::default() } else { Store::of_user().load() };
        let Settings { world: saved, .. } = settings;
        let (files, passed_over) = Files::open_to_play(world, saved.game_folder.as_deref())?;
        unreadable.iter().chain(&passed_over).for_each(|warning| log::warn!("{warning}"));
        arguments.at.as_deref().map(|text| files.place(text)).transpose()?;
        Ok(files)
    })
}

/// All that one pass over a route needs.
struct Plan<'a> {
    itinerary: Itinerary,
    profile: Profile,
    files: Files,
    source: Arc<Cache<Builder>>,
    arguments: &'a RunArguments,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    BuiltIn,
    File,
}

/// A built-in name wins, so that a stray file cannot change what the gate plays. `./tour` names the file.
fn find_route(name: &Path) -> Result<(Route, Origin)> {
    if let Some(route) = name.to_str().and_then(Route::built_in) {
        return Ok((route, Origin::BuiltIn));
    }
    if !name.exists() {
        let (name, built_in) = (name.display(), Route::built_in_names().collect::<Vec<_>>().join(", "));
        return Err(Error::bad_input(format!("`{name}` is neither a file nor one of the built-in routes: {built_in}")));
    }
    Ok((Route::load(name).or_bad_input()?, Origin::File))
}

fn refuse_conflicts(arguments: &RunArguments, route: &Route, origin: Origin) -> Result<()> {
    let has_shot = route.steps.iter().any(|step| matches!(step, Step::Shot { .. }));
    let mut files = arguments.engine.profile.iter().chain((origin == Origin::File).then_some(&arguments.route));
    let conflict = if arguments.replays > 1 && arguments.clock == ClockChoice::Real {
        "--replays needs the virtual clock, under which every replay does the same work"
    } else if arguments.replays > 1 && arguments.engine.tracy {
        "--tracy shows one process, so it cannot be used with --replays"
    } else if arguments.replays > 1 && files.any(|path| !is_read_alike_by_all(path)) {
        "--replays reads the route and the profile once for each replay, so they must be files and not pipes"
    } else if has_shot && arguments.gpu == GpuChoice::None {
        "the route takes a shot, and nothing is drawn without --gpu auto"
    } else {
        return Ok(());
    };
    Err(Error::bad_input(conflict))
}

fn is_read_alike_by_all(path: &Path) -> bool {
    path.is_file() || path == Path::new("/dev/null")
}

fn play_once(plan: &Plan) -> Result<Report> {
    let mut tally = Tally::new(plan.profile.budget.step_ceiling.as_micros() as u64);
    let Ending { facts, names } = session::play(plan, &mut |frame| {
        tally.add(frame);
        Ok(())
    })?;
    Ok(tally.into_report(facts, names, 1))
}

fn replay(count: u32) -> Result<Report> {
    let mut replays = Replays::start(env::args_os().skip(1).collect())?;
    for _ in 1..count {
        if !replays.has_failed() {
            replays.play_another()?;
        }
    }
    replays.report()
}
