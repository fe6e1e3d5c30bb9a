//! One fixed step of a body in flight.

use glam::{Vec2, Vec3};
use landfall_space::{BLOCK_SIDE, BlockId};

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

/// Moves as a falling body does, in short moves that slide along whatever they meet. Unlike a walker, it may enter a
/// block that is not ready.
pub(super) fn fly_with_collision(walker: &mut Walker, world: &World, obstacles: &Obstacles, by: Vec3) {
    let moves = (by.length() / MOVE_MAX).ceil().clamp(1.0, MOVES_MAX);
    let (stride, limit) = ((by / moves).clamp_length_max(MOVE_MAX), TestLimit::new(STEP_TESTS_MAX));
    walker.motion = Motion::Flying;
    for number in 0..moves as usize {
        let start = walker.feet.local;
        let character = CharacterQuery::new(world, walker.feet, &limit).with_parts(&obstacles.shapes);
        let end_of = |wanted: Vec3| {
            let (end, _) = move_in_air(&character, wanted, &mut { Vec3::ZERO })?;
            (end.truncate().distance(start.truncate()) < RADIUS && !limit.is_exceeded()).then_some(end)
        };
        match end_of(start + stride) {
            Some(end) => fly(walker, world, end - start),
            // A block may have arrived with an object right where the body is. It then moves until it is clear.
            None if number == 0 && end_of(start).is_none() => return fly(walker, world, stride),
            None => return,
        }
    }
}
