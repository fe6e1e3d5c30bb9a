//! Walls, roofs, windows, doors and cloth. A wall texture covers one bay of one storey.

use glam::{Vec2, vec2};

use super::{Canvas, Colour, rgb, shade};
use crate::math::{Random, floor, fraction, ramp, sin};
use crate::noise::Noise;

const SIDE: i32 = 256;

/// A nearly even colour, for small things.
pub fn plain(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(64, |point| shade(colour, 0.07 * noise.cloudy(point, 4)))
}

pub fn plaster(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| shade(colour, 0.035 * noise.cloudy(point, 4) + 0.015 * noise.tile(point, 64, 64)))
}

/// Darkens a wall under the eaves and where rain splashes it, which stands in for soft shadows.
pub fn weathered(wall: Canvas) -> Canvas {
    wall.shaded(|point| -0.2 * ramp(0.25, 0.0, point.y) - 0.1 * ramp(0.8, 1.0, point.y))
}

/// Frames a plastered bay with timbers. `braces` are further timbers, mirrored left and right.
pub fn half_timbered(mut wall: Canvas, timber: Colour, braces: &[[f32; 4]]) -> Canvas {
    let frame = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.5, 0.0], [0.0, 0.72, 0.5, 0.72]];
    for (thickness, tint) in [(0.036, -0.25), (0.028, 0.0), (0.008, 0.1)] {
        for &[x0, y0, x1, y1] in braces.iter().chain(&frame) {
            wall.line(vec2(x0, y0), vec2(x1, y1), thickness, shade(timber, tint));
            wall.line(vec2(1.0 - x0, y0), vec2(1.0 - x1, y1), thickness, shade(timber, tint));
        }
    }
    wall
}

/// A point's place in courses of staggered blocks.
struct Block {
    /// Within the block, in 0..1.
    within: Vec2,
    /// The same for the whole block, in -0.5..0.5.
    tone: f32,
}

fn block(noise: Noise, point: Vec2, columns: i32, rows: i32) -> Block {
    let row = floor(point.y * rows as f32);
    let across = point.x * columns as f32 + 0.5 * (row & 1) as f32;
    let tone = noise.white(floor(across).rem_euclid(columns), row.rem_euclid(rows)) - 0.5;
    Block { within: vec2(fraction(across), fraction(point.y * rows as f32)), tone }
}

pub fn masonry(colour: Colour, columns: i32, rows: i32, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| {
        let Block { within, tone } = block(noise, point + 0.005 * noise.tile(point, 16, 16), columns, rows);
        let joint = (within.min(Vec2::ONE - within) / vec2(columns as f32, rows as f32)).min_element();
        let bevel = ramp(0.022, 0.005, joint) * (0.5 - within.y) * 0.3;
        let face = shade(colour, 0.22 * tone + bevel + 0.06 * noise.cloudy(point, 16));
        shade(colour, -0.36).lerp(face, ramp(0.002, 0.008, joint))
    })
}

/// Overlapping tiles, whose lower ends are square at a `roundness` of 0 and scalloped at 1.
pub fn tiles(colour: Colour, roundness: f32, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| {
        let Block { within, tone } = block(noise, point, 8, 8);
        let sideways = 2.0 * within.x - 1.0;
        let hem = 1.0 - 0.4 * roundness * sideways * sideways;
        let gap = ramp(hem - 0.1, hem, within.y).max(0.7 * ramp(0.86, 1.0, sideways.abs()));
        let light = 0.2 * tone + 0.26 * (within.y - 0.5) + 0.06 * noise.tile(point, 4, 4);
        shade(colour, light - 0.42 * gap)
    })
}

/// Straw laid in courses.
pub fn thatch(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| {
        let course = fraction(point.y * 4.0 + 0.14 * noise.tile(point, 64, 4));
        shade(colour, 0.14 * noise.tile(point, 128, 8) + 0.05 * noise.tile(point, 8, 4) - 0.28 * ramp(0.4, 0.0, course))
    })
}

/// Upright boards.
pub fn planks(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE / 2, |point| {
        let (board, within) = (floor(point.x * 6.0), fraction(point.x * 6.0));
        let grain = 0.09 * noise.tile(point + vec2(0.0, noise.white(board, 1)), 64, 4);
        shade(colour, 0.18 * (noise.white(board, 0) - 0.5) + grain - 0.35 * ramp(0.4, 0.5, (within - 0.5).abs()))
    })
}

pub fn logs(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(SIDE, |point| {
        let round = sin(180.0 * fraction(point.y * 8.0)).max(0.0).sqrt();
        let tone = 0.14 * noise.white(0, floor(point.y * 8.0));
        shade(colour, 0.6 * round - 0.55 + tone + 0.08 * noise.tile(point, 4, 128))
    })
}

/// Lamplit panes in a frame.
pub fn window(frame: Colour, columns: i32, rows: i32) -> Canvas {
    let mut canvas = Canvas::opaque(SIDE / 2, |point| {
        rgb(0xFFE9A6).lerp(rgb(0xE8953C), ramp(0.05, 0.75, point.distance(vec2(0.5, 0.65))))
    });
    let thickness = |bar: i32, count: i32| if bar == 0 { 0.075 } else { 0.055 / count as f32 };
    for column in 0..columns {
        let x = column as f32 / columns as f32;
        canvas.line(vec2(x, 0.0), vec2(x, 1.0), thickness(column, columns), frame * 0.6);
    }
    for row in 0..rows {
        let y = row as f32 / rows as f32;
        canvas.line(vec2(0.0, y), vec2(1.0, y), thickness(row, rows), frame * 0.6);
    }
    canvas
}

pub fn stripes(first: Colour, second: Colour) -> Canvas {
    Canvas::opaque(64, |point| {
        let band = if floor(point.x * 4.0) & 1 == 0 { first } else { second };
        shade(band, 0.08 * sin(180.0 * fraction(point.x * 4.0)) - 0.06)
    })
}

/// A bordered cloth with a lozenge, for rugs and banners.
pub fn tapestry(field: Colour, thread: Colour) -> Canvas {
    Canvas::opaque(SIDE / 2, |point| {
        let from_centre = (point - 0.5).abs();
        let (ring, lozenge) = (from_centre.max_element(), from_centre.x * 1.3 + from_centre.y);
        let stitched = (0.4..0.44).contains(&ring) || (0.24..0.29).contains(&lozenge) || lozenge < 0.1;
        shade(if stitched { thread } else { field }, if ring > 0.44 { -0.25 } else { 0.0 })
    })
}

/// Three shelves of books.
pub fn books(wood: Colour, random: &mut Random) -> Canvas {
    let mut canvas = Canvas::opaque(SIDE / 2, |_| wood * 0.35);
    for shelf in 1..=3 {
        let base = shelf as f32 / 3.0 - 0.02;
        for book in 0..13 {
            let (left, top) = (0.045 + book as f32 * 0.07, base - random.between(0.18, 0.27));
            let binding = rgb(*random.pick(&[0x8C3A30, 0x3A5A7C, 0x4A6E44, 0xB08C48, 0x5C4068]));
            canvas.rectangle(vec2(left, top), vec2(left + 0.062, base), binding);
            canvas.rectangle(vec2(left, top + 0.04), vec2(left + 0.062, top + 0.055), rgb(0xD8BC70));
        }
        canvas.rectangle(vec2(0.0, base), vec2(1.0, base + 0.04), wood);
    }
    canvas.line(Vec2::ZERO, Vec2::Y, 0.04, wood);
    canvas
}

/// Canvas stretched over a lattice: a mill's sail.
pub fn sail(cloth: Colour, timber: Colour) -> Canvas {
    let mut canvas = Canvas::opaque(SIDE / 2, |point| shade(cloth, 0.08 * sin(180.0 * fraction(point.y * 8.0)) - 0.06));
    for rung in (0..8).map(|rung| rung as f32 / 8.0) {
        canvas.line(vec2(0.0, rung), vec2(1.0, rung), 0.007, timber);
    }
    for rail in [0.0, 0.5] {
        canvas.line(vec2(rail, 0.0), vec2(rail, 1.0), 0.025, timber);
    }
    canvas
}
