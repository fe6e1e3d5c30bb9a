//! Mip levels.
//!
//! A colour is averaged as light, which is taken to be the square of its value: averaging the values themselves would
//! darken every contrast in the distance. Each merge is arithmetic on one word without a branch or a table, so the
//! compiler makes vector code of it for every instruction set, and all of them give the same bits.

use fearless_simd::{Level, dispatch};
use landfall_archive::TextureUse;

use super::bitmap::{Bitmap, Texel};
use super::resize::Edges;

/// Four texels that become one, each with red in its lowest byte.
type Quad = [u32; 4];

impl Bitmap {
    /// The next smaller level. Each side is halved and rounded down, but to no less than one texel.
    pub(super) fn halved(self, level: Level, usage: TextureUse) -> Self {
        let [width, height] = [self.width, self.height].map(|side| (side / 2).max(1));
        let above = &self.resized([2 * width, 2 * height], Edges::Clamp);
        let mut texels = vec![[0; 4]; width * height];
        dispatch!(level, _ => match usage {
            TextureUse::BlendMask | TextureUse::Detail => fill::<Weights>(above, &mut texels),
            TextureUse::ClipMap | TextureUse::TranslucentClipMap => fill::<VisibleLight>(above, &mut texels),
            TextureUse::Plain | TextureUse::Additive | TextureUse::Ground => fill::<Light>(above, &mut texels),
        });
        Self { width, height, texels }
    }
}

#[inline(always)]
fn fill<M: Merge>(above: &Bitmap, below: &mut [Texel]) {
    for (rows, out) in above.texels.chunks_exact(2 * above.width).zip(below.chunks_exact_mut(above.width / 2)) {
        let (top, bottom) = rows.split_at(above.width);
        for ((out, &[a, b]), &[c, d]) in out.iter_mut().zip(top.as_chunks().0).zip(bottom.as_chunks().0) {
            let word = u32::from_le_bytes;
            *out = M::merge([word(a), word(b), word(c), word(d)]).to_le_bytes();
        }
    }
}

trait Merge {
    fn merge(quad: Quad) -> u32;
}

/// A mask holds weights, which are linear already.
struct Weights;

impl Merge for Weights {
    #[inline(always)]
    fn merge(quad: Quad) -> u32 {
        mean(channel(quad, 0)) * 0x0101_0101
    }
}

struct Light;

impl Merge for Light {
    #[inline(always)]
    fn merge(quad: Quad) -> u32 {
        weighted(quad, [1; 4])
    }
}

/// Weighs each colour by its alpha, so that a clip map's holes add nothing to the colour.
struct VisibleLight;

impl Merge for VisibleLight {
    #[inline(always)]
    fn merge(quad: Quad) -> u32 {
        let [a, b, c, d] = channel(quad, 3);
        let all_holes = u32::from(a | b | c | d == 0);
        weighted(quad, [a + all_holes, b + all_holes, c + all_holes, d + all_holes])
    }
}

#[inline(always)]
fn weighted(quad: Quad, weights: Quad) -> u32 {
    /// In a float of this size the lowest bits are the nearest whole number.
    const ROUNDER: f32 = (1 << 23) as f32;
    let (mut merged, [p, q, r, s]) = (mean(channel(quad, 3)) << 24, weights);
    let share = ((p + q + r + s) as i32 as f32).recip();
    for index in 0..3 {
        let [a, b, c, d] = channel(quad, index);
        let light = (a * a * p + b * b * q + c * c * r + d * d * s) as i32 as f32 * share;
        merged |= ((light.sqrt() + ROUNDER).to_bits() & 255) << (8 * index);
    }
    merged
}

#[inline(always)]
fn channel([a, b, c, d]: Quad, index: u32) -> Quad {
    let shift = 8 * index;
    [a >> shift & 255, b >> shift & 255, c >> shift & 255, d >> shift & 255]
}

#[inline(always)]
fn mean([a, b, c, d]: Quad) -> u32 {
    (a + b + c + d + 2) / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_colour_keeps_its_value() {
        for word in (0..=255).map(|value| value * 0x0101_0101) {
            assert_eq!([Light::merge([word; 4]), VisibleLight::merge([word; 4]), Weights::merge([word; 4])], [word; 3]);
        }
    }

    #[test]
    fn black_and_white_average_to_half_the_light() {
        let (black, white) = (0xFF00_0000, u32::MAX);
        assert_eq!(Light::merge([black, white, white, black]).to_le_bytes(), [180, 180, 180, 255]);
    }

    #[test]
    fn the_widest_vectors_give_the_same_levels_as_the_narrowest() {
        let texel = |at: u32| at.wrapping_mul(0x9E37_79B9).rotate_left(at % 32).to_le_bytes();
        for usage in [TextureUse::Plain, TextureUse::ClipMap, TextureUse::BlendMask] {
            let bitmap = Bitmap { width: 128, height: 128, texels: (0..128 * 128).map(texel).collect() };
            let [wide, narrow] =
                [Level::new(), Level::baseline()].map(|level| bitmap.clone().halved(level, usage).texels);
            assert!(wide == narrow, "{usage:?}");
        }
    }
}
