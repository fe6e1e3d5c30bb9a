//! The view frustum, whole or narrowed to a rectangle of the screen.

use glam::{Vec2, Vec3, Vec4};
use landfall_space::{Aabb, Plane, Sphere};

use crate::Camera;

/// Polygons are cut off this far in front of the eye before they are projected, which keeps the division finite.
const DEPTH_MIN: f32 = 1e-3;

/// A rectangle of the screen, which runs from -1 to 1 rightwards and upwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenRect {
    pub min: Vec2,
    pub max: Vec2,
}

impl ScreenRect {
    pub const WHOLE: Self = Self { min: Vec2::NEG_ONE, max: Vec2::ONE };

    /// How far the left, right, bottom and top edges lie outwards from the middle of the screen.
    #[inline]
    pub(super) fn edges(self) -> Vec4 {
        Vec4::new(-self.min.x, self.max.x, -self.min.y, self.max.y)
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        common.min.cmplt(common.max).all().then_some(common)
    }
}

/// The pyramid from an eye through a [`ScreenRect`]. It has no far plane: the view ends where the resident world does.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    pub(super) eye: Vec3,
    pub(super) forward: Vec3,
    /// The right and up axes, scaled so that a point's distance along each, divided by its depth, is its screen
    /// coordinate.
    pub(super) across: [Vec3; 2],
    rect: ScreenRect,
    /// The four sides, facing inwards, with one in each lane: their normals' x, y and z, and their `d`.
    pub(super) sides: [Vec4; 4],
}

impl Frustum {
    /// All that `camera` sees, in the space of its [anchor](Camera::anchor).
    #[inline]
    pub fn new(camera: &Camera) -> Self {
        let half = camera.half_extents();
        let across = [camera.right() / half.x, camera.up() / half.y];
        let (eye, forward) = (camera.eye.local, camera.forward);
        Self { eye, forward, across, rect: ScreenRect::WHOLE, sides: Default::default() }.through(ScreenRect::WHOLE)
    }

    /// The same view through another rectangle.
    #[must_use]
    #[inline]
    pub fn through(&self, rect: ScreenRect) -> Self {
        let ([right, up], forward) = (self.across, self.forward);
        let ahead = rect.edges();
        let axis = |right: f32, up: f32, forward: f32| Vec4::new(right, -right, up, -up) + ahead * forward;
        let (x, y, z) =
            (axis(right.x, up.x, forward.x), axis(right.y, up.y, forward.y), axis(right.z, up.z, forward.z));
        let scale = (x * x + y * y + z * z).sqrt().recip();
        let [x, y, z] = [x * scale, y * scale, z * scale];
        Self { rect, sides: [x, y, z, -(x * self.eye.x + y * self.eye.y + z * self.eye.z)], ..*self }
    }

    /// The same view in the space of a block that lies at `offset`.
    #[must_use]
    #[inline]
    pub fn relative_to(&self, offset: Vec3) -> Self {
        Self { eye: self.eye - offset, ..*self }.through(self.rect)
    }

    #[inline]
    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    #[inline]
    pub fn rect(&self) -> ScreenRect {
        self.rect
    }

    /// The four sides, facing inwards.
    #[inline]
    pub fn planes(&self) -> [Plane; 4] {
        let [x, y, z, d] = self.sides;
        let plane = |side: usize| Plane::new(Vec3::new(x[side], y[side], z[side]), d[side]);
        [plane(0), plane(1), plane(2), plane(3)]
    }

    #[inline]
    fn depths(&self, point: Vec3) -> Vec4 {
        let [x, y, z, d] = self.sides;
        x * point.x + y * point.y + z * point.z + d
    }

    /// False only if the sphere is wholly outside.
    #[inline]
    pub fn sees_sphere(&self, sphere: Sphere) -> bool {
        self.depths(sphere.center).cmpge(Vec4::splat(-sphere.radius)).all()
    }

    /// False only if the box is wholly outside.
    #[inline]
    pub fn sees_box(&self, bounds: Aabb) -> bool {
        let ([x, y, z, _], half) = (self.sides, bounds.half_extents());
        self.depths(bounds.center()).cmpge(-(x.abs() * half.x + y.abs() * half.y + z.abs() * half.z)).all()
    }

    /// The part of `rect` that a polygon may cover.
    #[inline]
    pub(crate) fn narrow(&self, rect: ScreenRect, corners: &[Vec3]) -> Option<ScreenRect> {
        let to_view = |corner: &Vec3| {
            let from_eye = corner - self.eye;
            Vec3::new(self.across[0].dot(from_eye), self.across[1].dot(from_eye), self.forward.dot(from_eye))
        };
        let mut covered = ScreenRect { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
        let mut cover = |point: Vec2| covered = covered.union(ScreenRect { min: point, max: point });
        let mut last = to_view(corners.last()?);
        for next in corners.iter().map(to_view) {
            if (last.z < DEPTH_MIN) != (next.z < DEPTH_MIN) {
                cover(last.lerp(next, (DEPTH_MIN - last.z) / (next.z - last.z)).truncate() / DEPTH_MIN);
            }
            if next.z >= DEPTH_MIN {
                cover(next.truncate() / next.z);
            }
            last = next;
        }
        covered.intersection(rect)
    }
}
