//! The vector kernel of culling: sixteen spheres against four planes at a time.
//!
//! It multiplies and adds in the order of [`Frustum::sees_sphere`] and never fuses the two, so every instruction set
//! gives the same bits as the scalar test. Everything here is inlined into the caller's `dispatch!`, which is what
//! compiles it once for each set.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask16x16, u16x16};
use landfall_archive::{ArchivedSpheres, LANES, SpherePack};

use super::Frustum;
use crate::lanes::{Lanes, ones};

/// A frustum's planes, each number repeated in every lane.
pub(super) struct Sides<S: Simd> {
    simd: S,
    planes: [[f32x16<S>; 4]; 4],
}

impl<S: Simd> Sides<S> {
    #[inline(always)]
    pub fn new(simd: S, frustum: &Frustum) -> Self {
        let mut planes = [[f32x16::splat(simd, 0.0); 4]; 4];
        for (wide, plane) in planes.iter_mut().zip(frustum.planes()) {
            for (lanes, number) in wide.iter_mut().zip(plane.normal.extend(plane.d).to_array()) {
                *lanes = f32x16::splat(simd, number);
            }
        }
        Self { simd, planes }
    }

    /// The lanes that reach into the frustum, and those that are wholly inside it.
    #[inline(always)]
    fn test(&self, pack: &SpherePack) -> (Lanes, Lanes) {
        let x = f32x16::load_array_ref(self.simd, &pack.x);
        let y = f32x16::load_array_ref(self.simd, &pack.y);
        let z = f32x16::load_array_ref(self.simd, &pack.z);
        let radius = f32x16::load_array_ref(self.simd, &pack.radius);
        let mut depth = f32x16::splat(self.simd, f32::INFINITY);
        for &[a, b, c, d] in &self.planes {
            depth = depth.min(a * x + b * y + c * z + d);
        }
        (depth.simd_ge(-radius).to_bitmask() as Lanes, depth.simd_ge(radius).to_bitmask() as Lanes)
    }

    /// Sets the bit of each visible row of a long run. Only packs that a side cuts through are read.
    #[inline(always)]
    pub fn cull_groups(&self, spheres: &ArchivedSpheres, rows: Range<usize>, visible: &mut [[Lanes; LANES]]) {
        let (groups, packs) = (&*spheres.groups, &*spheres.packs);
        let whole = rows.start.div_ceil(LANES)..rows.end / LANES;
        if whole.is_empty() {
            return self.cull_packs(spheres, rows, visible);
        }
        for group in whole.start / LANES..whole.end.div_ceil(LANES) {
            let wanted = lanes_within(group, &whole);
            let (touched, inside) = self.test(&groups[group]);
            let inside_lanes = mask16x16::from_bitmask(self.simd, u64::from(inside & wanted));
            let visible = &mut visible[group];
            let before = u16x16::load_array_ref(self.simd, visible);
            inside_lanes.select(u16x16::splat(self.simd, Lanes::MAX), before).store_array(visible);
            for lane in ones(touched & !inside & wanted) {
                visible[lane] = self.test(&packs[group * LANES + lane]).0;
            }
        }
        self.cull_packs(spheres, rows.start..whole.start * LANES, visible);
        self.cull_packs(spheres, whole.end * LANES..rows.end, visible);
    }

    /// Sets the bit of each visible row of a short run.
    #[inline(always)]
    pub fn cull_packs(&self, spheres: &ArchivedSpheres, rows: Range<usize>, visible: &mut [[Lanes; LANES]]) {
        for pack in rows.start / LANES..rows.end.div_ceil(LANES) {
            visible.as_flattened_mut()[pack] |= self.test(&spheres.packs[pack]).0 & lanes_within(pack, &rows);
        }
    }
}

/// The lanes of pack number `pack` that hold one of `rows`.
#[inline(always)]
fn lanes_within(pack: usize, rows: &Range<usize>) -> Lanes {
    let below = |row: usize| ((1u32 << row.saturating_sub(pack * LANES).min(LANES)) - 1) as Lanes;
    below(rows.end) & !below(rows.start)
}
