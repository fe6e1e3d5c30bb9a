//! One collider where it stands. Queries are brought into its own space, where parry3d tests the primitives.

use std::ops::ControlFlow;

use fearless_simd::Level;
use glam::{Quat, Vec3, Vec3Swizzles};
use landfall_archive::{ArchivedShape, AssetId, Collider};
use landfall_space::Sphere;
use parry3d::query::{self, PointQuery, RayCast, RayIntersection};
use parry3d::shape::{Ball, Cylinder, FeatureId, Triangle};

use super::{Beam, tree};
use crate::Assets;

/// Where a ray meets a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub distance: f32,
    /// On the side that the ray came from.
    pub normal: Vec3,
    /// The ray came out of the matter, not into it.
    pub is_from_behind: bool,
}

/// How to get a sphere out of something.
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
enum Form<'a> {
    Triangles(&'a ArchivedShape),
    /// parry3d's is centred and lies along Y.
    Cylinder(Cylinder),
    Ball(Ball),
}

#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    form: Form<'a>,
    center: Vec3,
    rotation: Quat,
    scale: f32,
}

impl<'a> Placed<'a> {
    /// A collider of a block that lies at `offset`. `None` if it has no size, or the files lack its shape.
    #[inline]
    pub fn new(assets: &'a Assets, collider: &Collider, offset: Vec3) -> Option<Self> {
        let (origin, rotation) = (collider.frame.origin + offset, collider.frame.rotation());
        if collider.size == 0.0 {
            None
        } else if collider.shape != AssetId::NONE {
            let form = Form::Triangles(assets.get(collider.shape)?.shape()?);
            Some(Self { form, center: origin, rotation, scale: collider.size })
        } else if collider.height > 0.0 {
            Some(Self::cylinder(origin, rotation, collider.size, collider.height))
        } else {
            Some(Self { form: Form::Ball(Ball::new(collider.size)), center: origin, rotation, scale: 1.0 })
        }
    }

    pub fn cylinder(base: Vec3, rotation: Quat, radius: f32, height: f32) -> Self {
        let form = Form::Cylinder(Cylinder { half_height: height / 2.0, radius });
        Self { form, center: base + rotation * (Vec3::Z * height / 2.0), rotation, scale: 1.0 }
    }

    #[inline]
    fn inward(&self, vector: Vec3) -> Vec3 {
        self.rotation.conjugate() * vector / self.scale
    }

    #[inline]
    fn sphere_inward(&self, sphere: Sphere) -> Sphere {
        Sphere::new(self.inward(sphere.center - self.center), sphere.radius / self.scale)
    }

    /// The first surface within `length`. A ray that starts inside a cylinder or a sphere meets it at once.
    pub fn cast(&self, beam: &Beam, mut length: f32) -> Option<Crossing> {
        let (origin, direction) = (self.inward(beam.origin - self.center), self.inward(beam.direction));
        let ray = query::Ray::new(origin, direction);
        let (met, is_from_behind) = match self.form {
            Form::Triangles(shape) => {
                let mut nearest = None;
                tree::cast(Level::new(), &shape.tree, &Beam::new(origin, direction), length, &mut |row| {
                    let triangle = Triangle::from(shape.triangles[row as usize]);
                    if let Some(met) = triangle.cast_local_ray_and_get_normal(&ray, length, false) {
                        (length, nearest) = (met.time_of_impact, Some(met));
                    }
                    length
                });
                nearest.map(|met| (met, met.feature == FeatureId::Face(1)))?
            }
            Form::Cylinder(cylinder) => (cast_at_cylinder(cylinder, &ray, length)?, false),
            Form::Ball(ball) => (ball.cast_local_ray_and_get_normal(&ray, length, true)?, false),
        };
        let normal = if met.time_of_impact > 0.0 { self.rotation * met.normal } else { -beam.direction };
        Some(Crossing { distance: met.time_of_impact, normal, is_from_behind })
    }

    /// Whether there is any [`Self::contact`], which the first triangle in reach settles.
    #[inline]
    pub fn touches(&self, sphere: Sphere) -> bool {
        let Form::Triangles(shape) = self.form else { return self.contact(sphere).is_some() };
        let (local, mut is_touched) = (self.sphere_inward(sphere), false);
        tree::overlap(Level::new(), &shape.tree, local.into(), &mut |row| {
            is_touched = triangle_touches(shape.triangles[row as usize], local);
            if is_touched { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        is_touched
    }

    /// The deepest contact with a sphere. Triangles are solid from both sides.
    pub fn contact(&self, sphere: Sphere) -> Option<Contact> {
        let local = self.sphere_inward(sphere);
        let center = local.center;
        let (nearest, is_inside) = match self.form {
            Form::Triangles(shape) => {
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
            Form::Cylinder(cylinder) => {
                let projection = cylinder.project_local_point(center.xzy(), false);
                (projection.point.xzy(), projection.is_inside)
            }
            Form::Ball(ball) => (center.normalize_or(Vec3::X) * ball.radius, ball.contains_local_point(center)),
        };
        let side = if is_inside { -1.0 } else { 1.0 };
        let depth = (local.radius - side * nearest.distance(center)) * self.scale;
        (depth > 0.0)
            .then(|| Contact { normal: self.rotation * (center - nearest).normalize_or(Vec3::Z) * side, depth })
    }
}

/// With the cylinder along Z. parry3d iterates towards this answer, at several times the cost.
fn cast_at_cylinder(cylinder: Cylinder, ray: &query::Ray, length: f32) -> Option<RayIntersection> {
    let (Cylinder { half_height, radius }, query::Ray { origin, dir }) = (cylinder, *ray);
    // The ray is within the radius for a stretch around its nearest approach to the axis. An upright ray counts as
    // leaning ever so slightly, and a level one as climbing.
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
