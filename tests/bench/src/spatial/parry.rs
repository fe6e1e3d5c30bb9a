//! The outdoor solids of a world in one parry3d `Bvh`, with each shape and each block's ground as a `TriMesh`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use glam::{Quat, Vec3, Vec3Swizzles};
use landfall_archive::{AssetId, CellRow};
use landfall_space::{Aabb, BlockId};
use landfall_world::{Ray, Target, World};
use parry3d::bounding_volume;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{self, PointQuery, RayCast};
use parry3d::shape::{Ball, Cylinder, TriMesh};

enum Primitive {
    Mesh(Rc<TriMesh>),
    /// Along Y, as parry3d has it.
    Cylinder(Cylinder),
    Ball(Ball),
}

struct Solid {
    target: Target,
    primitive: Primitive,
    center: Vec3,
    rotation: Quat,
    scale: f32,
}

pub struct Scene {
    bvh: Bvh,
    solids: Vec<Solid>,
    boxes: Vec<bounding_volume::Aabb>,
    blocks: HashMap<BlockId, Range<u32>>,
}

fn mesh(corners: Vec<Vec3>) -> Result<Rc<TriMesh>> {
    let indices = (0..corners.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
    Ok(Rc::new(TriMesh::new(corners, indices)?))
}

impl Scene {
    /// In the space of `anchor`.
    pub fn new(world: &World, anchor: BlockId) -> Result<Self> {
        let (mut solids, mut boxes, mut blocks, mut meshes) = (Vec::new(), Vec::new(), HashMap::new(), HashMap::new());
        for (bucket, near) in world.buckets.iter().filter_map(|bucket| Some((bucket, bucket.near?))) {
            let (block, offset, first) = (bucket.block, bucket.offset_from(anchor), solids.len() as u32);
            let mut add = |solid, Aabb { min, max }| {
                solids.push(solid);
                boxes.push(bounding_volume::Aabb::new(min + offset, max + offset));
            };
            let ground = (0..64).flat_map(|cell| bucket.terrain.ground.triangles(cell / 8, cell % 8)).flatten();
            let (target, primitive) = (Target::Terrain(block), Primitive::Mesh(mesh(ground.collect())?));
            add(
                Solid { target, primitive, center: offset, rotation: Quat::IDENTITY, scale: 1.0 },
                *bucket.terrain.bounds,
            );

            let colliders = near.colliders.structures.iter().chain(near.colliders.statics.iter());
            for collider in colliders.filter(|collider| collider.cell == CellRow::OUTDOORS && collider.size > 0.0) {
                let (origin, rotation) = (collider.frame.origin + offset, collider.frame.rotation());
                let (primitive, center, scale) = if collider.shape != AssetId::NONE {
                    let shape = world.assets.get(collider.shape).and_then(|asset| asset.shape());
                    let Some(shape) = shape.filter(|shape| !shape.triangles.is_empty()) else { continue };
                    let shared = match meshes.entry(collider.shape) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(mesh(shape.triangles.as_flattened().to_vec())?),
                    };
                    (Primitive::Mesh(shared.clone()), origin, collider.size)
                } else if collider.height > 0.0 {
                    let half = collider.height / 2.0;
                    (Primitive::Cylinder(Cylinder::new(half, collider.size)), origin + rotation * (Vec3::Z * half), 1.0)
                } else {
                    (Primitive::Ball(Ball::new(collider.size)), origin, 1.0)
                };
                let target = Target::Object { block, row: collider.object };
                add(Solid { target, primitive, center, rotation, scale }, collider.bounds);
            }
            blocks.insert(block, first..solids.len() as u32);
        }
        Ok(Self { bvh: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), solids, boxes, blocks })
    }

    pub fn len(&self) -> usize {
        self.solids.len()
    }

    pub fn insert(&mut self, block: BlockId) {
        self.blocks[&block].clone().for_each(|leaf| self.bvh.insert(self.boxes[leaf as usize], leaf));
    }

    pub fn remove(&mut self, block: BlockId) {
        self.blocks[&block].clone().for_each(|leaf| self.bvh.remove(leaf));
    }

    pub fn has_cylinder(&self, target: Target) -> bool {
        self.solids.iter().any(|solid| solid.target == target && matches!(solid.primitive, Primitive::Cylinder(_)))
    }

    pub fn ray(&self, ray: &Ray) -> Option<(Target, f32)> {
        let (origin, direction) = (ray.from.local, ray.direction);
        let cast = |leaf: u32, length: f32| {
            let solid = &self.solids[leaf as usize];
            let ray = query::Ray::new(solid.vector_to_local(origin - solid.center), solid.vector_to_local(direction));
            match &solid.primitive {
                Primitive::Mesh(mesh) => mesh.cast_local_ray(&ray, length, false),
                Primitive::Cylinder(it) => {
                    it.cast_local_ray(&query::Ray::new(ray.origin.xzy(), ray.dir.xzy()), length, true)
                }
                Primitive::Ball(ball) => ball.cast_local_ray(&ray, length, true),
            }
        };
        let (leaf, distance) = self.bvh.cast_ray(&query::Ray::new(origin, direction), ray.length, cast)?;
        Some((self.solids[leaf as usize].target, distance))
    }

    pub fn sphere(&self, center: Vec3, radius: f32, touched: &mut Vec<Target>) {
        touched.clear();
        for leaf in self.bvh.intersect_aabb(&bounding_volume::Aabb::new(center - radius, center + radius)) {
            let solid = &self.solids[leaf as usize];
            if !touched.contains(&solid.target) && solid.touches(center, radius) {
                touched.push(solid.target);
            }
        }
        touched.sort_unstable();
    }
}

impl Solid {
    fn vector_to_local(&self, vector: Vec3) -> Vec3 {
        self.rotation.conjugate() * vector / self.scale
    }

    fn touches(&self, center: Vec3, radius: f32) -> bool {
        let (center, radius) = (self.vector_to_local(center - self.center), radius / self.scale);
        match &self.primitive {
            Primitive::Mesh(mesh) => mesh
                .bvh()
                .intersect_aabb(&bounding_volume::Aabb::new(center - radius, center + radius))
                .any(|triangle| mesh.triangle(triangle).distance_to_local_point(center, true) < radius),
            Primitive::Cylinder(cylinder) => cylinder.distance_to_local_point(center.xzy(), true) < radius,
            Primitive::Ball(ball) => ball.distance_to_local_point(center, true) < radius,
        }
    }
}
