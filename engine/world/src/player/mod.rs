//! The player: a body that walks or flies in fixed steps, and the camera that follows it between them.

mod arrival;
mod character;
mod controls;
mod flight;
mod order;
#[cfg(test)]
mod tests;
mod third_person;
mod walker;

use std::time::Duration;

use arrayvec::ArrayVec;
use glam::Vec3;
use landfall_archive::Generation;
use landfall_space::{Abilities, Heading, LiveId, Movement, MovementKeys, Place, PlayerReport, Position, RUN_PACE};

pub(crate) use character::{CHEST, CharacterQuery, KNEE, STEP_DOWN, offset_by};
use character::{HEIGHT, RADIUS, STEP_UP_POLYGONS};
pub use controls::{Aim, BodyMotion, Controls, Gait, Viewpoint};
use order::Order;
use walker::{Motion, STEP_SECONDS, STEP_TESTS_MAX, Walker};

use crate::collision::TestLimit;
use crate::{Body, Camera, Obstacles, SolidPart, World};

/// 120 steps a second, so two in a frame at 60 Hz. A running player moves a third of the body's radius in each.
const STEP: Duration = Duration::from_nanos(8_333_333);
/// Time beyond this in one frame is dropped, so that a stall is not followed by a long frame of catching up.
const ELAPSED_MAX: Duration = Duration::from_millis(250);
/// Short of straight up, where a camera has no right or left.
const PITCH_MAX: f32 = 89.0;
const EYE_HEIGHT: f32 = 1.6;
/// How fast the eye catches up after the feet have climbed a step, in metres a second.
const EYE_RISE: f32 = 4.0;
/// How far the body may overlap a door and still count as outside it, in metres.
const OVERLAP_MAX: f32 = 0.02;

/// A jump as it leaves the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jump {
    pub power: f32,
    /// To the right, forwards and upwards, in metres a second.
    pub velocity: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Nowhere,
    /// The place's block was not ready.
    Waiting(Generation, Place),
    Placed(Generation, Walker),
}

/// By default the player has no position yet.
#[derive(Clone, Debug, Default)]
pub struct Player {
    state: State,
    abilities: Abilities,
    order: Option<Order>,
    /// The keys that were held in the latest update, and what the body did.
    keys: MovementKeys,
    motion: BodyMotion,
    last_jump: Option<Jump>,
    /// The shut doors and the like that were near in the latest update. The camera stops at them.
    barriers: ArrayVec<SolidPart, { Obstacles::SHAPES_MAX }>,
    heading: Heading,
    pitch: f32,
    /// Time that has passed but is less than a step.
    accumulator: Duration,
    /// Kept until the next step, since a short frame may have no step.
    jump_power: Option<f32>,
    /// How far the eye is below its height after climbing a step.
    eye_lag: f32,
    /// How the eye moved in the last step.
    last_move: Vec3,
}

impl Player {
    /// How far from the player a [`Body`] can matter in one frame, in metres.
    pub const BODY_RANGE: f32 = 8.0;
    /// How far from the feet a door or the like is looked for: as far as the third-person eye can be.
    pub(crate) const BARRIER_RANGE: f32 = *Viewpoint::DISTANCES.end() + EYE_HEIGHT;

    /// Puts the player at `place`, or at the nearest spot with room. If its block is not ready, that happens in the
    /// first update in which it is.
    pub fn arrive(&mut self, world: &World, place: Place, generation: Generation) {
        *self = Self { abilities: self.abilities, heading: place.heading, ..Self::default() };
        self.put_at(world, place, generation);
    }

    fn put_at(&mut self, world: &World, place: Place, generation: Generation) {
        self.state = match arrival::find_spot(world, place) {
            Some(spot) => State::Placed(generation, Walker::at(spot)),
            None => State::Waiting(generation, place),
        };
        (self.last_move, self.eye_lag) = (Vec3::ZERO, 0.0);
    }

    /// The generation of the last arrival.
    pub fn generation(&self) -> Option<Generation> {
        match self.state {
            State::Nowhere => None,
            State::Waiting(generation, _) | State::Placed(generation, _) => Some(generation),
        }
    }

    /// The feet after the last step. Before the first arrival, the corner of the map.
    pub fn position(&self) -> Position {
        match self.state {
            State::Nowhere => Position::default(),
            State::Waiting(_, place) => place.position(0.0),
            State::Placed(_, walker) => walker.feet,
        }
    }

    pub fn heading(&self) -> Heading {
        self.heading
    }

    /// In degrees above level.
    pub fn pitch(&self) -> f32 {
        self.pitch
    }

    pub fn set_abilities(&mut self, abilities: Abilities) {
        self.abilities = abilities;
    }

    /// Puts the player where the host has them, without a portal. They go on looking the same way.
    pub fn correct(&mut self, world: &World, place: Place) {
        if let Some(generation) = self.generation() {
            self.put_at(world, place, generation);
        }
    }

    /// Goes or turns as a host has ordered, until that is done or a key is pressed. Other movements end the order.
    pub fn obey(&mut self, movement: &Movement) {
        self.order = Order::of(movement);
    }

    /// The object that the present order is about. Give its position to [`Self::aim_order_at`] before each update.
    pub fn order_target(&self) -> Option<LiveId> {
        self.order?.target
    }

    pub fn aim_order_at(&mut self, target: Position, radius: f32) {
        let feet = self.position();
        self.order.iter_mut().for_each(|order| order.aim_at(feet, target, radius));
    }

    /// What a host is told in every frame. `None` until the player has a place.
    pub fn report(&self) -> Option<PlayerReport> {
        let State::Placed(_, walker) = self.state else { return None };
        let is_on_ground = matches!(walker.motion, Motion::Standing | Motion::Trapped);
        Some(PlayerReport { place: Place::new(walker.feet, self.heading), is_on_ground, keys: self.keys })
    }

    /// The jump that began in the latest update.
    pub fn last_jump(&self) -> Option<Jump> {
        self.last_jump
    }

    pub fn motion(&self) -> BodyMotion {
        let is_falling = matches!(self.state, State::Placed(_, Walker { motion: Motion::Airborne(_), .. }));
        BodyMotion { is_falling, ..self.motion }
    }

    /// Whether the body overlaps these parts, as when a door has closed on it.
    pub fn is_inside(&self, world: &World, parts: &[SolidPart]) -> bool {
        let (feet, limit) = (self.position(), TestLimit::new(STEP_TESTS_MAX));
        let contact = CharacterQuery::among_parts_alone(world, feet, parts, &limit).contact(feet.local);
        contact.is_some_and(|contact| contact.depth > OVERLAP_MAX)
    }

    /// Turns at once, and moves by as many whole steps as `elapsed` completes. During a teleport it does neither.
    /// `obstacles` are those that [`Live::obstacles`](crate::Live::obstacles) finds.
    pub fn update(&mut self, world: &World, obstacles: &Obstacles, controls: &Controls, elapsed: Duration) {
        self.last_jump = None;
        if !world.buckets.is_revealed() || self.generation() != Some(world.buckets.generation()) {
            return;
        }
        if let State::Waiting(generation, place) = self.state {
            self.put_at(world, place, generation);
        }
        let State::Placed(generation, mut walker) = self.state else { return };
        let elapsed = elapsed.min(ELAPSED_MAX);
        let controls = self.steer(controls.in_range(), elapsed.as_secs_f32());
        self.jump_power = controls.jump.or(self.jump_power);
        self.accumulator += elapsed;
        self.barriers =
            obstacles.shapes.iter().chain(&obstacles.entered).take(Obstacles::SHAPES_MAX).copied().collect();

        let (own_velocity, forward) = (controls.velocity(&self.abilities), self.heading.forward());
        let to_world = |own: Vec3| forward.cross(Vec3::Z) * own.x + forward * own.y + Vec3::Z * own.z;
        while let Some(rest) = self.accumulator.checked_sub(STEP) {
            self.accumulator = rest;
            let (before, jump) = (walker, self.jump_power.take().map(|power| self.jump(power, own_velocity)));
            let velocity = to_world(own_velocity);
            match controls.gait {
                Gait::Fly(_) => flight::fly(&mut walker, world, velocity * STEP_SECONDS),
                Gait::FlyWithCollision(_) => {
                    flight::fly_with_collision(&mut walker, world, obstacles, velocity * STEP_SECONDS)
                }
                Gait::Walk | Gait::Run => {
                    walker.step(world, obstacles, velocity, jump.map(|jump| to_world(jump.velocity)));
                    let has_left_ground = before.motion == Motion::Standing && walker.motion != Motion::Standing;
                    self.last_jump = jump.filter(|_| has_left_ground).or(self.last_jump);
                }
            }
            let moved = walker.feet.relative_to(before.feet.block()) - before.feet.local;
            // No walkable slope rises by more than 1.13 for each metre, so anything more was a step.
            let is_step = walker.motion == Motion::Standing && moved.z > 1.2 * moved.truncate().length();
            let climbed = if is_step { moved.z } else { 0.0 };
            let eye_lag = (self.eye_lag + climbed - EYE_RISE * STEP_SECONDS).clamp(0.0, STEP_UP_POLYGONS);
            (self.last_move, self.eye_lag) = (moved - Vec3::Z * (eye_lag - self.eye_lag), eye_lag);
        }
        self.state = State::Placed(generation, walker);
    }

    /// Turns for `seconds`, and returns the controls that move the body: the player's own, or those of an order.
    fn steer(&mut self, held: Controls, seconds: f32) -> Controls {
        self.heading = Heading::from_degrees(held.heading.applied_to(self.heading.degrees()));
        self.pitch = held.pitch.applied_to(self.pitch).clamp(-PITCH_MAX, PITCH_MAX);
        // A server takes a report of keys for the end of its order, so only real ones are reported.
        self.keys = held.keys();
        let (feet, order) = (self.position(), self.order.as_mut().filter(|_| !held.is_active()));
        let ordered = order.and_then(|order| order.controls(feet, self.heading, &self.abilities, seconds));
        self.order = self.order.filter(|_| ordered.is_some());
        let controls = ordered.unwrap_or(held);
        self.motion = controls.motion(&self.abilities);
        self.heading = self.heading.turned(controls.turn_rate(&self.abilities) * seconds);
        controls
    }

    /// No jump is faster over the ground than a run straight ahead.
    fn jump(&self, power: f32, velocity: Vec3) -> Jump {
        let level = velocity.clamp_length_max(self.abilities.run_speed() * RUN_PACE);
        Jump { power, velocity: level.with_z(self.abilities.jump_speed(power)) }
    }

    /// The feet as they are to be drawn, between the last two steps.
    pub fn interpolated_position(&self) -> Position {
        let ahead = 1.0 - self.accumulator.as_secs_f32() / STEP_SECONDS;
        offset_by(self.position(), -self.last_move * ahead - Vec3::Z * self.eye_lag)
    }

    /// `field_of_view` is vertical and in radians, and `aspect` is width over height.
    pub fn camera(&self, world: &World, viewpoint: Viewpoint, field_of_view: f32, aspect: f32) -> Camera {
        let (rise, level) = libm::sincosf(self.pitch.to_radians());
        let forward = self.heading.forward() * level + Vec3::Z * rise;
        let head = offset_by(self.interpolated_position(), Vec3::Z * EYE_HEIGHT);
        let found = match self.state {
            State::Placed(_, Walker { motion: Motion::Flying, .. }) => world.locate(head),
            _ => world.follow(head),
        };
        let mut camera = Camera { eye: found.unwrap_or(head), forward, field_of_view, aspect };
        if let Viewpoint::ThirdPerson { distance } = viewpoint {
            camera.eye = third_person::eye(world, &camera, distance, &self.barriers);
        }
        camera
    }

    /// Whether the player's own body is drawn. It is not in the first person, nor when a wall pushes the eye into it.
    pub fn shows_body(&self, camera: &Camera) -> bool {
        let body = Body { id: LiveId(0), feet: self.interpolated_position(), radius: RADIUS, height: HEIGHT };
        !body.contains(camera.eye, Camera::SIDE_CLEARANCE)
    }
}
