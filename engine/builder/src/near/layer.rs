//! Puts models into a layer.

use glam::{Affine3A, Vec3};
use landfall_archive::{AssetId, CellRow, Collider, Colliders, Level, Light, Near, Object, ObjectFlags, Run, Spheres};
use landfall_dat::LandBlockInfoKey;
use landfall_space::{Aabb, BlockId, Isometry, ModelId, SetupId, Sphere};
use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, Collision, ModelSummary};
use crate::error::{Result, refuse_past};
use crate::limits;
use crate::numbers::{is_usable_point, is_usable_size};
use crate::warnings::WarningKind;

/// A Near layer while it is being built.
pub(super) struct LayerBuilder<'a> {
    pub catalog: &'a Catalog<'a>,
    pub near: Near,
    block: BlockId,
    /// By row of `near.objects`.
    summaries: Vec<&'a ModelSummary>,
    models: FxHashSet<ModelId>,
    assets: FxHashSet<AssetId>,
    spheres: Vec<Sphere>,
    structures: Vec<Collider>,
    statics: Vec<Collider>,
    // What the objects so far will take when they are laid out.
    part_count: usize,
    light_count: usize,
    collider_count: usize,
}

impl<'a> LayerBuilder<'a> {
    pub fn new(catalog: &'a Catalog<'a>, block: BlockId) -> Self {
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
            part_count: 0,
            light_count: 0,
            collider_count: 0,
        }
    }

    /// Gives an object its row, unless it has to be left out. Fails as soon as the layer is past a limit.
    pub fn add_object(
        &mut self,
        model: ModelId,
        frame: Isometry,
        scale: f32,
        cell: CellRow,
        mut flags: ObjectFlags,
    ) -> Result<Option<u32>> {
        let Some(summary) = self.catalog.model(model)? else { return Ok(None) };
        if !is_usable_point(frame.origin) || !is_usable_size(scale) {
            self.catalog.records.warn(
                WarningKind::Damaged,
                LandBlockInfoKey(self.block),
                "places an object nowhere; the object is left out",
            );
            return Ok(None);
        }
        if let Err(limit) = limits::COLLIDER_RADIUS.check_metres(summary.collision.widest_radius() * scale) {
            self.catalog.records.leave_out(SetupId(model.0), limit);
            return Ok(None);
        }
        self.part_count += summary.parts.len();
        self.light_count += summary.lights.len();
        self.collider_count += summary.collision.len();
        if self.models.insert(model) {
            self.assets.extend(&summary.needs);
        }

        let row = self.near.objects.len() as u32;
        flags.set(ObjectFlags::ANIMATED, summary.is_animated());
        self.near.objects.push(Object {
            model,
            frame: Isometry::new(frame.origin, frame.rotation()),
            scale,
            cell,
            flags,
        });
        self.near.scripted.extend(summary.is_scripted().then_some(row));
        self.summaries.push(summary);
        refuse_past(limits::OBJECTS, self.near.objects.len())?;
        refuse_past(limits::PLACED_LIGHTS, self.light_count)?;
        refuse_past(limits::SCRIPTED_OBJECTS, self.near.scripted.len())?;
        refuse_past(limits::PLACED_PARTS, self.part_count)?;
        refuse_past(limits::COLLIDERS, self.collider_count)?;
        Ok(Some(row))
    }

    /// Lays out the parts, lights and colliders of added objects. Returns where the parts and the lights went.
    pub fn place(&mut self, rows: impl IntoIterator<Item = u32>) -> (Run, Run) {
        let (first_part, first_light) = (self.spheres.len(), self.near.lights.len());
        for row in rows {
            let (object, summary) = (self.near.objects[row as usize], self.summaries[row as usize]);
            let to_block = placement(&object);
            let is_large = summary.distant_radius * object.scale >= Level::LARGE_RADIUS;
            for part in &summary.parts {
                let transform = to_block * part.transform;
                let is_blended = part.blending.shows(object.flags.contains(ObjectFlags::BUILDING));
                self.near.translucent.extend(is_blended.then_some(self.spheres.len() as u32));
                self.near.large.extend(is_large.then_some(self.spheres.len() as u32));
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
                    let frame = object.frame * Isometry::new(part.frame.origin * scale, part.frame.rotation());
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
                        collider(AssetId::NONE, Isometry::at(base), radius, height, bounds.translate(base)),
                        false,
                    );
                }
            }
            Collision::Spheres(spheres) if !is_building => {
                for sphere in spheres.iter().map(|sphere| sphere.transformed(&to_block)) {
                    let frame = Isometry::at(sphere.center);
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

    pub fn finish(mut self) -> Result<Near> {
        check_stacking(self.structures.iter().chain(&self.statics).map(|collider| collider.bounds))?;
        let near = &mut self.near;
        super::overlaps::add(near, |near, row| (self.summaries[row].bounds, placement(&near.objects[row])))?;
        self.assets.extend(near.shells.materials.iter().map(|material| material.texture));
        near.assets = self.assets.into_iter().filter(|&id| id != AssetId::NONE).collect();
        refuse_past(limits::ASSETS, near.assets.len())?;
        near.assets.sort_unstable();
        near.parts.bounds = Spheres::new(&self.spheres);
        near.colliders = Colliders::new(self.structures, self.statics, &near.cells);

        let count = |kind| near.objects.iter().filter(|object| object.flags.contains(kind)).count() as u32;
        let summary = &mut near.summary.0;
        [summary.stabs, summary.scenery, summary.cell_statics] =
            [ObjectFlags::STAB, ObjectFlags::SCENERY, ObjectFlags::CELL_STATIC].map(count);
        near.warnings = self.catalog.records.take_warnings();
        Ok(self.near)
    }
}

/// Counts the colliders over each square of a grid, and fails as soon as one has too many.
///
/// A dungeon may reach anywhere, so the grid repeats: squares that are a whole grid apart share a count.
fn check_stacking(colliders: impl Iterator<Item = Aabb>) -> Result<()> {
    const SQUARE_METRES: f32 = 8.0;
    const SIDE: usize = 128;
    let squares = |min: f32, max: f32| {
        let [first, last] = [min, max].map(|metres| (metres / SQUARE_METRES).floor() as i32);
        (first..=last).take(SIDE).map(|square| square.rem_euclid(SIDE as i32) as usize)
    };
    let mut counts = vec![[0_u16; SIDE]; SIDE];
    for Aabb { min, max } in colliders {
        for x in squares(min.x, max.x) {
            for y in squares(min.y, max.y) {
                counts[x][y] += 1;
                refuse_past(limits::STACKED_COLLIDERS, counts[x][y].into())?;
            }
        }
    }
    Ok(())
}

fn placement(object: &Object) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        Vec3::splat(object.scale),
        object.frame.stored_rotation(),
        object.frame.origin,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colliders_are_limited_only_where_they_lie_over_one_another() {
        let row = |count: u16, spacing: f32| {
            let min = move |index| Vec3::new(f32::from(index) * spacing, 1.0, 0.0);
            check_stacking((0..count).map(|index| Aabb { min: min(index), max: min(index) + 1.0 }))
        };
        assert!(row(1024, 0.0).is_ok() && row(1025, 0.5).is_ok());
        assert!(row(1025, 0.0).unwrap_err().to_string().contains("colliders over one square"));
    }
}
