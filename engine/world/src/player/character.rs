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
//!
//! A step onto polygons may be higher than the legs, so the spheres pass through the edge of such a step.

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3};
use landfall_space::terrain::{Ground, is_walkable};
use landfall_space::{Aabb, Position, Sphere};

use crate::collision::{Contact, LocalRay, PlacedCollider, Surroundings, TestLimit};
use crate::{SolidPart, World};

/// The dimensions of the game's human, in metres.
pub(super) const RADIUS: f32 = 0.48;
pub(super) const HEIGHT: f32 = 1.835;
pub(super) const STEP_UP: f32 = 0.6;
pub(super) const STEP_UP_POLYGONS: f32 = 0.9;
pub(crate) const STEP_DOWN: f32 = 1.5;
/// The body is in the cell that contains this point above the feet, as in the game. The feet themselves may lie exactly
/// on a cell's boundary.
pub(crate) const KNEE: Vec3 = Vec3::new(0.0, 0.0, 0.475);
pub(crate) const CHEST: Vec3 = Vec3::new(0.0, 0.0, STEP_UP + RADIUS);
const HEAD: Vec3 = Vec3::new(0.0, 0.0, HEIGHT - RADIUS);
/// A sphere of this radius around the knee covers the body before and after one move.
const REACH: f32 = 1.6;
/// Lengths that differ by less than this many metres count as equal. It is ten times the rounding error at the far end
/// of a dungeon.
pub(super) const SKIN: f32 = 0.001;
/// The most steep faces of one object that the ray passes through in its search for a floor.
const FACES_MAX: usize = 4;

/// Collision queries for a character near one position. Points are in the space of the block of that position.
pub(crate) struct CharacterQuery<'a> {
    world: &'a World,
    start: Position,
    surroundings: Surroundings<'a>,
    parts: &'a [SolidPart],
    limit: &'a TestLimit,
}

/// What is under the feet.
#[derive(Clone, Copy)]
pub(crate) struct Support {
    /// The highest walkable face of an object or a cell, from the chest down to a step below the feet.
    pub floor: Option<f32>,
    /// That face is more than a step above the feet.
    pub is_too_high: bool,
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
        let surroundings = Surroundings::new(world, offset_by(feet, KNEE), REACH, limit);
        Self { world, start: feet, surroundings, parts: &[], limit }
    }

    /// Also meets these parts of live objects.
    pub(super) fn with_parts(self, parts: &'a [SolidPart]) -> Self {
        Self { parts, ..self }
    }

    pub(super) fn among_parts_alone(
        world: &'a World,
        feet: Position,
        parts: &'a [SolidPart],
        limit: &'a TestLimit,
    ) -> Self {
        Self { world, start: feet, surroundings: Surroundings::empty(world, feet.block(), limit), parts, limit }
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
        let floor = self.floor(feet, outdoors.is_some());
        Support { floor: floor.map(|it| it.height), is_too_high: floor.is_some_and(|it| it.is_too_high), ground }
    }

    /// The highest floor within a step under the rim of the feet. It keeps the character from falling through cracks or
    /// just off edges.
    pub(super) fn floor_at_rim(&self, feet: Vec3) -> Option<f32> {
        let rim = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|side| feet + side.extend(0.0) * (RADIUS / 3.0));
        let floors = rim.into_iter().filter_map(|point| self.floor(point, !self.start.cell.is_indoors()));
        floors.map(|floor| floor.height).filter(|height| (height - feet.z).abs() <= STEP_UP).reduce(f32::max)
    }

    /// Outdoor objects are floors only outdoors: the underside of a house spans the hatch of its cellar.
    fn floor(&self, feet: Vec3, is_outdoors: bool) -> Option<Floor> {
        let (top, mut bottom, mut floor) = (feet + CHEST, feet.z - STEP_DOWN, None);
        let bounds = Aabb::new(feet.with_z(bottom), top).inflate(SKIN);
        let mut search = |placed: PlacedCollider<'_>| {
            if let Some(height) = floor_of(&placed, top, bottom) {
                (bottom, floor) = (height, Some(Floor { height, is_too_high: height > feet.z + step_onto(&placed) }));
            }
        };
        if is_outdoors {
            self.surroundings.outdoor_colliders(bounds, &mut search);
        }
        self.surroundings.indoor_colliders(bounds, &mut search);
        self.placed_parts().for_each(search);
        floor
    }

    /// The deepest overlap of the body with anything but the terrain. A sphere that is wholly indoors meets nothing
    /// outdoors, since outdoor objects often reach through a house's walls.
    pub(super) fn contact(&self, feet: Vec3) -> Option<Contact> {
        let spheres = [CHEST, HEAD].map(|center| Sphere::new(feet + center, RADIUS));
        let (bounds, mut deepest) = (spheres[0].aabb().union(spheres[1].aabb()), None);
        let mut test = |placed: PlacedCollider<'_>, spheres: &[Sphere]| {
            let contact = |sphere: &Sphere| placed.contact(*sphere).filter(|it| !is_step(&placed, *sphere, it, feet));
            deepest = spheres.iter().map(contact).fold(deepest, Contact::deeper);
        };
        let outdoors: ArrayVec<_, 2> = spheres.into_iter().filter(|it| self.surroundings.is_outdoors(*it)).collect();
        if !outdoors.is_empty() {
            self.surroundings.outdoor_colliders(bounds, |placed| test(placed, &outdoors));
        }
        self.surroundings.indoor_colliders(bounds, |placed| test(placed, &spheres));
        self.placed_parts().for_each(|placed| test(placed, &spheres));
        deepest
    }

    fn placed_parts(&self) -> impl Iterator<Item = PlacedCollider<'a>> {
        self.parts
            .iter()
            .filter_map(|part| PlacedCollider::of_part(&self.world.assets, part, self.start.block(), self.limit))
    }
}

#[derive(Clone, Copy)]
struct Floor {
    height: f32,
    is_too_high: bool,
}

/// The height of a collider's highest walkable face under a point, down to `bottom`.
fn floor_of(placed: &PlacedCollider<'_>, mut from: Vec3, bottom: f32) -> Option<f32> {
    for _ in 0..FACES_MAX {
        let face = placed.cast(&LocalRay::new(from, Vec3::NEG_Z), from.z - bottom)?;
        let height = from.z - face.distance;
        // A ray that starts inside a round collider meets it at once, and that is no floor.
        if face.distance > 0.0 && is_walkable(face.normal) {
            return Some(height);
        }
        from.z = height - SKIN;
    }
    None
}

/// The highest step onto a collider.
fn step_onto(placed: &PlacedCollider<'_>) -> f32 {
    SKIN + if matches!(placed, PlacedCollider::Shape(_)) { STEP_UP_POLYGONS } else { STEP_UP }
}

/// Whether a sphere of the body has met the edge of a floor that the feet can step onto.
fn is_step(placed: &PlacedCollider<'_>, sphere: Sphere, contact: &Contact, feet: Vec3) -> bool {
    /// How far past the edge the floor is looked for, and how much it may drop in that distance, in metres.
    const INSET: f32 = 0.01;
    const DROP: f32 = 0.02;
    let (edge, highest) =
        (sphere.center - contact.normal * (sphere.radius - contact.depth), feet.z + step_onto(placed));
    let above = (edge - contact.normal.with_z(0.0).normalize_or_zero() * INSET).with_z(feet.z + CHEST.z);
    edge.z <= highest && floor_of(placed, above, edge.z - DROP).is_some_and(|floor| floor <= highest)
}

pub(crate) fn offset_by(position: Position, by: Vec3) -> Position {
    Position { local: position.local + by, ..position }
}

/// Whether the block under `feet` is complete, so that all its floors are there.
pub(super) fn is_ready(world: &World, feet: Position) -> bool {
    world.buckets.has_near(feet.block())
}
