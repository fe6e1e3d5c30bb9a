//! How a human body fits into its surroundings.
//!
//! ```text
//!  1.835   .-.
//!         ( o )   head     Two spheres keep the body out of things.
//!         ( o )   chest
//!  0.6     '-'
//!           |     legs     A ray finds the floor, so whatever is lower than a step is stood on and never hit.
//!  0     ---+---
//! ```

use glam::{Vec2, Vec3};
use landfall_space::terrain::{Ground, is_walkable};
use landfall_space::{Aabb, Position, Sphere};

use crate::World;
use crate::collision::{Beam, Contact, Surroundings};

/// The game's human, in metres.
pub(super) const RADIUS: f32 = 0.48;
pub(super) const HEIGHT: f32 = 1.835;
pub(super) const STEP_UP: f32 = 0.6;
pub(super) const STEP_DOWN: f32 = 1.5;
/// The point above the feet whose cell is the body's, as in the game. It is clear of any floor that the feet are on.
pub(super) const KNEE: Vec3 = Vec3::new(0.0, 0.0, 0.475);
pub(super) const CHEST: Vec3 = Vec3::new(0.0, 0.0, STEP_UP + RADIUS);
const HEAD: Vec3 = Vec3::new(0.0, 0.0, HEIGHT - RADIUS);
/// From the knee, this covers the body and one move.
const REACH: f32 = 1.6;
/// Lengths that differ by less are the same, in metres. It is ten times the rounding at a dungeon's far end.
pub(super) const SKIN: f32 = 0.001;
/// The steep faces of one object that the legs pass through on their way to a floor.
const FACES_MAX: usize = 4;

/// The things around a body. Points are in the space of the block that it was in at the start.
pub(super) struct Stance<'a> {
    world: &'a World,
    start: Position,
    surroundings: Surroundings<'a>,
}

/// What is under the feet.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    /// The highest walkable face of an object or a cell, from the chest down to a step below the feet.
    pub floor: Option<f32>,
    /// The terrain, less the depth of its water, if the body is outdoors.
    pub ground: Option<Ground>,
}

impl Footing {
    /// The height at which the feet can stand. The ground is endless, so it counts however far off it is.
    pub fn height(&self) -> Option<f32> {
        match self.ground {
            Some(ground) if self.floor.is_none_or(|floor| floor < ground.height) => {
                is_walkable(ground.normal).then_some(ground.height)
            }
            _ => self.floor,
        }
    }

    /// How to get feet at height `z` out of ground that is too steep to stand on.
    pub fn slope(&self, z: f32) -> Option<Contact> {
        let ground = self.ground.filter(|ground| ground.height > z && !is_walkable(ground.normal))?;
        Some(Contact { normal: ground.normal, depth: (ground.height - z) * ground.normal.z })
    }
}

impl<'a> Stance<'a> {
    pub fn new(world: &'a World, feet: Position) -> Self {
        Self { world, start: feet, surroundings: Surroundings::new(world, raised(feet, KNEE), REACH) }
    }

    /// The position of feet that have moved to a point nearby, if it is in a cell.
    pub fn position(&self, feet: Vec3) -> Option<Position> {
        let knee = self.world.follow(Position { local: feet + KNEE, ..self.start })?;
        Some(Position { local: knee.local.with_z(feet.z), ..knee })
    }

    pub fn footing(&self, feet: Vec3) -> Footing {
        let outdoors = self.position(feet).filter(|position| !position.cell.is_indoors());
        let ground = outdoors.and_then(|Position { cell, local }| {
            let (terrain, point) = (self.world.ground(cell.block())?, local.truncate());
            let ground = terrain.ground(point);
            Some(Ground { height: ground.height - terrain.water_depth(point), ..ground })
        });
        Footing { floor: self.floor(feet), ground }
    }

    /// The highest floor within a step under the rim of the feet, which bridges cracks and forgives edges.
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
                let Some(face) = placed.cast(&Beam::new(from, Vec3::NEG_Z), from.z - bottom) else { break };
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

pub(super) fn raised(position: Position, by: Vec3) -> Position {
    Position { local: position.local + by, ..position }
}
