//! Materials, images and palettes.

use crate::codec::{Codec, Layout, Result};
use landfall_space::{PaletteId, RenderSurfaceId, SurfaceTextureId};

/// A colour as `0xAARRGGBB`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Color(pub u32);

impl Color {
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self::from_rgba([red, green, blue, 255])
    }

    pub const fn from_rgba(rgba: [u8; 4]) -> Self {
        Self(u32::from_be_bytes(rgba).rotate_right(8))
    }

    pub const fn rgba(self) -> [u8; 4] {
        self.0.rotate_left(8).to_be_bytes()
    }
}

impl Layout for Color {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        codec.field(&mut self.0)
    }
}

flags! {
    pub struct SurfaceFlags: u32 {
        const SOLID = 0x1;
        const IMAGE = 0x2;
        /// An image with holes.
        const CLIP_MAP = 0x4;
        const TRANSLUCENT = 0x10;
        const DIFFUSE = 0x20;
        const LUMINOUS = 0x40;
        const ALPHA = 0x100;
        const INVERSE_ALPHA = 0x200;
        const ADDITIVE = 0x1_0000;
        const DETAIL = 0x2_0000;
        const GOURAUD = 0x1000_0000;
        const STIPPLED = 0x4000_0000;
        const PERSPECTIVE = 0x8000_0000;
    }
}

/// A material.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surface {
    pub flags: SurfaceFlags,
    /// Stored when the surface [is textured](Self::is_textured), and otherwise zero.
    pub texture: SurfaceTextureId,
    /// Replaces the image's own palette, unless it is zero.
    pub palette: PaletteId,
    /// Stored when the surface is not textured.
    pub color: Color,
    /// From 0, opaque, to 1, invisible.
    pub translucency: f32,
    pub luminosity: f32,
    pub diffuse: f32,
}

impl Surface {
    pub fn is_textured(&self) -> bool {
        self.flags.intersects(SurfaceFlags::IMAGE | SurfaceFlags::CLIP_MAP)
    }
}

impl Layout for Surface {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        if self.texture.0 != 0 && !self.is_textured() {
            self.flags |= SurfaceFlags::IMAGE;
        }
        codec.field(&mut self.flags)?;
        if self.is_textured() {
            fields!(codec: self.texture, self.palette);
        } else {
            fields!(codec: self.color);
        }
        fields!(codec: self.translucency, self.luminosity, self.diffuse);
        Ok(())
    }
}

plain! {
    /// One texture in its several resolutions.
    pub struct SurfaceTexture {
        pub category: u32,
        /// 2 for a flat image.
        pub kind: u8,
        /// Best first. The first is often in the high-resolution file alone.
        pub images: Vec<RenderSurfaceId>,
    }

    pub struct Palette {
        pub colors: Vec<Color>,
    }

    pub struct PaletteSet {
        pub palettes: Vec<PaletteId>,
    }
}

impl SurfaceTexture {
    pub fn new(images: Vec<RenderSurfaceId>) -> Self {
        Self { category: 0, kind: 2, images }
    }
}

/// How an image's pixels are stored. The names count channels from the top of a little-endian word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PixelFormat(pub u32);

impl PixelFormat {
    pub const R8G8B8: Self = Self(0x14);
    pub const A8R8G8B8: Self = Self(0x15);
    pub const R5G6B5: Self = Self(0x17);
    pub const A4R4G4B4: Self = Self(0x1A);
    pub const A8: Self = Self(0x1C);
    pub const P8: Self = Self(0x29);
    pub const INDEX16: Self = Self(0x65);
    /// The one format whose bytes run red, green, blue.
    pub const LANDSCAPE_RGB: Self = Self(0xF3);
    pub const LANDSCAPE_ALPHA: Self = Self(0xF4);
    pub const JPEG: Self = Self(0x1F4);
    pub const DXT1: Self = Self(u32::from_le_bytes(*b"DXT1"));
    pub const DXT3: Self = Self(u32::from_le_bytes(*b"DXT3"));
    pub const DXT5: Self = Self(u32::from_le_bytes(*b"DXT5"));

    pub fn is_paletted(self) -> bool {
        self == Self::P8 || self == Self::INDEX16
    }
}

/// One image, top row first, without mipmaps. [`RenderSurface::decode`] turns it into RGBA.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RenderSurface {
    pub category: u32,
    /// Any size, and possibly zero for a JPEG, which holds its own.
    pub width: u32,
    pub height: u32,
    pub format: PixelFormat,
    pub pixels: Vec<u8>,
    /// Stored when the format is paletted, and otherwise zero.
    pub palette: PaletteId,
}

impl Layout for RenderSurface {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        fields!(codec: self.category, self.width, self.height, self.format.0, self.pixels);
        if self.format.is_paletted() { codec.field(&mut self.palette) } else { Ok(()) }
    }
}
