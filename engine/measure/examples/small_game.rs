//! A small game on `landfall-jobs`, measured with nothing but this crate.
//!
//! ```sh
//! cargo run --release -p landfall-measure --example small_game -- report
//! ```
//!
//! It plays twice: once as it should be, and once after a careless change to the `collide` job. It writes a trace and a
//! report of each into the folder, prints what changed, and ends with status 3 since that is a regression.

use landfall_jobs::{Executor, FRAME_TIME, read, real_time, write};
use landfall_measure::{
    Event, EventKind, FlightRecorder, FrameRecord, FrameTimes, Machine, Names, Row, Schema, Subject, Terms, Timings,
    TimingsBuilder,
    compare::{Comparison, Figure, Measured, TimeLimits, Tolerance, Unit},
    html::{Bands, Page},
    microseconds,
};
use std::{
    env,
    error::Error,
    fs::{self, File},
    io::BufWriter,
    path::Path,
    process::ExitCode,
    time::Duration,
};

const TERMS: Terms =
    Terms { program: "swarm", subject: "ship", describe: |_, id| Subject { noun: "ship", id: id.to_string() } };
const FRAMES: u32 = 160;
const SHIPS: usize = 4000;

type Point = [f32; 2];

struct Game {
    positions: Vec<Point>,
    velocities: Vec<Point>,
    /// How many other ships each one is tested against.
    neighbours: usize,
    collisions: u32,
    radar: [u32; 64],
    sprites: Vec<[i32; 2]>,
}

impl Game {
    fn new(neighbours: usize) -> Self {
        let positions = (0..SHIPS).map(|ship| [(ship % 63) as f32 - 31.0, (ship / 63) as f32 - 31.0]).collect();
        let velocities = vec![[0.1, 0.0]; SHIPS];
        Self { positions, velocities, neighbours, collisions: 0, radar: [0; 64], sprites: Vec::new() }
    }

    fn frame(&mut self, executor: &mut Executor) -> Result<(), Box<dyn Error>> {
        let neighbours = self.neighbours;
        Ok(executor.run(|graph| {
            let (positions, velocities) = (graph.resource(&mut self.positions), graph.resource(&mut self.velocities));
            let (collisions, radar) = (graph.resource(&mut self.collisions), graph.resource(&mut self.radar));
            let sprites = graph.resource(&mut self.sprites);
            graph.job("steer", (write(velocities), read(positions)), |(velocities, positions)| {
                velocities.iter_mut().zip(positions).for_each(|(v, p)| *v = [v[0] - p[0] / 1e3, v[1] - p[1] / 1e3]);
            });
            graph.job("move", (write(positions), read(velocities)), |(positions, velocities)| {
                positions.iter_mut().zip(velocities).for_each(|(p, v)| *p = [p[0] + v[0], p[1] + v[1]]);
            });
            graph.job("collide", (write(collisions), read(positions)), move |(collisions, positions)| {
                let touches = |a: &Point, b: &Point| (a[0] - b[0]).hypot(a[1] - b[1]) < 0.1;
                let hits = |ships: &[Point]| ships[1..].iter().filter(|other| touches(&ships[0], other)).count();
                *collisions = positions.windows(1 + neighbours).map(hits).sum::<usize>() as u32;
            });
            graph.job("radar", (write(radar), read(positions)), |(radar, positions)| {
                *radar = [0; 64];
                positions.iter().for_each(|p| radar[p[0].abs() as usize % 64] += 1);
            });
            graph.job("sprites", (write(sprites), read(positions)), |(sprites, positions)| {
                sprites.splice(.., positions.iter().map(|p| p.map(|metres| (metres * 8.0) as i32)));
            });
        })?)
    }
}

/// Plays the game, and writes `NAME-trace.json` from its flight recorder.
fn play(mut game: Game, folder: &Path, name: &str) -> Result<Timings, Box<dyn Error>> {
    let mut executor = Executor::new(0);
    executor.record_spans(true);
    let schema = Schema { counters: vec!["collisions".to_owned()], ..Schema::default() };
    let (mut timings, mut names, mut record) = (TimingsBuilder::new(schema), Names::default(), FrameRecord::default());
    let mut flight = FlightRecorder::<0>::default();

    for _ in 0..FRAMES {
        let start = real_time();
        game.frame(&mut executor)?;
        let (frame, jobs) = (real_time() - start, executor.last_frame());

        // This is all that joins the two crates: each span of the executor becomes an event.
        let critical_path = jobs.critical_path();
        let events = jobs.spans().iter().map(|span| Event {
            name: span.name,
            kind: EventKind::Job { is_critical: critical_path.contains(span) },
            thread: span.thread,
            start: span.start,
            length: span.end - span.start,
        });

        // While people play, a flight recorder keeps the last seconds.
        let (work, span) = (jobs.work(), jobs.span());
        let times = FrameTimes { interval: FRAME_TIME, frame, work, span, gpu_wait: Duration::ZERO, lanes: [] };
        let collisions = Event::counter("collisions", start, game.collisions);
        flight.record(times, events.clone().chain([collisions]), Duration::MAX);

        // In a benchmark, every frame goes into the report.
        let [frame_us, work_us, span_us] = [frame, work, span].map(microseconds);
        record.row = Row { frame_us, work_us, span_us, ..Row::default() };
        record.counters = vec![game.collisions];
        record.set_events(events, &mut names);
        timings.add(&record);
    }

    flight.mark("game over".to_owned(), real_time());
    let trace = BufWriter::new(File::create(folder.join(format!("{name}-trace.json")))?);
    flight.trace().write(trace, &Machine::this(), TERMS)?;
    Ok(timings.finish(names, TERMS, 1))
}

/// Writes `NAME.json`, `NAME.csv` and `NAME.html`.
fn write_report(timings: &Timings, folder: &Path, name: &str) -> Result<(), Box<dyn Error>> {
    let file = |extension: &str| File::create(folder.join(format!("{name}.{extension}"))).map(BufWriter::new);
    serde_json::to_writer_pretty(file("json")?, timings)?;
    timings.write_csv(file("csv")?)?;
    let mut page = Page::begin(file("html")?, timings, name, &Machine::this().to_string())?;
    page.figures(&[("ships", SHIPS.to_string())])?;
    page.time_charts(&Bands { label: "", ranges: Vec::new() })?;
    page.worst_frames()?;
    Ok(page.time_tables()?)
}

fn measure(neighbours: usize, folder: &Path, name: &str) -> Result<Measured, Box<dyn Error>> {
    let timings = play(Game::new(neighbours), folder, name)?;
    write_report(&timings, folder, name)?;
    // A game adds figures of its own. This one keeps anyone from gaining speed by leaving collisions out.
    let collisions = timings.counter(0).iter().map(|&count| u64::from(count)).sum();
    let figures = vec![Figure::new("collisions", collisions, Unit::Count, Tolerance::Content { percent: 0 })];
    Ok(Measured { figures, times: timings.times })
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("give a folder for the reports")?;
    let folder = Path::new(&folder);
    fs::create_dir_all(folder)?;
    let (before, after) = (measure(1, folder, "before")?, measure(16, folder, "after")?);
    let comparison = Comparison::new(&(&before).into(), &after, &TimeLimits::SAME_MACHINE);
    println!("{comparison}\n");
    let regressions = comparison.regressions().inspect(|row| println!("{row}")).count();
    Ok(if regressions > 0 { ExitCode::from(3) } else { ExitCode::SUCCESS })
}

/// Which times are worse depends on the machine, so this checks the figure instead.
#[test]
fn it_writes_its_files_and_notices_collisions_that_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] =
        [(1, "before"), (0, "after")].map(|(count, name)| measure(count, folder.path(), name).unwrap());
    let comparison = Comparison::new(&(&before).into(), &after, &TimeLimits::SAME_MACHINE);
    assert!(comparison.regressions().any(|row| row.name == "collisions"), "{comparison}");
    for (name, word) in [("after-trace.json", "game over"), ("after.html", "collide"), ("after.csv", "collisions")] {
        assert!(fs::read_to_string(folder.path().join(name)).unwrap().contains(word), "{name}");
    }
}
