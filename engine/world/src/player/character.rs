//! The collision shape of a human character, and the queries that move it.
//!
//! ```text
//!  1.835   .-.
//!         ( o )   head     Two spheres keep the body out of things.
//!         ( o )   chest
//!  0.6     '-'
//!           |     legs     A ray finds the floor, so anything lower than a step is stood on and never blocks the way.
//!  0     ---+---
//! ```

use glam::{Vec2, Vec3};
use landfall_space::terrain::{Ground, is_walkable};
use landfall_space::{Aabb, Position, Sphere};

use crate::World;
use crate::collision::{Contact, LocalRay, Surroundings, TestLimit};

/// The dimensions of the game's human, in metres.
pub(super) const RADIUS: f32 = 0.48;
pub(super) const HEIGHT: f32 = 1.835;
pub(super) const STEP_UP: f32 = 0.6;
pub(super) const STEP_DOWN: f32 = 1.5;
/// The body is in the cell that contains this point above the feet, as in the game. The feet themselves may lie exactly
/// on a cell's boundary.
pub(super) const KNEE: Vec3 = Vec3::new(0.0, 0.0, 0.475);
pub(super) const CHEST: Vec3 = Vec3::new(0.0, 0.0, STEP_UP + RADIUS);
const HEAD: Vec3 = Vec3::new(0.0, 0.0, HEIGHT - RADIUS);
/// A sphere of this radius around the knee covers the body before and after one move.
const REACH: f32 = 1.6;
/// Lengths that differ by less than this many metres count as equal. It is ten times the rounding error at the far end
/// of a dungeon.
pub(super) const SKIN: f32 = 0.001;
/// The most steep faces of one object that the ray passes through in its search for a floor.
const FACES_MAX: usize = 4;

/// Collision queries for a character near one position. Points are in the space of the block of that position.
pub(super) struct CharacterQuery<'a> {
    world: &'a World,
    start: Position,
    surroundings: Surroundings<'a>,
}

/// What is under the feet.
#[derive(Clone, Copy)]
pub(super) struct Support {
    /// The highest walkable face of an object or a cell, from the chest down to a step below the feet.
    pub floor: Option<f32>,
    /// The terrain, less the depth of its water, if the body is outdoors.
    pub ground: Option<Ground>,
}

impl Support {
    /// The height at which the feet can stand. Terrain counts at any distance, since nothing outdoors is below it.
    pub fn height(&self) -> Option<f32> {
        match self.ground {
            Some(ground) if self.floor.is_none_or(|floor| floor < ground.height) => {
                is_walkable(ground.normal).then_some(ground.height)
            }
            _ => self.floor,
        }
    }

    /// The contact of feet at height `z` with terrain that is too steep to stand on.
    pub fn slope(&self, z: f32) -> Option<Contact> {
        let ground = self.ground.filter(|ground| ground.height > z && !is_walkable(ground.normal))?;
        Some(Contact { normal: ground.normal, depth: (ground.height - z) * ground.normal.z })
    }
}

impl<'a> CharacterQuery<'a> {
    pub fn new(world: &'a World, feet: Position, limit: &'a TestLimit) -> Self {
        Self { world, start: feet, surroundings: Surroundings::new(world, offset_by(feet, KNEE), REACH, limit) }
    }

    /// The position of feet that have moved to a point nearby, if it is in a cell.
    pub fn position(&self, feet: Vec3) -> Option<Position> {
        let knee = self.world.follow(Position { local: feet + KNEE, ..self.start })?;
        Some(Position { local: knee.local.with_z(feet.z), ..knee })
    }

    pub fn support(&self, feet: Vec3) -> Support {
        let outdoors = self.position(feet).filter(|position| !position.cell.is_indoors());
        let ground = outdoors.and_then(|Position { cell, local }| {
            let (terrain, point) = (self.world.ground(cell.block())?, local.truncate());
            let ground = terrain.ground(point);
            Some(Ground { height: ground.height - terrain.water_depth(point), ..ground })
        });
        Support { floor: self.floor(feet), ground }
    }

    /// The highest floor within a step under the rim of the feet. It keeps the character from falling through cracks or
    /// just off edges.
    pub fn floor_at_rim(&self, feet: Vec3) -> Option<f32> {
        let rim = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|side| feet + side.extend(0.0) * (RADIUS / 3.0));
        let floors = rim.into_iter().filter_map(|point| self.floor(point));
        floors.filter(|floor| (floor - feet.z).abs() <= STEP_UP).reduce(f32::max)
    }

    fn floor(&self, feet: Vec3) -> Option<f32> {
        let (top, mut bottom, mut floor) = (feet + CHEST, feet.z - STEP_DOWN, None);
        self.surroundings.colliders(Aabb::new(feet.with_z(bottom), top).inflate(SKIN), |placed| {
            let mut from = top;
            for _ in 0..FACES_MAX {
                let Some(face) = placed.cast(&LocalRay::new(from, Vec3::NEG_Z), from.z - bottom) else { break };
                let height = from.z - face.distance;
                // A ray that starts inside a round collider meets it at once, and that is no floor.
                if face.distance > 0.0 && is_walkable(face.normal) {
                    (bottom, floor) = (height, Some(height));
                    break;
                }
                from.z = height - SKIN;
            }
        });
        floor
    }

    /// The deepest overlap of the body with anything but the terrain.
    pub fn contact(&self, feet: Vec3) -> Option<Contact> {
        let spheres = [CHEST, HEAD].map(|center| Sphere::new(feet + center, RADIUS));
        let mut deepest = None;
        self.surroundings.colliders(spheres[0].aabb().union(spheres[1].aabb()), |placed| {
            deepest = spheres.iter().map(|sphere| placed.contact(*sphere)).fold(deepest, Contact::deeper);
        });
        deepest
    }
}

pub(super) fn offset_by(position: Position, by: Vec3) -> Position {
    Position { local: position.local + by, ..position }
}

/// Whether the block under `feet` is complete, so that all its floors are there.
pub(super) fn is_ready(world: &World, feet: Position) -> bool {
    world.buckets.has_near(feet.block())
}
