//! The vector kernel of culling: a vector of spheres against four planes at a time.
//!
//! It multiplies and adds in the order of [`Frustum::sees_sphere`] and never fuses the two, so every instruction set
//! gives the same bits as the scalar test. Everything here is inlined into the caller's `dispatch!`, which is what
//! compiles it once for each set.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, mask16x16, u16x16};
use landfall_archive::{ArchivedSpheres, LANES, Run, SpherePack};
use landfall_space::set_bits;

use super::frustum::{Frustum, ScreenRect};
use crate::simd::PackMask;

/// Their lanes fill a `u64`.
const GROUPS_AT_ONCE: usize = 4;

/// The lanes of one test of a cell's parts. Most cells have fewer parts, and a whole pack would take AVX2 twice as long.
pub(super) const CELL_LANES: usize = 8;

/// A frustum's planes, each number repeated in every lane of a vector `V`.
pub(super) struct SimdPlanes<S, V> {
    simd: S,
    planes: [[V; 4]; 4],
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> SimdPlanes<S, V> {
    #[inline(always)]
    fn with(simd: S, number: impl Fn(usize, usize) -> f32) -> Self {
        let mut planes = [[V::splat(simd, 0.0); 4]; 4];
        for (side, plane) in planes.iter_mut().enumerate() {
            for (term, lanes) in plane.iter_mut().enumerate() {
                *lanes = V::splat(simd, number(side, term));
            }
        }
        Self { simd, planes }
    }

    /// Tests a vector of the spheres in `pack`, from lane `first` on. Gives those that reach into the frustum, and those
    /// that are wholly inside it, as lanes of the pack.
    #[inline(always)]
    fn test(&self, pack: &SpherePack, first: usize) -> (PackMask, PackMask) {
        let x = V::from_slice(self.simd, &pack.x[first..first + V::LEN]);
        let y = V::from_slice(self.simd, &pack.y[first..first + V::LEN]);
        let z = V::from_slice(self.simd, &pack.z[first..first + V::LEN]);
        let radius = V::from_slice(self.simd, &pack.radius[first..first + V::LEN]);
        let mut depths = [x; 4];
        for (depth, &[a, b, c, d]) in depths.iter_mut().zip(&self.planes) {
            *depth = a * x + b * y + c * z + d;
        }
        let depth = depths[0].min(depths[1]).min(depths[2].min(depths[3]));
        let (touched, inside) = (depth.simd_ge(-radius).to_bitmask(), depth.simd_ge(radius).to_bitmask());
        ((touched << first) as PackMask, (inside << first) as PackMask)
    }
}

impl<S: Simd> SimdPlanes<S, f32x16<S>> {
    #[inline(always)]
    pub fn new(simd: S, frustum: &Frustum) -> Self {
        Self::with(simd, |side, term| frustum.sides[term][side])
    }

    /// Marks the visible rows of a long run in `visible`, which is clear. Only packs that a side cuts through are read.
    #[inline(always)]
    pub fn cull_groups(&self, spheres: &ArchivedSpheres, rows: Range<usize>, visible: &mut [[PackMask; LANES]]) {
        if rows.is_empty() {
            return;
        }
        let (groups, packs) = (&*spheres.groups, &*spheres.packs);
        let wanted = rows.start / LANES..rows.end.div_ceil(LANES);
        let wanted_groups = wanted.start / LANES..wanted.end.div_ceil(LANES);
        // Several groups are tested before any of their packs, so that their loads overlap and one loop serves all.
        for first in wanted_groups.clone().step_by(GROUPS_AT_ONCE) {
            let mut cut = 0;
            for group in first..wanted_groups.end.min(first + GROUPS_AT_ONCE) {
                let (lanes, (touched, inside)) = (lanes_within(group, &wanted), self.test(&groups[group], 0));
                let whole = mask16x16::from_bitmask(self.simd, u64::from(inside & lanes));
                let (all, none) = (u16x16::splat(self.simd, PackMask::MAX), u16x16::splat(self.simd, 0));
                whole.select(all, none).store_array(&mut visible[group]);
                cut |= u64::from(touched & !inside & lanes) << ((group - first) * LANES);
            }
            for pack in set_bits(cut).map(|lane| first * LANES + lane) {
                visible.as_flattened_mut()[pack] = self.test(&packs[pack], 0).0;
            }
        }
        for pack in [wanted.start, wanted.end - 1] {
            visible.as_flattened_mut()[pack] &= lanes_within(pack, &rows);
        }
    }
}

/// Up to sixteen tests, each of a few of one visible cell's parts within one pack. A cell has few parts, so computing its
/// frustum costs more than testing them. This layout computes sixteen frusta at once.
#[derive(Clone, Copy, Default)]
pub(super) struct CellPack {
    /// Each cell's [`ScreenRect::edges`].
    edges: [[f32; LANES]; 4],
    packs: [u32; LANES],
    /// The lanes of that pack to test: at most [`CELL_LANES`] in a row.
    lanes: [PackMask; LANES],
    len: usize,
}

impl CellPack {
    pub fn push(all: &mut Vec<Self>, parts: Run, rect: ScreenRect) {
        let mut rows = parts.range();
        while !rows.is_empty() {
            let pack = rows.start / LANES;
            let tested = rows.start..rows.end.min(rows.start + CELL_LANES).min((pack + 1) * LANES);
            rows.start = tested.end;
            if all.last().is_none_or(|last| last.len == LANES) {
                all.push(Self::default());
            }
            let last = all.last_mut().expect("there is one with room");
            last.edges.iter_mut().zip(rect.edges().to_array()).for_each(|(lanes, edge)| lanes[last.len] = edge);
            (last.packs[last.len], last.lanes[last.len]) = (pack as u32, lanes_within(pack, &tested));
            last.len += 1;
        }
    }

    /// Adds to `visible` the parts of each cell that `view` sees through that cell's rectangle.
    #[inline(always)]
    pub fn cull<S: Simd>(&self, simd: S, view: &Frustum, packs: &[SpherePack], visible: &mut [PackMask]) {
        // This is `Frustum::through`, with a cell in each lane.
        let Frustum { eye, forward, across: [right, up], .. } = *view;
        let mut planes = [[[0.0; LANES]; 4]; 4];
        for (side, inwards) in [right, -right, up, -up].into_iter().enumerate() {
            let edge = f32x16::load_array_ref(simd, &self.edges[side]);
            let (x, y, z) = (edge * forward.x + inwards.x, edge * forward.y + inwards.y, edge * forward.z + inwards.z);
            let scale = f32x16::splat(simd, 1.0) / (x * x + y * y + z * z).sqrt();
            let (x, y, z) = (x * scale, y * scale, z * scale);
            planes[side] =
                [x.to_array(), y.to_array(), z.to_array(), (-(x * eye.x + y * eye.y + z * eye.z)).to_array()];
        }
        for (test, &pack) in self.packs[..self.len].iter().enumerate() {
            let sides = SimdPlanes::<S, f32x8<S>>::with(simd, |side, term| planes[side][term][test]);
            let (pack, lanes) = (pack as usize, self.lanes[test]);
            let first = (lanes.trailing_zeros() as usize).min(LANES - CELL_LANES);
            visible[pack] |= sides.test(&packs[pack], first).0 & lanes;
        }
    }
}

/// The lanes of pack number `pack` that hold one of `rows`.
#[inline(always)]
fn lanes_within(pack: usize, rows: &Range<usize>) -> PackMask {
    let below = |row: usize| ((1u32 << row.saturating_sub(pack * LANES).min(LANES)) - 1) as PackMask;
    below(rows.end) & !below(rows.start)
}
