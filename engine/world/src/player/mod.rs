//! The player: a body that walks or flies in fixed steps, and the camera that follows it between them.

mod arrival;
mod character;
mod controls;
#[cfg(test)]
mod tests;
mod walker;

use std::time::Duration;

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3};
use landfall_archive::Generation;
use landfall_space::{BLOCK_SIDE, BlockId, Heading, Place, Position};

use character::{KNEE, STEP_UP, offset_by};
pub use controls::{Aim, Controls, Gait, Viewpoint};
use walker::{Motion, STEP_SECONDS, Walker};

use crate::collision::TestLimit;
use crate::{Body, Camera, Ray, World};

/// 120 steps a second, so two in a frame at 60 Hz. A running player moves a third of the body's radius in each.
const STEP: Duration = Duration::from_nanos(8_333_333);
/// Time beyond this in one frame is dropped, so that a stall is not followed by a long frame of catching up.
const ELAPSED_MAX: Duration = Duration::from_millis(250);
/// The most creatures that fit within the distance that the player can run in one frame.
const BODIES_MAX: usize = 32;
/// Short of straight up, where a camera has no right or left.
const PITCH_MAX: f32 = 89.0;
/// The height at which a flier stops, in metres. Up to it a position is exact to a millimetre.
const CEILING: f32 = 8192.0;
const EYE_HEIGHT: f32 = 1.6;
/// How fast the eye catches up after the feet have climbed a step, in metres a second.
const EYE_RISE: f32 = 4.0;
/// How far behind the head a third-person eye is, and how far it keeps from walls, in metres.
const BOOM: f32 = 4.0;
const BOOM_CLEARANCE: f32 = 0.25;
/// The most collision tests in placing that eye.
const BOOM_TESTS_MAX: u32 = 4096;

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
    heading: Heading,
    pitch: f32,
    /// Time that has passed but is less than a step.
    accumulator: Duration,
    /// Kept until the next step, since a short frame may have no step.
    wants_jump: bool,
    /// How far the eye is below its height after climbing a step.
    eye_lag: f32,
    /// How the eye moved in the last step.
    last_move: Vec3,
}

impl Player {
    /// How far from the player a [`Body`] can matter in one frame, in metres.
    pub const BODY_RANGE: f32 = 8.0;

    /// Puts the player at `place`, or at the nearest spot with room. If its block is not ready, that happens in the
    /// first update in which it is.
    pub fn arrive(&mut self, world: &World, place: Place, generation: Generation) {
        let state = match arrival::find_spot(world, place) {
            Some(spot) => State::Placed(generation, Walker::at(spot)),
            None => State::Waiting(generation, place),
        };
        *self = Self { state, heading: place.heading, ..Self::default() };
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

    /// Turns at once, and moves by as many whole steps as `elapsed` completes. During a teleport it does neither.
    /// `bodies` are the live bodies within [`Self::BODY_RANGE`], which block the way.
    pub fn update(
        &mut self,
        world: &World,
        bodies: impl IntoIterator<Item = Body>,
        controls: &Controls,
        elapsed: Duration,
    ) {
        if !world.buckets.is_revealed() || self.generation() != Some(world.buckets.generation()) {
            return;
        }
        if let State::Waiting(generation, place) = self.state {
            self.arrive(world, place, generation);
        }
        let State::Placed(_, walker) = &mut self.state else { return };
        self.heading = Heading::from_degrees(controls.heading.applied_to(self.heading.degrees()));
        self.pitch = controls.pitch.applied_to(self.pitch).clamp(-PITCH_MAX, PITCH_MAX);
        self.wants_jump |= controls.jump;
        self.accumulator += elapsed.min(ELAPSED_MAX);

        let bodies: ArrayVec<Body, BODIES_MAX> = bodies.into_iter().take(BODIES_MAX).collect();
        let velocity = controls.velocity(self.heading);
        while let Some(rest) = self.accumulator.checked_sub(STEP) {
            self.accumulator = rest;
            let (before, jump) = (*walker, std::mem::take(&mut self.wants_jump));
            match controls.gait {
                Gait::Fly(_) => fly(walker, world, velocity * STEP_SECONDS),
                Gait::Walk | Gait::Run => walker.step(world, &bodies, velocity, jump),
            }
            let moved = walker.feet.relative_to(before.feet.block()) - before.feet.local;
            // No walkable slope rises by more than 1.13 for each metre, so anything more was a step.
            let is_step = walker.motion == Motion::Standing && moved.z > 1.2 * moved.truncate().length();
            let climbed = if is_step { moved.z } else { 0.0 };
            let eye_lag = (self.eye_lag + climbed - EYE_RISE * STEP_SECONDS).clamp(0.0, STEP_UP);
            (self.last_move, self.eye_lag) = (moved - Vec3::Z * (eye_lag - self.eye_lag), eye_lag);
        }
    }

    /// The feet as they are to be drawn, between the last two steps.
    pub fn interpolated_position(&self) -> Position {
        let ahead = 1.0 - self.accumulator.as_secs_f32() / STEP_SECONDS;
        offset_by(self.position(), -self.last_move * ahead - Vec3::Z * self.eye_lag)
    }

    /// `field_of_view` is vertical and in radians, and `aspect` is width over height.
    pub fn camera(&self, world: &World, viewpoint: Viewpoint, field_of_view: f32, aspect: f32) -> Camera {
        let (rise, level) = self.pitch.to_radians().sin_cos();
        let forward = self.heading.forward() * level + Vec3::Z * rise;
        let head = offset_by(self.interpolated_position(), Vec3::Z * EYE_HEIGHT);
        let found = match self.state {
            State::Placed(_, Walker { motion: Motion::Flying, .. }) => world.locate(head),
            _ => world.follow(head),
        };
        let mut camera = Camera { eye: found.unwrap_or(head), forward, field_of_view, aspect };
        if viewpoint == Viewpoint::ThirdPerson {
            camera.eye = third_person_eye(world, &camera);
        }
        camera
    }
}

/// The third-person eye: as far behind the head as a cone of five rays finds room.
fn third_person_eye(world: &World, camera: &Camera) -> Position {
    let back = Ray { from: camera.eye, direction: -camera.forward, length: BOOM + BOOM_CLEARANCE };
    let sides = [Vec3::ZERO, camera.right(), -camera.right(), camera.up(), -camera.up()];
    let limit = TestLimit::new(BOOM_TESTS_MAX);
    let room = sides.into_iter().fold(back.length, |length, side| {
        let direction = (back.direction * BOOM + side * BOOM_CLEARANCE).normalize();
        world.ray_within(Ray { direction, length, ..back }, &limit).map_or(length, |hit| hit.distance)
    });
    world.end_of(Ray { length: (room - BOOM_CLEARANCE).max(0.0), ..back })
}

/// Moves through everything, as far as the edge of the map, or of the dungeon that the flier is sealed in.
fn fly(walker: &mut Walker, world: &World, by: Vec3) {
    let mut feet = offset_by(walker.feet, by);
    if !feet.cell.is_indoors() {
        let corner = BlockId::default().offset_from(feet.block()).truncate();
        // A centimetre is more than the rounding of a coordinate as large as the map.
        let level = feet.local.truncate().clamp(corner, corner + Vec2::splat(255.0 * BLOCK_SIDE - 0.01));
        feet.local = level.extend(feet.local.z.clamp(-CEILING, CEILING));
    }
    let in_rock = || world.buckets.get(feet.block()).is_some_and(|it| it.bounds.contains(feet.local + KNEE));
    let found = arrival::locate(world, feet).or_else(|| in_rock().then_some(feet));
    *walker = Walker { feet: found.unwrap_or(walker.feet), motion: Motion::Flying };
}
