//! The vector kernels that walk a tree of boxes. None fuses a multiplication with an addition, so every instruction
//! set visits the same rows in the same order.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec3;
use landfall_archive::{ArchivedTree, LANES, TREE_DEPTH_MAX};
use landfall_space::Aabb;

use crate::lanes::{Lanes, ones};

/// Each level leaves at most one node's children waiting.
const WAITING_MAX: usize = LANES * TREE_DEPTH_MAX;
/// Boxes count as this much larger to a ray, in metres, so that rounding cannot make it miss a flat one.
const BOX_MARGIN: f32 = 1e-3;

/// A ray in some space, ready to be tested against boxes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Beam {
    pub origin: Vec3,
    pub direction: Vec3,
    /// Large but finite along an axis that the ray does not move on, so that no product is undefined.
    inverse: Vec3,
}

impl Beam {
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction, inverse: direction.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20)) }
    }

    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The same ray in the space of a block that lies at `offset`.
    pub fn seen_from(&self, offset: Vec3) -> Self {
        Self { origin: self.origin - offset, ..*self }
    }

    /// The box around the ray's first `length` metres.
    pub fn bounds(&self, length: f32) -> Aabb {
        Aabb::new(self.origin, self.origin).grow(self.at(length))
    }

    /// The distances between which the ray's first `length` metres are in a box.
    pub fn span(&self, bounds: Aabb, length: f32) -> Option<(f32, f32)> {
        let bounds = bounds.inflate(BOX_MARGIN);
        let (low, high) = ((bounds.min - self.origin) * self.inverse, (bounds.max - self.origin) * self.inverse);
        let is_falling = self.inverse.cmplt(Vec3::ZERO);
        let enter = Vec3::select(is_falling, high, low).max_element().max(0.0);
        let leave = Vec3::select(is_falling, low, high).min_element().min(length);
        (enter <= leave).then_some((enter, leave))
    }
}

/// Visits the rows whose boxes touch `bounds`.
pub(super) fn overlap(level: Level, tree: &ArchivedTree, bounds: Aabb, visit: &mut dyn FnMut(u32)) {
    if !tree.nodes.is_empty() {
        dispatch!(level, simd => overlap_with(simd, tree, bounds, visit));
    }
}

#[inline(always)]
fn overlap_with<S: Simd>(simd: S, tree: &ArchivedTree, bounds: Aabb, visit: &mut dyn FnMut(u32)) {
    let nodes = &*tree.nodes;
    let mut waiting = ArrayVec::<u32, WAITING_MAX>::new();
    waiting.push(0);
    while let Some(node) = waiting.pop() {
        let [min, max] = &nodes[node as usize].sides;
        let mut touched = Lanes::MAX;
        for axis in 0..3 {
            let starts_before = f32x16::load_array_ref(simd, &min[axis]).simd_le(bounds.max[axis]);
            let ends_after = f32x16::load_array_ref(simd, &max[axis]).simd_ge(bounds.min[axis]);
            touched &= (starts_before & ends_after).to_bitmask() as Lanes;
        }
        for child in ones(touched).map(|lane| node as usize * LANES + lane + 1) {
            if child < nodes.len() {
                waiting.push(child as u32);
            } else if let Some(row) = tree.row(child) {
                visit(row);
            }
        }
    }
}

/// Visits the rows whose boxes a ray enters within `length`, roughly nearest first. Each visit returns the length that
/// is still of interest.
pub(super) fn cast(level: Level, tree: &ArchivedTree, beam: &Beam, length: f32, visit: &mut dyn FnMut(u32) -> f32) {
    if !tree.nodes.is_empty() {
        dispatch!(level, simd => cast_with(simd, tree, beam, length, visit));
    }
}

#[inline(always)]
fn cast_with<S: Simd>(simd: S, tree: &ArchivedTree, beam: &Beam, mut length: f32, visit: &mut dyn FnMut(u32) -> f32) {
    let nodes = &*tree.nodes;
    let near_side = beam.inverse.to_array().map(|inverse| usize::from(inverse < 0.0));
    let margin = beam.inverse.signum() * BOX_MARGIN;
    let (near_origin, far_origin) = (beam.origin + margin, beam.origin - margin);
    let mut waiting = ArrayVec::<(u32, f32), WAITING_MAX>::new();
    waiting.push((0, 0.0));
    while let Some((child, distance)) = waiting.pop() {
        if distance > length {
            continue;
        }
        let Some(node) = nodes.get(child as usize) else {
            length = tree.row(child as usize).map_or(length, &mut *visit);
            continue;
        };
        let (mut enter, mut leave) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, length));
        for (axis, side) in near_side.into_iter().enumerate() {
            let near = f32x16::load_array_ref(simd, &node.sides[side][axis]);
            let far = f32x16::load_array_ref(simd, &node.sides[1 - side][axis]);
            enter = enter.max((near - near_origin[axis]) * beam.inverse[axis]);
            leave = leave.min((far - far_origin[axis]) * beam.inverse[axis]);
        }
        // Children are few, so an insertion sort puts the nearest on top.
        let (first, distances) = (waiting.len(), enter.to_array());
        for lane in ones(enter.simd_le(leave).to_bitmask() as Lanes) {
            let entry = (child * LANES as u32 + lane as u32 + 1, distances[lane]);
            let mut place = waiting.len();
            waiting.push(entry);
            while place > first && waiting[place - 1].1 < entry.1 {
                waiting[place] = waiting[place - 1];
                place -= 1;
            }
            waiting[place] = entry;
        }
    }
}
