//! Queries on the terrain. Its regular grid needs no tree.
//!
//! A cell's two triangles lie inside a slab: the plane that best fits its four corners, thickened by the corners'
//! distance from it. On a slope the slab is far thinner than the cell's box, so testing it first rules out most
//! triangles.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Vec2, Vec3Swizzles};
use landfall_archive::{ArchivedTerrain, LANES};
use landfall_space::set_bits;
use landfall_space::terrain::{Heightfield, VERTEX_COUNT, VERTICES_PER_SIDE, vertex_index};
use landfall_space::{BlockId, CELL_SIDE, Sphere};

use super::grid::squares_under;
use super::layer::Footprint;
use super::placed::{Intersection, cast_at_triangle, triangle_touches};
use super::tree::LocalRay;
use crate::World;
use crate::simd::PackMask;

/// A slab counts as this much thicker and wider, in metres, so that rounding cannot make a query miss its triangles.
const SLAB_MARGIN: f32 = 0.01;

/// The middle of each cell, by the index of its south-west vertex. The vertices of the north edge begin no cell.
const MIDDLES: [[f32; VERTEX_COUNT]; 2] = {
    let (mut middles, mut index) = ([[0.0; VERTEX_COUNT]; 2], 0);
    while index < VERTEX_COUNT {
        middles[0][index] = ((index / VERTICES_PER_SIDE) as f32 + 0.5) * CELL_SIDE;
        middles[1][index] = ((index % VERTICES_PER_SIDE) as f32 + 0.5) * CELL_SIDE;
        index += 1;
    }
    middles
};

impl World {
    /// The heights of a block that is in the world.
    pub fn ground(&self, block: BlockId) -> Option<&Heightfield> {
        self.terrain(block).map(|terrain| &*terrain.ground)
    }

    #[inline]
    fn terrain(&self, block: BlockId) -> Option<&ArchivedTerrain> {
        self.buckets.get(block).and(self.collision.ground(block))
    }

    #[inline]
    pub(super) fn terrains_touching(&self, anchor: BlockId, sphere: Sphere) -> impl Iterator<Item = BlockId> {
        Footprint::new(anchor, sphere.center - sphere.radius, sphere.center + sphere.radius).filter(move |&block| {
            let sphere = sphere.translate(-block.offset_from(anchor));
            self.terrain(block).is_some_and(|terrain| touches(&terrain.ground, sphere))
        })
    }

    pub(super) fn cast_at_terrain(
        &self,
        anchor: BlockId,
        ray: &LocalRay,
        mut length: f32,
    ) -> Option<(BlockId, Intersection)> {
        let mut nearest = None;
        for block in Footprint::new(anchor, ray.origin, ray.at(length)) {
            let ray = ray.relative_to(block.offset_from(anchor));
            if let Some(intersection) = self.terrain(block).and_then(|terrain| cast(terrain, &ray, length)) {
                (length, nearest) = (intersection.distance, Some((block, intersection)));
            }
        }
        nearest
    }
}

/// The slab around one cell, or around one in each vector lane.
struct Slab<T> {
    /// At the middle of the cell.
    height: T,
    /// The rise in a metre to the east, and to the north.
    slope: [T; 2],
    /// Its magnitude is the greatest height of the triangles above or below the plane.
    twist: T,
}

impl<T> Slab<T>
where
    T: Copy + std::ops::Add<Output = T> + std::ops::Sub<Output = T> + std::ops::Mul<f32, Output = T>,
{
    #[inline(always)]
    fn new([south_west, south_east, north_east, north_west]: [T; 4]) -> Self {
        let (rising, falling) = (north_east - south_west, south_east - north_west);
        let (one, other) = (south_west + north_east, south_east + north_west);
        let slope = [(rising + falling) * (0.5 / CELL_SIDE), (rising - falling) * (0.5 / CELL_SIDE)];
        Self { height: (one + other) * 0.25, slope, twist: (one - other) * 0.25 }
    }
}

/// The columns and the rows of the cells between two points.
#[inline]
fn cells_between(one: Vec2, other: Vec2) -> [Range<usize>; 2] {
    let [first, last] = squares_under(one.min(other), one.max(other), Vec2::ZERO, CELL_SIDE, 7);
    [0, 1].map(|axis| first[axis].into()..usize::from(last[axis].min(7)) + 1)
}

fn touches(ground: &Heightfield, sphere: Sphere) -> bool {
    let (point, radius) = (sphere.center.xy(), sphere.radius);
    let [columns, rows] = cells_between(point - radius, point + radius);
    for x in columns {
        for y in rows.clone() {
            let slab = Slab::new(Heightfield::corners(x, y).map(|index| ground.heights[index]));
            let (slope, from_middle) =
                (Vec2::from(slab.slope), point - (Vec2::new(x as f32, y as f32) + 0.5) * CELL_SIDE);
            let (clearance, twist) = ((sphere.center.z - slab.height - slope.dot(from_middle)).abs(), slab.twist.abs());
            // Most spheres that touch the ground touch it right below their centre.
            if (clearance + twist < radius) & (from_middle.abs().max_element() <= CELL_SIDE / 2.0) {
                return true;
            }
            let gap = (clearance - twist - SLAB_MARGIN).max(0.0);
            if gap * gap < radius * radius * (1.0 + slope.length_squared())
                && ground.triangles(x, y).into_iter().any(|corners| triangle_touches(corners, sphere))
            {
                return true;
            }
        }
    }
    false
}

fn cast(terrain: &ArchivedTerrain, ray: &LocalRay, length: f32) -> Option<Intersection> {
    let (enter, mut length) = ray.span(*terrain.bounds, length)?;
    let (ground, mut nearest) = (&*terrain.ground, None);
    let [columns, _] = cells_between(ray.at(enter).xy(), ray.at(length).xy());
    for first in (vertex_index(columns.start, 0)..vertex_index(columns.end, 0) - 1).step_by(LANES) {
        // The last sixteen are moved back to end at the last cell, so that no load runs past the heights.
        let first = first.min(vertex_index(7, 7) + 1 - LANES);
        let entered = dispatch!(Level::new(), simd => slabs_entered(simd, ground, first, ray, length));
        let cells =
            set_bits(entered).map(|lane| ((first + lane) / VERTICES_PER_SIDE, (first + lane) % VERTICES_PER_SIDE));
        for (x, y) in cells.filter(|&(_, y)| y < 8) {
            for corners in ground.triangles(x, y) {
                if let Some(hit) = cast_at_triangle(corners, ray, length) {
                    (length, nearest) = (hit.distance, Some(hit));
                }
            }
        }
    }
    nearest
}

/// Tests the sixteen cells whose south-west vertices start at index `first`. Returns those whose slabs a ray enters
/// within `length`.
#[inline(always)]
fn slabs_entered<S: Simd>(simd: S, ground: &Heightfield, first: usize, ray: &LocalRay, length: f32) -> PackMask {
    let load = |numbers: &[f32], past: usize| f32x16::from_slice(simd, &numbers[first + past..][..LANES]);
    let [a, b, c, d] = Heightfield::corners(0, 0);
    let slab = Slab::new([
        load(&ground.heights, a),
        load(&ground.heights, b),
        load(&ground.heights, c),
        load(&ground.heights, d),
    ]);
    let (mut enter, mut leave) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, length));
    // The ray's height above the plane at its origin, and the change in that height for each metre along it.
    let (mut clearance, mut climb) = (-slab.height + ray.origin.z, f32x16::splat(simd, ray.direction.z));
    for (axis, middles) in MIDDLES.iter().enumerate() {
        let (ahead, inverse) = (load(middles, 0) - ray.origin[axis], ray.inverse[axis]);
        let half = (CELL_SIDE / 2.0 + SLAB_MARGIN).copysign(inverse);
        (enter, leave) = (enter.max((ahead - half) * inverse), leave.min((ahead + half) * inverse));
        clearance += slab.slope[axis] * ahead;
        climb -= slab.slope[axis] * ray.direction[axis];
    }
    let (entering, leaving) = (clearance + climb * enter, clearance + climb * leave);
    let nearest = entering.min(leaving).max(-entering.max(leaving));
    (enter.simd_le(leave) & nearest.simd_le(slab.twist.abs() + SLAB_MARGIN)).to_bitmask() as PackMask
}
