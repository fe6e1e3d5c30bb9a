//! Rigid placements and compass headings.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::ops::Mul;

/// A rotation and then a translation, from a child's space to its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Isometry {
    pub origin: Vec3,
    /// In the order x, y, z, w. A `Quat` would pad the frame from 28 bytes to 32.
    rotation: [f32; 4],
}

impl Isometry {
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// Keeps `rotation` bit for bit, so it may be only roughly of unit length, as it is in the game's files.
    pub fn new(origin: Vec3, rotation: Quat) -> Self {
        Self { origin, rotation: rotation.to_array() }
    }

    /// A frame that only translates.
    pub const fn at(origin: Vec3) -> Self {
        Self { origin, rotation: [0.0, 0.0, 0.0, 1.0] }
    }

    /// The rotation at unit length. One that has no direction, being zero or not finite, is the identity.
    #[inline]
    pub fn rotation(&self) -> Quat {
        Quat::from_vec4(Vec4::from_array(self.rotation).normalize_or(Vec4::W))
    }

    /// The rotation exactly as it was given.
    pub fn stored_rotation(&self) -> Quat {
        Quat::from_array(self.rotation)
    }

    /// From the child's space to the parent's.
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.origin + self.rotation() * point
    }

    /// The frame as a matrix, which is cheaper when it is applied to many points.
    pub fn affine(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation(), self.origin)
    }
}

impl Default for Isometry {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `parent * child` takes the child's space to the space that the parent lies in.
impl Mul for Isometry {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self::new(self.transform_point(child.origin), self.rotation() * child.rotation())
    }
}

/// A compass direction in degrees: 0 is north and 90 is east.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Heading(pub f32);

impl Heading {
    pub const NORTH: Self = Self(0.0);

    /// The same direction as `degrees`, from 0 up to 360.
    pub fn from_degrees(degrees: f32) -> Self {
        // The remainder of a tiny negative number rounds up to a whole turn, and adding zero clears a minus sign.
        Self(degrees.rem_euclid(360.0) % 360.0 + 0.0)
    }

    /// The direction of a vector as seen from above; north if it is vertical.
    pub fn from_direction(direction: Vec3) -> Self {
        if direction.x == 0.0 && direction.y == 0.0 {
            return Self::NORTH;
        }
        Self::from_degrees(libm::atan2f(direction.x, direction.y).to_degrees())
    }

    /// Where a rotation points a model's forward axis, +Y.
    pub fn from_quat(rotation: Quat) -> Self {
        Self::from_direction(Isometry::new(Vec3::ZERO, rotation).rotation() * Vec3::Y)
    }

    pub fn degrees(self) -> f32 {
        self.0
    }

    /// The upright rotation that faces this way.
    pub fn to_quat(self) -> Quat {
        Quat::from_rotation_z(-self.0.to_radians())
    }

    /// The level unit vector that points this way.
    pub fn forward(self) -> Vec3 {
        let (sin, cos) = libm::sincosf(self.0.to_radians());
        Vec3::new(sin, cos, 0.0)
    }

    /// This heading after a turn to the right.
    pub fn turned(self, degrees: f32) -> Self {
        Self::from_degrees(self.0 + degrees)
    }
}
