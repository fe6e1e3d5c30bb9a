//! Putting a body at a place, or as near to it as there is room.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use landfall_space::{Aabb, Place, Position};

use super::stance::{CHEST, KNEE, SKIN, STEP_DOWN, Stance, raised};
use super::walker::{Motion, Walker, is_ready};
use crate::World;
use crate::collision::{Beam, Surroundings};

/// Feet this near above a floor, in metres, are put on it. Higher ones fall.
const SNAP: f32 = 0.25;
/// Room is sought on rings that start at 0.1 m and grow by this factor to 43 m, which is out of any building.
const RING_GROWTH: f32 = 1.4;
const RINGS: i32 = 19;
const SPOTS_PER_RING: u8 = 12;

impl World {
    /// Where the feet of someone who arrives at `place` end up. `None` if its block is not ready, or lacks its cell.
    pub fn stand(&self, place: Place) -> Option<Position> {
        settle(self, place).map(|walker| walker.feet)
    }
}

pub(super) fn settle(world: &World, place: Place) -> Option<Walker> {
    let ground = world.ground(place.cell.block()).map_or(0.0, |ground| ground.height(place.xy));
    let asked = place.position(ground).normalized().filter(|asked| is_ready(world, *asked))?;
    // Streaming has loaded the named cell's block, so an indoor point that lies in another is in no cell.
    let start = match locate(world, asked).filter(|at| !asked.cell.is_indoors() || at.block() == asked.block()) {
        Some(found) => found,
        // A point in no cell at all is sought from the middle of the cell that was named.
        None => {
            let bounds = world.cell_bounds(asked.cell)?;
            Position { local: bounds.center().with_z(bounds.min.z), ..asked }
        }
    };
    let spots = (0..RINGS).flat_map(|ring| {
        let turn = |spot: u8| Vec2::from_angle(TAU * f32::from(spot) / f32::from(SPOTS_PER_RING));
        (0..SPOTS_PER_RING).map(move |spot| turn(spot).extend(0.0) * 0.1 * RING_GROWTH.powi(ring))
    });
    let moved = |offset: Vec3| {
        let mut feet = raised(start, offset).normalized()?;
        if !feet.cell.is_indoors() && place.height.is_none() {
            feet.local.z = world.ground(feet.block())?.height(feet.local.truncate());
        }
        let knee =
            if feet.cell.is_indoors() { world.follow(raised(feet, KNEE)) } else { world.locate(raised(feet, KNEE)) };
        fit(world, raised(knee?, -KNEE), STEP_DOWN)
    };
    let found = fit(world, start, SNAP).or_else(|| spots.into_iter().find_map(moved));
    Some(found.unwrap_or(Walker { feet: start, motion: Motion::Standing }))
}

/// The same feet, with the cell that they are really in.
pub(super) fn locate(world: &World, feet: Position) -> Option<Position> {
    let knee = world.locate(raised(feet, KNEE))?;
    Some(Position { local: knee.local.with_z(feet.local.z), ..knee })
}

/// A body at `feet`, or on a floor at most `snap` below them, if there is room for it.
fn fit(world: &World, mut feet: Position, snap: f32) -> Option<Walker> {
    if !is_ready(world, feet) {
        return None;
    }
    // An arrival stands on the ground as it is drawn, however steep or wet, until its first step.
    let mut surface = None;
    if !feet.cell.is_indoors() {
        let (ground, point) = (world.ground(feet.block())?, feet.local.truncate());
        let is_buried = feet.local.z < ground.height(point) - ground.water_depth(point) - SKIN;
        feet.local.z = if is_buried { ground.height(point) } else { feet.local.z };
        surface = Some(ground.height(point).min(feet.local.z));
    }
    let stance = Stance::new(world, feet);
    let support = stance.footing(feet.local).floor.into_iter().chain(surface).reduce(f32::max);
    let support = support.filter(|height| *height >= feet.local.z - snap);
    let point = feet.local.with_z(support.unwrap_or(feet.local.z));
    let mut walker = Walker { feet: stance.position(point)?, motion: Motion::Standing };
    if support.is_none() {
        walker.launch(Vec3::ZERO);
    }
    (stance.contact(point).is_none() && !is_encased(world, walker.feet)).then_some(walker)
}

/// Whether the body is wholly inside one object, whose faces it then sees from behind on all sides.
fn is_encased(world: &World, feet: Position) -> bool {
    let (chest, mut is_encased) = (feet.local + CHEST, false);
    Surroundings::new(world, raised(feet, KNEE), 0.0).colliders(Aabb::new(chest, chest), |placed| {
        is_encased |= [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z]
            .into_iter()
            .all(|way| placed.cast(&Beam::new(chest, way), f32::MAX).is_some_and(|face| face.is_from_behind));
    });
    is_encased
}
