use landfall_archive::{Asset, Blob};

use super::bitmap::Texel;
use super::*;

const LEAF: Texel = [41, 203, 58, 255];

fn image(width: u32, height: u32, texel: impl Fn(u32, u32) -> Texel) -> RenderSurface {
    let stored = |[red, green, blue, alpha]: Texel| [blue, green, red, alpha];
    let pixels = (0..width * height).flat_map(|at| stored(texel(at % width, at / width))).collect();
    RenderSurface { width, height, format: PixelFormat::A8R8G8B8, pixels, ..Default::default() }
}

/// 64 texels a side, of one block again and again.
fn blocks(format: PixelFormat, block: &[u8]) -> RenderSurface {
    RenderSurface { width: 64, height: 64, format, pixels: block.repeat(256), ..Default::default() }
}

fn built(image: &RenderSurface, usage: TextureUse) -> Blob<Asset> {
    Blob::new(&Asset::Texture(prepare(image, None, usage).unwrap())).unwrap()
}

/// The texels of each level, as the GPU decodes them.
fn levels(image: &RenderSurface, usage: TextureUse) -> Vec<Vec<Texel>> {
    let asset = built(image, usage);
    let texture = asset.texture().unwrap();
    let bytes = texture.expanded().bytes;
    let mut texels = bytes.as_chunks().0.iter().copied();
    texture
        .layout()
        .levels()
        .map(|level| texels.by_ref().take((level.width * level.height) as usize).collect())
        .collect()
}

fn is_near(a: Texel, b: Texel, tolerance: u8) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= tolerance)
}

#[test]
fn an_image_keeps_its_size_and_is_compressed_if_it_is_large_and_whole_blocks() {
    use TextureFormat::*;
    for (size, alpha, usage, format, width, height) in [
        ([1, 1], 255, TextureUse::Plain, Rgba8, 1, 1),
        ([65, 3], 255, TextureUse::ClipMap, Rgba8, 65, 3),
        ([64, 64], 255, TextureUse::Plain, Rgba8, 64, 64),
        ([256, 64], 255, TextureUse::Plain, Bc1, 256, 64),
        ([100, 76], 200, TextureUse::Plain, Bc3, 100, 76),
        ([100, 75], 200, TextureUse::Plain, Rgba8, 100, 75),
        ([1025, 1], 200, TextureUse::Plain, Rgba8, 1025, 1),
        ([1, 9000], 255, TextureUse::Plain, Rgba8, 1, 4096),
        ([1024, 16], 255, TextureUse::Ground, Bc1, 512, 512),
    ] {
        let color = [LEAF[0], LEAF[1], LEAF[2], alpha];
        let image = image(size[0], size[1], |_, _| color);
        assert_eq!(built(&image, usage).texture().unwrap().layout(), TextureLayout { format, width, height });
        assert!(levels(&image, usage).concat().into_iter().all(|texel| is_near(texel, color, 4)), "{size:?}");
    }
}

#[test]
fn every_column_is_kept_with_and_without_compression() {
    let stripes = |x: u32, _| if x.is_multiple_of(2) { [0, 0, 0, 255] } else { [255; 4] };
    for [width, height] in [[511, 189], [100, 76]] {
        let first = &levels(&image(width, height, stripes), TextureUse::Plain)[0];
        assert!((0..width * height).map(|at| stripes(at % width, 0)).eq(first.iter().copied()), "{width} by {height}");
    }
}

#[test]
fn the_smaller_levels_of_an_odd_size_show_the_whole_image() {
    let last_row = |_, y: u32| if y == 2 { [255; 4] } else { [0, 0, 0, 255] };
    let smaller = &levels(&image(9, 3, last_row), TextureUse::Plain)[1];
    // A third of the light would be 147.
    assert!(smaller.len() == 4 && smaller.iter().all(|texel| (120..160).contains(&texel[0])), "{smaller:?}");
}

#[test]
fn the_blocks_of_the_files_are_kept() {
    let colors = [0x34, 0xA2, 0x78, 0x16, 0x1B, 0xE4, 0x27, 0x93];
    let with_alpha = [[0xF0, 0x10, 1, 2, 3, 4, 5, 6], colors].concat();
    for (format, block, kept) in [
        (PixelFormat::DXT1, &colors[..], 0..8),
        (PixelFormat::DXT5, &with_alpha, 0..16),
        (PixelFormat::DXT3, &with_alpha, 8..16),
    ] {
        for [width, height] in [[64, 64], [4, 4], [24, 8]] {
            let count = (width * height / 16) as usize;
            let image = RenderSurface { width, height, format, pixels: block.repeat(count), ..Default::default() };
            let asset = built(&image, TextureUse::Plain);
            let first = &asset.texture().unwrap().bytes[..count * block.len()];
            assert!(first.chunks(block.len()).all(|ours| ours[kept.clone()] == block[kept.clone()]), "{format:?}");
        }
    }
}

#[test]
fn opaque_black_in_a_compressed_clip_map_is_no_hole() {
    let black = blocks(PixelFormat::DXT1, &[0xFF, 0xFF, 0, 0, 0x55, 0x55, 0x55, 0x55]);
    assert!(levels(&black, TextureUse::ClipMap).concat().into_iter().all(|texel| texel == [0, 0, 0, 255]));
}

#[test]
fn the_holes_of_a_compressed_clip_map_stay_in_its_smaller_levels() {
    // Green, with its two right columns clear.
    let image = blocks(PixelFormat::DXT1, &[0, 0, 0xE0, 0x07, 0xF5, 0xF5, 0xF5, 0xF5]);
    assert!(built(&image, TextureUse::ClipMap).texture().unwrap().has_black_holes);
    assert_eq!(levels(&image, TextureUse::ClipMap)[1][..4], [[0, 255, 0, 255], [0; 4], [0, 255, 0, 255], [0; 4]]);
}

#[test]
fn alpha_160_is_a_hole_at_any_distance_unless_the_clip_map_is_translucent() {
    let image = image(64, 64, |_, _| [9, 9, 9, 160]);
    for (usage, alpha) in [(TextureUse::ClipMap, 0), (TextureUse::TranslucentClipMap, 160)] {
        assert!(levels(&image, usage)[1..].concat().iter().all(|texel| texel[3] == alpha), "{usage:?}");
    }
}

#[test]
fn a_sparse_clip_map_neither_darkens_nor_fades() {
    let twigs = |x: u32, y: u32| if (x * x + 3 * y).is_multiple_of(7) { LEAF } else { [0; 4] };
    let levels = levels(&image(128, 128, twigs), TextureUse::ClipMap);
    let coverage = |level: &[Texel]| {
        level.iter().filter(|texel| usize::from(texel[3]) >= clip::FAR_CUT).count() as f32 / level.len() as f32
    };
    for level in &levels {
        assert!(coverage(level) >= 0.9 * coverage(&levels[0]), "a level of {} covers {}", level.len(), coverage(level));
        assert!(level.iter().all(|&[red, green, blue, _]| is_near([red, green, blue, 255], LEAF, 4)));
    }
}

#[test]
fn a_detail_texture_leaves_a_wall_as_bright_as_it_was() {
    let levels = levels(
        &image(512, 512, |x, _| if x < 256 { [20, 20, 20, 255] } else { [60, 60, 60, 255] }),
        TextureUse::Detail,
    );
    assert!(levels[0][0][1].abs_diff(64) <= 2 && levels[0][511][1].abs_diff(192) <= 2);
}
