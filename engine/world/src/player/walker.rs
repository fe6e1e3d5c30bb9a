//! One fixed step of a body on foot.
//!
//! A move is kept only if the body ends up clear of everything and less than its own width from where it was. So it
//! cannot have passed through a wall, however thin, whatever pushed it on the way.

use glam::{Vec2, Vec3};
use landfall_space::{GRAVITY, Place, Position};

use super::arrival::{self, Spot, SpotKind};
use super::character::{CharacterQuery, HEIGHT, RADIUS, SKIN, STEP_DOWN, STEP_UP, is_ready, offset_by};
use crate::collision::TestLimit;
use crate::{Obstacles, World};

/// The length of one step of the simulation.
pub(super) const STEP_SECONDS: f32 = 1.0 / 120.0;
/// A falling person's terminal speed.
const FALL_SPEED_MAX: f32 = 55.0;
/// The longest single move, in metres. A step at a run is one move, and a fall takes up to three.
pub(super) const MOVE_MAX: f32 = 0.2;
/// The most times that one move is pushed out of colliders. It is enough for a corner; a move that needs more is
/// cancelled.
const PUSHES_MAX: usize = 6;
/// A falling body whose height has not changed by this many metres in this many steps is stuck. It then counts as
/// standing, so that it can jump out.
const STUCK_DISTANCE: f32 = 0.01;
const STUCK_STEPS: u8 = 30;
/// The most collision tests of one step, enough for hundreds of triangles around the body in each of its pushes. A move
/// that needs more is cancelled.
pub(super) const STEP_TESTS_MAX: u32 = 8192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Motion {
    Standing,
    /// Jumping, falling or sliding, none of which can be steered.
    Airborne(Fall),
    /// Flying, or hovering afterwards.
    Flying,
    /// Inside something, with no room nearby. Colliders are ignored until it has walked clear of them.
    Trapped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fall {
    velocity: Vec3,
    /// Its height when that last changed by [`STUCK_DISTANCE`], and the steps since.
    last_height: f32,
    stalled_steps: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Walker {
    pub feet: Position,
    pub motion: Motion,
}

impl Walker {
    pub fn at(spot: Spot) -> Self {
        let mut walker = Self { feet: spot.feet, motion: Motion::Standing };
        match spot.kind {
            SpotKind::OnFloor => {}
            SpotKind::InAir => walker.launch(Vec3::ZERO),
            SpotKind::NoRoom => walker.motion = Motion::Trapped,
        }
        walker
    }

    fn launch(&mut self, velocity: Vec3) {
        self.motion = Motion::Airborne(Fall { velocity, last_height: self.feet.local.z, stalled_steps: 0 });
    }

    /// Advances by one step. Nothing happens in a block that is not ready, since its floors may be missing. `jump`
    /// is the velocity at which to leave the ground.
    pub fn step(&mut self, world: &World, obstacles: &Obstacles, velocity: Vec3, jump: Option<Vec3>) {
        if !is_ready(world, self.feet) {
            return;
        }
        match self.motion {
            Motion::Airborne(fall) => self.fall(world, obstacles, fall),
            _ if velocity == Vec3::ZERO && jump.is_none() => {}
            Motion::Flying => self.find_room(world),
            Motion::Trapped => self.walk_out(world, obstacles, velocity),
            Motion::Standing => match jump {
                Some(velocity) => self.launch(velocity),
                None => self.walk(world, obstacles, velocity),
            },
        }
    }

    fn find_room(&mut self, world: &World) {
        *self = arrival::find_spot(world, Place::new(self.feet, Default::default())).map_or(*self, Self::at);
    }

    fn walk(&mut self, world: &World, obstacles: &Obstacles, velocity: Vec3) {
        let (start, limit) = (self.feet, TestLimit::new(STEP_TESTS_MAX));
        let character = CharacterQuery::new(world, start, &limit).with_parts(&obstacles.shapes);
        let stride = self.limit_move(world, obstacles, velocity * STEP_SECONDS);
        let end = move_on_foot(&character, start.local + stride, stride.length()).filter(|_| !limit.is_exceeded());
        let Some((feet, is_supported)) = end else {
            // A neighbouring block may have arrived with an object right where the body stands.
            match self.is_clear(world) {
                Some(true) => {}
                Some(false) => self.find_room(world),
                None => self.motion = Motion::Trapped,
            }
            return;
        };
        if self.move_to(world, &character, feet) && !is_supported {
            self.launch((feet - start.local).clamp_length_max(stride.length()) / STEP_SECONDS);
        }
    }

    fn walk_out(&mut self, world: &World, obstacles: &Obstacles, velocity: Vec3) {
        let limit = TestLimit::new(STEP_TESTS_MAX);
        let character = CharacterQuery::new(world, self.feet, &limit);
        let feet = self.feet.local + self.limit_move(world, obstacles, velocity * STEP_SECONDS);
        let support = character.support(feet);
        let height = support.height().or(support.ground.map(|ground| ground.height));
        self.move_to(world, &character, feet.with_z(height.unwrap_or(feet.z)));
        if self.is_clear(world) == Some(true) {
            self.motion = Motion::Standing;
        }
    }

    /// Whether the body is outside all colliders. `None` if there is so much to test here that no step could finish.
    fn is_clear(&self, world: &World) -> Option<bool> {
        let limit = TestLimit::new(STEP_TESTS_MAX / 4);
        let contact = CharacterQuery::new(world, self.feet, &limit).contact(self.feet.local);
        (!limit.is_exceeded()).then(|| contact.is_none_or(|contact| contact.depth <= SKIN))
    }

    fn fall(&mut self, world: &World, obstacles: &Obstacles, mut fall: Fall) {
        fall.velocity.z = (fall.velocity.z - GRAVITY * STEP_SECONDS).max(-FALL_SPEED_MAX);
        let moves = (fall.velocity.length() * STEP_SECONDS / MOVE_MAX).ceil().max(1.0);
        let limit = TestLimit::new(STEP_TESTS_MAX);
        for _ in 0..moves as usize {
            let character = CharacterQuery::new(world, self.feet, &limit).with_parts(&obstacles.shapes);
            let target = self.feet.local + self.limit_move(world, obstacles, fall.velocity * STEP_SECONDS / moves);
            match move_in_air(&character, target, &mut fall.velocity)
                .filter(|end| !limit.is_exceeded() && self.move_to(world, &character, end.0))
            {
                Some((_, true)) => return self.motion = Motion::Standing,
                Some((_, false)) => {}
                None => fall.velocity = Vec3::ZERO,
            }
        }
        let height = self.feet.local.z;
        if (height - fall.last_height).abs() > STUCK_DISTANCE {
            (fall.last_height, fall.stalled_steps) = (height, 0);
        }
        fall.stalled_steps += 1;
        self.motion = if fall.stalled_steps > STUCK_STEPS { Motion::Standing } else { Motion::Airborne(fall) };
    }

    /// Shortens a move so that it enters no live body, and no block that cannot be walked on.
    fn limit_move(&self, world: &World, obstacles: &Obstacles, wanted: Vec3) -> Vec3 {
        let feet = self.feet;
        let level = obstacles.bodies.iter().fold(wanted.truncate(), |level, body| {
            let apart = feet.local - body.feet.relative_to(feet.block());
            let is_beside = (-HEIGHT..body.height).contains(&apart.z);
            let is_touched = is_beside && (apart.truncate() + level).length() < RADIUS + body.radius;
            let away = apart.truncate().normalize_or_zero();
            if is_touched { level - away * level.dot(away).min(0.0) } else { level }
        });
        let is_open = |level: &Vec2| {
            feet.cell.is_indoors()
                || offset_by(feet, level.extend(0.0)).normalized().is_some_and(|to| may_enter(world, feet, to))
        };
        [level, level.with_y(0.0), level.with_x(0.0)].into_iter().find(is_open).unwrap_or_default().extend(wanted.z)
    }

    fn move_to(&mut self, world: &World, character: &CharacterQuery<'_>, feet: Vec3) -> bool {
        let is_short = feet.truncate().distance(self.feet.local.truncate()) < RADIUS;
        let position = character.position(feet).filter(|&to| is_short && may_enter(world, self.feet, to));
        self.feet = position.unwrap_or(self.feet);
        position.is_some()
    }
}

/// Where a move of `length` on foot towards `feet` ends, and whether there is anything to stand on. Colliders push
/// sideways only, so that a character is never lifted up a wall.
fn move_on_foot(character: &CharacterQuery<'_>, mut feet: Vec3, length: f32) -> Option<(Vec3, bool)> {
    for _ in 0..PUSHES_MAX {
        let support = character.support(feet);
        let is_near = |height: &f32| *height >= feet.z - STEP_UP;
        let height = support.height().filter(is_near).or_else(|| character.floor_at_rim(feet)).or(support.height());
        let is_too_high = support.is_too_high;
        let height = height.filter(|height| *height >= feet.z - STEP_DOWN && !is_too_high);
        let stood = feet.with_z(height.unwrap_or(feet.z));
        let Some(contact) = support.slope(stood.z).or_else(|| character.contact(stood)) else {
            return (!is_too_high).then_some((stood, height.is_some()));
        };
        // The ledge is in the way of a long step down, so go over it and fall.
        if !is_near(&stood.z) && character.contact(feet).is_none() {
            return Some((feet, false));
        }
        let level = contact.normal.with_z(0.0);
        feet += level.try_normalize()? * ((contact.depth / level.length()).min(length) + SKIN);
    }
    None
}

/// Where a move through the air towards `feet` ends, and whether that is a landing.
pub(super) fn move_in_air(character: &CharacterQuery<'_>, mut feet: Vec3, velocity: &mut Vec3) -> Option<(Vec3, bool)> {
    for _ in 0..PUSHES_MAX {
        let support = character.support(feet);
        let is_too_high = support.is_too_high;
        let height = support.height().filter(|height| *height >= feet.z && !is_too_high);
        let stood = feet.with_z(height.unwrap_or(feet.z));
        let Some(contact) = support.slope(stood.z).or_else(|| character.contact(stood)) else {
            return (!is_too_high).then_some((stood, height.is_some()));
        };
        feet += contact.normal * (contact.depth + SKIN);
        // A slope takes speed away, and does not turn a run into a climb.
        let slid = *velocity - contact.normal * velocity.dot(contact.normal).min(0.0);
        *velocity = slid.with_z(slid.z.min(velocity.z.max(0.0)));
    }
    None
}

/// The open sea cannot be walked into, but a character that was teleported there can walk on.
fn may_enter(world: &World, from: Position, to: Position) -> bool {
    let is_sea = |feet: Position| world.ground(feet.block()).is_some_and(|ground| ground.is_all_water());
    to.block() == from.block() || is_ready(world, to) && (is_sea(from) || !is_sea(to))
}
