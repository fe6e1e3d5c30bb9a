//! The spatial buckets against their rivals, in the Near window around the world's largest town.

mod common;
mod cull;
mod parry;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{Vec2, Vec3};
use landfall_archive::CellRow;
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_space::{BLOCK_SIDE, BlockId, CellId, Heading, Place, Position};
use landfall_world::{Ray, Target, World, test_world};

use crate::harness::{Bench, Contender, Disagreement, Stopwatch};
use common::{PACE, digest};
use parry::Scene;

/// That of the default quality.
const NEAR_RADIUS: u32 = 4;
/// Too many for a branch predictor to learn.
const QUERIES: usize = 4096;
const RAY_LENGTH: f32 = 100.0;

pub fn run(bench: &mut Bench, dats: &Path) -> Result<()> {
    let dats = Arc::new(Dats::open(dats)?);
    let buildings = |block: &BlockId| dats.land_block_info(*block).ok().flatten().map(|info| info.buildings.len());
    let town = BlockId::all().max_by_key(buildings).expect("the map has blocks");
    let builder = Builder::new(dats);
    let layers = test_world::build(&builder, town)?.context("the world has no landblock with objects")?;
    let mut world = test_world::load(&builder, town, NEAR_RADIUS)?;
    let mut scene = Scene::new(&world, town)?;
    eprintln!("around {town}: {} blocks, {} solids", world.buckets.held(), scene.len());

    let looks = looks(&world, town);
    cull::run(bench, &world, &looks)?;
    rays(bench, &world, &scene, &looks)?;
    spheres(bench, &world, &scene, &looks)?;

    // Each shows that the block left and came back by what a large sphere touches outdoors after each half.
    let probe = Position::outdoors(town, layers.terrain.bounds.center()).expect("a block's middle is on the map");
    let mut touched = Vec::new();
    let mut ask_ours = |world: &World| {
        world.sphere(probe, BLOCK_SIDE / 2.0, &mut touched);
        touched.retain(|target| is_outdoors(world, *target));
        digest(&touched)
    };
    let ask_rival = |scene: &Scene| {
        let mut touched = Vec::new();
        scene.sphere(probe.local, BLOCK_SIDE / 2.0, &mut touched);
        digest(&touched)
    };
    let ours = Contender::new("ours", |watch| {
        watch.time(|| test_world::retire(&mut world, town));
        let without = ask_ours(&world);
        watch.time(|| test_world::publish(&mut world, &layers));
        (without, ask_ours(&world))
    });
    let rival = Contender::new("parry3d", |watch| {
        watch.time(|| scene.remove(town));
        let without = ask_rival(&scene);
        watch.time(|| scene.insert(town));
        (without, ask_rival(&scene))
    });
    bench.race("swap-block", PACE, ours, [rival])
}

/// Roughly level looks from the eyes of people who stand outdoors in and around the town. All are in the town's own
/// space, which is the one space that the rival has.
fn looks(world: &World, town: BlockId) -> Vec<Ray> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut look = || {
        let point = (Vec2::new(rng.f32(), rng.f32()) * 3.0 - 1.0) * BLOCK_SIDE;
        let spot = Position::outdoors(town, point.extend(0.0))?;
        let feet = world.stand(Place::on_ground(spot.block(), spot.local.truncate()))?;
        let from = Position { cell: CellId::outdoor(town, point), local: feet.relative_to(town) + Vec3::Z * 1.6 };
        let direction = Heading(rng.f32() * 360.0).forward().with_z(rng.f32() * 0.3 - 0.15).normalize();
        (!feet.cell.is_indoors()).then_some(Ray { from, direction, length: RAY_LENGTH })
    };
    (0..2 * QUERIES).filter_map(|_| look()).take(QUERIES).collect()
}

/// The rival knows no portals, so it has only what is outdoors, and queries that meet anything else are left out.
fn is_outdoors(world: &World, target: Target) -> bool {
    match target {
        Target::Object { block, row } => {
            let near = world.buckets.get(block).and_then(|bucket| bucket.near);
            near.is_some_and(|near| near.objects[row as usize].cell == CellRow::OUTDOORS)
        }
        other => matches!(other, Target::Terrain(_)),
    }
}

/// How far each ray got.
struct Distances(Vec<f32>);

impl PartialEq for Distances {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(one, other)| (one - other).abs() < 0.001)
    }
}

impl std::fmt::Debug for Distances {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} m in all", self.0.iter().copied().map(f64::from).sum::<f64>())
    }
}

fn rays(bench: &mut Bench, world: &World, scene: &Scene, looks: &[Ray]) -> Result<()> {
    let stays_outdoors = |ray: &Ray| world.ray(*ray).is_none_or(|hit| is_outdoors(world, hit.target));
    // parry3d only iterates towards a cylinder, so it may misjudge a ray that grazes one.
    let grazes_cylinder = |ray: &Ray| {
        let (ours, theirs) = (world.ray(*ray).map(|hit| (hit.target, hit.distance)), scene.ray(ray));
        let [one, other] = [ours, theirs].map(|hit| Distances(vec![hit.map_or(ray.length, |hit| hit.1)]));
        one != other && ours.into_iter().chain(theirs).any(|(target, _)| scene.has_cylinder(target))
    };
    let (grazing, rays): (Vec<Ray>, Vec<Ray>) = looks.iter().copied().filter(stays_outdoors).partition(grazes_cylinder);
    ensure!(grazing.len() <= rays.len() / 100, Disagreement(format!("ray: {} differ at cylinders", grazing.len())));
    let all = |cast: &dyn Fn(&Ray) -> Option<f32>, watch: &mut Stopwatch| {
        Distances(watch.time(|| rays.iter().map(|ray| cast(ray).unwrap_or(ray.length)).collect()))
    };
    let ours = Contender::new("ours", |watch| all(&|ray| Some(world.ray(*ray)?.distance), watch));
    let rival = Contender::new("parry3d", |watch| all(&|ray| Some(scene.ray(ray)?.1), watch));
    bench.race("ray", PACE, ours, [rival])
}

/// Spheres from the size of a body to that of a spell, at the height of the chest.
fn spheres(bench: &mut Bench, world: &World, scene: &Scene, looks: &[Ray]) -> Result<()> {
    let mut touched = Vec::new();
    let sized = looks.iter().zip([0.5, 1.0, 2.0, 4.0].into_iter().cycle());
    let mut spheres: Vec<_> = sized.map(|(look, radius)| (look.from, radius)).collect();
    spheres.retain(|&(center, radius)| {
        world.sphere(center, radius, &mut touched);
        touched.iter().all(|target| is_outdoors(world, *target))
    });
    let all = |query: &dyn Fn(Position, f32, &mut Vec<Target>), watch: &mut Stopwatch| {
        let (mut touched, mut all) = (Vec::with_capacity(64), Vec::with_capacity(8 * QUERIES));
        watch.time(|| {
            for &(center, radius) in &spheres {
                query(center, radius, &mut touched);
                all.extend_from_slice(&touched);
            }
        });
        digest(all)
    };
    let ours = Contender::new("ours", |watch| all(&|at, radius, out| world.sphere(at, radius, out), watch));
    let rival = Contender::new("parry3d", |watch| all(&|at, radius, out| scene.sphere(at.local, radius, out), watch));
    bench.race("sphere", PACE, ours, [rival])
}
