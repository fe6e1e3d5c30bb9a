//! The human's palettes, and the textures that are painted in their indices.
//!
//! A palette has a run of 64 shades for each [`Dye`]. A character takes each run from any palette, so a few dozen
//! palettes dress millions differently.

use glam::{Vec2, vec2};
use landfall_dat::records::{Color, Palette};
use landfall_space::PaletteId;

use super::FIRST_NAMED;
use super::figure::Outfit;
use crate::kit::{Library, Material, colour};
use crate::math::{Random, floor, fraction, ramp, sin};
use crate::noise::Noise;
use crate::paint::{rgb, shade};

const BASE: PaletteId = PaletteId(0x0400_0000 | FIRST_NAMED);
const COLOURS: usize = 2048;
const SHADES: u16 = 64;
/// How much darker and lighter than its dye the first and the last shade are.
const SHADE_REACH: f32 = 0.6;

/// In the order of their runs in a palette.
#[derive(Clone, Copy)]
enum Dye {
    Skin,
    Lips,
    Hair,
    Eyes,
    Shirt,
    Trim,
    Hose,
    Hat,
    Leather,
    Linen,
    Ink,
    Straw,
}

const SKINS: [u32; 6] = [0xEDBE9A, 0xF6D2B4, 0xD9A070, 0xB87A4E, 0x8C5836, 0xE4B088];
const HAIRS: [u32; 7] = [0x6A4226, 0x2A2220, 0xDDB468, 0xB0522A, 0x463024, 0xC8C4C0, 0x8E6436];
const EYES: [u32; 4] = [0x3C6C9C, 0x5A3A22, 0x3E7A4C, 0x30241E];
const SHIRTS: [u32; 16] = [
    0x3468B8, 0xC83A34, 0xF0B838, 0x3C9458, 0xF2EADA, 0x8A4CA8, 0xE8782C, 0x2C9CA8, 0xE87898, 0x8CB4E0, 0x9C2844,
    0xA8C050, 0xF4DC98, 0x28447C, 0xF6F0E4, 0xD85838,
];
const TRIMS: [u32; 4] = [0xF0CC60, 0xF6EEDC, 0x3A3040, 0xF6EEDC];
const HOSES: [u32; 10] =
    [0x5C4634, 0x34405C, 0x8C3030, 0x40603C, 0xC0A878, 0x48424C, 0x386C8C, 0x9C6430, 0x643C6C, 0xD8CCB0];
const HATS: [u32; 9] = [0xB03430, 0x2E6C48, 0x30508C, 0xE0A030, 0x6C3C84, 0xF0E6D0, 0x6C4A30, 0xD86078, 0x288C94];
const LEATHERS: [u32; 3] = [0x6A4428, 0x382C28, 0x94643A];

/// Palette `n` has colour `n` of each dye, starting again where a dye has fewer. The first is the base.
pub fn store_palettes(library: &mut Library) {
    for number in 0..SHIRTS.len() {
        let pick = |colours: &[u32]| rgb(colours[number % colours.len()]);
        let lips = pick(&SKINS) * rgb(0xF0A8AC);
        let others =
            [&HAIRS[..], &EYES, &SHIRTS, &TRIMS, &HOSES, &HATS, &LEATHERS, &[0xF8F4EC], &[0x241C1C], &[0xE4C474]];
        let amount = |step: u16| SHADE_REACH * (2.0 * f32::from(step) / f32::from(SHADES) - 1.0);
        let dyes = [pick(&SKINS), lips].into_iter().chain(others.map(pick));
        let mut colors: Vec<_> =
            dyes.flat_map(|dye| (0..SHADES).map(move |step| colour(shade(dye, amount(step))))).collect();
        colors.resize(COLOURS, Color::rgb(0, 0, 0));
        library.add(0x04, PaletteId, &Palette { colors });
    }
}

/// `paint` gives each texel's dye, and by how much it is lighter than that.
fn painted(library: &mut Library, side: u32, paint: impl Fn(Vec2) -> (Dye, f32)) -> Material {
    library.paletted(side, BASE, |point| {
        let (dye, amount) = paint(point);
        let step = (0.5 + 0.5 * amount / SHADE_REACH) * f32::from(SHADES) + 0.5;
        dye as u16 * SHADES + (step as u16).min(SHADES - 1)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Face {
    Plain,
    Moustached,
    Rosy,
}

/// The texture goes round the head from the nose, and down from the crown.
fn face(kind: Face, point: Vec2) -> (Dye, f32) {
    // In degrees, from the middle of the face to either side, and downwards.
    let at = vec2(360.0 * point.x.min(1.0 - point.x), 180.0 * point.y - 90.0);
    let within = |centre: Vec2, half: Vec2| ((at - centre) / half).length();
    let (eye, is_rosy) = (vec2(23.0, 3.0), kind == Face::Rosy);
    let smile = 37.0 - 0.02 * at.x * at.x;
    if within(eye, vec2(9.5, 6.8)) < 1.0 {
        match within(eye - Vec2::X, vec2(6.8, 7.6)) {
            ..0.5 => (Dye::Ink, 0.0),
            ..1.0 => (Dye::Eyes, 0.0),
            _ => (Dye::Linen, 0.0),
        }
    } else if within(eye - Vec2::Y * 1.5, vec2(if is_rosy { 13.0 } else { 11.0 }, 7.8)) < 1.0 && at.y < eye.y {
        (Dye::Ink, 0.3)
    } else if within(vec2(24.0, 0.015 * (at.x - 22.0) * (at.x - 22.0) - 13.0), vec2(12.0, 2.2)) < 1.0
        || kind == Face::Moustached && within(vec2(10.0, 26.0 + 0.2 * at.x), vec2(14.0, 4.0)) < 1.0
    {
        (Dye::Hair, -0.15)
    } else if within(vec2(0.0, smile), vec2(16.0, if is_rosy { 3.6 } else { 2.2 })) < 1.0 {
        (Dye::Lips, -0.08)
    } else if is_rosy && within(vec2(35.0, 21.0), vec2(9.0, 6.0)) < 1.0 {
        (Dye::Lips, 0.17)
    } else {
        (Dye::Skin, -0.14 * ramp(40.0, 85.0, at.y))
    }
}

/// The human's materials. Each texture goes once round its part from the front, and down from the top.
pub struct Fabrics {
    /// What it wears unless something is swapped.
    pub outfit: Outfit,
    pub skirt: Material,
    pub hair: Material,
    pub hat: Material,
    pub trim: Material,
    pub straw: Material,
}

impl Fabrics {
    /// The world's description swaps the first eleven textures by their numbers, so keep their order.
    pub fn new(library: &mut Library) -> Self {
        let noise = Noise::new(&mut Random::new(0));
        let folds = move |point: Vec2| 0.07 * noise.tile(point, 16, 2) + 0.02 * noise.tile(point, 32, 32);
        let is_odd = |along: f32, count: f32| floor(along * count) & 1 == 1;
        let from_front = |point: Vec2| point.x.min(1.0 - point.x);
        let [face, ..] =
            [Face::Plain, Face::Moustached, Face::Rosy].map(|kind| painted(library, 128, |at| face(kind, at)));
        let mut cloth = |dye: &dyn Fn(Vec2) -> Dye| painted(library, 128, |at| (dye(at), folds(at)));
        let trimmed = |is_trim: bool| if is_trim { Dye::Trim } else { Dye::Shirt };

        let shirt = cloth(&|at| trimmed(at.y < 0.07 || from_front(at) < 0.07 - 0.16 * at.y));
        let _striped = cloth(&|at| trimmed(is_odd(at.x + 1.0 / 32.0, 16.0)));
        let _quartered = cloth(&|at| trimmed(is_odd(at.x, 2.0) != is_odd(at.y, 2.0)));
        let _waistcoat = cloth(&|at| match from_front(at) {
            _ if at.y < 0.07 => Dye::Linen,
            ..0.04 if at.y > 0.4 && is_odd(at.y, 16.0) => Dye::Leather,
            across if across < 0.1 - 0.08 * at.y => Dye::Linen,
            _ => Dye::Shirt,
        });
        let sleeve = cloth(&|_| Dye::Shirt);
        let _linen = cloth(&|_| Dye::Linen);
        let cuffed = cloth(&|at| trimmed(at.y > 0.82));
        let skin = painted(library, 8, |_| (Dye::Skin, 0.0));
        let mut cloth = |dye: &dyn Fn(Vec2) -> Dye| painted(library, 128, |at| (dye(at), folds(at)));
        let hem = cloth(&|at| match at.y {
            0.1..0.27 if from_front(at) < 0.03 => Dye::Straw,
            0.1..0.27 => Dye::Leather,
            down => trimmed(down > 0.88),
        });
        let skirt = cloth(&|at| match at.y {
            0.03..0.1 => Dye::Hat,
            0.1..0.7 if from_front(at) < 0.1 => Dye::Linen,
            0.84..0.9 | 0.94.. => Dye::Trim,
            _ => Dye::Shirt,
        });
        let hose = cloth(&|_| Dye::Hose);
        let boot = cloth(&|at| if at.y < 0.42 { Dye::Hose } else { Dye::Leather });
        let [shoe, hat, trim] = [Dye::Leather, Dye::Hat, Dye::Trim].map(|dye| cloth(&|_| dye));
        let hair = painted(library, 64, |at| (Dye::Hair, 0.16 * noise.tile(at, 32, 2) + 0.12 - 0.25 * at.y));
        let straw = painted(library, 32, |at| (Dye::Straw, 0.08 * sin(360.0 * fraction(8.0 * at.y))));
        let outfit = Outfit { face, skin, shirt, sleeve, forearm: cuffed, hem, hose, boot, shoe };
        Self { outfit, skirt, hair, hat, trim, straw }
    }
}
