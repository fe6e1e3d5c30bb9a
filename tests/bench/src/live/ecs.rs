//! The crowd in bevy_ecs: an entity for each character, with a child for each part, and systems that use every core.
//!
//! It plays clips with our motion player. Its hierarchy is one level deep, so each part reads its parent directly and
//! no tree is walked.

use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPool};
use glam::{Affine3A, Quat, Vec3};
use landfall_archive::{ArchivedMotionTable, Asset, Blob, PoseBlend};
use landfall_jobs::FRAME_TIME;
use landfall_space::terrain::Heightfield;
use landfall_world::motion::{MotionPlayer, MotionQueue, Playhead, Travel};

use super::{Character, PARTS};

#[derive(Resource)]
struct Shared {
    motions: Blob<Asset>,
    ground: Heightfield,
}

impl Shared {
    fn table(&self) -> &ArchivedMotionTable {
        self.motions.motions().expect("it was built as a motion table")
    }
}

#[derive(Component, Default)]
struct Transform {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Transform {
    fn affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

#[derive(Component, Default)]
struct GlobalTransform(Affine3A);

#[derive(Component)]
struct Animation {
    playhead: Playhead,
    lead: Travel,
}

#[derive(Component)]
struct Queue(MotionQueue);

#[derive(Component, Default)]
struct Pose(PoseBlend);

#[derive(Component)]
struct Part(usize);

pub struct Crowd {
    world: World,
    schedule: Schedule,
    parts: Vec<Entity>,
}

impl Crowd {
    pub fn new(characters: &[Character], motions: Blob<Asset>, ground: Heightfield) -> Self {
        ComputeTaskPool::get_or_init(TaskPool::new);
        let (mut world, mut parts, shared) = (World::new(), Vec::new(), Shared { motions, ground });
        for Character { position, rotation, scale, update } in characters {
            let (mut playhead, mut queue) = Default::default();
            let mut player = MotionPlayer { table: shared.table(), playhead: &mut playhead, queue: &mut queue };
            player.start();
            player.update(update);
            player.discard_links();
            let transform = Transform { translation: position.local, rotation: *rotation, scale: Vec3::splat(*scale) };
            let animation = Animation { playhead, lead: playhead.lead(shared.table()) };
            let root =
                world.spawn((transform, GlobalTransform::default(), animation, Queue(queue), Pose::default())).id();
            parts.extend((0..PARTS).map(|part| {
                let transform = Transform { scale: Vec3::ONE, ..Transform::default() };
                world.spawn((Part(part), transform, GlobalTransform::default(), ChildOf(root))).id()
            }));
        }
        world.insert_resource(shared);
        let mut schedule = Schedule::default();
        schedule.add_systems((move_characters, animate_parts, propagate).chain());
        Self { world, schedule, parts }
    }

    pub fn frame(&mut self) {
        self.schedule.run(&mut self.world);
    }

    pub fn matrices(&self) -> Vec<Affine3A> {
        self.parts.iter().filter_map(|&part| self.world.get::<GlobalTransform>(part)).map(|global| global.0).collect()
    }
}

fn move_characters(
    shared: Res<Shared>,
    mut characters: Query<(&mut Animation, &mut Queue, &mut Pose, &mut Transform, &mut GlobalTransform)>,
) {
    let (table, ground) = (shared.table(), &shared.ground);
    characters.par_iter_mut().for_each(|(mut animation, mut queue, mut pose, mut transform, mut global)| {
        let Animation { playhead, lead } = &mut *animation;
        let steps = MotionPlayer { table, playhead, queue: &mut queue.0 }.advance(FRAME_TIME.as_secs_f32(), |_| {});
        let before = std::mem::replace(lead, playhead.lead(table));
        let Transform { translation, rotation, scale } = &mut *transform;
        let point = (*translation + *rotation * (steps.by + lead.by - before.by) * *scale).truncate();
        *translation = point.extend(ground.height(point) - ground.water_depth(point));
        *rotation = (*rotation * before.turn.conjugate() * steps.turn * lead.turn).normalize();
        (pose.0, global.0) = (playhead.pose(table).unwrap_or_default(), transform.affine());
    });
}

fn animate_parts(shared: Res<Shared>, poses: Query<&Pose>, mut parts: Query<(&Part, &ChildOf, &mut Transform)>) {
    let frames = &*shared.table().frames;
    parts.par_iter_mut().for_each(|(part, child_of, mut transform)| {
        if let Some(frame) = poses.get(child_of.parent()).ok().and_then(|pose| pose.0.part(frames, part.0)) {
            (transform.rotation, transform.translation) = frame;
        }
    });
}

fn propagate(
    parents: Query<&GlobalTransform, Without<ChildOf>>,
    mut parts: Query<(&ChildOf, &Transform, &mut GlobalTransform)>,
) {
    parts.par_iter_mut().for_each(|(child_of, transform, mut global)| {
        if let Ok(parent) = parents.get(child_of.parent()) {
            global.0 = parent.0 * transform.affine();
        }
    });
}
