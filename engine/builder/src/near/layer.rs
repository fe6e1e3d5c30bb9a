//! Puts models into a layer.

use glam::{Affine3A, Vec3};
use landfall_archive::{AssetId, CellRow, Collider, Colliders, Light, Near, Object, ObjectFlags, Run, Spheres};
use landfall_dat::LandBlockInfoKey;
use landfall_space::{Aabb, BlockId, Frame, ModelId, Sphere};
use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, Collision, ModelSummary};
use crate::error::Result;
use crate::limits::{PLACED_ROWS_MAX, is_usable_point, is_usable_size};

/// A Near layer while it is being built.
pub(super) struct LayerBuilder<'a> {
    pub catalog: &'a Catalog,
    pub near: Near,
    block: BlockId,
    /// By row of `near.objects`.
    summaries: Vec<&'a ModelSummary>,
    models: FxHashSet<ModelId>,
    assets: FxHashSet<AssetId>,
    spheres: Vec<Sphere>,
    structures: Vec<Collider>,
    statics: Vec<Collider>,
    rows: usize,
}

impl<'a> LayerBuilder<'a> {
    pub fn new(catalog: &'a Catalog, block: BlockId) -> Self {
        Self {
            catalog,
            near: Near::default(),
            block,
            summaries: Vec::new(),
            models: FxHashSet::default(),
            assets: FxHashSet::default(),
            spheres: Vec::new(),
            structures: Vec::new(),
            statics: Vec::new(),
            rows: 0,
        }
    }

    /// Gives an object its row, unless it has to be left out.
    pub fn add_object(
        &mut self,
        model: ModelId,
        frame: Frame,
        scale: f32,
        cell: CellRow,
        mut flags: ObjectFlags,
    ) -> Result<Option<u32>> {
        let Some(summary) = self.catalog.model(model)? else { return Ok(None) };
        if !is_usable_point(frame.origin) || !is_usable_size(scale) {
            self.warn("places an object nowhere; the object is left out");
            return Ok(None);
        }
        self.rows += 1 + summary.parts.len() + summary.lights.len() + summary.collision.len();
        if self.rows > PLACED_ROWS_MAX {
            self.warn("has too many objects; the rest are left out");
            return Ok(None);
        }
        if self.models.insert(model) {
            self.assets.extend(&summary.needs);
        }

        let row = self.near.objects.len() as u32;
        flags.set(ObjectFlags::ANIMATED, summary.is_animated());
        self.near.objects.push(Object { model, frame: Frame::new(frame.origin, frame.rotation()), scale, cell, flags });
        self.near.scripted.extend(summary.is_scripted().then_some(row));
        self.summaries.push(summary);
        Ok(Some(row))
    }

    /// Lays out the parts, lights and colliders of added objects. Returns where the parts and the lights went.
    pub fn place(&mut self, rows: impl IntoIterator<Item = u32>) -> (Run, Run) {
        let (first_part, first_light) = (self.spheres.len(), self.near.lights.len());
        for row in rows {
            let (object, summary) = (self.near.objects[row as usize], self.summaries[row as usize]);
            let to_block = placement(&object);
            for part in &summary.parts {
                let transform = to_block * part.transform;
                self.near.translucent.extend(part.is_blended.then_some(self.spheres.len() as u32));
                self.spheres.push(part.sphere.transformed(&transform));
                self.near.parts.meshes.push(part.mesh);
                self.near.parts.transforms.push(transform.into());
                self.near.parts.objects.push(row);
            }
            let placed = |light: &Light| Light { position: to_block.transform_point3(light.position), ..*light };
            self.near.lights.extend(summary.lights.iter().map(placed));
            self.extend_bounds(summary.bounds.transformed(&to_block));
            self.add_colliders(row, &object, &summary.collision);
        }
        (Run::from(first_part..self.spheres.len()), Run::from(first_light..self.near.lights.len()))
    }

    /// The box around what is drawn of an object that has been added.
    pub fn bounds_of(&self, row: u32) -> Aabb {
        self.summaries[row as usize].bounds.transformed(&placement(&self.near.objects[row as usize]))
    }

    pub fn extend_bounds(&mut self, bounds: Aabb) {
        self.near.summary.0.bounds = self.near.summary.bounds.union(bounds);
    }

    pub fn warn(&self, problem: &str) {
        self.catalog.records.warn(LandBlockInfoKey(self.block), problem);
    }

    fn add_colliders(&mut self, row: u32, object: &Object, collision: &Collision) {
        let (to_block, scale) = (placement(object), object.scale);
        let is_building = object.flags.contains(ObjectFlags::BUILDING);
        let collider = |shape, frame, size, height, bounds| Collider {
            shape,
            frame,
            size,
            height,
            bounds,
            object: row,
            cell: object.cell,
            unused: [0; 3],
        };
        match collision {
            Collision::Shapes(parts) => {
                for part in parts.iter().filter(|part| part.index == 0 || !is_building) {
                    let frame = object.frame * Frame::new(part.frame.origin * scale, part.frame.rotation());
                    let size = part.scale * scale;
                    let bounds = part.bounds.transformed(&(frame.affine() * Affine3A::from_scale(Vec3::splat(size))));
                    self.add_collider(collider(part.shape, frame, size, 0.0, bounds), is_building);
                }
            }
            Collision::Cylinders(cylinders) if !is_building => {
                for cylinder in cylinders {
                    let base = to_block.transform_point3(cylinder.base);
                    let (radius, height) = (cylinder.radius * scale, cylinder.height * scale);
                    let bounds = Aabb::new(Vec3::new(-radius, -radius, 0.0), Vec3::new(radius, radius, height));
                    self.add_collider(
                        collider(AssetId::NONE, Frame::at(base), radius, height, bounds.translate(base)),
                        false,
                    );
                }
            }
            Collision::Spheres(spheres) if !is_building => {
                for sphere in spheres.iter().map(|sphere| sphere.transformed(&to_block)) {
                    let frame = Frame::at(sphere.center);
                    self.add_collider(collider(AssetId::NONE, frame, sphere.radius, 0.0, sphere.aabb()), false);
                }
            }
            _ => {}
        }
    }

    /// A cell's walls and a building's shell are structures.
    pub fn add_collider(&mut self, collider: Collider, is_structure: bool) {
        self.extend_bounds(collider.bounds);
        self.assets.insert(collider.shape);
        if is_structure { &mut self.structures } else { &mut self.statics }.push(collider);
    }

    pub fn finish(mut self) -> Near {
        let near = &mut self.near;
        self.assets.extend(near.shells.materials.iter().map(|material| material.texture));
        near.assets = self.assets.into_iter().filter(|&id| id != AssetId::NONE).collect();
        near.assets.sort_unstable();
        near.parts.bounds = Spheres::new(&self.spheres);
        near.colliders = Colliders::new(self.structures, self.statics, &near.cells);

        let count = |kind| near.objects.iter().filter(|object| object.flags.contains(kind)).count() as u32;
        let summary = &mut near.summary.0;
        [summary.stabs, summary.scenery, summary.cell_statics] =
            [ObjectFlags::STAB, ObjectFlags::SCENERY, ObjectFlags::CELL_STATIC].map(count);
        self.near
    }
}

fn placement(object: &Object) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        Vec3::splat(object.scale),
        object.frame.stored_rotation(),
        object.frame.origin,
    )
}
