//! A frame of a crowd: every character advances its animation, moves over the ground, and is made ready to draw.
//!
//! Each side is timed up to what it would hand to its renderer. For the rival that is a matrix for each part. Ours is
//! two poses and a blend for each character, from which the vertex shader places the parts. Outside the timing, the
//! same sums on the CPU give our matrices, which must equal the rival's.

mod ecs;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use glam::{Affine3A, Quat, Vec2, Vec3};
use landfall_archive::{ArchivedMotionTable, AssetKey, Blob, Near};
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_jobs::{Executor, FRAME_TIME, read, write};
use landfall_space::*;
use landfall_world::test_world::{self, Layers};
use landfall_world::view::Visible;
use landfall_world::{Camera, Live, LivePoses, LiveTargets, Player, Plugins, PosedObject, Walk, World};

use crate::harness::{Bench, Contender, Pace, Stopwatch};

/// The game's human. The tests' world of people has one under the same ids.
const HUMAN: ModelId = ModelId(0x0200_0001);
const MOTIONS: MotionTableId = MotionTableId(0x0900_0001);
/// Its parts up to the head. The others are invisible until clothes fill them, so the rival is spared them.
const PARTS: usize = 17;
const BLOCK: BlockId = BlockId::new(0xA9, 0xB4).expect("it is on the map");
const CHARACTERS: u32 = 2000;
/// Each run plays this many frames untimed, so that the characters are out of step, and then as many timed.
const FRAMES: u32 = 30;
const PACE: Pace = Pace { turns: 10, runs_per_turn: 2, ..Pace::HOT };

struct Character {
    position: Position,
    rotation: Quat,
    /// It rises from each character to the next, which tells them apart among what is drawn.
    scale: f32,
    update: MotionUpdate,
}

/// The matrix of each part of each character, equal to another's within rounding.
struct PartMatrices(Vec<Affine3A>);

impl PartialEq for PartMatrices {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(one, other)| one.abs_diff_eq(*other, 0.005))
    }
}

impl fmt::Debug for PartMatrices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mean = self.0.iter().map(|matrix| Vec3::from(matrix.translation).as_dvec3()).sum::<glam::DVec3>();
        write!(formatter, "{} parts around {}", self.0.len(), mean / self.0.len() as f64)
    }
}

pub fn run(bench: &mut Bench, dats: Option<&Path>) -> Result<()> {
    let people = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/peopled-world");
    let builder = Builder::new(Arc::new(Dats::open(dats.unwrap_or(&people))?));
    // Bare ground, since the rival meets no walls.
    let terrain =
        test_world::build(&builder, BLOCK)?.with_context(|| format!("the world has no landblock {BLOCK}"))?.terrain;
    let (mut world, ground) = (World::default(), *terrain.ground);
    world.buckets.reveal();
    test_world::publish(&mut world, &Layers { terrain, near: Blob::new(&Near::default())? });
    let table_id = AssetKey::Motions(MOTIONS).into();
    world.assets.pin(table_id);
    test_world::fetch(&mut world, &builder, table_id)?;
    let motions =
        world.assets.blob(table_id).with_context(|| format!("the world has no motion table {MOTIONS}"))?.clone();
    let table = motions.motions().expect("it was built as a motion table");

    let crowd = crowd(|point| ground.height(point) - ground.water_depth(point));
    let (mut live, mut passes, mut plugins) = (Live::default(), Passes::new(), Plugins::default());
    let (mut visible, mut player) = (Visible::default(), Player::default());
    player.arrive(&world, Place::landblock(BLOCK), world.buckets.generation());
    let eye = Position { local: player.position().local + Vec3::Z * 200.0, ..player.position() };
    let camera = Camera { eye, forward: Vec3::new(0.0, 0.01, -1.0).normalize(), field_of_view: 1.0, aspect: 1.0 };
    test_world::find_visible(&mut visible, &world, &camera);
    let events = Vec::from_iter(crowd.iter().map(creation));

    let ours = Contender::new("ours", |watch| {
        live.receive((1..).map(LiveId).zip(&events), player.position(), &mut world);
        test_world::settle(&mut live, &mut world, &mut plugins, &builder, player.position())
            .expect("the files are readable");
        play(watch, || passes.run(&mut live, &world, &visible, &player));
        let mut objects = test_world::posed_objects(&passes.poses);
        objects.retain(|object| object.frames == table_id);
        objects.sort_by(|one, other| one.scale.total_cmp(&other.scale));
        PartMatrices(objects.iter().flat_map(|object| matrices(object, table)).collect())
    });
    let rival = Contender::new("bevy_ecs", |watch| {
        let mut crowd = ecs::Crowd::new(&crowd, motions.clone(), ground);
        play(watch, || crowd.frame());
        PartMatrices(crowd.matrices())
    });
    bench.race("pose-2000", PACE, ours, [rival])
}

/// The jobs that the engine's frame has for live objects. Like the rival, they may use every core.
struct Passes {
    executor: Executor,
    targets: LiveTargets,
    poses: LivePoses,
}

impl Passes {
    fn new() -> Self {
        let workers = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        Self { executor: Executor::new(workers), targets: LiveTargets::default(), poses: LivePoses::default() }
    }

    fn run(&mut self, live: &mut Live, world: &World, visible: &Visible, player: &Player) {
        let walk: &Walk = &live.begin_walk(world, player, FRAME_TIME, &mut self.targets, &mut self.poses);
        let frame = self.executor.run(|graph| {
            let (live, targets, poses) =
                (graph.resource(live), graph.resource(&mut self.targets), graph.resource(&mut self.poses));
            graph.for_each("find_targets", write(targets), read(live), |number, group, live| group.find(number, live));
            graph.for_each("walk_creatures", write(live), read(targets), move |number, group, targets| {
                group.walk(&targets.as_ref()[number], walk, world);
            });
            graph.job("find_nearest", write(live), move |live| live.end_walk(world));
            graph.for_each("live_objects", write(poses), read(live), move |number, group, live| {
                group.fill(number, live, world, visible, true);
            });
        });
        frame.expect("no job panics");
    }
}

/// Counts the mean time of a frame.
fn play(watch: &mut Stopwatch, mut frame: impl FnMut()) {
    (0..FRAMES).for_each(|_| frame());
    let start = Instant::now();
    (0..FRAMES).for_each(|_| frame());
    watch.add(start.elapsed() / FRAMES);
}

/// People who walk, run, sidestep and turn, each at a speed of their own.
fn crowd(height: impl Fn(Vec2) -> f32) -> Vec<Character> {
    let mut rng = fastrand::Rng::with_seed(2000);
    let character = |number: u32| {
        let (point, speed) = (Vec2::new(rng.f32(), rng.f32()) * 60.0 + 66.0, 0.7 + 0.6 * rng.f32());
        let mut update = MotionUpdate::in_stance(MotionCommand::NON_COMBAT);
        match number % 6 {
            0 | 1 => update.forward = Some(MotionCommand::WALK_FORWARD.at(speed)),
            2 | 3 => update.forward = Some(MotionCommand::RUN_FORWARD.at(speed)),
            4 => update.sidestep = Some(MotionCommand::SIDESTEP_RIGHT.at(speed)),
            _ => update.turn = Some(MotionCommand::TURN_RIGHT.at(speed)),
        }
        let position = Position::outdoors(BLOCK, point.extend(height(point))).expect("it is on the map");
        Character {
            position,
            rotation: Heading(rng.f32() * 360.0).to_quat(),
            scale: 0.9 + number as f32 * 1e-4,
            update,
        }
    };
    (0..CHARACTERS).map(character).collect()
}

fn creation(&Character { position, rotation, scale, ref update }: &Character) -> ObjectEvent {
    let description = ObjectDescription {
        kind: LiveKind::Creature,
        name: "Someone".into(),
        model: HUMAN,
        motions: MOTIONS,
        sounds: SoundTableId(0),
        scripts: ScriptTableId(0),
        scale,
        translucency: 0.0,
        is_attackable: false,
        default_effect: EffectRequest::default(),
    };
    ObjectEvent::Create(Arc::new(NewObject {
        description,
        appearance: None,
        whereabouts: Whereabouts::Standing { position, rotation },
        placement: PlacementId(0),
        state: ObjectState::GRAVITY,
        movement: Some(Movement::Steady { update: update.clone(), facing: None }),
    }))
}

/// What the vertex shader makes of an object.
fn matrices(object: &PosedObject, table: &ArchivedMotionTable) -> impl Iterator<Item = Affine3A> {
    let whole = Affine3A::from_scale_rotation_translation(Vec3::splat(object.scale), object.rotation, object.origin);
    let parts = (0..PARTS).map_while(|part| object.pose.part(&table.frames, part));
    parts.map(move |(rotation, origin)| whole * Affine3A::from_rotation_translation(rotation, origin))
}
