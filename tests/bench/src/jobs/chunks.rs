//! Chunked jobs against rayon's iterators, on the objects of a scene. All contenders call the same function for a chunk.

use anyhow::Result;
use fastrand::Rng;
use glam::{Quat, Vec3, Vec4};
use landfall_jobs::{Executor, read, write};
use rayon::prelude::*;

use super::rivals::Pools;
use super::shape::digest;
use crate::harness::{Bench, Contender};

const ROWS: usize = 100_000;
const CHUNK: usize = 1024;

/// Where an object stands.
#[derive(Clone, Copy)]
struct Placement {
    rotation: Quat,
    position: Vec3,
    scale: f32,
}

/// A centre and a radius.
type Sphere = Vec4;

/// The least and the greatest corner.
type Bounds = [Vec3; 2];

const NO_BOUNDS: Bounds = [Vec3::INFINITY, Vec3::NEG_INFINITY];

/// A visible object and its distance from the camera.
#[derive(Clone, Copy, Default)]
struct Draw {
    object: u32,
    distance: f32,
}

pub fn run(bench: &mut Bench, pools: &Pools) -> Result<()> {
    let mut rng = Rng::with_seed(1);
    let mut within = |size: f32| (rng.f32() - 0.5) * size;
    let (placements, local): (Vec<_>, Vec<_>) = std::iter::repeat_with(|| {
        let (rotation, position) =
            (Quat::from_rotation_z(within(6.0)), Vec3::new(within(2e3), within(2e3), within(50.0)));
        let sphere = Sphere::new(within(2.0), within(2.0), within(8.0), 4.0 + within(6.0));
        (Placement { rotation, position, scale: 1.0 + within(0.5) }, sphere)
    })
    .take(ROWS)
    .unzip();
    let mut spheres = vec![Sphere::ZERO; ROWS];
    place(&placements, &local, &mut spheres);

    map_chunks(bench, pools, &placements, &local)?;
    reduce(bench, pools, &spheres)?;
    scatter(bench, pools, &spheres)
}

/// Two columns in, one out: each object's bounding sphere is moved to where it stands.
fn map_chunks(bench: &mut Bench, pools: &Pools, placements: &[Placement], local: &[Sphere]) -> Result<()> {
    fn contender<'a>(name: &'static str, mut fill: impl FnMut(&mut [Sphere]) + 'a) -> Contender<'a, u64> {
        let mut spheres = vec![Sphere::ZERO; ROWS];
        Contender::new(name, move |stopwatch| {
            stopwatch.time(|| fill(&mut spheres));
            digest(spheres.iter_mut().map(|sphere| std::mem::take(sphere).element_sum().to_bits().into()))
        })
    }
    for (case, pace) in bench.at_both_paces("map-chunks") {
        let mut executor = Executor::new(1);
        let ours = contender("ours", move |spheres| {
            let (mut placements, mut local) = (placements, local);
            let frame = executor.run(|graph| {
                let inputs = (read(graph.resource(&mut placements)), read(graph.resource(&mut local)));
                let columns = (inputs, write(graph.resource(spheres)));
                graph.for_chunks("place", columns, CHUNK, (), |_, ((placements, local), spheres), ()| {
                    place(placements, local, spheres);
                });
            });
            frame.expect("no job panics");
        });
        let serial = contender("serial", |spheres| place(placements, local, spheres));
        let rayon = contender("rayon", |spheres| {
            let chunks = (placements.par_chunks(CHUNK), local.par_chunks(CHUNK), spheres.par_chunks_mut(CHUNK));
            let each = |(placements, local, spheres)| place(placements, local, spheres);
            pools.rayon.install(|| chunks.into_par_iter().for_each(each));
        });
        bench.race(&case, pace, ours, [serial, rayon])?;
    }
    Ok(())
}

/// The box around all the spheres.
fn reduce(bench: &mut Bench, pools: &Pools, spheres: &[Sphere]) -> Result<()> {
    for (case, pace) in bench.at_both_paces("reduce") {
        let mut executor = Executor::new(1);
        let ours =
            Contender::new("ours", move |stopwatch| {
                let (mut spheres, mut all) = (spheres, NO_BOUNDS);
                let frame =
                    stopwatch.time(|| {
                        executor.run(|graph| {
                            let (spheres, all) = (graph.resource(&mut spheres), graph.resource(&mut all));
                            graph
                                .map_chunks("bound", read(spheres), CHUNK, (), |_, spheres, ()| bounds(spheres))
                                .reduce("unite", write(all), NO_BOUNDS, union);
                        })
                    });
                frame.expect("no job panics");
                all
            });
        let serial = Contender::new("serial", |stopwatch| stopwatch.time(|| bounds(spheres)));
        let rayon = Contender::new("rayon", |stopwatch| {
            stopwatch.time(|| pools.rayon.install(|| spheres.par_chunks(CHUNK).map(bounds).reduce(|| NO_BOUNDS, union)))
        });
        bench.race(&case, pace, ours, [serial, rayon])?;
    }
    Ok(())
}

/// The quarter of the spheres that are in view, listed in order. Each is tested once, and the answer kept in a column.
fn scatter(bench: &mut Bench, pools: &Pools, spheres: &[Sphere]) -> Result<()> {
    fn contender<'a>(name: &'static str, mut fill: impl FnMut(&mut [bool], &mut Vec<Draw>) + 'a) -> Contender<'a, u64> {
        let (mut visible, mut draws) = (vec![false; ROWS], Vec::new());
        Contender::new(name, move |stopwatch| {
            stopwatch.time(|| fill(&mut visible, &mut draws));
            let draws = draws.iter_mut().map(std::mem::take);
            digest(draws.map(|draw| u64::from(draw.object) << 32 | u64::from(draw.distance.to_bits())))
        })
    }
    for (case, pace) in bench.at_both_paces("scatter") {
        let mut executor = Executor::new(1);
        let ours = contender("ours", move |visible, draws| {
            let mut spheres = spheres;
            let frame = executor.run(|graph| {
                let columns = (read(graph.resource(&mut spheres)), write(graph.resource(visible)));
                let draws = graph.resource(draws);
                graph
                    .map_chunks("cull", columns, CHUNK, (), |_, (spheres, visible), ()| cull(spheres, visible))
                    .scatter("list", write(draws), |start, (spheres, visible), draws, ()| {
                        list(start, spheres, visible, draws)
                    });
            });
            frame.expect("no job panics");
        });
        let serial = contender("serial", |visible, draws| {
            draws.resize(cull(spheres, visible), Draw::default());
            list(0, spheres, visible, draws);
        });
        let mut counts = Vec::new();
        let rayon = contender("rayon", move |visible, draws| {
            pools.rayon.install(|| {
                let chunks = spheres.par_chunks(CHUNK).zip(visible.par_chunks_mut(CHUNK));
                chunks.map(|(spheres, visible)| cull(spheres, visible)).collect_into_vec(&mut counts);
                draws.resize(counts.iter().sum(), Draw::default());
                let mut rest = draws.as_mut_slice();
                let parts =
                    Vec::from_iter(counts.iter().map(|&count| rest.split_off_mut(..count).expect("it was counted")));
                let chunks = (spheres.par_chunks(CHUNK), visible.par_chunks(CHUNK), parts).into_par_iter().enumerate();
                chunks.for_each(|(chunk, (spheres, visible, draws))| list(chunk * CHUNK, spheres, visible, draws));
            });
        });
        bench.race(&case, pace, ours, [serial, rayon])?;
    }
    Ok(())
}

#[inline(never)]
fn place(placements: &[Placement], local: &[Sphere], spheres: &mut [Sphere]) {
    for ((placement, local), sphere) in placements.iter().zip(local).zip(spheres) {
        let scaled = *local * placement.scale;
        *sphere = (placement.rotation * scaled.truncate() + placement.position).extend(scaled.w);
    }
}

#[inline(never)]
fn bounds(spheres: &[Sphere]) -> Bounds {
    spheres.iter().map(|sphere| [sphere.truncate() - sphere.w, sphere.truncate() + sphere.w]).fold(NO_BOUNDS, union)
}

fn union(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Tests against a camera at the origin that looks along x with a field of view of 90 degrees. Returns how many pass.
#[inline(never)]
fn cull(spheres: &[Sphere], visible: &mut [bool]) -> usize {
    let planes = [Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z].map(|side| (Vec3::X + side).normalize());
    for (sphere, visible) in spheres.iter().zip(&mut *visible) {
        *visible = planes.iter().fold(true, |inside, plane| inside & (plane.dot(sphere.truncate()) > -sphere.w));
    }
    visible.iter().filter(|&&visible| visible).count()
}

#[inline(never)]
fn list(start: usize, spheres: &[Sphere], visible: &[bool], draws: &mut [Draw]) {
    let seen = spheres.iter().zip(start as u32..).zip(visible).filter(|&(_, &visible)| visible);
    for (((sphere, object), _), draw) in seen.zip(draws) {
        *draw = Draw { object, distance: sphere.truncate().length() };
    }
}
