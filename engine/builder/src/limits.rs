//! How much a build accepts from the files.
//!
//! Counts multiply, as objects times their parts do, so without limits small records could use up all memory.

use glam::Vec3;

/// Beyond the side of the whole map, and small enough that a product of three such numbers stays finite.
const MAGNITUDE_MAX: f32 = 65_536.0;

/// The parts, cylinders, spheres or lights of one model. A human, the most intricate, has 34 parts.
pub(crate) const PIECES_MAX: usize = 256;
/// The levels of detail of one mesh. The game's tables have three or four.
pub(crate) const LEVELS_MAX: usize = 16;
/// The objects of one scene. The game's have seven on average.
pub(crate) const SCENE_OBJECTS_MAX: usize = 256;
/// The frames of one animation, over all its parts: a minute of a human's.
pub(crate) const POSE_FRAMES_MAX: usize = 1 << 16;
/// The triangles of one mesh or shape: a hundred times the largest in a dense town.
pub(crate) const TRIANGLES_MAX: usize = 1 << 18;
/// The objects, parts, colliders and lights of one landblock together: some thirty times a crowded one.
pub(crate) const PLACED_ROWS_MAX: usize = 1 << 20;
/// The vertices, indices, planes and visible cells of one landblock's rooms together: ten times a huge dungeon's.
pub(crate) const INTERIOR_ROWS_MAX: usize = 1 << 23;

/// Whether a number from the files can be computed with. A NaN cannot.
pub(crate) fn is_usable(number: f32) -> bool {
    number.abs() <= MAGNITUDE_MAX
}

pub(crate) fn is_usable_point(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(MAGNITUDE_MAX)).all()
}

/// Whether a radius, height or scale is usable and above zero.
pub(crate) fn is_usable_size(size: f32) -> bool {
    size > 0.0 && is_usable(size)
}

pub(crate) fn usable_or(number: f32, fallback: f32) -> f32 {
    if is_usable(number) { number } else { fallback }
}

/// The number held to the range from 0 to 1.
pub(crate) fn fraction_or(number: f32, fallback: f32) -> f32 {
    usable_or(number, fallback).clamp(0.0, 1.0)
}
