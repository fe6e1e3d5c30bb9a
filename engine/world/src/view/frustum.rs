//! What a camera can see, whole or through a window.

use glam::{Vec2, Vec3};
use landfall_space::{Aabb, Plane, Sphere};

use crate::Camera;

/// Polygons are cut off this far in front of the eye before they are projected, which keeps the division finite.
const DEPTH_MIN: f32 = 1e-3;

/// A rectangle of the screen, which runs from -1 to 1 rightwards and upwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub min: Vec2,
    pub max: Vec2,
}

impl Window {
    pub const WHOLE: Self = Self { min: Vec2::NEG_ONE, max: Vec2::ONE };

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        common.min.cmplt(common.max).all().then_some(common)
    }
}

/// The endless pyramid from an eye through a [`Window`]. How far one sees is up to what is resident.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    eye: Vec3,
    forward: Vec3,
    /// A point's distance along these, over its depth, is its place on the screen.
    across: [Vec3; 2],
    window: Window,
    planes: [Plane; 4],
}

impl Frustum {
    /// All that `camera` sees, in the space of its [anchor](Camera::anchor).
    pub fn new(camera: &Camera) -> Self {
        let half = camera.half_extents();
        let across = [camera.right() / half.x, camera.up() / half.y];
        let (eye, forward) = (camera.eye.local, camera.forward);
        Self { eye, forward, across, window: Window::WHOLE, planes: Default::default() }.through(Window::WHOLE)
    }

    /// The same view through another window.
    #[must_use]
    pub fn through(&self, window: Window) -> Self {
        let ([right, up], forward) = (self.across, self.forward);
        let normals = [
            right - forward * window.min.x,
            forward * window.max.x - right,
            up - forward * window.min.y,
            forward * window.max.y - up,
        ];
        Self { window, planes: normals.map(|normal| Plane::through(self.eye, normal.normalize_or_zero())), ..*self }
    }

    /// The same view in the space of a block that lies at `offset`.
    #[must_use]
    pub fn seen_from(&self, offset: Vec3) -> Self {
        Self { eye: self.eye - offset, planes: self.planes.map(|plane| plane.translate(-offset)), ..*self }
    }

    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    pub fn window(&self) -> Window {
        self.window
    }

    /// The four sides, facing inwards.
    pub fn planes(&self) -> &[Plane; 4] {
        &self.planes
    }

    /// False only if the sphere is wholly outside.
    pub fn sees_sphere(&self, sphere: Sphere) -> bool {
        self.planes.iter().all(|plane| plane.distance(sphere.center) >= -sphere.radius)
    }

    /// False only if the box is wholly outside.
    pub fn sees_box(&self, bounds: Aabb) -> bool {
        let (center, half) = (bounds.center(), bounds.half_extents());
        self.planes.iter().all(|plane| plane.distance(center) + plane.normal.abs().dot(half) >= 0.0)
    }

    /// The part of `window` that a polygon may cover.
    pub(crate) fn narrow(&self, window: Window, corners: &[Vec3]) -> Option<Window> {
        let to_view = |corner: &Vec3| {
            let from_eye = corner - self.eye;
            Vec3::new(self.across[0].dot(from_eye), self.across[1].dot(from_eye), self.forward.dot(from_eye))
        };
        let mut covered = Window { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
        let mut cover = |point: Vec2| covered = covered.union(Window { min: point, max: point });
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
        covered.intersection(window)
    }
}
