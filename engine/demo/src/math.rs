//! Arithmetic that gives the same bits on every platform.
//!
//! IEEE 754 fixes sums, products, quotients and square roots, and glam's `Vec2` and `Vec3` use nothing else. Sines come
//! from `libm`, and rotations are multiplied here because glam's order of summation depends on the instruction set.

use glam::{Quat, Vec2, Vec3, vec2};
use landfall_space::Isometry;

pub fn sin(degrees: f32) -> f32 {
    libm::sinf(degrees.to_radians())
}

pub fn cos(degrees: f32) -> f32 {
    libm::cosf(degrees.to_radians())
}

/// The unit vector along a compass heading.
pub fn compass(heading: f32) -> Vec2 {
    vec2(sin(heading), cos(heading))
}

/// The compass heading of a direction.
pub fn heading_of(direction: Vec2) -> f32 {
    libm::atan2f(direction.x, direction.y).to_degrees()
}

pub fn mix(from: f32, to: f32, amount: f32) -> f32 {
    from + (to - from) * amount
}

/// Eases from 0 at `from` to 1 at `to`, which may be the smaller.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let along = ((value - from) / (to - from)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}

/// Rounds down. `f32::floor` is a library call on baseline x86-64, and noise does this a billion times.
#[inline]
pub fn floor(value: f32) -> i32 {
    let truncated = value as i32;
    truncated - i32::from(value < truncated as f32)
}

#[inline]
pub fn fraction(value: f32) -> f32 {
    value - floor(value) as f32
}

/// A position and an orientation.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub origin: Vec3,
    /// The vector and scalar parts of a unit quaternion.
    axis: Vec3,
    scalar: f32,
}

impl Pose {
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    pub const fn at(origin: Vec3) -> Self {
        Self { origin, axis: Vec3::ZERO, scalar: 1.0 }
    }

    /// Upright at `origin`, with its +Y along a compass heading.
    pub fn facing(origin: Vec3, heading: f32) -> Self {
        Self::at(origin).turned(Vec3::NEG_Z, heading)
    }

    /// Turned about one of its own axes, counter-clockwise as seen from that axis's tip.
    pub fn turned(self, axis: Vec3, degrees: f32) -> Self {
        self.then(Self { origin: Vec3::ZERO, axis: axis * sin(degrees / 2.0), scalar: cos(degrees / 2.0) })
    }

    /// Turned right by `degrees.z`, and then leaning forwards by `degrees.x` and to the right by `degrees.y`.
    pub fn leaning(self, degrees: Vec3) -> Self {
        self.turned(Vec3::NEG_Z, degrees.z).turned(Vec3::NEG_X, degrees.x).turned(Vec3::Y, degrees.y)
    }

    /// At `origin`, with its +Z along `up` and its +X as near to `right` as that allows.
    pub fn along(origin: Vec3, up: Vec3, right: Vec3) -> Self {
        let up = up.normalize();
        let tilt = Self::at(origin)
            .turned(Vec3::Z.cross(up).normalize_or(Vec3::X), heading_of(vec2(up.truncate().length(), up.z)));
        tilt.turned(Vec3::Z, heading_of(vec2(right.dot(tilt.direction(Vec3::Y)), right.dot(tilt.direction(Vec3::X)))))
    }

    /// The same pose in a model that is `factor` times as large.
    pub fn scaled(self, factor: f32) -> Self {
        Self { origin: self.origin * factor, ..self }
    }

    /// Where `child`, given relative to this pose, lies in this pose's parent.
    pub fn then(self, child: Self) -> Self {
        Self {
            origin: self.point(child.origin),
            axis: child.axis * self.scalar + self.axis * child.scalar + self.axis.cross(child.axis),
            scalar: self.scalar * child.scalar - self.axis.dot(child.axis),
        }
    }

    pub fn direction(self, direction: Vec3) -> Vec3 {
        let twist = 2.0 * self.axis.cross(direction);
        direction + twist * self.scalar + self.axis.cross(twist)
    }

    pub fn point(self, point: Vec3) -> Vec3 {
        self.origin + self.direction(point)
    }
}

impl From<Pose> for Isometry {
    fn from(Pose { origin, axis, scalar }: Pose) -> Self {
        Self::new(origin, Quat::from_xyzw(axis.x, axis.y, axis.z, scalar))
    }
}

/// A SplitMix64 sequence. It is spelled out here because no crate promises to keep its sequence between releases.
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An independent sequence for one purpose, so that a change to one part of the world leaves the others alone.
    pub fn branch(&self, purpose: &str) -> Self {
        Self(purpose.bytes().fold(self.0, |state, byte| Self(state ^ u64::from(byte)).bits()))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        mix(low, high, self.unit())
    }

    /// Within `reach` of zero.
    pub fn spread(&mut self, reach: f32) -> f32 {
        self.between(-reach, reach)
    }

    pub fn heading(&mut self) -> f32 {
        self.between(0.0, 360.0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// A point of the unit square.
    pub fn point(&mut self) -> Vec2 {
        vec2(self.unit(), self.unit())
    }

    pub fn direction(&mut self) -> Vec3 {
        let height = self.spread(1.0);
        (compass(self.heading()) * (1.0 - height * height).sqrt()).extend(height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pose_faces_its_heading_and_carries_its_children() {
        let east = Pose::facing(Vec3::new(10.0, 0.0, 0.0), 90.0);
        let child = east.then(Pose::facing(Vec3::Y, 90.0));
        assert!(child.origin.abs_diff_eq(Vec3::new(11.0, 0.0, 0.0), 1e-5));
        assert!(child.direction(Vec3::Y).abs_diff_eq(Vec3::NEG_Y, 1e-5));
    }
}
