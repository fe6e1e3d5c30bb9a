//! The tests against one collider: a shape of triangles, an upright cylinder or a sphere.

use std::ops::ControlFlow;

use fearless_simd::Level;
use glam::{Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};
use landfall_archive::{ArchivedShape, AssetId, Collider};
use landfall_space::{BlockId, Sphere, squared};
use parry3d::query::{self, PointQuery, RayCast};
use parry3d::shape::{Ball, Cylinder, Triangle};

use super::SolidPart;
use super::limit::TestLimit;
use super::tree::{self, LocalRay};
use crate::Assets;

/// Where a ray hits a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Intersection {
    pub distance: f32,
    /// On the side that the ray came from.
    pub normal: Vec3,
    /// The ray hit the back of the surface, so it started inside the object.
    pub is_from_behind: bool,
}

/// The direction and distance that move a sphere out of a collider.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub normal: Vec3,
    pub depth: f32,
}

impl Contact {
    /// The contact of a sphere with a collider whose surface is closest to the sphere's centre at `nearest`.
    fn with_surface(sphere: Sphere, nearest: Vec3, is_inside: bool) -> Option<Self> {
        let side = if is_inside { -1.0 } else { 1.0 };
        let depth = sphere.radius - side * nearest.distance(sphere.center);
        (depth > 0.0).then(|| Self { normal: (sphere.center - nearest).normalize_or(Vec3::Z) * side, depth })
    }

    pub fn deeper(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        if other.map(|contact| contact.depth) > one.map(|contact| contact.depth) { other } else { one }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum PlacedCollider<'a> {
    Shape(PlacedShape<'a>),
    /// Upright. parry3d's cylinder is centred on the origin and lies along Y.
    Cylinder(Vec3, Cylinder),
    Ball(Sphere),
}

impl<'a> PlacedCollider<'a> {
    /// A collider of a block that lies at `offset`. `None` if it has no size, or the files lack its shape.
    #[inline]
    pub fn new(assets: &'a Assets, collider: &Collider, offset: Vec3, limit: &'a TestLimit) -> Option<Self> {
        let origin = collider.frame.origin + offset;
        if collider.size == 0.0 {
            None
        } else if collider.shape != AssetId::NONE {
            let (shape, rotation) = (assets.get(collider.shape)?.shape()?, collider.frame.rotation());
            Some(Self::Shape(PlacedShape { shape, origin, rotation, scale: collider.size, limit }))
        } else if collider.height > 0.0 {
            Some(Self::cylinder(origin, collider.size, collider.height))
        } else {
            Some(Self::Ball(Sphere::new(origin, collider.size)))
        }
    }

    /// A part of a live object, in the space of the block `anchor`. `None` if its shape is not loaded.
    pub fn of_part(assets: &'a Assets, part: &SolidPart, anchor: BlockId, limit: &'a TestLimit) -> Option<Self> {
        let SolidPart { shape, position, rotation, scale } = *part;
        let (shape, origin) = (assets.get(shape)?.shape()?, position.relative_to(anchor));
        (scale > 0.0).then_some(Self::Shape(PlacedShape { shape, origin, rotation, scale, limit }))
    }

    #[inline]
    pub fn cylinder(base: Vec3, radius: f32, height: f32) -> Self {
        Self::Cylinder(base + Vec3::Z * (height / 2.0), Cylinder { half_height: height / 2.0, radius })
    }

    /// The first surface within `length`. A ray that starts inside a cylinder or a sphere hits it at distance 0.
    #[inline]
    pub fn cast(&self, ray: &LocalRay, length: f32) -> Option<Intersection> {
        let hit = match *self {
            Self::Shape(ref shape) => shape.cast(ray, length)?,
            Self::Cylinder(center, cylinder) => cast_at_cylinder(cylinder, ray.origin - center, ray.direction, length)?,
            Self::Ball(Sphere { center, radius }) => {
                let ray = query::Ray::new(ray.origin - center, ray.direction);
                let hit = Ball::new(radius).cast_local_ray_and_get_normal(&ray, length, true)?;
                Intersection { distance: hit.time_of_impact, normal: hit.normal, is_from_behind: false }
            }
        };
        Some(if hit.distance > 0.0 { hit } else { Intersection { normal: -ray.direction, ..hit } })
    }

    /// Whether there is any [`Self::contact`].
    #[inline]
    pub fn touches(&self, sphere: Sphere) -> bool {
        match *self {
            Self::Shape(ref shape) => shape.touches(sphere),
            Self::Cylinder(center, Cylinder { half_height, radius }) => {
                let apart = sphere.center - center;
                let gap = Vec2::new(apart.xy().length() - radius, apart.z.abs() - half_height).max(Vec2::ZERO);
                gap.length_squared() < sphere.radius * sphere.radius
            }
            Self::Ball(ball) => ball.center.distance_squared(sphere.center) < squared(ball.radius + sphere.radius),
        }
    }

    /// The deepest contact with a sphere. Triangles are solid from both sides.
    pub fn contact(&self, sphere: Sphere) -> Option<Contact> {
        match *self {
            Self::Shape(ref shape) => shape.contact(sphere),
            Self::Cylinder(center, cylinder) => {
                let local = sphere.translate(-center);
                let projection = cylinder.project_local_point(local.center.xzy(), false);
                Contact::with_surface(local, projection.point.xzy(), projection.is_inside)
            }
            Self::Ball(Sphere { center, radius }) => {
                let local = sphere.translate(-center);
                let is_inside = local.center.length_squared() <= radius * radius;
                Contact::with_surface(local, local.center.normalize_or(Vec3::X) * radius, is_inside)
            }
        }
    }
}

/// A shape of triangles with its position. Queries are transformed into the shape's space.
#[derive(Clone, Copy)]
pub(crate) struct PlacedShape<'a> {
    shape: &'a ArchivedShape,
    origin: Vec3,
    rotation: Quat,
    scale: f32,
    limit: &'a TestLimit,
}

impl PlacedShape<'_> {
    #[inline]
    fn vector_to_local(&self, vector: Vec3) -> Vec3 {
        (self.rotation.conjugate() * Vec3A::from(vector) / self.scale).into()
    }

    #[inline]
    fn sphere_to_local(&self, sphere: Sphere) -> Sphere {
        Sphere::new(self.vector_to_local(sphere.center - self.origin), sphere.radius / self.scale)
    }

    fn cast(&self, ray: &LocalRay, mut length: f32) -> Option<Intersection> {
        let local = LocalRay::new(self.vector_to_local(ray.origin - self.origin), self.vector_to_local(ray.direction));
        let (triangles, mut nearest) = (&*self.shape.triangles, None);
        tree::cast(Level::new(), &self.shape.tree, &local, length, self.limit, &mut |row| {
            if let Some(hit) = cast_at_triangle(triangles[row as usize], &local, length) {
                (length, nearest) = (hit.distance, Some(hit));
            }
            length
        });
        nearest.map(|hit| Intersection { normal: self.rotation * hit.normal, ..hit })
    }

    /// It stops at the first triangle that the sphere touches.
    fn touches(&self, sphere: Sphere) -> bool {
        let (local, mut is_touched) = (self.sphere_to_local(sphere), false);
        tree::overlap(Level::new(), &self.shape.tree, local.into(), self.limit, |row| {
            is_touched = triangle_touches(self.shape.triangles[row as usize], local);
            if is_touched { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        is_touched
    }

    fn contact(&self, sphere: Sphere) -> Option<Contact> {
        let (local, mut nearest) = (self.sphere_to_local(sphere), Vec3::INFINITY);
        tree::overlap(Level::new(), &self.shape.tree, local.into(), self.limit, |row| {
            let point =
                Triangle::from(self.shape.triangles[row as usize]).project_local_point(local.center, false).point;
            if point.distance_squared(local.center) < nearest.distance_squared(local.center) {
                nearest = point;
            }
            ControlFlow::Continue(())
        });
        let contact = Contact::with_surface(local, nearest, false)?;
        Some(Contact { normal: self.rotation * contact.normal, depth: contact.depth * self.scale })
    }
}

/// Casts a ray at either side of a triangle. The arithmetic is that of parry3d, but with one branch in place of five:
/// most triangles are missed, each for a different reason, and the processor cannot predict which.
#[inline]
pub(super) fn cast_at_triangle([a, b, c]: [Vec3; 3], ray: &LocalRay, length: f32) -> Option<Intersection> {
    let (ab, ac, from_a) = (b - a, c - a, ray.origin - a);
    let normal = ab.cross(ac);
    let (approach, height) = (normal.dot(ray.direction), normal.dot(from_a));
    // `v` and `w` are the barycentric coordinates of the point where the ray crosses the plane, times `size`.
    let (across, size, side) = (from_a.cross(ray.direction), approach.abs(), 1_f32.copysign(height + 0.0));
    let (v, w, distance) = (ac.dot(across) * side, -ab.dot(across) * side, height.abs() * size.recip());
    let is_hit = (v.min(w) >= 0.0) & (v + w <= size) & (height * approach <= 0.0) & (distance <= length);
    is_hit.then(|| Intersection { distance, normal: normal.normalize() * side, is_from_behind: approach > 0.0 })
}

/// Casts a ray at a cylinder along Z, in closed form. parry3d finds the same answer by iteration, at several times the
/// cost.
fn cast_at_cylinder(cylinder: Cylinder, origin: Vec3, dir: Vec3, length: f32) -> Option<Intersection> {
    let Cylinder { half_height, radius } = cylinder;
    // The ray is inside the radius over an interval around its closest approach to the axis. The tiny minimums keep
    // vertical and level rays from dividing by zero.
    let (speed_squared, climb) = (dir.xy().length_squared().max(1e-30), dir.z.abs().max(1e-20).copysign(dir.z));
    let approach = -origin.xy().dot(dir.xy()) / speed_squared;
    let depth_squared = radius * radius - (origin + dir * approach).xy().length_squared();
    let (around, level) = ((depth_squared / speed_squared).sqrt(), half_height.copysign(climb));
    let (at_side, at_cap) = (approach - around, (-level - origin.z) / climb);
    let (enter, leave) = (at_side.max(at_cap).max(0.0), (approach + around).min((level - origin.z) / climb));
    (depth_squared >= 0.0 && enter <= leave.min(length)).then(|| {
        let outwards = (origin + dir * enter).with_z(0.0).normalize_or(Vec3::X);
        let normal = if at_side > at_cap { outwards } else { Vec3::NEG_Z * climb.signum() };
        Intersection { distance: enter, normal, is_from_behind: false }
    })
}

#[inline]
pub(super) fn triangle_touches(corners: [Vec3; 3], sphere: Sphere) -> bool {
    let nearest = Triangle::from(corners).project_local_point(sphere.center, false).point;
    nearest.distance_squared(sphere.center) < sphere.radius * sphere.radius
}
