//! Boxes, spheres and planes, laid out so that archives can hold them as they are.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3};

/// In place of `powi`, whose result may differ between platforms.
#[inline]
pub const fn squared(length: f32) -> f32 {
    length * length
}

/// An axis-aligned box. The default is [`Aabb::EMPTY`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// The box that holds nothing and adds nothing to a union.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    #[inline]
    pub const fn new(min: Vec3, max: Vec3) -> Self {
        Self { min, max }
    }

    /// The smallest box that holds all the points.
    #[inline]
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::grow)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    #[inline]
    pub fn center(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn half_extents(self) -> Vec3 {
        (self.max - self.min) * 0.5
    }

    /// The smallest box that holds both.
    #[must_use]
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The smallest box that holds this one and `point`.
    #[must_use]
    #[inline]
    pub fn grow(self, point: Vec3) -> Self {
        self.union(Self::new(point, point))
    }

    /// The box with `margin` added on every side.
    #[must_use]
    #[inline]
    pub fn inflate(self, margin: f32) -> Self {
        Self::new(self.min - margin, self.max + margin)
    }

    #[must_use]
    #[inline]
    pub fn translate(self, offset: Vec3) -> Self {
        Self::new(self.min + offset, self.max + offset)
    }

    /// The smallest box that holds this one after a transform.
    #[must_use]
    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let center = transform.transform_point3(self.center());
        let half = transform.matrix3.abs() * self.half_extents();
        Self::new(center - half, center + half)
    }

    #[inline]
    pub fn contains(self, point: Vec3) -> bool {
        self.intersects(Self::new(point, point))
    }

    /// Whether the boxes overlap or touch.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The distance from `point` to the box; zero inside it.
    #[inline]
    pub fn distance(self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length()
    }

    /// The sphere through the box's corners, or a point at the origin for an empty box.
    #[inline]
    pub fn bounding_sphere(self) -> Sphere {
        if self.is_empty() { Sphere::default() } else { Sphere::new(self.center(), self.half_extents().length()) }
    }
}

impl Default for Aabb {
    #[inline]
    fn default() -> Self {
        Self::EMPTY
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

impl Sphere {
    /// A sphere around all of these.
    pub fn enclosing(spheres: &[Self]) -> Self {
        let center = spheres.iter().map(|sphere| sphere.aabb()).fold(Aabb::EMPTY, Aabb::union).bounding_sphere().center;
        Self::new(
            center,
            spheres.iter().map(|sphere| sphere.center.distance(center) + sphere.radius).fold(0.0, f32::max),
        )
    }

    #[inline]
    pub const fn new(center: Vec3, radius: f32) -> Self {
        Self { center, radius }
    }

    #[inline]
    pub fn aabb(self) -> Aabb {
        Aabb::new(self.center - self.radius, self.center + self.radius)
    }

    #[must_use]
    #[inline]
    pub fn translate(self, offset: Vec3) -> Self {
        Self::new(self.center + offset, self.radius)
    }

    /// A sphere that holds this one after a scale, a rotation and a translation.
    #[must_use]
    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        let axes = transform.matrix3;
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        Self::new(transform.transform_point3(self.center), self.radius * scale)
    }

    /// Whether the spheres overlap or touch.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.distance(other.center) <= other.radius
    }

    /// The distance from `point` to the sphere; zero inside it.
    #[inline]
    pub fn distance(self, point: Vec3) -> f32 {
        (self.center.distance(point) - self.radius).max(0.0)
    }
}

/// The points `p` where `normal · p + d` is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    pub normal: Vec3,
    pub d: f32,
}

impl Plane {
    #[inline]
    pub const fn new(normal: Vec3, d: f32) -> Self {
        Self { normal, d }
    }

    /// The plane through `point` that faces along `normal`.
    #[inline]
    pub fn through(point: Vec3, normal: Vec3) -> Self {
        Self::new(normal, -normal.dot(point))
    }

    /// The distance of `point`, positive on the side that the normal points to.
    #[inline]
    pub fn distance(self, point: Vec3) -> f32 {
        self.normal.dot(point) + self.d
    }

    #[must_use]
    #[inline]
    pub fn flipped(self) -> Self {
        Self::new(-self.normal, -self.d)
    }

    #[must_use]
    #[inline]
    pub fn translate(self, offset: Vec3) -> Self {
        Self::new(self.normal, self.d - self.normal.dot(offset))
    }

    /// The plane after a transform that scales all axes alike.
    #[must_use]
    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        let normal = transform.transform_vector3(self.normal).normalize_or_zero();
        Self::through(transform.transform_point3(self.normal * -self.d), normal)
    }
}
