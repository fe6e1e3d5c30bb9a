//! The frame graph against other ways to run dependent jobs on two threads.

mod lanes;
mod rivals;
mod shape;

use std::time::{Duration, Instant};

use anyhow::Result;
use landfall_jobs::{Background, Executor, ExecutorOptions, Priority, Sharing, read, write};

use crate::harness::{Bench, Contender, Pace};
use rivals::Pools;
use shape::{Shape, digest};

const HOT: Pace = Pace { turns: 25, runs_per_turn: 12, pause: Duration::ZERO };
/// Long enough for every thread to park and its core to go idle, as between real frames.
const AFTER_SLEEP: Pace = Pace { turns: 25, runs_per_turn: 5, pause: Duration::from_millis(2) };

pub fn run(bench: &mut Bench) -> Result<()> {
    let pools = Pools::new()?;
    let shape = |width, depth, micros| Shape::new(width, depth, Duration::from_micros(micros));
    let frame = shape(8, 8, 10);
    let shapes = [
        ("fan", shape(1024, 1, 0)),
        ("chain", shape(1, 1024, 0)),
        ("mesh", shape(32, 32, 0)),
        ("mesh-1us", shape(32, 32, 1)),
        ("frame", frame),
    ];
    for (name, shape) in shapes {
        for (pace_name, pace) in [("hot", HOT), ("after-sleep", AFTER_SLEEP)] {
            let case = format!("{name}/{pace_name}");
            if !bench.wants(&case) {
                continue;
            }
            let rivals = [
                rivals::serial("serial", shape),
                rivals::rayon(&pools, shape, false),
                rivals::rayon(&pools, shape, true),
                rivals::bevy_tasks(&pools, shape),
                rivals::bevy_ecs(shape),
                // Shows what the choice of when to share is worth.
                ours("ours-always-shared", shape, Sharing::Always, 1),
            ];
            bench.race(&case, pace, ours("ours", shape, Sharing::default(), 1), rivals)?;
        }
    }
    background_full(bench, frame)?;
    lanes::run(bench)
}

/// Declares the graph and runs it, timing both.
fn ours(name: &'static str, shape: Shape, sharing: Sharing, workers: usize) -> Contender<'static, u64> {
    let mut options = ExecutorOptions::new(workers);
    options.sharing = sharing;
    let mut executor = Executor::with_options(options);
    let mut values = vec![0_u64; shape.jobs()];
    let inputs: Vec<_> = (0..shape.jobs()).map(|job| shape.inputs(job)).collect();
    Contender::new(name, move |stopwatch| {
        let shape = &shape;
        let frame = stopwatch.time(|| {
            executor.run(|graph| {
                let handles: Vec<_> = values.iter_mut().map(|value| graph.resource(value)).collect();
                for (job, (&value, &inputs)) in handles.iter().zip(&inputs).enumerate() {
                    match inputs {
                        None => graph.job("root", write(value), move |value| *value = shape.compute(job, [0; 2])),
                        Some([left, right]) if left == right => {
                            graph.job("link", (read(handles[left]), write(value)), move |(input, value)| {
                                *value = shape.compute(job, [*input; 2]);
                            })
                        }
                        Some([left, right]) => {
                            let access = (read(handles[left]), read(handles[right]), write(value));
                            graph.job("join", access, move |(left, right, value)| {
                                *value = shape.compute(job, [*left, *right])
                            })
                        }
                    };
                }
            })
        });
        frame.expect("no job panics");
        digest(values.iter_mut().map(std::mem::take))
    })
}

/// Our 99th percentile while the background is full of 200 ms jobs, against serial code beside the same background.
fn background_full(bench: &mut Bench, shape: Shape) -> Result<()> {
    const CASE: &str = "frame/background-full-p99";
    if !bench.wants(CASE) {
        return Ok(());
    }
    let mut background = Background::new(1);
    // Far more than the case has time for. Dropping the queue cancels the rest.
    for job in 0..1000 {
        let submitted = background.submit(Priority(0), "spin", job, |cancel| {
            let start = Instant::now();
            while start.elapsed() < Duration::from_millis(200) && !cancel.is_cancelled() {}
        });
        submitted.expect("the queue has room");
    }
    let rivals = [
        rivals::serial("serial", shape),
        rivals::serial("serial-p99", shape).judged_at_percentile(99),
        ours("ours-alone-p99", shape, Sharing::default(), 0).judged_at_percentile(99),
    ];
    let pace = Pace { turns: 20, runs_per_turn: 30, ..AFTER_SLEEP };
    bench.race(CASE, pace, ours("ours", shape, Sharing::default(), 1).judged_at_percentile(99), rivals)
}
