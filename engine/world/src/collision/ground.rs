//! Queries on the terrain. Its grid is its own hierarchy.
//!
//! Whichever way a cell is cut, its two triangles lie within a quarter of its twist of the plane that best fits its
//! corners. On a slope that sheet is far thinner than the cell's box, so few triangles are tested in vain.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Vec2, Vec3Swizzles};
use landfall_archive::{ArchivedTerrain, LANES};
use landfall_space::set_bits;
use landfall_space::terrain::{Heightfield, VERTEX_COUNT, VERTICES_PER_SIDE, vertex_index};
use landfall_space::{BlockId, CELL_SIDE, Sphere, cell_index};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;

use super::layer::Footprint;
use super::placed::{Crossing, triangle_touches};
use super::tree::Beam;
use crate::World;
use crate::lanes::Lanes;

/// A sheet counts as this much thicker and wider, in metres, so that rounding cannot make a query miss its triangles.
const SHEET_MARGIN: f32 = 0.01;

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
    /// The ground of a block that is in the world.
    pub fn ground(&self, block: BlockId) -> Option<&Heightfield> {
        self.terrain(block).map(|terrain| &*terrain.ground)
    }

    #[inline]
    fn terrain(&self, block: BlockId) -> Option<&ArchivedTerrain> {
        self.buckets.get(block).and(self.collision.ground(block))
    }

    #[inline]
    pub(super) fn grounds_touching(&self, anchor: BlockId, sphere: Sphere) -> impl Iterator<Item = BlockId> {
        Footprint::new(anchor, sphere.center - sphere.radius, sphere.center + sphere.radius).filter(move |&block| {
            let sphere = sphere.translate(-block.offset_from(anchor));
            self.terrain(block).is_some_and(|terrain| touches(&terrain.ground, sphere))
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

/// The plane that best fits a cell, or one in each lane.
struct Sheet<T> {
    /// At the middle of the cell.
    height: T,
    /// The rise in a metre to the east, and to the north.
    slope: [T; 2],
    /// The triangles are no further above or below it than the magnitude of this.
    twist: T,
}

impl<T> Sheet<T>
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

/// The columns or rows of cells between two coordinates.
#[inline]
fn cells_between(one: f32, other: f32) -> std::ops::Range<usize> {
    cell_index(one.min(other))..cell_index(one.max(other)) + 1
}

fn touches(ground: &Heightfield, sphere: Sphere) -> bool {
    let (point, radius) = (sphere.center.xy(), sphere.radius);
    for x in cells_between(point.x - radius, point.x + radius) {
        for y in cells_between(point.y - radius, point.y + radius) {
            let sheet = Sheet::new(Heightfield::corners(x, y).map(|index| ground.heights[index]));
            let (slope, from_middle) =
                (Vec2::from(sheet.slope), point - (Vec2::new(x as f32, y as f32) + 0.5) * CELL_SIDE);
            let (clearance, twist) =
                ((sphere.center.z - sheet.height - slope.dot(from_middle)).abs(), sheet.twist.abs());
            // Most spheres that touch the ground touch it right below their centre.
            if (clearance + twist < radius) & (from_middle.abs().max_element() <= CELL_SIDE / 2.0) {
                return true;
            }
            if clearance - twist < radius * (1.0 + slope.length_squared()).sqrt() + SHEET_MARGIN
                && ground.triangles(x, y).into_iter().any(|corners| triangle_touches(corners, sphere))
            {
                return true;
            }
        }
    }
    false
}

fn cast(terrain: &ArchivedTerrain, beam: &Beam, length: f32) -> Option<Crossing> {
    let (enter, mut length) = beam.span(*terrain.bounds, length)?;
    let (ground, ray, mut nearest) = (&*terrain.ground, Ray::new(beam.origin, beam.direction), None);
    let columns = cells_between(beam.at(enter).x, beam.at(length).x);
    for first in (vertex_index(columns.start, 0)..vertex_index(columns.end, 0) - 1).step_by(LANES) {
        // The last cell's pack ends with it, since the heights end soon after.
        let first = first.min(vertex_index(7, 7) + 1 - LANES);
        let entered = dispatch!(Level::new(), simd => sheets_entered(simd, ground, first, beam, length));
        let cells =
            set_bits(entered).map(|lane| ((first + lane) / VERTICES_PER_SIDE, (first + lane) % VERTICES_PER_SIDE));
        for (x, y) in cells.filter(|&(_, y)| y < 8) {
            for corners in ground.triangles(x, y) {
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

/// Of the cells that begin at sixteen vertices from `first` on, those whose sheets a ray enters within `length`.
#[inline(always)]
fn sheets_entered<S: Simd>(simd: S, ground: &Heightfield, first: usize, beam: &Beam, length: f32) -> Lanes {
    let load = |numbers: &[f32], past: usize| f32x16::from_slice(simd, &numbers[first + past..][..LANES]);
    let [a, b, c, d] = Heightfield::corners(0, 0);
    let sheet = Sheet::new([
        load(&ground.heights, a),
        load(&ground.heights, b),
        load(&ground.heights, c),
        load(&ground.heights, d),
    ]);
    let (mut enter, mut leave) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, length));
    // The ray's height over the plane where it starts, and what each of its metres adds.
    let (mut clearance, mut climb) = (-sheet.height + beam.origin.z, f32x16::splat(simd, beam.direction.z));
    for (axis, middles) in MIDDLES.iter().enumerate() {
        let (ahead, inverse) = (load(middles, 0) - beam.origin[axis], beam.inverse[axis]);
        let half = (CELL_SIDE / 2.0 + SHEET_MARGIN).copysign(inverse);
        (enter, leave) = (enter.max((ahead - half) * inverse), leave.min((ahead + half) * inverse));
        clearance += sheet.slope[axis] * ahead;
        climb -= sheet.slope[axis] * beam.direction[axis];
    }
    let (entering, leaving) = (clearance + climb * enter, clearance + climb * leave);
    let nearest = entering.min(leaving).max(-entering.max(leaving));
    (enter.simd_le(leave) & nearest.simd_le(sheet.twist.abs() + SHEET_MARGIN)).to_bitmask() as Lanes
}
