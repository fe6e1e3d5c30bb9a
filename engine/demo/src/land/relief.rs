//! The shape of the land, in metres above the sea. Distances across the map are in cells.

use glam::{Vec2, vec2};

use super::grid::{COARSE, COARSE_SIDE, Grid, SHORE, SIDE};
use crate::layout::{BLOCK_CELLS, Biome, DEEP_HALLS, ISLETS, Landform, SITES, Site, SiteKind, UNDERCROFT};
use crate::math::{Random, floor, fraction, mix, ramp};
use crate::noise::Noise;
use landfall_space::CELL_SIDE;

/// Within this distance of a site (1.4 km) the layout decides the land, and beyond twice this the seed does.
const SITE_REACH: f32 = 60.0;

/// Metres between the ledges of a mesa.
const LEDGE: f32 = 55.0;

pub fn generate(random: &mut Random) -> Grid<f32> {
    let [coast, ranges, hills, crests] = [(); 4].map(|()| Noise::new(random));
    let seed_influence = Grid::compute(COARSE_SIDE, |node| {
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
        mix(natural.max(0.3), natural, seed_influence[node])
    });
    let mountains = Grid::compute(COARSE_SIDE, |node| {
        let spine = ramp(0.26, 0.02, ranges.rolling((node * COARSE).as_vec2() / 420.0, 2).abs());
        spine * ramp(0.05, 0.45, inland[node]) * seed_influence[node]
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
    // The views from the sites are designed, so their landforms use a fixed seed.
    let sculpting = Noise::new(&mut Random::new(3));
    for site in &SITES {
        shape_surroundings(&mut heights, site, sculpting);
    }
    for islet in &ISLETS {
        let foot = islet.radius + 2.0;
        heights.stamp(islet.vertex.as_vec2(), foot, |height, _, distance| {
            *height = mix(SHORE, islet.level, ramp(foot - 0.4, islet.radius, distance));
        });
    }
    for block in [UNDERCROFT, DEEP_HALLS] {
        heights.stamp((block * BLOCK_CELLS).as_vec2(), 24.0, |height, _, _| *height = height.min(-20.0));
    }
    heights
}

fn shape_surroundings(heights: &mut Grid<f32>, site: &Site, noise: Noise) {
    let centre = site.vertex().as_vec2();
    let plain = (site.level - if site.kind == SiteKind::Lookout { 20.0 } else { 0.0 }).min(60.0);
    heights.stamp(centre, SITE_REACH, |height, _, distance| {
        *height = mix(*height, plain + 2.0, 0.9 * ramp(SITE_REACH, site.level_radius(), distance));
    });
    for landform in site.landforms {
        if let Landform::Water { offset, radius } = *landform {
            let radius = radius / CELL_SIDE;
            let bank = 6.0 + radius * 0.6;
            heights.stamp(centre + offset / CELL_SIDE, radius * 1.2 + bank, |height, vertex, distance| {
                let from_shore = distance - radius * (1.0 + 0.2 * noise.rolling(vertex.as_vec2() / radius, 3));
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
                let spurs = noise.ridges(vertex.as_vec2() / (radius * 0.45) + vec2(9.0, 4.0), 4);
                let rise = summit * cone * mix(0.35 + 0.9 * spurs, 1.0, 0.8 * inward * inward * inward);
                // The desert's rock weathers into ledges.
                let ledges = LEDGE * (floor(rise / LEDGE) as f32 + ramp(0.6, 1.0, fraction(rise / LEDGE)));
                *height += if site.biome == Biome::Desert { mix(rise, ledges, 0.85) } else { rise };
            });
        }
    }
}

/// Flattens a disc to `level`, and eases the ground around it to meet it.
pub fn level(heights: &mut Grid<f32>, centre: Vec2, radius: f32, level: f32) {
    let skirt = (1.5 * radius).min(5.0);
    heights.stamp(centre, radius + skirt, |height, _, distance| {
        // Lakes keep their shores.
        if distance <= radius || *height > SHORE {
            *height = mix(level, *height, ramp(radius, radius + skirt, distance));
        }
    });
}
