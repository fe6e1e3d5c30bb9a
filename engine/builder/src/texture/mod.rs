//! Textures: an image at its own size with its mip levels, compressed unless it is small.

mod bitmap;
mod blocks;
mod clip;
mod indexed;
mod mips;
mod resize;

use fearless_simd::Level;
use landfall_archive::{IndexedImage, Texture, TextureFormat, TextureLayout, TextureUse};
use landfall_dat::Damage;
use landfall_dat::records::{Palette, PixelFormat, RenderSurface, SurfaceFlags};
use landfall_space::SurfaceTextureId;

use self::bitmap::Bitmap;
use self::resize::Edges;
use crate::error::Result;
use crate::records::Records;

pub(crate) fn build(records: &Records, id: SurfaceTextureId, usage: TextureUse) -> Result<Option<Texture>> {
    records.image(id, |image, palette| prepare(image, palette, usage))
}

pub(crate) fn build_indexed(
    records: &Records,
    id: SurfaceTextureId,
    is_clip_map: bool,
) -> Result<Option<IndexedImage>> {
    Ok(records.image(id, |image, palette| indexed::prepare(image, palette, is_clip_map))?.flatten())
}

fn prepare(
    stored: &RenderSurface,
    palette: Option<&Palette>,
    usage: TextureUse,
) -> std::result::Result<Texture, Damage> {
    let mut bitmap = decode(stored, palette, usage)?;
    let has_alpha = !usage.is_regional() && bitmap.texels.iter().fold(u8::MAX, |all, texel| all & texel[3]) < u8::MAX;
    let (layout, keeps_blocks) = layout(&bitmap, stored.format, usage, has_alpha);
    let edges = if matches!(usage, TextureUse::Ground | TextureUse::Detail) { Edges::Repeat } else { Edges::Clamp };
    bitmap = bitmap.resized([layout.width as usize, layout.height as usize], edges);

    let mut bytes = Vec::with_capacity(layout.bytes() as usize);
    if keeps_blocks && stored.format != PixelFormat::DXT3 {
        bytes.extend_from_slice(&stored.pixels[..(layout.rows() * layout.row_bytes()) as usize]);
    } else {
        bitmap.encode(layout.format, &mut bytes);
    }
    if keeps_blocks && stored.format == PixelFormat::DXT3 {
        // It differs from BC3 only in the half of each block that holds the alpha.
        bytes.chunks_mut(16).zip(stored.pixels.chunks(16)).for_each(|(ours, its)| ours[8..].copy_from_slice(&its[8..]));
    }

    let has_black_holes = has_alpha && layout.format == TextureFormat::Bc1;
    let coverage = (usage == TextureUse::ClipMap).then(|| bitmap.clear_holes());
    for _ in 1..layout.level_count() {
        bitmap = bitmap.halved(Level::new(), usage);
        let (mut level, start) = (bitmap.clone(), bytes.len());
        coverage.into_iter().for_each(|share| level.keep_coverage(share));
        level.encode(layout.format, &mut bytes);
        if has_black_holes {
            level.cut_holes(&mut bytes[start..]);
        }
    }
    let mut texture = Texture::new(layout, bytes);
    texture.has_black_holes = has_black_holes;
    Ok(texture)
}

fn decode(stored: &RenderSurface, palette: Option<&Palette>, usage: TextureUse) -> std::result::Result<Bitmap, Damage> {
    let flags = match usage {
        TextureUse::ClipMap | TextureUse::TranslucentClipMap => SurfaceFlags::CLIP_MAP,
        // As on an additive surface, an image of one channel then has its value in all four.
        TextureUse::Additive | TextureUse::BlendMask => SurfaceFlags::ADDITIVE,
        TextureUse::Plain | TextureUse::Ground | TextureUse::Detail => SurfaceFlags::IMAGE,
    };
    let image = stored.decode(palette, flags)?;
    let mut bitmap = Bitmap { width: image.width as usize, height: image.height as usize, texels: image.pixels };
    match usage {
        TextureUse::ClipMap | TextureUse::TranslucentClipMap => bitmap.paint_holes(),
        TextureUse::BlendMask => bitmap.texels.iter_mut().for_each(|texel| *texel = [texel[0]; 4]),
        TextureUse::Detail => bitmap.center_brightness(),
        TextureUse::Plain | TextureUse::Additive | TextureUse::Ground => {}
    }
    Ok(bitmap)
}

/// The layout of an image's texture, and whether its first level is the blocks that the files have.
fn layout(bitmap: &Bitmap, stored: PixelFormat, usage: TextureUse, has_alpha: bool) -> (TextureLayout, bool) {
    let size = [bitmap.width as u32, bitmap.height as u32];
    let [width, height] = size.map(|side| match usage.is_regional() {
        true => TextureLayout::TERRAIN_SIDE,
        false => side.min(TextureLayout::SIDE_MAX),
    });
    let kept = match stored {
        _ if size != [width, height] || matches!(usage, TextureUse::BlendMask | TextureUse::Detail) => None,
        PixelFormat::DXT1 => Some(TextureFormat::Bc1),
        PixelFormat::DXT3 | PixelFormat::DXT5 if !usage.is_regional() => Some(TextureFormat::Bc3),
        _ => None,
    };
    let plain = TextureLayout { format: TextureFormat::Rgba8, width, height };
    let compressed = if has_alpha { TextureFormat::Bc3 } else { TextureFormat::Bc1 };
    let layout = TextureLayout { format: kept.unwrap_or(compressed), ..plain };
    if layout.is_valid() && (kept.is_some() || !plain.is_small()) { (layout, kept.is_some()) } else { (plain, false) }
}

impl Bitmap {
    /// Makes it grey, with a mean of one half, so that a wall is as bright with its detail as without.
    fn center_brightness(&mut self) {
        // Where a detail texture is clear it leaves the wall as it is, as white does.
        let brightness = |texel: [u8; 4]| {
            let [red, green, blue, alpha] = texel.map(u64::from);
            (red + 2 * green + blue) / 4 * alpha / 255 + (255 - alpha)
        };
        let total = self.texels.iter().copied().map(brightness).sum::<u64>();
        let count = self.texels.len() as u64;
        let centered = |texel| (128 * count * brightness(texel)).checked_div(total).unwrap_or(128).min(255) as u8;
        self.texels.iter_mut().for_each(|texel| *texel = [centered(*texel); 4]);
    }
}

#[cfg(test)]
mod tests;
