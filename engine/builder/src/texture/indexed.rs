//! Paletted images that keep their indices, so that one copy can be shown in anyone's colours.
//!
//! A mip level must average colours that are not known yet. But a palette is made of ranges, such as the shades of skin
//! or of a shirt, and a range is replaced as a whole. So a texel keeps two indices, one from each side of the widest gap
//! between the indices that it covers, and the share of each. Within a side, the image's own palette chooses.

use glam::Vec4;
use landfall_archive::{Column, IndexedImage, Palette};
use landfall_dat::Damage;
use landfall_dat::records::{self, RenderSurface};

/// The sides of a level must fit in 16 bits each.
const SIDE_MAX: u32 = u16::MAX as u32;

/// Indices this close are taken for shades of one range, so that one between them may stand for both.
const SHADES_MAX: u16 = 16;

/// Two indices, and the share of the second out of 255.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Mix([u16; 2], u8);

/// `None` unless the image is paletted.
pub(super) fn prepare(
    image: &RenderSurface,
    palette: Option<&records::Palette>,
    is_clip_map: bool,
) -> Result<Option<IndexedImage>, Damage> {
    let (Some(mut indices), Some(palette)) = (image.indices()?, palette) else { return Ok(None) };
    if image.width.max(image.height) > SIDE_MAX {
        return Err(Damage::TooLarge);
    }
    let drawn = if is_clip_map { RenderSurface::CLIPPED_INDICES } else { 0 }..Palette::COLORS;
    indices
        .iter_mut()
        .filter(|index| !drawn.contains(&usize::from(**index)))
        .for_each(|index| *index = IndexedImage::HOLE);
    let colors = Vec::from_iter(palette.colors.iter().map(|color| Vec4::from(color.rgba().map(f32::from))));

    let last_level = image.width.max(image.height).next_power_of_two().ilog2();
    let mut words = vec![0; 3 + 2 * last_level as usize];
    let (mut size, mut mixes) = ([image.width, image.height].map(|side| side as usize), Vec::new());
    words[0] = last_level;
    for level in 0..=last_level as usize {
        words[1 + 2 * level] = words.len() as u32;
        if level == 0 {
            words.extend(indices.chunks(2).map(|pair| u32::from(pair[0]) | u32::from(pair[pair.len() - 1]) << 16));
        } else {
            mixes = halve(size, &colors, |at| if level == 1 { Mix([indices[at]; 2], 0) } else { mixes[at] });
            size = size.map(|side| side.div_ceil(2));
            words.extend(
                mixes.iter().map(|&Mix([a, b], share)| u32::from(a) | u32::from(b) << 12 | u32::from(share) << 24),
            );
        }
        words[2 + 2 * level] = (size[0] | size[1] << 16) as u32;
    }
    Ok(Some(IndexedImage { words: Column(words) }))
}

/// The next smaller level after one of `[width, height]`, whose texels `above` gives.
fn halve([width, height]: [usize; 2], colors: &[Vec4], above: impl Fn(usize) -> Mix) -> Vec<Mix> {
    let pairs = |side: usize| (0..side).step_by(2).map(move |first| [first, (first + 1).min(side - 1)]);
    let quads = pairs(height).flat_map(|[top, bottom]| {
        pairs(width).map(move |[left, right]| [(left, top), (right, top), (left, bottom), (right, bottom)])
    });
    quads.map(|quad| merge(quad.map(|(x, y)| above(y * width + x)), colors)).collect()
}

fn merge(quad: [Mix; 4], colors: &[Vec4]) -> Mix {
    let mut weighted = quad.map(|Mix([a, b], share)| [(a, 255 - u32::from(share)), (b, u32::from(share))]);
    let weighted = weighted.as_flattened_mut();
    weighted.sort_unstable();
    let gap = (1..weighted.len()).max_by_key(|&at| weighted[at].0 - weighted[at - 1].0).unwrap_or(1);
    let (low, high) = weighted.split_at(gap);
    let share = high.iter().map(|(_, weight)| weight).sum::<u32>().div_ceil(4);
    Mix([typical(low, colors), typical(high, colors)], share as u8)
}

/// The index whose colour is nearest to the mean colour of all. They are in order.
fn typical(weighted: &[(u16, u32)], colors: &[Vec4]) -> u16 {
    let color = |index: u16| colors.get(usize::from(index)).copied().unwrap_or_default();
    let total = weighted.iter().map(|(_, weight)| weight).sum::<u32>().max(1) as f32;
    let mean = weighted.iter().map(|&(index, weight)| color(index) * weight as f32).sum::<Vec4>() / total;
    let error = |index: &u16| color(*index).distance_squared(mean).to_bits();
    let (first, last) = (weighted[0].0, weighted[weighted.len() - 1].0);
    let between = if last - first <= SHADES_MAX { first..last } else { 0..0 };
    weighted.iter().map(|&(index, _)| index).chain(between).min_by_key(error).unwrap_or(first)
}

#[cfg(test)]
mod tests {
    use landfall_dat::records::{Color, PixelFormat};

    use super::*;

    /// The one texel of the last level.
    fn from_afar(width: u32, height: u32, is_clip_map: bool, index: impl Fn(u32, u32) -> u16) -> Mix {
        let pixels = (0..width * height).flat_map(|at| index(at % width, at / width).to_le_bytes()).collect();
        let image = RenderSurface { width, height, format: PixelFormat::INDEX16, pixels, ..Default::default() };
        let palette = records::Palette { colors: (0..2048).map(|index| Color::rgb(index as u8, 0, 0)).collect() };
        let words = prepare(&image, Some(&palette), is_clip_map).unwrap().unwrap().words;
        assert_eq!(words[2 + 2 * words[0] as usize], 1 | 1 << 16);
        let last = words[words.len() - 1];
        Mix([last as u16 & 4095, (last >> 12) as u16 & 4095], (last >> 24) as u8)
    }

    #[test]
    fn a_pattern_of_two_ranges_keeps_both_with_their_shares() {
        let Mix([skin, shirt], share) =
            from_afar(32, 16, false, |x, y| if x % 4 == 0 { 600 + y as u16 } else { 40 + y as u16 });
        assert!((44..52).contains(&skin) && (604..612).contains(&shirt), "{skin} and {shirt}");
        assert_eq!(share, 64);
    }

    #[test]
    fn only_a_clip_map_has_holes_at_its_first_indices() {
        let half = |x, _| if x < 4 { 7 } else { 2000 };
        assert_eq!(from_afar(8, 3, true, half), Mix([2000, IndexedImage::HOLE], 128));
        assert_eq!(from_afar(8, 3, false, half), Mix([7, 2000], 128));
    }
}
