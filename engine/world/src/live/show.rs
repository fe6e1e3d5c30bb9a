//! How live objects look and sound.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use landfall_archive::{ArchivedModel, Model, WHOLE_OBJECT};
use landfall_space::{BlockId, Heading, Position, Sphere};

use super::query::is_running;
use super::roster::Slot;
use super::{Live, LiveId, LiveKind, LiveObject, OBJECTS_MAX, Residency};
use crate::figure::PosedMeshes;
use crate::scripts::{Actor, NEAR_RANGE, Performance, SOUNDS_MAX, reach_of, ready_model};
use crate::view::Visible;
use crate::{PosedMesh, Sound, World};

/// Room for 240 human models, of 34 parts each, in view at once.
const FIGURES_MAX: usize = 1 << 13;
const FLASH_SECONDS: f32 = 0.3;
const FALL_SECONDS: f32 = 0.6;
/// Moves come with the host's steps, which need not be every frame.
const WALK_PERSISTS_SECONDS: f64 = 0.1;

/// The part of an object's state that only shows.
pub(super) struct Bearing {
    performance: Performance,
    pub struck_at: f64,
    /// Where it was last seen, and when it was last seen to have moved.
    seen_at: Position,
    moved_at: f64,
    /// Seconds into its animation, which for a walker runs only while it walks.
    played: f64,
}

impl Bearing {
    pub fn new(id: LiveId, seen_at: Position, now: f64) -> Self {
        let performance = Performance::new(u64::from(id.0) | 1 << 63, now - 2.0);
        Self { performance, struck_at: f64::NEG_INFINITY, seen_at, moved_at: f64::NEG_INFINITY, played: 0.0 }
    }
}

/// What the last tick produced.
pub(super) struct Shown {
    /// Seconds for which the world has been running.
    pub now: f64,
    figures: PosedMeshes,
    sounds: Vec<Sound>,
    emitting: Vec<LiveId>,
    ticked: Vec<BlockId>,
}

impl Default for Shown {
    fn default() -> Self {
        Self {
            now: 0.0,
            figures: PosedMeshes::new(FIGURES_MAX),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(OBJECTS_MAX),
            ticked: Vec::with_capacity(OBJECTS_MAX),
        }
    }
}

impl Live {
    /// Lets `elapsed` pass, and runs and poses what is near the camera or in its view. The player's body is drawn
    /// where `player` says, which is `None` in the first person.
    pub fn tick(&mut self, world: &World, visible: &Visible, player: Option<(Position, Heading)>, elapsed: Duration) {
        self.shown.figures.clear();
        self.shown.sounds.clear();
        self.shown.emitting.clear();
        self.shown.ticked.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        self.shown.now += elapsed.as_secs_f64();

        for row in 0..self.resident.all().len() {
            let (block, slot) = self.resident.all()[row];
            if is_running(&world.buckets, block) {
                if self.shown.ticked.last() != Some(&block) {
                    self.shown.ticked.push(block);
                }
                self.show(slot, world, visible, elapsed);
            }
        }
        if let (Some((position, heading)), Some(id)) = (player, self.player) {
            let slot = self.slots[&id];
            self.file(slot, position, Residency::Carried);
            self.at_mut(slot).heading = heading;
            self.show(slot, world, visible, elapsed);
        }
    }

    /// The parts that were posed in this frame.
    pub fn meshes(&self) -> &[PosedMesh] {
        self.shown.figures.as_slice()
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> &[Sound] {
        &self.shown.sounds
    }

    /// The blocks whose objects ran in this frame.
    pub fn ticked(&self) -> &[BlockId] {
        &self.shown.ticked
    }

    pub(crate) fn emitting_count(&self) -> usize {
        self.shown.emitting.len()
    }

    pub(crate) fn emitting<'a>(&'a self, world: &'a World, index: usize) -> Option<Actor<'a>> {
        actor(self.get(self.shown.emitting[index])?, |id| self.get(id), world, self.shown.now)
    }

    /// Runs an object and the item that it holds.
    fn show(&mut self, slot: Slot, world: &World, visible: &Visible, elapsed: Duration) {
        let &LiveObject { position, model, holds, .. } = self.at(slot);
        let Some(reach) = ready_model(&world.assets, model).map(reach_of) else { return };
        // Twice the reach leaves room for what it holds.
        let is_seen = visible.sees(world, position.cell, Sphere::new(position.local, 2.0 * reach));
        let is_near = visible.camera().eye.relative_to(position.block()).distance(position.local) < NEAR_RANGE;
        if !is_seen && !is_near {
            return;
        }
        for slot in [slot].into_iter().chain(holds.map(|item| self.slots[&item])) {
            let (Self { objects, slots, shown, .. }, slot) = (&mut *self, usize::from(slot));
            let Some(object) = &mut objects[slot] else { continue };
            let Some(model) = ready_model(&world.assets, object.model) else { continue };
            let performance = &mut object.bearing.performance;
            performance.advance(model, shown.now, |choice| Sound::start(&mut shown.sounds, choice, position));
            if is_near && performance.is_emitting(model) {
                shown.emitting.push(object.id);
            }
            animate(object, model, shown.now, elapsed.as_secs_f64());
            let find = |id| objects[usize::from(*slots.get(&id)?)].as_ref();
            let seen = objects[slot].as_ref().filter(|_| is_seen);
            if let Some(actor) = seen.and_then(|object| actor(object, find, world, shown.now)) {
                actor.draw(&mut shown.figures);
            }
        }
    }
}

fn animate(object: &mut LiveObject, model: &ArchivedModel, now: f64, elapsed: f64) {
    let bearing = &mut object.bearing;
    if std::mem::replace(&mut bearing.seen_at, object.position) != object.position {
        bearing.moved_at = now;
    }
    let walks = matches!(object.kind, LiveKind::Player | LiveKind::Creature);
    let cycle = (model.poses.len() / model.parts.len().max(1)) as f64 / f64::from(Model::POSES_PER_SECOND);
    if !walks || now - bearing.moved_at < WALK_PERSISTS_SECONDS {
        bearing.played += elapsed;
    } else if bearing.played > 0.0 {
        // A walker that has stopped finishes its stride, and then rests in the first pose.
        let played = bearing.played % cycle + elapsed;
        bearing.played = if played < cycle { played } else { 0.0 };
    }
}

fn actor<'a>(
    object: &'a LiveObject,
    find: impl Fn(LiveId) -> Option<&'a LiveObject>,
    world: &'a World,
    now: f64,
) -> Option<Actor<'a>> {
    let own = standing_alone(object, world, now)?;
    let LiveKind::Item { holder } = object.kind else { return Some(own) };
    let holder = standing_alone(find(holder)?, world, now)?;
    let placement = match holder.model.attachments.first() {
        Some(grip) => holder.frame_of(grip.part, 0.0) * grip.frame.affine(),
        None => {
            let at_its_side = Vec3::new(holder.model.body_size.radius, 0.0, holder.model.body_size.height / 2.0);
            holder.frame_of(WHOLE_OBJECT, 0.0) * Affine3A::from_translation(at_its_side)
        }
    };
    Some(Actor { cell: holder.cell, placement, ..own })
}

fn standing_alone<'a>(object: &'a LiveObject, world: &'a World, now: f64) -> Option<Actor<'a>> {
    let (model, bearing) = (ready_model(&world.assets, object.model)?, &object.bearing);
    let since_struck = (now - bearing.struck_at) as f32;
    let has_fallen = object.health.full > 0 && !object.is_standing();
    let fallen = if has_fallen { (since_struck / FALL_SECONDS).min(1.0).powi(2) } else { 0.0 };
    let rotation = object.heading.to_quat() * Quat::from_rotation_y(fallen * FRAC_PI_2);
    let origin = object.position.local + Vec3::Z * (fallen * model.body_size.radius / 2.0);
    let placement = Affine3A::from_rotation_translation(rotation, origin);
    let actor = Actor::new(model, &bearing.performance, object.position.cell, placement, now);
    Some(Actor { played: bearing.played, luminosity: (1.0 - since_struck / FLASH_SECONDS).max(0.0), ..actor })
}
