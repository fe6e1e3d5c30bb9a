//! Textures: a decoded image, made square, with its mip chain.

mod bitmap;
mod clip;
mod indexed;
mod mips;
mod resize;

use fearless_simd::Level;
use landfall_archive::{Column, IndexedImage, Plain, Texture, TextureUse};
use landfall_dat::Image;
use landfall_dat::records::SurfaceFlags;
use landfall_space::SurfaceTextureId;

use self::bitmap::Bitmap;
use self::resize::Edges;
use crate::error::Result;
use crate::records::Records;

pub(crate) fn build(records: &Records, id: SurfaceTextureId, usage: TextureUse) -> Result<Option<Texture>> {
    let flags = match usage {
        TextureUse::ClipMap => SurfaceFlags::CLIP_MAP,
        // As on an additive surface, an image of one channel then has its value in all four.
        TextureUse::Additive | TextureUse::BlendMask => SurfaceFlags::ADDITIVE,
        TextureUse::Plain | TextureUse::Ground => SurfaceFlags::IMAGE,
    };
    Ok(records.image(id, |image, palette| image.decode(palette, flags))?.map(|image| prepare(image, usage)))
}

pub(crate) fn build_indexed(
    records: &Records,
    id: SurfaceTextureId,
    is_clip_map: bool,
) -> Result<Option<IndexedImage>> {
    Ok(records.image(id, |image, palette| indexed::prepare(image, palette, is_clip_map))?.flatten())
}

fn prepare(image: Image, usage: TextureUse) -> Texture {
    let side = match usage {
        TextureUse::Ground | TextureUse::BlendMask => Texture::TERRAIN_SIDE,
        _ => image.width.max(image.height).next_power_of_two().clamp(Texture::SIDE_MIN, Texture::SIDE_MAX),
    };
    let mut bitmap = Bitmap { width: image.width as usize, height: image.height as usize, texels: image.pixels };
    match usage {
        TextureUse::ClipMap => bitmap.paint_holes(),
        TextureUse::BlendMask => bitmap.texels.iter_mut().for_each(|texel| *texel = [texel[0]; 4]),
        _ => {}
    }
    let edges = if usage == TextureUse::Ground { Edges::Repeat } else { Edges::Clamp };
    let square = bitmap.into_square(side as usize, edges);
    Texture { side: Plain(side), texels: Column(mips::chain(Level::new(), square, usage)) }
}

#[cfg(test)]
mod tests {
    use super::bitmap::Texel;
    use super::*;

    const LEAF: Texel = [40, 200, 60, 255];

    fn image(width: u32, height: u32, texel: impl Fn(u32, u32) -> Texel) -> Image {
        Image { width, height, pixels: (0..width * height).map(|at| texel(at % width, at / width)).collect() }
    }

    fn levels(texture: &Texture) -> impl Iterator<Item = &[Texel]> {
        let mut rest = &texture.texels[..];
        (0..=texture.side.ilog2()).map(move |level| rest.split_off(..(*texture.side as usize >> level).pow(2)).unwrap())
    }

    #[test]
    fn making_an_image_square_keeps_every_column() {
        let stripes = |x: u32, _| [255 * (x % 2) as u8; 4];
        let texture = prepare(image(512, 189, stripes), TextureUse::Plain);
        assert_eq!(levels(&texture).next().unwrap(), image(512, 512, stripes).pixels);
    }

    #[test]
    fn every_size_ends_within_the_limits() {
        for (width, height, usage, side) in [
            (1, 1, TextureUse::Plain, 64),
            (65, 3, TextureUse::ClipMap, 128),
            (1, 9000, TextureUse::Plain, 2048),
            (1024, 1024, TextureUse::Ground, 512),
        ] {
            let texture = prepare(image(width, height, |_, _| LEAF), usage);
            assert_eq!((*texture.side, texture.texels.len()), (side, Texture::texel_count(side)));
            assert!(texture.texels.iter().all(|&texel| texel == LEAF), "{width} by {height}");
        }
    }

    #[test]
    fn a_sparse_clip_map_neither_darkens_nor_fades() {
        let twigs = |x: u32, y: u32| if (x * x + 3 * y).is_multiple_of(7) { LEAF } else { [0; 4] };
        let texture = prepare(image(128, 128, twigs), TextureUse::ClipMap);
        let coverage = |level: &[Texel]| {
            level.iter().filter(|texel| usize::from(texel[3]) >= clip::CUT).count() as f32 / level.len() as f32
        };
        let near = coverage(levels(&texture).next().unwrap());
        for level in levels(&texture) {
            assert!(coverage(level) >= near, "a level of {} covers {}, not {near}", level.len(), coverage(level));
            assert!(level.iter().all(|texel| texel[..3] == LEAF[..3]));
        }
    }
}
