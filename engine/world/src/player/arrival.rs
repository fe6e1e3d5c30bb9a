//! Places a character at a destination, or at the nearest spot with room.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use landfall_space::{Aabb, Place, Position};

use super::character::{CHEST, CharacterQuery, KNEE, SKIN, STEP_DOWN, is_ready, offset_by};
use crate::World;
use crate::collision::{LocalRay, PlacedCollider, Surroundings, TestLimit};

/// Feet up to this many metres above a floor are put on it. From higher up, the character falls.
const SNAP: f32 = 0.25;
/// A free spot is searched for on rings that start at 0.1 m and grow by this factor to 43 m, which is outside any
/// building.
const RING_GROWTH: f32 = 1.4;
const RINGS: i32 = 19;
const SPOTS_PER_RING: u8 = 12;
/// The most collision tests of one search: nearly three hundred for each spot.
const SEARCH_TESTS_MAX: u32 = 1 << 16;

/// Where a character arrives.
pub(super) struct Spot {
    pub feet: Position,
    pub kind: SpotKind,
}

pub(super) enum SpotKind {
    OnFloor,
    /// There is no floor close under it.
    InAir,
    /// No room was found, so it is inside something.
    NoRoom,
}

impl World {
    /// Where the feet of someone who arrives at `place` end up. `None` if its block is not ready, or lacks its cell.
    pub fn stand(&self, place: Place) -> Option<Position> {
        find_spot(self, place).map(|spot| spot.feet)
    }
}

pub(super) fn find_spot(world: &World, place: Place) -> Option<Spot> {
    let ground = world.ground(place.cell.block()).map_or(0.0, |ground| ground.height(place.xy));
    let asked = place.position(ground).normalized().filter(|asked| is_ready(world, *asked))?;
    // Streaming has loaded the named cell's block, so an indoor point that lies in another is in no cell.
    let start = match locate(world, asked).filter(|at| !asked.cell.is_indoors() || at.block() == asked.block()) {
        Some(found) => found,
        // For a point in no cell at all, the search starts from the middle of the cell that was named.
        None => {
            let bounds = world.cell_bounds(asked.cell)?;
            Position { local: bounds.center().with_z(bounds.min.z), ..asked }
        }
    };
    let offsets = (0..RINGS).flat_map(|ring| {
        let turn = |spot: u8| Vec2::from_angle(TAU * f32::from(spot) / f32::from(SPOTS_PER_RING));
        (0..SPOTS_PER_RING).map(move |spot| turn(spot).extend(0.0) * 0.1 * libm::powf(RING_GROWTH, ring as f32))
    });
    let limit = &TestLimit::new(SEARCH_TESTS_MAX);
    let moved = |offset: Vec3| {
        let mut feet = offset_by(start, offset).normalized()?;
        if !feet.cell.is_indoors() && place.height.is_none() {
            feet.local.z = world.ground(feet.block())?.height(feet.local.truncate());
        }
        let knee = if feet.cell.is_indoors() {
            world.follow(offset_by(feet, KNEE))
        } else {
            world.locate(offset_by(feet, KNEE))
        };
        fit(world, offset_by(knee?, -KNEE), STEP_DOWN, limit)
    };
    let found = fit(world, start, SNAP, limit).or_else(|| offsets.take_while(|_| !limit.is_exceeded()).find_map(moved));
    Some(found.unwrap_or(Spot { feet: start, kind: SpotKind::NoRoom }))
}

/// The same feet, with the cell that they are really in.
pub(super) fn locate(world: &World, feet: Position) -> Option<Position> {
    let knee = world.locate(offset_by(feet, KNEE))?;
    Some(Position { local: knee.local.with_z(feet.local.z), ..knee })
}

/// A body at `feet`, or on a floor at most `snap` below them, if there is room for it.
fn fit(world: &World, mut feet: Position, snap: f32, limit: &TestLimit) -> Option<Spot> {
    if !is_ready(world, feet) {
        return None;
    }
    // Until its first step, a character that has arrived stands on the terrain as it is drawn, even if that is steep or
    // water.
    let mut surface = None;
    if !feet.cell.is_indoors() {
        let (ground, point) = (world.ground(feet.block())?, feet.local.truncate());
        let is_buried = feet.local.z < ground.height(point) - ground.water_depth(point) - SKIN;
        feet.local.z = if is_buried { ground.height(point) } else { feet.local.z };
        surface = Some(ground.height(point).min(feet.local.z));
    }
    let character = CharacterQuery::new(world, feet, limit);
    let floor = character.support(feet.local).floor.into_iter().chain(surface).reduce(f32::max);
    let floor = floor.filter(|height| *height >= feet.local.z - snap);
    let point = feet.local.with_z(floor.unwrap_or(feet.local.z));
    let kind = if floor.is_some() { SpotKind::OnFloor } else { SpotKind::InAir };
    let spot = Spot { feet: character.position(point)?, kind };
    let is_clear = character.contact(point).is_none() && !is_enclosed(world, spot.feet, limit);
    (is_clear && !limit.is_exceeded()).then_some(spot)
}

/// Whether the body is wholly inside one object: rays in five directions all hit the backs of its faces.
pub(super) fn is_enclosed(world: &World, feet: Position, limit: &TestLimit) -> bool {
    let (chest, mut is_enclosed) = (feet.local + CHEST, false);
    let mut test = |placed: PlacedCollider<'_>| {
        is_enclosed |= [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z]
            .into_iter()
            .all(|way| placed.cast(&LocalRay::new(chest, way), f32::MAX).is_some_and(|face| face.is_from_behind));
    };
    let surroundings = Surroundings::new(world, offset_by(feet, KNEE), 0.0, limit);
    surroundings.outdoor_colliders(Aabb::new(chest, chest), &mut test);
    surroundings.indoor_colliders(Aabb::new(chest, chest), test);
    is_enclosed
}
