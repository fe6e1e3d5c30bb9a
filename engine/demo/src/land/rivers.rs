//! Rain gathers into rivers, which cut their valleys down to the sea.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec2};

use super::grid::{COARSE, COARSE_SIDE, Grid, NEIGHBOURS, SHORE, SIDE};
use crate::layout::SITES;
use crate::math::{Random, mix, ramp};
use crate::noise::Noise;

/// A river starts where this many coarse nodes (3 square kilometres) drain through one.
const CATCHMENT_MIN: u32 = 330;
/// Water is painted on the ground, so it looks right only where the ground is nearly level: in the lowlands.
const SOURCE_HEIGHT_MAX: f32 = 70.0;
/// Cells from the middle of a river to the rim of its valley.
const VALLEY: f32 = 11.0;

/// Carves the rivers into `heights`, and returns the vertices that they cover.
pub fn carve(heights: &mut Grid<f32>, random: &mut Random) -> Grid<bool> {
    let flows = drainage(heights);
    let [east, north] = [(); 2].map(|()| Noise::new(random));
    let meander = |point: Vec2| point + 3.5 * Vec2::new(east.rolling(point / 11.0, 2), north.rolling(point / 11.0, 2));
    let uncut = heights.clone();
    let mut wet = Grid::filled(SIDE, false);
    let mut catchments = Grid::filled(COARSE_SIDE, 1);
    let mut surfaces = Grid::filled(COARSE_SIDE, f32::MAX);
    let surface_at = |node: IVec2| (uncut[node * COARSE] * 0.4 - 1.0).max(0.0);
    for &(node, next) in flows.iter().rev() {
        catchments[next] += catchments[node];
        let is_source = catchments[node] >= CATCHMENT_MIN && uncut[node * COARSE] < SOURCE_HEIGHT_MAX;
        if !is_source && surfaces[node] == f32::MAX {
            continue;
        }
        // A river never climbs: where the land does, it runs through a gorge.
        let surface = surfaces[node].min(surface_at(node));
        surfaces[next] = surfaces[next].min(surface);
        let half_width = (0.75 + (catchments[node] as f32).sqrt() / 70.0).min(2.2);
        const STEPS: i32 = 7;
        for step in 0..STEPS {
            let centre = meander((node * COARSE).as_vec2().lerp((next * COARSE).as_vec2(), step as f32 / STEPS as f32));
            wet.stamp(centre, half_width, |wet, _, _| *wet = true);
            heights.stamp(centre, if step % 3 == 0 { VALLEY } else { half_width + 1.5 }, |height, vertex, distance| {
                *height = height.min(mix(surface + SHORE, uncut[vertex], ramp(half_width + 1.0, VALLEY, distance)));
            });
        }
    }
    wet
}

/// Each coarse node of dry land and the node that it drains into, mouths first. The land is flooded from the sea
/// upwards, so a hollow drains over its lowest pass.
fn drainage(heights: &Grid<f32>) -> Vec<(IVec2, IVec2)> {
    let mut reached = Grid::compute(COARSE_SIDE, |node| heights[node * COARSE] <= 0.0);
    let is_shore = |node: IVec2| reached[node] && NEIGHBOURS.iter().any(|&step| !reached.clamped(node + step));
    let mut frontier: BinaryHeap<_> =
        reached.points().filter(|&node| is_shore(node)).map(|node| Reverse((0, node.to_array()))).collect();
    for site in &SITES {
        let keep_out = (site.level_radius() + VALLEY + 5.0) / COARSE as f32;
        reached.stamp(site.vertex().as_vec2() / COARSE as f32, keep_out, |reached, _, _| *reached = true);
    }
    let mut flows = Vec::new();
    while let Some(Reverse((_, node))) = frontier.pop() {
        for source in NEIGHBOURS.map(|step| IVec2::from(node) + step) {
            if reached.contains(source) && !reached[source] {
                reached[source] = true;
                flows.push((source, node.into()));
                frontier.push(Reverse(((heights[source * COARSE] * 100.0) as i32, source.to_array())));
            }
        }
    }
    flows
}
