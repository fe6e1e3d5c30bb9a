//! Block compression.

use landfall_archive::TextureFormat;

use super::bitmap::{Bitmap, Texel};

const BLOCK_SIDE: usize = 4;

impl Bitmap {
    /// Appends its texels in `format`. In BC1 they are all opaque.
    pub(super) fn encode(&self, format: TextureFormat, bytes: &mut Vec<u8>) {
        if format == TextureFormat::Rgba8 {
            return bytes.extend_from_slice(self.texels.as_flattened());
        }
        // A smaller level may end within a block.
        let [width, height] = [self.width, self.height].map(|side| side.next_multiple_of(BLOCK_SIDE));
        if (width, height) != (self.width, self.height) {
            let texels = (0..width * height).map(|at| self.nearest(at % width, at / width)).collect();
            return Self { width, height, texels }.encode(format, bytes);
        }
        let start = bytes.len();
        bytes.resize(start + self.texels.len() / BLOCK_SIDE.pow(2) * format.block_bytes() as usize, 0);
        compress(self.texels.as_flattened(), [self.width as u32, self.height as u32], format, &mut bytes[start..]);
    }

    /// Turns the texels of its BC1 `blocks` that have less than half alpha into holes. A block with holes has only three
    /// colours, and says so by storing the lesser of its two ends first.
    pub(super) fn cut_holes(&self, blocks: &mut [u8]) {
        const HOLE: u32 = 3;
        let columns = self.width.div_ceil(BLOCK_SIDE);
        for (number, block) in blocks.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let (left, top) = (number % columns * BLOCK_SIDE, number / columns * BLOCK_SIDE);
            let is_hole = |texel: usize| self.nearest(left + texel % BLOCK_SIDE, top + texel / BLOCK_SIDE)[3] < 128;
            if !(0..16).any(is_hole) {
                continue;
            }
            let old = u32::from_le_bytes([block[4], block[5], block[6], block[7]]);
            let selector = |texel| if is_hole(texel) { HOLE } else { [1, 0, 2, 2][(old >> (2 * texel)) as usize & 3] };
            let new: u32 = (0..16).map(|texel| selector(texel) << (2 * texel)).sum();
            block[..4].rotate_left(2);
            block[4..].copy_from_slice(&new.to_le_bytes());
        }
    }

    fn nearest(&self, x: usize, y: usize) -> Texel {
        self.texels[y.min(self.height - 1) * self.width + x.min(self.width - 1)]
    }
}

#[cfg(not(all(windows, target_env = "gnu")))]
fn compress(data: &[u8], [width, height]: [u32; 2], format: TextureFormat, blocks: &mut [u8]) {
    use intel_tex_2::{RgbaSurface, bc1, bc3};
    let compress = if format == TextureFormat::Bc1 { bc1::compress_blocks_into } else { bc3::compress_blocks_into };
    compress(&RgbaSurface { data, width, height, stride: 4 * width }, blocks);
}

#[cfg(all(windows, target_env = "gnu"))]
fn compress(data: &[u8], [width, height]: [u32; 2], format: TextureFormat, blocks: &mut [u8]) {
    use block_compression::CompressionVariant::{BC1, BC3};
    let variant = if format == TextureFormat::Bc1 { BC1 } else { BC3 };
    block_compression::encode::compress_rgba8(variant, data, blocks, width, height, 4 * width);
}
