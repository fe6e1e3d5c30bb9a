//! The same graphs on other schedulers, with two threads each. Whatever can be built once is built before timing starts.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use bevy_ecs::schedule::{IntoScheduleConfigs, MultiThreadedExecutor, Schedule, SystemSet};
use bevy_ecs::world::World;
use bevy_tasks::{ComputeTaskPool, TaskPool, TaskPoolBuilder};

use super::shape::{Shape, digest};
use crate::harness::Contender;

pub struct Pools {
    pub rayon: rayon::ThreadPool,
    bevy_tasks: TaskPool,
}

impl Pools {
    pub fn new() -> anyhow::Result<Self> {
        // bevy_ecs runs systems only on pool threads, so it gets two. With the others the caller is the second.
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
        Ok(Self {
            rayon: rayon::ThreadPoolBuilder::new().num_threads(2).use_current_thread().build()?,
            bevy_tasks: TaskPoolBuilder::new().num_threads(1).build(),
        })
    }
}

/// The jobs' values, for schedulers that cannot lend `&mut`. A relaxed atomic compiles to a plain load or store.
struct Values {
    shape: Shape,
    cells: Vec<AtomicU64>,
}

impl Values {
    fn new(shape: &Shape) -> Self {
        Self { shape: shape.clone(), cells: (0..shape.jobs()).map(|_| 0.into()).collect() }
    }

    fn run(&self, job: usize) {
        let inputs =
            self.shape.inputs[job].map_or([0; 2], |inputs| inputs.map(|input| self.cells[input].load(Relaxed)));
        self.cells[job].store(self.shape.compute(job, inputs), Relaxed);
    }

    fn run_all(&self) {
        self.shape.order.iter().for_each(|&job| self.run(job));
    }

    /// Also clears them for the next run.
    fn digest(&self) -> u64 {
        digest(self.cells.iter().map(|cell| cell.swap(0, Relaxed)))
    }
}

/// What every contender must compute.
pub fn result(shape: &Shape) -> u64 {
    let values = Values::new(shape);
    values.run_all();
    values.digest()
}

/// No scheduler, but the least time that one could take on two threads: the larger of half the work and the longest
/// path. It runs the jobs one after another to time them.
pub fn bound(shape: &Shape) -> Contender<'_, u64> {
    let values = Values::new(shape);
    Contender::new("bound", move |stopwatch| {
        let (mut work, mut paths) = (Duration::ZERO, vec![Duration::ZERO; shape.jobs()]);
        for &job in &shape.order {
            let start = Instant::now();
            values.run(job);
            let time = start.elapsed();
            work += time;
            paths[job] = time + shape.inputs[job].map_or(Duration::ZERO, |[left, right]| paths[left].max(paths[right]));
        }
        stopwatch.add(paths.into_iter().fold(work / 2, Duration::max));
        values.digest()
    })
}

pub fn serial(name: &'static str, shape: &Shape) -> Contender<'static, u64> {
    let values = Values::new(shape);
    Contender::new(name, move |stopwatch| {
        stopwatch.time(|| values.run_all());
        values.digest()
    })
}

/// Edges counted by hand: a finished job spawns each successor whose count it takes to zero. With `bypass` it
/// runs one of them itself, as our executor does, so a chain is a single task.
pub fn rayon<'a>(pools: &'a Pools, shape: &Shape, bypass: bool) -> Contender<'a, u64> {
    struct Counted {
        values: Values,
        successors: Vec<Vec<usize>>,
        waiting: Vec<AtomicU32>,
        bypass: bool,
    }

    fn spawn<'a>(scope: &rayon::Scope<'a>, graph: &'a Counted, first: usize) {
        scope.spawn(move |scope| {
            let mut next = Some(first);
            while let Some(job) = next.take() {
                graph.values.run(job);
                for &successor in &graph.successors[job] {
                    if graph.waiting[successor].fetch_sub(1, AcqRel) == 1 {
                        let surplus = if graph.bypass { next.replace(successor) } else { Some(successor) };
                        surplus.into_iter().for_each(|job| spawn(scope, graph, job));
                    }
                }
            }
        });
    }

    let values = Values::new(shape);
    let mut successors = vec![Vec::new(); shape.jobs()];
    for job in 0..shape.jobs() {
        shape.predecessors(job).into_iter().for_each(|earlier| successors[earlier].push(job));
    }
    let counts: Vec<_> = (0..shape.jobs()).map(|job| shape.predecessors(job).len() as u32).collect();
    let roots: Vec<_> = shape.order.iter().copied().filter(|&job| counts[job] == 0).collect();
    let graph = Counted { bypass, values, successors, waiting: counts.iter().map(|_| 0.into()).collect() };
    Contender::new(if bypass { "rayon-bypass" } else { "rayon" }, move |stopwatch| {
        stopwatch.time(|| {
            graph.waiting.iter().zip(&counts).for_each(|(waiting, &count)| waiting.store(count, Relaxed));
            pools.rayon.scope(|scope| roots.iter().for_each(|&root| spawn(scope, &graph, root)));
        });
        graph.values.digest()
    })
}

/// It has no edges, so each level of `width` jobs is a scope.
pub fn bevy_tasks<'a>(pools: &'a Pools, shape: &'a Shape, width: usize) -> Contender<'a, u64> {
    let values = Values::new(shape);
    Contender::new("bevy_tasks", move |stopwatch| {
        let values = &values;
        stopwatch.time(|| {
            for level in shape.order.chunks(width) {
                pools.bevy_tasks.scope(|scope| {
                    for &job in level {
                        scope.spawn(async move { values.run(job) });
                    }
                });
            }
        });
        values.digest()
    })
}

/// A prebuilt schedule on the multi-threaded executor. The systems have no parameters to fetch or to conflict over.
pub fn bevy_ecs(shape: &Shape) -> Contender<'static, u64> {
    #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
    struct Job(usize);

    let values = Arc::new(Values::new(shape));
    let (mut world, mut schedule) = (World::new(), Schedule::default());
    schedule.set_executor(MultiThreadedExecutor::new());
    for job in 0..shape.jobs() {
        let shared = Arc::clone(&values);
        let system = (move || shared.run(job)).in_set(Job(job));
        schedule.add_systems(
            shape.predecessors(job).into_iter().fold(system, |system, earlier| system.after(Job(earlier))),
        );
    }
    schedule.initialize(&mut world).expect("the graph has no cycle");
    Contender::new("bevy_ecs", move |stopwatch| {
        stopwatch.time(|| schedule.run(&mut world));
        values.digest()
    })
}
