//! Queries on the terrain. Its grid is its own hierarchy.

use glam::{Vec2, Vec4};
use landfall_archive::ArchivedTerrain;
use landfall_space::terrain::Heightfield;
use landfall_space::{Aabb, BLOCK_SIDE, BlockId, CELL_SIDE, Sphere};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;

use super::layer::Footprint;
use super::placed::{Crossing, triangle_touches};
use super::tree::Beam;
use crate::World;

impl World {
    /// The ground of a block that is in the world.
    pub fn ground(&self, block: BlockId) -> Option<&Heightfield> {
        self.terrain(block).map(|terrain| &*terrain.ground)
    }

    #[inline]
    fn terrain(&self, block: BlockId) -> Option<&ArchivedTerrain> {
        self.buckets.get(block).and(self.collision.ground(block))
    }

    pub(super) fn grounds_touching(&self, anchor: BlockId, sphere: Sphere) -> impl Iterator<Item = BlockId> {
        Footprint::new(anchor, sphere.center - sphere.radius, sphere.center + sphere.radius).filter(move |&block| {
            let sphere = sphere.translate(-block.offset_from(anchor));
            self.ground(block).is_some_and(|ground| touches(ground, sphere))
        })
    }

    pub(super) fn cast_at_ground(&self, anchor: BlockId, beam: &Beam, mut length: f32) -> Option<(BlockId, Crossing)> {
        let mut nearest = None;
        for block in Footprint::new(anchor, beam.origin, beam.at(length)) {
            let beam = beam.seen_from(block.offset_from(anchor));
            if let Some(crossing) = self.terrain(block).and_then(|terrain| cast(terrain, &beam, length)) {
                (length, nearest) = (crossing.distance, Some((block, crossing)));
            }
        }
        nearest
    }
}

/// The columns or rows of cells between two coordinates.
fn cells_between(one: f32, other: f32) -> std::ops::Range<usize> {
    let index = |metres: f32| ((metres / CELL_SIDE) as usize).min(7);
    index(one.min(other))..index(one.max(other)) + 1
}

#[inline]
fn cell_bounds(ground: &Heightfield, x: usize, y: usize) -> Aabb {
    let heights = Vec4::from_array(Heightfield::corners(x, y).map(|index| ground.heights[index]));
    let corner = Vec2::new(x as f32, y as f32) * CELL_SIDE;
    Aabb::new(corner.extend(heights.min_element()), (corner + CELL_SIDE).extend(heights.max_element()))
}

fn touches(ground: &Heightfield, sphere: Sphere) -> bool {
    let (bounds @ Aabb { min, max }, point) = (sphere.aabb(), sphere.center.truncate());
    // Most spheres that touch the ground touch it right below their centre.
    let is_over_block = point.cmpge(Vec2::ZERO).all() && point.cmple(Vec2::splat(BLOCK_SIDE)).all();
    if is_over_block && (sphere.center.z - ground.height(point)).abs() < sphere.radius {
        return true;
    }
    let is_near = |corners| triangle_touches(corners, sphere);
    cells_between(min.x, max.x).any(|x| {
        cells_between(min.y, max.y)
            .any(|y| cell_bounds(ground, x, y).intersects(bounds) && ground.triangles(x, y).into_iter().any(is_near))
    })
}

/// Tests the cells under the ray, one column of the grid at a time.
fn cast(terrain: &ArchivedTerrain, beam: &Beam, length: f32) -> Option<Crossing> {
    let (enter, mut length) = beam.span(*terrain.bounds, length)?;
    let (ray, mut nearest) = (Ray::new(beam.origin, beam.direction), None);
    for x in cells_between(beam.at(enter).x, beam.at(length).x) {
        let mut column = *terrain.bounds;
        (column.min.x, column.max.x) = (x as f32 * CELL_SIDE, (x + 1) as f32 * CELL_SIDE);
        let Some((from, to)) = beam.span(column, length) else { continue };
        for y in cells_between(beam.at(from).y, beam.at(to).y) {
            if beam.span(cell_bounds(&terrain.ground, x, y), length).is_none() {
                continue;
            }
            for corners in terrain.ground.triangles(x, y) {
                if let Some(met) = Triangle::from(corners).cast_local_ray_and_get_normal(&ray, length, false) {
                    length = met.time_of_impact;
                    nearest =
                        Some(Crossing { distance: length, normal: met.normal, is_from_behind: met.normal.z < 0.0 });
                }
            }
        }
    }
    nearest
}
