//! Picking: what is under a point of the screen, solid or not.

use glam::{Affine3A, Vec2, Vec3};
use landfall_archive::{AssetKey, CellRow, ObjectFlags};
use landfall_space::{GfxObjId, Sphere};
use parry3d::query::{self, RayCast};
use parry3d::shape::Triangle;

use super::layer::Layer;
use super::placed::Crossing;
use super::ray::{Seek, Stretch};
use super::{Body, Hit, Ray, Target};
use crate::{Camera, World};

/// How far a click reaches, in metres: two landblocks, where a person is a pixel or two.
const REACH: f32 = 384.0;

impl World {
    /// The nearest thing under a point of the screen, which runs from -1 to 1 rightwards and upwards. It tests drawn
    /// triangles as well as solid ones, so it is for a click and not for every frame.
    pub fn pick(&self, camera: &Camera, point: Vec2, bodies: impl IntoIterator<Item = Body>) -> Option<Hit> {
        if !self.buckets.is_revealed() {
            return None;
        }
        let ray = Ray { from: camera.eye, direction: camera.direction_through(point), length: REACH };
        let (still, _) = self.trace(ray, Seek::Any);
        let alive = bodies.into_iter().filter_map(|body| body.hit_by(ray));
        alive.chain(still).min_by(|one, other| one.distance.total_cmp(&other.distance))
    }
}

impl<'a> Stretch<'a> {
    pub(super) fn meet_drawn(&mut self, layer: &Layer<'a>, cell: CellRow) {
        let (near, placement) = (layer.near, Affine3A::from_translation(layer.offset));
        for row in cell.index().map_or(near.summary.outdoor_parts, |row| near.cells.cells[row].parts).range() {
            if self.passes(near.parts.bounds.get(row).translate(layer.offset)) {
                let target = Target::Object { block: layer.block, row: near.parts.objects[row] };
                let transform = placement * Affine3A::from(near.parts.transforms[row]);
                self.meet_mesh(target, near.parts.meshes[row], transform);
            }
        }
        // An animated object has no rows. It is picked as it stands at rest.
        for &row in near.scripted.iter() {
            let object = &near.objects[row as usize];
            if object.cell == cell
                && object.flags.contains(ObjectFlags::ANIMATED)
                && let Some(model) =
                    self.world.assets.get(AssetKey::Model(object.model).into()).and_then(|it| it.model())
            {
                let whole = placement * object.frame.affine() * Affine3A::from_scale(Vec3::splat(object.scale));
                for part in model.parts.iter() {
                    let transform = whole * part.resting.affine() * Affine3A::from_scale(part.scale);
                    self.meet_mesh(Target::Object { block: layer.block, row }, part.mesh, transform);
                }
            }
        }
    }

    fn passes(&self, sphere: Sphere) -> bool {
        let along = (sphere.center - self.beam.origin).dot(self.beam.direction).max(0.0).min(self.length);
        self.beam.at(along).distance_squared(sphere.center) <= sphere.radius * sphere.radius
    }

    fn meet_mesh(&mut self, target: Target, mesh: GfxObjId, transform: Affine3A) {
        let Some(mesh) = self.world.assets.get(AssetKey::Mesh(mesh).into()).and_then(|asset| asset.mesh()) else {
            return;
        };
        // A marker left by an editor is drawn as nothing from any distance that one can stand at.
        let nearest = mesh.levels.iter().find(|level| level.distance > 1.0).or(mesh.levels.last());
        if nearest.is_some_and(|level| level.mesh.0 == 0) || !self.passes(mesh.bounds.transformed(&transform)) {
            return;
        }
        let (geometry, ray) = (&mesh.geometry, query::Ray::new(self.beam.origin, self.beam.direction));
        for indices in geometry.indices.as_chunks::<3>().0 {
            let corners = indices.map(|index| transform.transform_point3(geometry.vertices[index as usize].position));
            let met = Triangle::from(corners).cast_local_ray_and_get_normal(&ray, self.length, false);
            self.meet(
                target,
                met.map(|met| Crossing { distance: met.time_of_impact, normal: met.normal, is_from_behind: false }),
            );
        }
    }
}
