//! Turns every stored pixel format into RGBA.

use crate::records::{Palette, PixelFormat, RenderSurface, SurfaceFlags};
use crate::{Damage, RECORD_BYTES_MAX};
use fearless_simd::{Level, dispatch};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

const HOLE: [u8; 4] = [0; 4];

/// A decoded image, at least one pixel each way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Red, green, blue and unmultiplied alpha, in rows from the top.
    pub pixels: Vec<[u8; 4]>,
}

impl RenderSurface {
    /// On a clip map, the palette entries below this are holes.
    pub const CLIPPED_INDICES: usize = 8;

    /// The palette index of each pixel, in rows from the top. `None` unless the format is paletted.
    pub fn indices(&self) -> Result<Option<Vec<u16>>, Damage> {
        let pixels =
            || check_size(self.width as usize, self.height as usize).map(|()| (self.width * self.height) as usize);
        Ok(Some(match self.format {
            PixelFormat::P8 => self.stored(pixels()?)?.iter().map(|&index| index.into()).collect(),
            PixelFormat::INDEX16 => {
                self.stored(2 * pixels()?)?.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The image as a surface with these flags shows it. Paletted formats need `palette`.
    ///
    /// A clip map has holes at its first eight palette entries. Both formats of one channel put it in alpha.
    pub fn decode(&self, palette: Option<&Palette>, flags: SurfaceFlags) -> Result<Image, Damage> {
        if self.format == PixelFormat::JPEG {
            return decode_jpeg(&self.pixels);
        }
        check_size(self.width as usize, self.height as usize)?;
        let is_clip_map = flags.contains(SurfaceFlags::CLIP_MAP);
        let indexed = || {
            let colors = &palette.ok_or(Damage::Invalid("its palette is missing"))?.colors;
            let holes = if is_clip_map { Self::CLIPPED_INDICES } else { 0 };
            // The last entry serves every index beyond the palette.
            let mut table: Vec<_> = colors.iter().map(|color| color.rgba()).chain([HOLE]).collect();
            table.iter_mut().take(holes).for_each(|entry| *entry = HOLE);
            Ok::<_, Damage>(move |index: usize| table[index.min(table.len() - 1)])
        };
        let pixels = match self.format {
            PixelFormat::R8G8B8 => self.convert(|[blue, green, red]| [red, green, blue, 255]),
            PixelFormat::LANDSCAPE_RGB => self.convert(|[red, green, blue]| [red, green, blue, 255]),
            PixelFormat::A8R8G8B8 => self.convert(|[blue, green, red, alpha]| [red, green, blue, alpha]),
            PixelFormat::R5G6B5 => self.convert(|word| [widen(word, 11, 5), widen(word, 5, 6), widen(word, 0, 5), 255]),
            PixelFormat::A4R4G4B4 => self.convert(|word| [8, 4, 0, 12].map(|shift| widen(word, shift, 4))),
            PixelFormat::A8 if !flags.contains(SurfaceFlags::ADDITIVE) => {
                self.convert(|[alpha]| [255, 255, 255, alpha])
            }
            PixelFormat::A8 | PixelFormat::LANDSCAPE_ALPHA => self.convert(|[value]| [value; 4]),
            PixelFormat::P8 => indexed().and_then(|color| self.convert(|[index]| color(index.into()))),
            PixelFormat::INDEX16 => {
                indexed().and_then(|color| self.convert(|word| color(u16::from_le_bytes(word).into())))
            }
            PixelFormat::DXT1 => self.decompress(8, bcdec_rs::bc1),
            PixelFormat::DXT3 => self.decompress(16, bcdec_rs::bc2),
            PixelFormat::DXT5 => self.decompress(16, bcdec_rs::bc3),
            PixelFormat(value) => Err(Damage::Unknown { what: "pixel format", value }),
        }?;
        Ok(Image { width: self.width, height: self.height, pixels })
    }

    fn stored(&self, bytes: usize) -> Result<&[u8], Damage> {
        self.pixels.get(..bytes).ok_or(Damage::Invalid("it has fewer pixels than its size needs"))
    }

    fn convert<const N: usize>(&self, to_rgba: impl Fn([u8; N]) -> [u8; 4]) -> Result<Vec<[u8; 4]>, Damage> {
        let stored = self.stored(self.width as usize * self.height as usize * N)?;
        let mut pixels = vec![HOLE; stored.len() / N];
        // The loop is compiled for each instruction set, since the oldest cannot shuffle bytes within a vector.
        dispatch!(Level::new(), _ => for (pixel, &stored) in pixels.iter_mut().zip(stored.as_chunks().0) {
            *pixel = to_rgba(stored);
        });
        Ok(pixels)
    }

    fn decompress(
        &self,
        block_bytes: usize,
        decode_block: impl Fn(&[u8], &mut [u8], usize),
    ) -> Result<Vec<[u8; 4]>, Damage> {
        let (width, height) = (self.width as usize, self.height as usize);
        let columns = width.div_ceil(4);
        let stored = self.stored(columns * height.div_ceil(4) * block_bytes)?;
        let mut pixels = Vec::with_capacity(width * height);
        // One row of blocks, which may overhang the image to the right and below.
        let mut strip = vec![HOLE; 16 * columns];
        for (blocks, top) in stored.chunks(columns * block_bytes).zip((0..height).step_by(4)) {
            for (column, block) in blocks.chunks(block_bytes).enumerate() {
                decode_block(block, strip[4 * column..].as_flattened_mut(), 16 * columns);
            }
            strip.chunks(4 * columns).take(height - top).for_each(|row| pixels.extend_from_slice(&row[..width]));
        }
        Ok(pixels)
    }
}

/// A channel of a 16-bit pixel, scaled so that its largest value is 255.
#[inline(always)]
fn widen(word: [u8; 2], shift: u32, bits: u32) -> u8 {
    let largest = (1 << bits) - 1;
    (((u16::from_le_bytes(word) >> shift & largest) * 255 + largest / 2) / largest) as u8
}

fn check_size(width: usize, height: usize) -> Result<(), Damage> {
    match width.saturating_mul(height).saturating_mul(4) {
        0 => Err(Damage::Invalid("it has no pixels")),
        1..=RECORD_BYTES_MAX => Ok(()),
        _ => Err(Damage::TooLarge),
    }
}

fn decode_jpeg(bytes: &[u8]) -> Result<Image, Damage> {
    const CORRUPT: Damage = Damage::Invalid("its JPEG data is corrupt");
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(|_| CORRUPT)?;
    let (width, height) = decoder.dimensions().ok_or(CORRUPT)?;
    check_size(width, height)?;
    let mut pixels = vec![HOLE; width * height];
    decoder.decode_into(pixels.as_flattened_mut()).map_err(|_| CORRUPT)?;
    Ok(Image { width: width as u32, height: height as u32, pixels })
}
