//! A square array over the map.

use std::num::NonZero;
use std::ops::{Index, IndexMut};
use std::sync::{Mutex, PoisonError};
use std::thread;

use glam::{IVec2, Vec2, ivec2};

use crate::layout::{BLOCK_CELLS, BLOCKS};
use crate::math::mix;

/// Terrain vertices along the map.
pub const SIDE: i32 = BLOCKS * BLOCK_CELLS + 1;
/// Climate, rivers and roads are planned on every fourth vertex, which includes the centre of every landblock.
pub const COARSE: i32 = 4;
pub const COARSE_SIDE: i32 = SIDE / COARSE + 1;
/// High enough to count as dry land, but low enough to round to sea level in the height table.
pub const SHORE: f32 = 0.1;

pub const NEIGHBOURS: [IVec2; 8] =
    [ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1), ivec2(1, 1), ivec2(-1, 1), ivec2(-1, -1), ivec2(1, -1)];

#[derive(Clone)]
pub struct Grid<T> {
    side: i32,
    values: Vec<T>,
}

impl<T: Copy + Send> Grid<T> {
    pub fn filled(side: i32, value: T) -> Self {
        Self { side, values: vec![value; (side * side) as usize] }
    }

    /// Computes every value, on all cores. No value depends on another, so their number makes no difference.
    pub fn compute(side: i32, value: impl Fn(IVec2) -> T + Sync) -> Self {
        let mut grid = Self::filled(side, value(IVec2::ZERO));
        let rows = Mutex::new((0..).zip(grid.values.chunks_mut(side as usize)));
        let next_row = || rows.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((y, row)) = next_row() {
                (0..).zip(row).for_each(|(x, slot)| *slot = value(ivec2(x, y)));
            }
        };
        thread::scope(|scope| {
            // If a thread cannot be started, the others do its share.
            for _ in 1..thread::available_parallelism().map_or(1, NonZero::get) {
                _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        grid
    }

    pub fn contains(&self, point: IVec2) -> bool {
        point.min_element() >= 0 && point.max_element() < self.side
    }

    pub fn points(&self) -> impl Iterator<Item = IVec2> + use<T> {
        let side = self.side;
        (0..side).flat_map(move |y| (0..side).map(move |x| ivec2(x, y)))
    }

    /// The value at `point`, or at the nearest point of the grid.
    #[inline]
    pub fn clamped(&self, point: IVec2) -> T {
        self[point.clamp(IVec2::ZERO, IVec2::splat(self.side - 1))]
    }

    /// Visits the values within `radius` of `centre`, with their points and distances.
    pub fn stamp(&mut self, centre: Vec2, radius: f32, mut visit: impl FnMut(&mut T, IVec2, f32)) {
        let low = (centre - radius).as_ivec2().max(IVec2::ZERO);
        let high = (centre + radius).as_ivec2().min(IVec2::splat(self.side - 1));
        for y in low.y..high.y + 1 {
            for x in low.x..high.x + 1 {
                let point = ivec2(x, y);
                let distance = point.as_vec2().distance(centre);
                if distance <= radius {
                    visit(&mut self[point], point, distance);
                }
            }
        }
    }
}

impl Grid<f32> {
    /// Interpolates at a point with no negative coordinate.
    #[inline]
    pub fn sample(&self, point: Vec2) -> f32 {
        let corner = point.as_ivec2();
        let along = point - corner.as_vec2();
        let row = |y| mix(self.clamped(corner + ivec2(0, y)), self.clamped(corner + ivec2(1, y)), along.x);
        mix(row(0), row(1), along.y)
    }
}

impl<T> Index<IVec2> for Grid<T> {
    type Output = T;

    #[inline]
    fn index(&self, point: IVec2) -> &T {
        &self.values[(point.y * self.side + point.x) as usize]
    }
}

impl<T> IndexMut<IVec2> for Grid<T> {
    #[inline]
    fn index_mut(&mut self, point: IVec2) -> &mut T {
        &mut self.values[(point.y * self.side + point.x) as usize]
    }
}
