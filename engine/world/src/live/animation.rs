//! How live objects look and sound: their animations, their scripts and their posed meshes.
//!
//! It only reads the [`Live`] objects, so the radar and targeting never wait for a pose.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use glam::{Affine3A, Quat, Vec3};
use landfall_archive::{ArchivedModel, Model, WHOLE_OBJECT};
use landfall_space::{BlockId, CellId, Heading, LiveKind, ModelId, Position, Sphere};

use super::block_lists::Slot;
use super::query::is_running;
use super::{Live, LiveObject};
use crate::live_id_map::OBJECTS_MAX;
use crate::objects::reach_of;
use crate::posed_mesh::{PosedLists, PosedMeshes};
use crate::scripts::{Emitting, NEAR_RANGE, PosedModel, SOUNDS_MAX, ScriptState};
use crate::view::Visible;
use crate::{PosedMesh, Sound, World};

/// Room for 240 human models, of 34 parts each, in view at once.
const MESHES_MAX: usize = 1 << 13;
const FLASH_SECONDS: f32 = 0.3;
const FALL_SECONDS: f32 = 0.6;
/// The host need not move an object in every frame, so it counts as walking for this long after a move.
const WALK_PERSISTS_SECONDS: f64 = 0.1;

/// One object as its last tick left it.
struct AnimationState {
    /// Tells the object from an earlier one in the same slot.
    spawn_number: u64,
    model: ModelId,
    script: ScriptState,
    health_left: u32,
    struck_at: f64,
    position: Position,
    moved_at: f64,
    /// Seconds into its animation, which for a walker runs only while it walks.
    played: f64,
    cell: CellId,
    placement: Affine3A,
}

impl AnimationState {
    fn new(object: &LiveObject, now: f64) -> Self {
        Self {
            spawn_number: object.spawn_number,
            model: object.model,
            script: ScriptState::new(u64::from(object.id.0) | 1 << 63, now - 2.0),
            health_left: object.health.left,
            struck_at: f64::NEG_INFINITY,
            position: object.position,
            moved_at: f64::NEG_INFINITY,
            played: 0.0,
            cell: object.position.cell,
            placement: Affine3A::IDENTITY,
        }
    }

    /// Notes what has happened to `object`, which is now at `position`, and plays `elapsed` seconds of its animation.
    fn advance(&mut self, object: &LiveObject, position: Position, model: &ArchivedModel, now: f64, elapsed: f64) {
        if std::mem::replace(&mut self.health_left, object.health.left) != object.health.left {
            self.struck_at = now;
        }
        if std::mem::replace(&mut self.position, position) != position {
            self.moved_at = now;
        }
        let walks = matches!(object.kind, LiveKind::Player | LiveKind::Creature);
        let cycle = (model.poses.len() / model.parts.len().max(1)) as f64 / f64::from(Model::POSES_PER_SECOND);
        if !walks || now - self.moved_at < WALK_PERSISTS_SECONDS {
            self.played += elapsed;
        } else if self.played > 0.0 {
            // A walker that has stopped finishes its stride, and then rests in the first pose.
            let played = self.played % cycle + elapsed;
            self.played = if played < cycle { played } else { 0.0 };
        }
    }

    /// Upright, or toppling if it has been killed.
    fn standing(&self, object: &LiveObject, heading: Heading, model: &ArchivedModel, now: f64) -> Affine3A {
        let has_fallen = object.health.full > 0 && !object.is_alive();
        let fallen = if has_fallen { ((now - self.struck_at) as f32 / FALL_SECONDS).min(1.0).powi(2) } else { 0.0 };
        let rotation = heading.to_quat() * Quat::from_rotation_y(fallen * FRAC_PI_2);
        let origin = self.position.local + Vec3::Z * (fallen * model.body_size.radius / 2.0);
        Affine3A::from_rotation_translation(rotation, origin)
    }

    fn posed<'a>(&'a self, model: &'a ArchivedModel, now: f64) -> PosedModel<'a> {
        let luminosity = (1.0 - (now - self.struck_at) as f32 / FLASH_SECONDS).max(0.0);
        PosedModel {
            played: self.played,
            luminosity,
            ..PosedModel::new(model, &self.script, self.cell, self.placement, now)
        }
    }
}

/// The animation of every live object, and what the last tick made of it.
pub struct LiveAnimation {
    /// Seconds for which the world has been running.
    now: f64,
    /// By the slot of the object.
    states: Vec<Option<AnimationState>>,
    meshes: PosedMeshes,
    sounds: Vec<Sound>,
    emitting: Vec<Emitting>,
    ticked: Vec<BlockId>,
}

impl Default for LiveAnimation {
    fn default() -> Self {
        Self {
            now: 0.0,
            states: Vec::with_capacity(OBJECTS_MAX),
            meshes: PosedMeshes::new(MESHES_MAX),
            sounds: Vec::with_capacity(SOUNDS_MAX),
            emitting: Vec::with_capacity(OBJECTS_MAX),
            ticked: Vec::with_capacity(OBJECTS_MAX),
        }
    }
}

/// What every object of one tick is run with.
#[derive(Clone, Copy)]
struct Tick<'a> {
    live: &'a Live,
    world: &'a World,
    visible: &'a Visible,
    elapsed: f64,
}

impl LiveAnimation {
    /// Advances time by `elapsed`, and runs and poses the objects that are near the camera or in its view. The player's
    /// body is drawn where `player` says, which is `None` in the first person.
    pub fn tick(
        &mut self,
        live: &Live,
        world: &World,
        visible: &Visible,
        player: Option<(Position, Heading)>,
        elapsed: Duration,
    ) {
        self.meshes.clear();
        self.sounds.clear();
        self.emitting.clear();
        self.ticked.clear();
        if !world.buckets.is_revealed() {
            return;
        }
        let tick = Tick { live, world, visible, elapsed: elapsed.as_secs_f64() };
        self.now += tick.elapsed;
        self.states.resize_with(live.objects.len(), || None);

        for &(block, slot) in live.resident.all().iter().filter(|(block, _)| is_running(&world.buckets, *block)) {
            if self.ticked.last() != Some(&block) {
                self.ticked.push(block);
            }
            self.tick_object(tick, slot, live.at(slot).position, live.at(slot).heading);
        }
        if let (Some((position, heading)), Some(id)) = (player, live.player) {
            self.tick_object(tick, live.slots[&id], position, heading);
        }
    }

    /// Runs an object and the item that it holds.
    fn tick_object(&mut self, tick: Tick<'_>, slot: Slot, position: Position, heading: Heading) {
        let Tick { live, world, visible, elapsed } = tick;
        let Some(reach) = world.assets.model(live.at(slot).model).map(reach_of) else { return };
        // Twice the reach leaves room for what it holds.
        let is_seen = visible.sees(world, position.cell, Sphere::new(position.local, 2.0 * reach));
        let eye = visible.view().camera().eye.relative_to(position.block());
        let is_near = eye.distance(position.local) < NEAR_RANGE;
        if !is_seen && !is_near {
            return;
        }
        let (now, mut hand) = (self.now, None);
        for slot in [slot].into_iter().chain(live.at(slot).holds.map(|item| live.slots[&item])) {
            let (object, state) = (live.at(slot), &mut self.states[usize::from(slot)]);
            let Some(model) = world.assets.model(object.model) else { continue };
            state.take_if(|state| state.spawn_number != object.spawn_number);
            let state = state.get_or_insert_with(|| AnimationState::new(object, now));
            state.script.advance(model, now, |choice| Sound::start(&mut self.sounds, choice, position));
            state.advance(object, position, model, now, elapsed);
            state.cell = position.cell;
            state.placement = hand.unwrap_or_else(|| state.standing(object, heading, model, now));

            let posed = state.posed(model, now);
            hand = object.holds.map(|_| hand_of(&posed));
            if is_near {
                self.emitting.extend(posed.emitting(slot.into(), world, visible));
            }
            if is_seen {
                posed.draw(&mut self.meshes);
            }
        }
    }

    /// The sounds that began in this frame.
    pub fn sounds(&self) -> &[Sound] {
        &self.sounds
    }

    /// The blocks whose objects ran in this frame.
    pub fn ticked(&self) -> &[BlockId] {
        &self.ticked
    }

    /// The nearby objects whose particles may be in view.
    pub(crate) fn emitting(&self) -> &[Emitting] {
        &self.emitting
    }

    /// The object that [`Emitting::object`] names.
    pub(crate) fn posed<'a>(&'a self, world: &'a World, object: u32) -> Option<PosedModel<'a>> {
        let state = self.states[object as usize].as_ref()?;
        Some(state.posed(world.assets.model(state.model)?, self.now))
    }
}

impl PosedLists for LiveAnimation {
    fn list_count(&self) -> usize {
        1
    }

    fn list(&self, _: usize) -> &[PosedMesh] {
        self.meshes.as_slice()
    }
}

/// Where an object holds its item: at its first attachment point, or else at its side.
fn hand_of(holder: &PosedModel) -> Affine3A {
    match holder.model.holding(landfall_space::HoldingLocation(1)) {
        Some(grip) => holder.frame_of(grip.part, 0.0) * grip.frame.affine(),
        None => {
            let at_its_side = Vec3::new(holder.model.body_size.radius, 0.0, holder.model.body_size.height / 2.0);
            holder.frame_of(WHOLE_OBJECT, 0.0) * Affine3A::from_translation(at_its_side)
        }
    }
}
