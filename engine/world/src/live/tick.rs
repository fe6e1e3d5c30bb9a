//! Animates live objects, runs their scripts and poses their meshes.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use landfall_archive::{ArchivedModel, Model, WHOLE_OBJECT};
use landfall_space::{BlockId, Heading, LiveId, LiveKind, Position, Sphere};

use super::block_lists::Slot;
use super::query::is_running;
use super::{Live, LiveObject, Residency};
use crate::objects::reach_of;
use crate::scripts::{Instance, NEAR_RANGE};
use crate::view::Visible;
use crate::{PosedMesh, Sound, World};

const FLASH_SECONDS: f32 = 0.3;
const FALL_SECONDS: f32 = 0.6;
/// The host need not move an object in every frame, so it counts as walking for this long after a move.
const WALK_PERSISTS_SECONDS: f64 = 0.1;

impl Live {
    /// Advances time by `elapsed`, and runs and poses the objects that are near the camera or in its view. The player's
    /// body is drawn where `player` says, which is `None` in the first person.
    pub fn tick(&mut self, world: &World, visible: &Visible, player: Option<(Position, Heading)>, elapsed: Duration) {
        self.output.meshes.clear();
        self.output.sounds.clear();
        self.output.emitting.clear();
        self.output.ticked.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        self.output.now += elapsed.as_secs_f64();

        for row in 0..self.resident.all().len() {
            let (block, slot) = self.resident.all()[row];
            if is_running(&world.buckets, block) {
                if self.output.ticked.last() != Some(&block) {
                    self.output.ticked.push(block);
                }
                self.tick_object(slot, world, visible, elapsed);
            }
        }
        if let (Some((position, heading)), Some(id)) = (player, self.player) {
            let slot = self.slots[&id];
            self.relocate(slot, position, Residency::Carried);
            self.at_mut(slot).heading = heading;
            self.tick_object(slot, world, visible, elapsed);
        }
    }

    /// The parts that were posed in this frame.
    pub fn meshes(&self) -> &[PosedMesh] {
        self.output.meshes.as_slice()
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> &[Sound] {
        &self.output.sounds
    }

    /// The blocks whose objects ran in this frame.
    pub fn ticked(&self) -> &[BlockId] {
        &self.output.ticked
    }

    pub(crate) fn emitting_count(&self) -> usize {
        self.output.emitting.len()
    }

    pub(crate) fn emitting<'a>(&'a self, world: &'a World, index: usize) -> Option<Instance<'a>> {
        instance(self.get(self.output.emitting[index])?, |id| self.get(id), world, self.output.now)
    }

    /// Runs an object and the item that it holds.
    fn tick_object(&mut self, slot: Slot, world: &World, visible: &Visible, elapsed: Duration) {
        let &LiveObject { position, model, holds, .. } = self.at(slot);
        let Some(reach) = world.assets.model(model).map(reach_of) else { return };
        // Twice the reach leaves room for what it holds.
        let is_seen = visible.sees(world, position.cell, Sphere::new(position.local, 2.0 * reach));
        let is_near = visible.camera().eye.relative_to(position.block()).distance(position.local) < NEAR_RANGE;
        if !is_seen && !is_near {
            return;
        }
        for slot in [slot].into_iter().chain(holds.map(|item| self.slots[&item])) {
            let (Self { objects, slots, output, .. }, slot) = (&mut *self, usize::from(slot));
            let Some(object) = &mut objects[slot] else { continue };
            let Some(model) = world.assets.model(object.model) else { continue };
            let state = &mut object.animation.state;
            state.advance(model, output.now, |choice| Sound::start(&mut output.sounds, choice, position));
            if is_near && state.is_emitting(model) {
                output.emitting.push(object.id);
            }
            animate(object, model, output.now, elapsed.as_secs_f64());
            let find = |id| objects[usize::from(*slots.get(&id)?)].as_ref();
            let seen = objects[slot].as_ref().filter(|_| is_seen);
            if let Some(instance) = seen.and_then(|object| instance(object, find, world, output.now)) {
                instance.draw(&mut output.meshes);
            }
        }
    }
}

fn animate(object: &mut LiveObject, model: &ArchivedModel, now: f64, elapsed: f64) {
    let animation = &mut object.animation;
    if std::mem::replace(&mut animation.last_position, object.position) != object.position {
        animation.moved_at = now;
    }
    let walks = matches!(object.kind, LiveKind::Player | LiveKind::Creature);
    let cycle = (model.poses.len() / model.parts.len().max(1)) as f64 / f64::from(Model::POSES_PER_SECOND);
    if !walks || now - animation.moved_at < WALK_PERSISTS_SECONDS {
        animation.played += elapsed;
    } else if animation.played > 0.0 {
        // A walker that has stopped finishes its stride, and then rests in the first pose.
        let played = animation.played % cycle + elapsed;
        animation.played = if played < cycle { played } else { 0.0 };
    }
}

fn instance<'a>(
    object: &'a LiveObject,
    find: impl Fn(LiveId) -> Option<&'a LiveObject>,
    world: &'a World,
    now: f64,
) -> Option<Instance<'a>> {
    let own = unheld_instance(object, world, now)?;
    let LiveKind::Item { holder } = object.kind else { return Some(own) };
    let holder = unheld_instance(find(holder)?, world, now)?;
    let placement = match holder.model.attachments.first() {
        Some(grip) => holder.frame_of(grip.part, 0.0) * grip.frame.affine(),
        None => {
            let at_its_side = Vec3::new(holder.model.body_size.radius, 0.0, holder.model.body_size.height / 2.0);
            holder.frame_of(WHOLE_OBJECT, 0.0) * Affine3A::from_translation(at_its_side)
        }
    };
    Some(Instance { cell: holder.cell, placement, ..own })
}

fn unheld_instance<'a>(object: &'a LiveObject, world: &'a World, now: f64) -> Option<Instance<'a>> {
    let (model, animation) = (world.assets.model(object.model)?, &object.animation);
    let since_struck = (now - animation.struck_at) as f32;
    let has_fallen = object.health.full > 0 && !object.is_alive();
    let fallen = if has_fallen { (since_struck / FALL_SECONDS).min(1.0).powi(2) } else { 0.0 };
    let rotation = object.heading.to_quat() * Quat::from_rotation_y(fallen * FRAC_PI_2);
    let origin = object.position.local + Vec3::Z * (fallen * model.body_size.radius / 2.0);
    let placement = Affine3A::from_rotation_translation(rotation, origin);
    let instance = Instance::new(model, &animation.state, object.position.cell, placement, now);
    Some(Instance { played: animation.played, luminosity: (1.0 - since_struck / FLASH_SECONDS).max(0.0), ..instance })
}
