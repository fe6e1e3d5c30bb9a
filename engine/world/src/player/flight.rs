//! One fixed step of a body in flight.

use glam::{Vec2, Vec3};
use landfall_space::{BLOCK_SIDE, BlockId, Position};

use super::arrival;
use super::character::{CharacterQuery, KNEE, RADIUS, offset_by};
use super::walker::{MOVE_MAX, Motion, STEP_TESTS_MAX, Walker, move_in_air};
use crate::collision::TestLimit;
use crate::{Obstacles, World};

/// The height at which a flier stops, in metres. Up to it a position is exact to a millimetre.
const CEILING: f32 = 8192.0;
/// The most moves of one step with collision, which makes 480 m/s.
const MOVES_MAX: f32 = 20.0;

/// Moves through everything, as far as the edge of the map, or of the dungeon that the flier is sealed in.
pub(super) fn fly(walker: &mut Walker, world: &World, by: Vec3) {
    let feet = clamp_to_map(offset_by(walker.feet, by));
    let in_rock = || world.buckets.get(feet.block()).is_some_and(|it| it.bounds.contains(feet.local + KNEE));
    let found = arrival::locate(world, feet).or_else(|| in_rock().then_some(feet));
    *walker = Walker { feet: found.unwrap_or(walker.feet), motion: Motion::Flying };
}

/// Moves as a falling body does, in short moves that slide along whatever they meet. Unlike a walker, it may enter a
/// block that is not ready.
pub(super) fn fly_with_collision(walker: &mut Walker, world: &World, obstacles: &Obstacles, by: Vec3) {
    let moves = (by.length() / MOVE_MAX).ceil().clamp(1.0, MOVES_MAX);
    let (stride, limit) = ((by / moves).clamp_length_max(MOVE_MAX), TestLimit::new(STEP_TESTS_MAX));
    walker.motion = Motion::Flying;
    if !walker.feet.cell.is_indoors() {
        // A house may have loaded around the body, which then came in by no entrance.
        walker.feet = arrival::locate(world, walker.feet).unwrap_or(walker.feet);
    }
    for number in 0..moves as usize {
        let start = walker.feet;
        let character = CharacterQuery::new(world, start, &limit).with_parts(&obstacles.shapes);
        let move_by = |by: Vec3| {
            let (end, _) = move_in_air(&character, clamp_to_map(offset_by(start, by)).local, &mut { Vec3::ZERO })?;
            let is_short = end.truncate().distance(start.local.truncate()) < RADIUS;
            character.position(end).filter(|_| is_short && !limit.is_exceeded())
        };
        let end = move_by(stride);
        // An object may have loaded right where the body is. The body then ignores collisions until it is outside.
        let is_stuck = || end.is_none() && move_by(Vec3::ZERO).is_none();
        if number == 0 && (is_stuck() || arrival::is_enclosed(world, start, &limit)) {
            return fly(walker, world, stride);
        }
        let Some(end) = end else { return };
        walker.feet = end;
    }
}

/// The nearest position that is on the map and under the ceiling. Dungeons reach outside the map, and are left alone.
fn clamp_to_map(feet: Position) -> Position {
    if feet.cell.is_indoors() {
        return feet;
    }
    let corner = BlockId::default().offset_from(feet.block()).truncate();
    // A centimetre is more than the rounding of a coordinate as large as the map.
    let level = feet.local.truncate().clamp(corner, corner + Vec2::splat(255.0 * BLOCK_SIDE - 0.01));
    Position { local: level.extend(feet.local.z.clamp(-CEILING, CEILING)), ..feet }
}
