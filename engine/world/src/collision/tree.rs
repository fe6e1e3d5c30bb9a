//! The vector kernels that walk a tree of boxes. None fuses a multiplication with an addition, so every instruction
//! set visits the same rows in the same order.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Vec3, Vec3A};
use landfall_archive::{ArchivedTree, BoxPack, LANES, TREE_DEPTH_MAX};
use landfall_space::{Aabb, Sphere, set_bits};

use super::limit::TestLimit;
use crate::simd::PackMask;

/// Each level of the tree puts at most one node's children on the stack.
const STACK_MAX: usize = LANES * TREE_DEPTH_MAX;
/// Boxes count as this much larger to a ray, in metres, so that rounding cannot make it miss a flat one.
const BOX_MARGIN: f32 = 1e-3;

/// A ray in the space of a block or a shape, with the reciprocal direction that box tests need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalRay {
    pub origin: Vec3,
    pub direction: Vec3,
    /// Large but finite along an axis that the ray does not move on, so that no product is undefined.
    pub(super) inverse: Vec3,
}

impl LocalRay {
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction, inverse: direction.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20)) }
    }

    #[inline]
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The same ray in the space of a block that lies at `offset`.
    #[inline]
    pub fn relative_to(&self, offset: Vec3) -> Self {
        Self { origin: self.origin - offset, ..*self }
    }

    /// The distances at which the ray's first `length` metres enter and leave a box. The box must not be empty.
    #[inline]
    pub fn span(&self, bounds: Aabb, length: f32) -> Option<(f32, f32)> {
        let (origin, inverse) = (Vec3A::from(self.origin), Vec3A::from(self.inverse));
        let low = (Vec3A::from(bounds.min) - (origin + BOX_MARGIN)) * inverse;
        let high = (Vec3A::from(bounds.max) - (origin - BOX_MARGIN)) * inverse;
        let enter = low.min(high).max(Vec3A::ZERO).max_element();
        let leave = low.max(high).min(Vec3A::splat(length)).min_element();
        (enter <= leave).then_some((enter, leave))
    }
}

/// The points within `radius` of a box. It is a sphere if the box is a point, and a box if the radius is 0.
#[derive(Clone, Copy)]
pub(super) struct RoundedBox {
    pub core: Aabb,
    pub radius: f32,
}

impl From<Aabb> for RoundedBox {
    #[inline]
    fn from(core: Aabb) -> Self {
        Self { core, radius: 0.0 }
    }
}

impl From<Sphere> for RoundedBox {
    #[inline]
    fn from(sphere: Sphere) -> Self {
        Self { core: Aabb::new(sphere.center, sphere.center), radius: sphere.radius }
    }
}

/// Visits the rows whose boxes touch `region`, until a visit returns `Break`.
#[inline]
pub(super) fn overlap(
    level: Level,
    tree: &ArchivedTree,
    region: RoundedBox,
    limit: &TestLimit,
    mut visit: impl FnMut(u32) -> ControlFlow<()>,
) {
    let mut stack = ArrayVec::new();
    if !tree.nodes.is_empty() {
        stack.push(0);
    }
    while !stack.is_empty() {
        let Some((first_child, touched)) = next_leaf(level, &tree.nodes, &region, limit, &mut stack) else { return };
        for row in set_bits(touched).filter_map(|lane| tree.row(first_child + lane)) {
            if visit(row).is_break() {
                return;
            }
        }
    }
}

/// Walks on from the nodes in `stack` to the next leaf that has items in `region`. Returns its first child, and the
/// lanes of those items. It calls nothing, so its vectors stay in registers.
fn next_leaf(
    level: Level,
    nodes: &[BoxPack],
    region: &RoundedBox,
    limit: &TestLimit,
    stack: &mut ArrayVec<u32, STACK_MAX>,
) -> Option<(usize, PackMask)> {
    dispatch!(level, simd => loop {
        let node = stack.pop()? as usize;
        // Only a damaged tree leads to a child that is neither a node nor an item.
        let Some(boxes) = nodes.get(node) else { continue };
        let (touched, first_child) = (boxes_touching(simd, boxes, region), node * LANES + 1);
        if !limit.allows(1 + touched.count_ones()) {
            return None;
        }
        if first_child < nodes.len() {
            for lane in set_bits(touched) {
                stack.push((first_child + lane) as u32);
            }
        } else if touched != 0 {
            return Some((first_child, touched));
        }
    })
}

#[inline(always)]
fn boxes_touching<S: Simd>(simd: S, BoxPack { sides: [min, max] }: &BoxPack, region: &RoundedBox) -> PackMask {
    let zero = f32x16::splat(simd, 0.0);
    let mut distance_squared = zero;
    for axis in 0..3 {
        let before = f32x16::load_array_ref(simd, &min[axis]) - region.core.max[axis];
        let after = f32x16::splat(simd, region.core.min[axis]) - f32x16::load_array_ref(simd, &max[axis]);
        let gap = before.max(after).max(zero);
        distance_squared += gap * gap;
    }
    distance_squared.simd_le(region.radius * region.radius).to_bitmask() as PackMask
}

/// Visits the rows whose boxes a ray enters within `length`, roughly nearest first. Each visit returns the ray's new
/// length.
#[inline]
pub(super) fn cast(
    level: Level,
    tree: &ArchivedTree,
    ray: &LocalRay,
    length: f32,
    limit: &TestLimit,
    visit: &mut dyn FnMut(u32) -> f32,
) {
    if !tree.nodes.is_empty() {
        dispatch!(level, simd => cast_with(simd, tree, ray, length, limit, visit));
    }
}

#[inline(always)]
fn cast_with<S: Simd>(
    simd: S,
    tree: &ArchivedTree,
    ray: &LocalRay,
    mut length: f32,
    limit: &TestLimit,
    visit: &mut dyn FnMut(u32) -> f32,
) {
    let nodes = &*tree.nodes;
    let near_side = ray.inverse.to_array().map(|inverse| usize::from(inverse < 0.0));
    let margin = Vec3::splat(BOX_MARGIN).copysign(ray.inverse);
    let (near_origin, far_origin) = (ray.origin + margin, ray.origin - margin);
    let mut stack = ArrayVec::<(u32, f32), STACK_MAX>::new();
    stack.push((0, 0.0));
    while let Some((child, distance)) = stack.pop() {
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
            enter = enter.max((near - near_origin[axis]) * ray.inverse[axis]);
            leave = leave.min((far - far_origin[axis]) * ray.inverse[axis]);
        }
        let entered = enter.simd_le(leave).to_bitmask() as PackMask;
        if !limit.allows(1 + entered.count_ones()) {
            return;
        }
        // Children are few, so an insertion sort puts the nearest on top.
        let (first, distances) = (stack.len(), enter.to_array());
        for lane in set_bits(entered) {
            let entry = (child * LANES as u32 + lane as u32 + 1, distances[lane]);
            let mut place = stack.len();
            stack.push(entry);
            while place > first && stack[place - 1].1 < entry.1 {
                stack[place] = stack[place - 1];
                place -= 1;
            }
            stack[place] = entry;
        }
    }
}
