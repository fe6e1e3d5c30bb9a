//! Landfall against its rivals, in turns within one process.

mod archive;
mod harness;
mod jobs;
mod live;
mod spatial;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use harness::Bench;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// The frame graph against serial code, rayon, bevy_tasks and bevy_ecs
    Jobs,
    /// Culling against scalar code, and rays, spheres and swapping a block against parry3d
    Spatial,
    /// Opening cached landblocks against building them and against deserializing them
    Archive,
    /// Animating and posing a crowd against bevy_ecs with a transform hierarchy
    Live,
}

/// Runs Landfall and each rival in turns, checks that they compute the same result, and prints their times.
#[derive(Parser)]
struct Arguments {
    suite: Suite,
    /// The folder of DAT files, for suites that read a world; if left out, the demo world or the tests' people
    #[arg(long, value_name = "DIR")]
    dats: Option<PathBuf>,
    /// Only the cases whose name contains this text; may be repeated
    #[arg(long = "case", value_name = "TEXT")]
    cases: Vec<String>,
    /// Print `[{case, rival, ours_ns, rival_ns}]` instead of a table
    #[arg(long)]
    json: bool,
}

/// Runs a suite on the world in `folder`, or else on a demo world that is written for the purpose.
fn with_world(folder: Option<PathBuf>, suite: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<()> {
    if let Some(folder) = folder {
        return suite(&folder);
    }
    let folder = tempfile::tempdir()?;
    landfall_demo::generate(folder.path(), landfall_demo::Seed::DEFAULT, &|_| {})?.write()?;
    suite(folder.path())
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut bench = Bench::new(arguments.cases);
    match arguments.suite {
        Suite::Jobs => jobs::run(&mut bench)?,
        Suite::Spatial => with_world(arguments.dats, |dats| spatial::run(&mut bench, dats))?,
        Suite::Archive => with_world(arguments.dats, |dats| archive::run(&mut bench, dats))?,
        Suite::Live => live::run(&mut bench, arguments.dats.as_deref())?,
    }
    let rows = bench.finish()?;
    if arguments.json {
        println!("{}", serde_json::to_string_pretty(&rows)?);
        return Ok(());
    }
    println!("{:<28} {:<18} {:>12} {:>12} {:>9}", "case", "rival", "ours, us", "rival, us", "speed-up");
    for row in rows {
        let (ours, rival) = (row.ours_ns as f64 / 1e3, row.rival_ns as f64 / 1e3);
        println!("{:<28} {:<18} {ours:>12.2} {rival:>12.2} {:>8.2}x", row.case, row.rival, rival / ours);
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("landfall-bench: {error:#}");
            // A wrong result is a failed run. Anything else comes from what the user gave us.
            ExitCode::from(if error.is::<harness::Disagreement>() { 1 } else { 2 })
        }
    }
}
