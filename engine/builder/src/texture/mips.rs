//! Mip chains.

use std::sync::LazyLock;

use landfall_archive::{Texture, TextureUse};

use super::{Picture, Texel, clip};

/// Appends every smaller level to a square picture.
pub(super) fn chain(picture: Picture, usage: TextureUse) -> Vec<Texel> {
    let Picture { width: side, mut texels, .. } = picture;
    let gamma = &*GAMMA;
    texels.resize(Texture::texel_count(side as u32), [0; 4]);
    match usage {
        // A mask holds weights, which are linear already.
        TextureUse::BlendMask => fill(&mut texels, side, |quad| [mean(quad, 0); 4]),
        TextureUse::ClipMap => {
            fill(&mut texels, side, |quad| gamma.mean_of_visible(quad));
            clip::keep_coverage(&mut texels, side);
        }
        TextureUse::Plain | TextureUse::Additive | TextureUse::Ground => {
            fill(&mut texels, side, |quad| gamma.mean(quad))
        }
    }
    texels
}

/// Makes each level from the one above it.
fn fill(mut levels: &mut [Texel], mut side: usize, merge: impl Fn([Texel; 4]) -> Texel) {
    while side > 1 {
        let (above, below) = levels.split_at_mut(side * side);
        for (rows, out) in above.chunks_exact(2 * side).zip(below.chunks_exact_mut(side / 2)) {
            let (top, bottom) = rows.split_at(side);
            for ((out, &[a, b]), &[c, d]) in out.iter_mut().zip(top.as_chunks().0).zip(bottom.as_chunks().0) {
                *out = merge([a, b, c, d]);
            }
        }
        (levels, side) = (below, side / 2);
    }
}

#[inline(always)]
fn mean([a, b, c, d]: [Texel; 4], channel: usize) -> u8 {
    ((u32::from(a[channel]) + u32::from(b[channel]) + u32::from(c[channel]) + u32::from(d[channel]) + 2) / 4) as u8
}

/// Enough steps of linear light to tell the darkest sRGB values apart, in a table that fits the first-level cache.
const LIGHT_STEPS: usize = 1 << 13;

/// Between sRGB and linear light. Averaging sRGB values would darken every contrast in the distance.
struct Gamma {
    light: [u32; 256],
    srgb: [u8; LIGHT_STEPS],
}

static GAMMA: LazyLock<Gamma> = LazyLock::new(|| {
    let white = (LIGHT_STEPS - 1) as f64;
    let decode = |srgb: f64| if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) };
    let light_of = |srgb: f64| decode(srgb / 255.0) * white;
    let boundaries: [f64; 255] = std::array::from_fn(|srgb| light_of(srgb as f64 + 0.5));
    Gamma {
        light: std::array::from_fn(|srgb| light_of(srgb as f64).round() as u32),
        srgb: std::array::from_fn(|light| boundaries.partition_point(|&boundary| boundary < light as f64) as u8),
    }
});

impl Gamma {
    #[inline(always)]
    fn mean(&self, quad: [Texel; 4]) -> Texel {
        let channel = |channel: usize| {
            let light = |texel: usize| self.light[usize::from(quad[texel][channel])];
            self.srgb[(light(0) + light(1) + light(2) + light(3) + 2) as usize / 4 % LIGHT_STEPS]
        };
        [channel(0), channel(1), channel(2), mean(quad, 3)]
    }

    /// Weighs each colour by its alpha, so that the holes of a clip map lend it none of theirs.
    #[inline(always)]
    fn mean_of_visible(&self, quad: [Texel; 4]) -> Texel {
        let weights = quad.map(|texel| u32::from(texel[3]));
        if weights == [weights[0]; 4] {
            return self.mean(quad);
        }
        let channel = |channel: usize| {
            let light =
                quad.iter().zip(weights).map(|(texel, weight)| self.light[usize::from(texel[channel])] * weight);
            self.srgb[(light.sum::<u32>() / weights.iter().sum::<u32>()) as usize]
        };
        [channel(0), channel(1), channel(2), mean(quad, 3)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_colour_keeps_its_value() {
        for value in 0..=255 {
            assert_eq!(GAMMA.mean([[value; 4]; 4]), [value; 4]);
        }
    }

    #[test]
    fn black_and_white_average_to_half_the_light() {
        let (black, white) = ([0, 0, 0, 255], [255; 4]);
        assert_eq!(GAMMA.mean([black, white, white, black]), [188, 188, 188, 255]);
    }
}
