//! The cases that run a graph of dependent jobs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use landfall_jobs::{Background, Executor, ExecutorOptions, Priority, Sharing, read, write};

use super::rivals::{self, Pools};
use super::shape::{Shape, digest};
use crate::harness::{Bench, Contender, Pace, Stopwatch};

/// Levels of equal jobs, against every rival.
pub fn layered(bench: &mut Bench, pools: &Pools) -> Result<()> {
    let cases = [
        ("fan", 1024, 1, 0.0),
        ("chain", 1, 1024, 0.0),
        ("mesh", 32, 32, 0.0),
        ("mesh-1us", 32, 32, 1.0),
        ("frame", 8, 8, 10.0),
    ];
    for (name, width, depth, micros) in cases {
        let shape = &Shape::layered(width, depth, micros);
        for (case, pace) in bench.at_both_paces(name) {
            let rivals = [
                rivals::serial("serial", shape),
                rivals::rayon(pools, shape, false),
                rivals::rayon(pools, shape, true),
                rivals::bevy_tasks(pools, shape, width),
                rivals::bevy_ecs(shape),
                // Shows what the choice of when to share is worth.
                ours("ours-always-shared", shape, Sharing::Always),
            ];
            bench.race(&case, pace, ours("ours", shape, Sharing::default()), rivals)?;
        }
    }
    Ok(())
}

/// Jobs of 1 to 400 us, against the least time that any schedule on two threads could take.
pub fn uneven(bench: &mut Bench, pools: &Pools) -> Result<()> {
    let independent = |count, micros| std::iter::repeat_n((micros, None), count);
    let chain = (0..100).map(|link| (10.0, (link > 0).then_some([199 + link; 2])));
    let cases = [
        ("long-last", Shape::new(independent(40, 10.0).chain([(400.0, None)]))),
        ("chain-last", Shape::new(independent(200, 5.0).chain(chain))),
        ("random-40", random(40, 400.0)),
        ("random-300", random(300, 400.0)),
        ("random-300-short", random(300, 10.0)),
    ];
    for (name, shape) in &cases {
        for (case, pace) in bench.at_both_paces(name) {
            let rivals = [rivals::bound(shape), rivals::rayon(pools, shape, true)];
            bench.race(&case, Pace { turns: 6, ..pace }, ours("ours", shape, Sharing::default()), rivals)?;
        }
    }
    Ok(())
}

/// `jobs` jobs with random edges. Their times are spread evenly on a logarithmic scale from 1 us to `micros_max`.
fn random(jobs: usize, micros_max: f64) -> Shape {
    let mut rng = Rng::with_seed(jobs as u64);
    Shape::new((0..jobs).map(|_| (micros_max.powf(rng.f64()), None))).rewired(&mut rng)
}

/// A graph whose order and edges differ in every frame, against the same graphs each kept for a whole turn.
pub fn changing(bench: &mut Bench) -> Result<()> {
    const SHAPES: usize = 7;
    let pace = Pace { turns: 2 * SHAPES, ..Pace::HOT };
    for (case, jobs, micros_max) in [("changing-100", 100, 400.0), ("changing-300-short", 300, 10.0)] {
        let (first, mut rng) = (random(jobs, micros_max), Rng::with_seed(0));
        let shapes = &[(); SHAPES].map(|()| first.rewired(&mut rng));
        let expected = &shapes.each_ref().map(rivals::result);
        let contender = |name, runs_per_shape| {
            let (mut executor, mut values) = (Executor::new(1), vec![0; jobs]);
            let mut runs = 0..;
            Contender::new(name, move |stopwatch| {
                let index = runs.next().expect("the range has no end") / runs_per_shape % SHAPES;
                run_frame(&mut executor, &shapes[index], &mut values, stopwatch) == expected[index]
            })
        };
        let bound = {
            let (mut bounds, mut indices) = (shapes.each_ref().map(rivals::bound), (0..SHAPES).cycle());
            Contender::new("bound", move |stopwatch| {
                let index = indices.next().expect("a cycle has no end");
                bounds[index].run(stopwatch) == expected[index]
            })
        };
        bench.race(case, pace, contender("ours", 1), [contender("ours-fixed", pace.runs_per_turn + 1), bound])?;
    }
    Ok(())
}

/// The 99th percentile while other work wants a core, against serial code beside the same work.
pub fn contended(bench: &mut Bench) -> Result<()> {
    let race = |bench: &mut Bench, load: &str| {
        [("frame", 10.0, 30), ("long-frame", 60.0, 10)].into_iter().try_for_each(|(name, micros, runs_per_turn)| {
            let shape = &Shape::layered(8, 8, micros);
            let rivals = [
                rivals::serial("serial", shape),
                rivals::serial("serial-p99", shape).judged_at_percentile(99),
                ours("ours-median", shape, Sharing::default()),
            ];
            let ours = ours("ours", shape, Sharing::default()).judged_at_percentile(99);
            let pace = Pace { turns: 20, runs_per_turn, ..Pace::AFTER_SLEEP };
            bench.race(&format!("{name}/{load}-p99"), pace, ours, rivals)
        })
    };

    let mut background = Background::new(1);
    // Far more than the cases have time for. Dropping the queue cancels the rest.
    for job in 0..4000 {
        let submitted = background.submit(Priority(0), "spin", job, |cancel| {
            let start = Instant::now();
            while start.elapsed() < Duration::from_millis(20) && !cancel.is_cancelled() {}
        });
        submitted.expect("the queue has room");
    }
    race(bench, "background-full")?;
    drop(background);

    // A thread of normal priority, which stands for another program.
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| std::iter::repeat_with(std::hint::spin_loop).find(|()| done.load(Relaxed)));
        let outcome = race(bench, "busy-thread");
        done.store(true, Relaxed);
        outcome
    })
}

fn ours<'a>(name: &'static str, shape: &'a Shape, sharing: Sharing) -> Contender<'a, u64> {
    let mut options = ExecutorOptions::new(1);
    options.sharing = sharing;
    let (mut executor, mut values) = (Executor::with_options(options), vec![0; shape.jobs()]);
    Contender::new(name, move |stopwatch| run_frame(&mut executor, shape, &mut values, stopwatch))
}

/// Declares the graph and runs it, timing both. The jobs' names say nothing of how long they take.
fn run_frame(executor: &mut Executor, shape: &Shape, values: &mut [u64], stopwatch: &mut Stopwatch) -> u64 {
    let frame = stopwatch.time(|| {
        executor.run(|graph| {
            let handles: Vec<_> = values.iter_mut().map(|value| graph.resource(value)).collect();
            for &job in &shape.order {
                let value = write(handles[job]);
                match shape.inputs[job] {
                    None => graph.job("root", value, move |value| *value = shape.compute(job, [0; 2])),
                    Some([left, right]) if left == right => {
                        graph.job("link", (read(handles[left]), value), move |(input, value)| {
                            *value = shape.compute(job, [*input; 2]);
                        })
                    }
                    Some([left, right]) => {
                        let access = (read(handles[left]), read(handles[right]), value);
                        graph.job("join", access, move |(left, right, value)| {
                            *value = shape.compute(job, [*left, *right]);
                        })
                    }
                };
            }
        })
    });
    frame.expect("no job panics");
    digest(values.iter_mut().map(std::mem::take))
}
