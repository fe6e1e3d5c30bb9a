//! The shape of the land, in metres above the sea. Distances across the map are in cells.

use glam::{Vec2, vec2};

use super::grid::Grid;
use super::{COARSE, COARSE_SIDE, SIDE};
use crate::atlas::{BLOCK_CELLS, DEEP_HALLS, Landform, SITES, Site, UNDERCROFT};
use crate::math::{Random, mix, ramp};
use crate::noise::Noise;
use landfall_space::CELL_SIDE;

/// Within this distance of a site (1.4 km) the land is the atlas's, and beyond twice this it is the seed's.
const SITE_REACH: f32 = 60.0;

pub fn raise(random: &mut Random) -> Grid<f32> {
    let [coast, ranges, hills, crests] = [(); 4].map(|()| Noise::new(random));
    let wildness = Grid::compute(COARSE_SIDE, |node| {
        let point = (node * COARSE).as_vec2();
        let nearest = SITES.iter().map(|site| site.vertex().as_vec2().distance(point)).fold(f32::MAX, f32::min);
        ramp(SITE_REACH * 0.7, SITE_REACH * 2.0, nearest)
    });
    // Positive on land, and about 1 in the heart of the continent.
    let inland = Grid::compute(COARSE_SIDE, |node| {
        let point = (node * COARSE).as_vec2();
        let from_centre = point / (SIDE / 2) as f32 - Vec2::ONE;
        let roundness = mix(from_centre.length(), from_centre.abs().max_element(), 0.45);
        let natural = (0.85 - roundness) * 1.9 + 0.6 * coast.rolling(point / 260.0, 6) - ramp(0.9, 1.0, roundness);
        mix(natural.max(0.3), natural, wildness[node])
    });
    let mountains = Grid::compute(COARSE_SIDE, |node| {
        let spine = ramp(0.26, 0.02, ranges.rolling((node * COARSE).as_vec2() / 420.0, 2).abs());
        spine * ramp(0.05, 0.45, inland[node]) * wildness[node]
    });
    let mut heights = Grid::compute(SIDE, |vertex| {
        let (point, node) = (vertex.as_vec2(), vertex.as_vec2() / COARSE as f32);
        let inland = inland.sample(node);
        if inland < -0.15 {
            return inland * 90.0;
        }
        let base = (inland * 90.0).min(18.0 + inland * 24.0);
        let rolling = hills.rolling(point / 34.0, 4) * mix(4.0, 40.0, ramp(-0.05, 0.5, inland));
        let range = mountains.sample(node);
        base + rolling + if range > 0.0 { range * 480.0 * crests.ridges(point / 75.0, 5) } else { 0.0 }
    });
    for site in &SITES {
        shape_surroundings(&mut heights, site, crests, hills);
    }
    for block in [UNDERCROFT, DEEP_HALLS] {
        heights.stamp((block * BLOCK_CELLS).as_vec2(), 24.0, |height, _, _| *height = height.min(-20.0));
    }
    heights
}

fn shape_surroundings(heights: &mut Grid<f32>, site: &Site, crests: Noise, shores: Noise) {
    let centre = site.vertex().as_vec2();
    let plain = site.level.min(60.0);
    heights.stamp(centre, SITE_REACH, |height, _, distance| {
        *height = mix(*height, plain + 2.0, 0.9 * ramp(SITE_REACH, site.level_radius(), distance));
    });
    for landform in site.landforms {
        if let Landform::Water { offset, radius } = *landform {
            let radius = radius / CELL_SIDE;
            let bank = 6.0 + radius * 0.6;
            heights.stamp(centre + offset / CELL_SIDE, radius * 1.2 + bank, |height, vertex, distance| {
                let from_shore = distance - radius * (1.0 + 0.2 * shores.rolling(vertex.as_vec2() / radius, 3));
                let dug = if from_shore < 0.0 { from_shore * 2.0 } else { *height * ramp(-1.0, bank, from_shore) };
                *height = height.min(dug);
            });
        }
    }
    for landform in site.landforms {
        if let Landform::Peak { offset, radius, height: summit } = *landform {
            let radius = radius / CELL_SIDE;
            heights.stamp(centre + offset / CELL_SIDE, radius, |height, vertex, distance| {
                let inward = 1.0 - distance / radius;
                let cone = mix(inward * inward, ramp(0.0, 1.0, inward), 0.6);
                let spurs = crests.ridges(vertex.as_vec2() / (radius * 0.6) + vec2(9.0, 4.0), 4);
                *height += summit * cone * mix(0.5 + 0.7 * spurs, 1.0, inward * inward * inward);
            });
        }
    }
}

/// Flattens a disc to `level`, and eases the ground around it to meet it.
pub fn level(heights: &mut Grid<f32>, centre: Vec2, radius: f32, level: f32) {
    const SKIRT: f32 = 5.0;
    heights.stamp(centre, radius + SKIRT, |height, _, distance| {
        // Lakes keep their shores.
        if distance <= radius || *height > 0.0 {
            *height = mix(level, *height, ramp(radius, radius + SKIRT, distance));
        }
    });
}
