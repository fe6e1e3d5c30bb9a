//! Terrain textures, and the masks that blend them. A texture repeats every 12 m over kilometres, so its detail is
//! small and its broad shading faint.

use glam::{Vec2, vec2};

use super::{Canvas, Colour, rgb, shade};
use crate::land::Ground;
use crate::math::{Random, compass, ramp, sin};
use crate::noise::Noise;

const SIDE: i32 = 512;

/// Each ground, its name, its colour from afar, and how often its texture repeats across a cell.
pub const GROUNDS: [(Ground, &str, u32, u32); 24] = [
    (Ground::Rock, "Rock", 0x767680, 1),
    (Ground::Grass, "Grass", 0x76A04A, 2),
    (Ground::LushGrass, "Lush grass", 0x659843, 2),
    (Ground::Marsh, "Marsh", 0x587A48, 2),
    (Ground::LeafLitter, "Leaf litter", 0x9A7A3A, 2),
    (Ground::Basalt, "Basalt", 0x484350, 2),
    (Ground::Stubble, "Stubble", 0xC9AC55, 2),
    (Ground::DryEarth, "Dry earth", 0xCFA56A, 2),
    (Ground::DryGrass, "Dry grass", 0x9C9C48, 2),
    (Ground::Dunes, "Dunes", 0xE0BC7E, 2),
    (Ground::Beach, "Beach", 0xDCCB9C, 2),
    (Ground::RedRock, "Red rock", 0xB8714A, 1),
    (Ground::Scree, "Scree", 0x7E8672, 2),
    (Ground::Snow, "Snow", 0xE6EDF5, 2),
    (Ground::River, "River", 0x4596AE, 1),
    (Ground::Shallows, "Shallows", 0x4BA6B6, 1),
    (Ground::Sea, "Sea", 0x3A8CB0, 1),
    (Ground::DeepSea, "Deep sea", 0x3079A6, 1),
    (Ground::ForestFloor, "Forest floor", 0x527C3A, 2),
    (Ground::Lava, "Lava", 0x6E3A34, 1),
    (Ground::Moss, "Moss", 0x4C7A48, 2),
    (Ground::Jungle, "Jungle", 0x4C9A50, 2),
    (Ground::Petals, "Fallen petals", 0x88A066, 2),
    (Ground::Road, "Road", 0xB8A68C, 5),
];

pub fn texture(ground: Ground, colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    match ground {
        Ground::Grass | Ground::DryGrass | Ground::Marsh | Ground::Moss | Ground::Jungle | Ground::Stubble => {
            turf(colour, noise, random)
        }
        Ground::LushGrass => turf(colour, noise, random).scatter(260, random, |canvas, point, _, random| {
            canvas.disc(point, 0.0026, rgb(*random.pick(&[0xF4F0D8, 0xF0D060, 0xC8D8F0])));
        }),
        Ground::ForestFloor => litter(turf(colour, noise, random), &[0x6E8038, 0x7A7038, 0x466C34], 1500, random),
        Ground::Petals => litter(turf(rgb(0x74A04C), noise, random), &[0xF8C8D8, 0xFFE8EE], 2600, random),
        Ground::LeafLitter => {
            litter(turf(colour, noise, random), &[0xC4782C, 0xB0542A, 0xD0A040, 0x8A6230], 5000, random)
        }
        Ground::Rock | Ground::RedRock | Ground::Basalt => crag(colour, noise),
        Ground::Scree | Ground::DryEarth => gravel(drifts(colour, noise, 0.0), 900, random),
        Ground::Beach => gravel(drifts(colour, noise, 0.015), 120, random),
        Ground::Dunes => drifts(colour, noise, 0.045),
        Ground::Snow => drifts(colour, noise, 0.015),
        Ground::River | Ground::Shallows | Ground::Sea | Ground::DeepSea => ripples(colour, noise, random),
        Ground::Lava => Canvas::opaque(SIDE, |point| {
            let crust = noise.voronoi(point + 0.02 * noise.cloudy(point, 8), 8);
            let glow = rgb(0xD8401A).lerp(rgb(0xFFC848), ramp(0.04, 0.0, crust.edge));
            shade(rgb(0x42363C), 0.3 * crust.tone - 0.15).lerp(glow, ramp(0.1, 0.02, crust.edge))
        }),
        Ground::Road => cobbles(SIDE, colour, 16, noise),
    }
}

fn turf(colour: Colour, noise: Noise, random: &mut Random) -> Canvas {
    let wash =
        Canvas::opaque(SIDE, |point| shade(colour, 0.05 * noise.tile(point, 8, 8) + 0.05 * noise.tile(point, 32, 32)));
    wash.scatter(7000, random, |canvas, root, beneath, random| {
        let tint = shade(beneath.lerp(colour, 0.4), random.spread(0.12));
        let lean = random.heading();
        for fan in [-30.0, 0.0, 30.0] {
            canvas.blade(root, root + compass(lean + fan) * random.between(0.008, 0.018), 0.0018, tint);
        }
    })
}

fn litter(canvas: Canvas, colours: &[u32], count: u32, random: &mut Random) -> Canvas {
    canvas.scatter(count, random, |canvas, stem, beneath, random| {
        let tip = stem + compass(random.heading()) * 0.016;
        canvas.leaf(stem, tip, 0.004, rgb(*random.pick(colours)).lerp(beneath, 0.25));
    })
}

fn gravel(canvas: Canvas, count: u32, random: &mut Random) -> Canvas {
    canvas.scatter(count, random, |canvas, centre, beneath, random| {
        let radius = 0.002 + 0.007 * random.unit() * random.unit();
        canvas.disc(centre + radius * 0.4, radius, shade(beneath, -0.18));
        canvas.disc(centre, radius, shade(beneath, random.between(0.0, 0.16)));
    })
}

/// Sand or snow, rippled by the wind.
fn drifts(colour: Colour, noise: Noise, depth: f32) -> Canvas {
    Canvas::opaque(SIDE, |point| {
        let wave = sin(360.0 * (14.0 * point.y + 4.0 * point.x + 1.1 * noise.tile(point, 4, 4)));
        shade(colour, depth * wave + 0.025 * noise.tile(point, 16, 16) + 0.02 * noise.tile(point, 256, 256))
    })
}

/// Facets of stone, each tilted its own way.
pub fn crag(colour: Colour, noise: Noise) -> Canvas {
    Canvas::opaque(SIDE / 2, |point| {
        let bent = point + 0.025 * vec2(noise.tile(point, 8, 8), noise.tile(point, 16, 4));
        let (slab, chip) = (noise.voronoi(bent, 4), noise.voronoi(bent, 16));
        let facets = 0.1 * (slab.tone - 0.5) - 0.1 * slab.offset.y + 0.1 * (chip.tone - 0.5) - 0.06 * chip.offset.y;
        shade(colour, facets - 0.12 * ramp(0.025, 0.0, slab.edge) + 0.03 * noise.tile(point, 64, 64))
    })
}

fn ripples(colour: Colour, noise: Noise, random: &mut Random) -> Canvas {
    let swell = Canvas::opaque(SIDE, |point| {
        let crest = 1.0 - (noise.tile(point, 8, 16) + 0.5 * noise.tile(point, 16, 32)).abs();
        shade(colour, 0.03 * noise.tile(point, 4, 8)).lerp(rgb(0xC8ECF0), 0.13 * ramp(0.8, 1.0, crest))
    });
    swell.scatter(140, random, |canvas, point, beneath, random| {
        canvas.leaf(point, point + vec2(random.between(0.015, 0.05), 0.0), 0.0018, beneath.lerp(Colour::ONE, 0.35));
    })
}

/// Rounded stones set in earth, `count` of them along a side.
pub fn cobbles(side: i32, colour: Colour, count: i32, noise: Noise) -> Canvas {
    Canvas::opaque(side, |point| {
        let stone = noise.voronoi(point, count);
        let dome = 0.16 * (stone.tone - 0.5) - 0.1 * stone.offset.y - 0.16 * stone.offset.length_squared();
        let face = shade(colour, 0.05 + dome + 0.03 * noise.tile(point, 128, 128));
        shade(colour * Colour::new(1.0, 0.97, 0.88), -0.22).lerp(face, ramp(0.015, 0.07, stone.edge))
    })
}

/// A blend mask: 0 where the overlay shows. `distance` is from the overlay's centre, in cells, and the overlay ends at
/// about `reach`. The outline wanders only away from the cell's border, where it must meet its neighbour's.
pub fn mask(reach: f32, softness: f32, random: &mut Random, distance: impl Fn(Vec2) -> f32) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| {
        let freedom = ramp(0.0, 0.12, point.min(Vec2::ONE - point).min_element());
        let wander = freedom * softness * (0.7 * noise.tile(point, 4, 4) + 0.4 * noise.cloudy(point, 16));
        Colour::splat(ramp(reach - softness, reach + softness, distance(point) + wander))
    })
}
