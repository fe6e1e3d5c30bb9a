//! Checks on the numbers in records, which may be uninitialised or damaged.

use glam::Vec3;

/// Beyond the side of the whole map, and small enough that a product of three such numbers stays finite.
const MAGNITUDE_MAX: f32 = 65_536.0;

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
