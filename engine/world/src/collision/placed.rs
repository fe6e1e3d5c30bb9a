//! A collider with its position. Queries are transformed into the collider's space, where parry3d tests the primitives.

use std::ops::ControlFlow;

use fearless_simd::Level;
use glam::{Quat, Vec3, Vec3Swizzles};
use landfall_archive::{ArchivedShape, AssetId, Collider};
use landfall_space::Sphere;
use parry3d::query::{self, PointQuery, RayCast, RayIntersection};
use parry3d::shape::{Ball, Cylinder, FeatureId, Triangle};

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
    pub fn deeper(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        if other.map(|contact| contact.depth) > one.map(|contact| contact.depth) { other } else { one }
    }
}

#[derive(Clone, Copy)]
enum Primitive<'a> {
    Triangles(&'a ArchivedShape),
    /// parry3d's cylinder is centred on the origin and lies along Y.
    Cylinder(Cylinder),
    Ball(Ball),
}

#[derive(Clone, Copy)]
pub(crate) struct PlacedCollider<'a> {
    primitive: Primitive<'a>,
    center: Vec3,
    rotation: Quat,
    scale: f32,
}

impl<'a> PlacedCollider<'a> {
    /// A collider of a block that lies at `offset`. `None` if it has no size, or the files lack its shape.
    #[inline]
    pub fn new(assets: &'a Assets, collider: &Collider, offset: Vec3) -> Option<Self> {
        let (origin, rotation) = (collider.frame.origin + offset, collider.frame.rotation());
        if collider.size == 0.0 {
            None
        } else if collider.shape != AssetId::NONE {
            let primitive = Primitive::Triangles(assets.get(collider.shape)?.shape()?);
            Some(Self { primitive, center: origin, rotation, scale: collider.size })
        } else if collider.height > 0.0 {
            Some(Self::cylinder(origin, rotation, collider.size, collider.height))
        } else {
            Some(Self { primitive: Primitive::Ball(Ball::new(collider.size)), center: origin, rotation, scale: 1.0 })
        }
    }

    pub fn cylinder(base: Vec3, rotation: Quat, radius: f32, height: f32) -> Self {
        let primitive = Primitive::Cylinder(Cylinder { half_height: height / 2.0, radius });
        Self { primitive, center: base + rotation * (Vec3::Z * height / 2.0), rotation, scale: 1.0 }
    }

    #[inline]
    fn vector_to_local(&self, vector: Vec3) -> Vec3 {
        self.rotation.conjugate() * vector / self.scale
    }

    #[inline]
    fn sphere_to_local(&self, sphere: Sphere) -> Sphere {
        Sphere::new(self.vector_to_local(sphere.center - self.center), sphere.radius / self.scale)
    }

    /// The first surface within `length`. A ray that starts inside a cylinder or a sphere hits it at distance 0.
    pub fn cast(&self, local_ray: &LocalRay, mut length: f32) -> Option<Intersection> {
        let (origin, direction) =
            (self.vector_to_local(local_ray.origin - self.center), self.vector_to_local(local_ray.direction));
        let ray = query::Ray::new(origin, direction);
        let (hit, is_from_behind) = match self.primitive {
            Primitive::Triangles(shape) => {
                let mut nearest = None;
                tree::cast(Level::new(), &shape.tree, &LocalRay::new(origin, direction), length, &mut |row| {
                    let triangle = Triangle::from(shape.triangles[row as usize]);
                    if let Some(hit) = triangle.cast_local_ray_and_get_normal(&ray, length, false) {
                        (length, nearest) = (hit.time_of_impact, Some(hit));
                    }
                    length
                });
                nearest.map(|hit| (hit, hit.feature == FeatureId::Face(1)))?
            }
            Primitive::Cylinder(cylinder) => (cast_at_cylinder(cylinder, &ray, length)?, false),
            Primitive::Ball(ball) => (ball.cast_local_ray_and_get_normal(&ray, length, true)?, false),
        };
        let normal = if hit.time_of_impact > 0.0 { self.rotation * hit.normal } else { -local_ray.direction };
        Some(Intersection { distance: hit.time_of_impact, normal, is_from_behind })
    }

    /// Whether there is any [`Self::contact`]. It stops at the first triangle that the sphere touches.
    #[inline]
    pub fn touches(&self, sphere: Sphere) -> bool {
        let Primitive::Triangles(shape) = self.primitive else { return self.contact(sphere).is_some() };
        let (local, mut is_touched) = (self.sphere_to_local(sphere), false);
        tree::overlap(Level::new(), &shape.tree, local.into(), &mut |row| {
            is_touched = triangle_touches(shape.triangles[row as usize], local);
            if is_touched { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        is_touched
    }

    /// The deepest contact with a sphere. Triangles are solid from both sides.
    pub fn contact(&self, sphere: Sphere) -> Option<Contact> {
        let local = self.sphere_to_local(sphere);
        let center = local.center;
        let (nearest, is_inside) = match self.primitive {
            Primitive::Triangles(shape) => {
                let mut nearest = Vec3::INFINITY;
                tree::overlap(Level::new(), &shape.tree, local.into(), &mut |row| {
                    let point = Triangle::from(shape.triangles[row as usize]).project_local_point(center, false).point;
                    if point.distance_squared(center) < nearest.distance_squared(center) {
                        nearest = point;
                    }
                    ControlFlow::Continue(())
                });
                (nearest, false)
            }
            Primitive::Cylinder(cylinder) => {
                let projection = cylinder.project_local_point(center.xzy(), false);
                (projection.point.xzy(), projection.is_inside)
            }
            Primitive::Ball(ball) => (center.normalize_or(Vec3::X) * ball.radius, ball.contains_local_point(center)),
        };
        let side = if is_inside { -1.0 } else { 1.0 };
        let depth = (local.radius - side * nearest.distance(center)) * self.scale;
        (depth > 0.0)
            .then(|| Contact { normal: self.rotation * (center - nearest).normalize_or(Vec3::Z) * side, depth })
    }
}

/// Casts a ray at a cylinder along Z, in closed form. parry3d finds the same answer by iteration, at several times the
/// cost.
fn cast_at_cylinder(cylinder: Cylinder, ray: &query::Ray, length: f32) -> Option<RayIntersection> {
    let (Cylinder { half_height, radius }, query::Ray { origin, dir }) = (cylinder, *ray);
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
        RayIntersection::new(enter, normal, FeatureId::Unknown)
    })
}

#[inline]
pub(super) fn triangle_touches(corners: [Vec3; 3], sphere: Sphere) -> bool {
    let nearest = Triangle::from(corners).project_local_point(sphere.center, false).point;
    nearest.distance_squared(sphere.center) < sphere.radius * sphere.radius
}
