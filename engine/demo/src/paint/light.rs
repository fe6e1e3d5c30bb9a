//! The sky, and things that glow or drift.

use glam::{Vec2, vec2};

use super::{Canvas, Colour, rgb, shade};
use crate::math::{Random, heading_of, ramp, sin};
use crate::noise::Noise;

/// 0 at the centre of the canvas and 1 at the middle of its edges.
fn radius(point: Vec2) -> f32 {
    2.0 * (point - 0.5).length()
}

pub fn stars(random: &mut Random) -> Canvas {
    Canvas::opaque(512, |_| Colour::ZERO).scatter(420, random, |canvas, point, _, random| {
        let brightness = random.unit() * random.unit();
        let colour = rgb(*random.pick(&[0xFFFFFF, 0xBFD4FF, 0xFFE6C0]));
        canvas.disc(point, 0.0006 + 0.0014 * brightness, colour * (0.45 + 0.55 * brightness));
    })
}

/// Fair-weather clouds with shaded bellies. More of the sky is covered as `cover` rises from 0 to 1.
pub fn clouds(cover: f32, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::translucent(512, |point| {
        let density = noise.cloudy(point, 4) + 0.13 * noise.cloudy(point, 32) + 0.6 * cover - 0.4;
        (Colour::ONE.lerp(rgb(0xC6D2E8), ramp(0.12, 0.6, density)), ramp(0.0, 0.2, density))
    })
}

pub fn sun() -> Canvas {
    Canvas::opaque(128, |point| {
        let halo = (1.0 - radius(point)).max(0.0);
        (rgb(0xFFC878) * halo * halo * halo).lerp(rgb(0xFFFBE8), ramp(0.2, 0.15, radius(point)))
    })
}

pub fn moon(random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::opaque(128, |point| {
        let halo = (1.0 - radius(point)).max(0.0);
        let face = shade(rgb(0xE4EAF6), -0.25 * ramp(0.0, 0.4, noise.cloudy(point, 8)));
        (rgb(0x5068A0) * halo * halo).lerp(face, ramp(0.41, 0.39, radius(point)))
    })
}

/// A point of light on black, to be added to the picture.
pub fn glow(colour: Colour) -> Canvas {
    Canvas::opaque(64, |point| {
        let strength = (1.0 - radius(point)).max(0.0);
        colour.lerp(Colour::ONE, 0.5 * ramp(0.6, 1.0, strength)) * ramp(0.0, 1.0, strength) * strength
    })
}

pub fn puff(colour: Colour, random: &mut Random) -> Canvas {
    let noise = Noise::new(random);
    Canvas::translucent(64, |point| {
        (shade(colour, 0.2 * (0.5 - point.y)), ramp(0.85, 0.1, radius(point) + 0.15 * noise.cloudy(point, 4)))
    })
}

/// Spiral arms on black, to be added to the picture.
pub fn vortex(rim: Colour, core: Colour, arms: f32) -> Canvas {
    Canvas::opaque(256, |point| {
        let radius = radius(point);
        let arm = 0.5 + 0.5 * sin(arms * heading_of(point - vec2(0.5, 0.5)) + 800.0 * radius);
        let strength = (0.2 + 0.6 * arm * arm + 0.5 * ramp(0.35, 0.0, radius)) * ramp(1.0, 0.75, radius);
        core.lerp(rim, ramp(0.0, 0.6, radius)) * strength
    })
}

/// Falling drops, as upright streaks.
pub fn rain(random: &mut Random) -> Canvas {
    let colour = rgb(0xDCE6F0);
    Canvas::clear(256, colour).scatter(160, random, |canvas, point, _, random| {
        canvas.leaf(point, point + vec2(0.0, 0.06 + 0.1 * random.unit()), 0.0016 + 0.0020 * random.unit(), colour);
    })
}
