//! Leaves, needles, bark and grass. Cut-outs keep clear of their edges, since brushes wrap.

use glam::{Vec2, vec2};

use super::{Canvas, Colour, rgb, shade};
use crate::math::{Random, compass, ramp};
use crate::noise::Noise;

/// The colour of leaves in shadow and in the sun.
#[derive(Clone, Copy)]
pub struct Leaves(pub u32, pub u32);

impl Leaves {
    fn at(self, light: f32) -> Colour {
        rgb(self.0).lerp(rgb(self.1), light.clamp(0.0, 1.0))
    }
}

/// A round spray of leaves with a ragged outline, lit from above.
pub fn spray(leaves: Leaves, random: &mut Random) -> Canvas {
    let mut canvas = Canvas::clear(256, leaves.at(0.5));
    for clump in 0..46 {
        // The outer clumps come first, so that the inner ones overlap them.
        let reach = 0.35 * (1.0 - clump as f32 / 46.0).sqrt() * random.between(0.85, 1.0);
        let centre = 0.5 + compass(clump as f32 * 137.5) * reach;
        let light = 0.55 - (centre.y - 0.5) * 0.7 + random.spread(0.14);
        for _ in 0..20 {
            let outwards = compass(random.heading());
            let stem = centre + outwards * random.between(0.0, 0.07);
            let tip = stem + (outwards + vec2(0.0, 0.4)).normalize() * 0.066;
            canvas.leaf(stem, tip, 0.018, leaves.at(light - 0.2 * outwards.y + random.spread(0.08)));
        }
    }
    canvas
}

/// The dense core of a crown, seen between the sprays.
pub fn thicket(leaves: Leaves, random: &mut Random) -> Canvas {
    Canvas::opaque(128, |_| leaves.at(0.2)).scatter(900, random, |canvas, stem, _, random| {
        canvas.leaf(stem, stem + compass(random.spread(70.0)) * 0.085, 0.022, leaves.at(random.between(0.1, 0.6)));
    })
}

/// One tier of a conifer: dark at the top, where the tier above shades it, with a ragged hem. Repeats sideways.
pub fn boughs(needles: Leaves, random: &mut Random) -> Canvas {
    let mut canvas = Canvas::translucent(256, |point| (needles.at(point.y * 0.4), f32::from(point.y < 0.7)));
    for row in (0..6).rev() {
        for column in 0..6 {
            let x = (column as f32 + 0.5 * row as f32 + random.spread(0.2)) / 6.0;
            let root = vec2(x, 0.05 + row as f32 * 0.125);
            let length = random.between(0.2, 0.29);
            for step in 0..8 {
                let along = step as f32 / 8.0;
                let stem = root + vec2(0.0, length * along);
                let colour = needles.at(stem.y * 0.75 + along * 0.4 - 0.12 + random.spread(0.07));
                for side in [-0.085, 0.0, 0.085] {
                    canvas.blade(stem, stem + vec2(side * (1.0 - 0.75 * along), 0.06), 0.013, colour);
                }
            }
        }
    }
    canvas
}

/// A palm or fern frond, with its stalk at the bottom.
pub fn frond(leaves: Leaves, random: &mut Random) -> Canvas {
    let mut canvas = Canvas::clear(128, leaves.at(0.5));
    for step in 0..20 {
        let along = step as f32 / 20.0;
        let stem = vec2(0.5, 0.95 - 0.84 * along);
        let reach = 0.46 * (0.45 + 2.2 * along * (1.0 - along)) * (1.0 - 0.5 * along * along);
        for side in [-reach, reach] {
            canvas.blade(stem, stem + vec2(side, -0.09), 0.021, leaves.at(0.2 + 0.7 * along + random.spread(0.15)));
        }
    }
    canvas.blade(vec2(0.5, 0.97), vec2(0.5, 0.04), 0.018, leaves.at(1.0));
    canvas
}

/// A tuft of stalks. Some end in a head of one of the colours of `heads`, which is `elongation` times as tall as wide.
pub fn tuft(stalks: Leaves, heads: &[u32], elongation: f32, random: &mut Random) -> Canvas {
    let mut canvas = Canvas::clear(128, stalks.at(0.6));
    for stalk in 0..60 {
        let root = vec2(0.5 + random.spread(0.33), 0.975);
        let tip = vec2(0.5 + (root.x - 0.5) * 1.15 + random.spread(0.06), random.between(0.16, 0.65));
        canvas.blade(root, tip, 0.016, stalks.at(stalk as f32 / 80.0 + random.unit() * 0.3));
        if heads.is_empty() || stalk % 3 != 0 {
            continue;
        }
        let colour = shade(rgb(*random.pick(heads)), random.spread(0.08));
        if elongation > 1.0 {
            canvas.leaf(tip + vec2(0.0, 0.02 * elongation), tip - vec2(0.0, 0.02 * elongation), 0.022, colour);
        } else {
            (0..5).for_each(|petal| canvas.disc(tip + compass(petal as f32 * 72.0) * 0.024, 0.018, colour));
            canvas.disc(tip, 0.013, rgb(0xF0C040));
        }
    }
    canvas
}

pub fn bark(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(128, |point| {
        let furrow = ramp(0.25, 0.0, noise.tile(point, 8, 2).abs());
        shade(colour, 0.08 - 0.28 * furrow + 0.1 * noise.tile(point, 32, 8))
    })
}

/// Bark with marks around the trunk, as birches and palms have.
pub fn ringed_bark(colour: Colour, marks: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(128, |point| shade(colour, 0.07 * noise.tile(point, 4, 16))).scatter(
        26,
        random,
        |canvas, from, _, random| {
            canvas.leaf(from, from + Vec2::X * random.between(0.15, 0.5), 0.014, marks);
        },
    )
}

pub fn spotted(colour: Colour, spots: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(128, |point| {
        let spot = noise.voronoi(point, 4);
        shade(colour, 0.1 * noise.tile(point, 4, 4))
            .lerp(spots, ramp(0.03, 0.0, spot.offset.length() - 0.1 - 0.16 * spot.tone))
    })
}

/// A trough of flowers that spill over its edge.
pub fn window_box(wood: Colour, random: &mut Random) -> Canvas {
    let leaves = Leaves(0x34682E, 0x78B048);
    let mut canvas = Canvas::clear(128, leaves.at(0.4));
    canvas.rectangle(vec2(0.08, 0.55), vec2(0.92, 0.9), wood);
    for dab in 0..150 {
        let at = vec2(random.between(0.09, 0.91), random.between(0.2, 0.62));
        if dab < 105 {
            canvas.leaf(at, at + compass(random.heading()) * vec2(0.07, 0.16), 0.025, leaves.at(random.unit()));
        } else {
            canvas.line(at, at - vec2(0.0, 0.05), 0.022, rgb(*random.pick(&[0xE8403C, 0xF078A0, 0xE8403C, 0xFFF0E0])));
        }
    }
    canvas
}
