//! Images as the GPU samples them.

use rkyv::{Archive, Deserialize, Serialize};

use crate::{Asset, Blob, Build, BuildError, Column, Damage, LookRequest, Plain, Product, Request, Source};

#[derive(Archive, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureFormat {
    Rgba8,
    /// Colour, and holes that are clear black, in half a byte a texel.
    Bc1,
    /// Colour and alpha, in one byte a texel.
    Bc3,
}

impl TextureFormat {
    pub const ALL: [Self; 3] = [Self::Rgba8, Self::Bc1, Self::Bc3];

    /// The side of the squares of texels that are stored together.
    pub const fn block_side(self) -> u32 {
        if matches!(self, Self::Rgba8) { 1 } else { 4 }
    }

    pub const fn block_bytes(self) -> u32 {
        match self {
            Self::Rgba8 => 4,
            Self::Bc1 => 8,
            Self::Bc3 => 16,
        }
    }
}

/// The format and size of a texture, which decide its mip levels. Textures of one layout can be the layers of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureLayout {
    pub format: TextureFormat,
    pub width: u32,
    pub height: u32,
}

impl TextureLayout {
    /// The longest side that every adapter supports.
    pub const SIDE_MAX: u32 = 4096;
    /// Ground textures, blend masks and detail textures all have this side, so that they are one array.
    pub const TERRAIN_SIDE: u32 = 512;
    /// The longer side of the last level. Each level is a copy of its own, and a smaller one would cost more than it adds.
    const LAST_SIDE: u32 = 4;
    /// Images of up to this many texels are magnified the most and save the least, so the builder does not compress them.
    const SMALL_TEXELS: u32 = 64 * 64;

    /// Whether an adapter takes it: a compressed texture has to be whole blocks.
    pub fn is_valid(self) -> bool {
        let is_side = |side: u32| (1..=Self::SIDE_MAX).contains(&side) && side.is_multiple_of(self.format.block_side());
        is_side(self.width) && is_side(self.height)
    }

    pub fn is_small(self) -> bool {
        self.width * self.height <= Self::SMALL_TEXELS
    }

    pub fn level_count(self) -> u32 {
        (self.width.max(self.height) / Self::LAST_SIDE).max(1).ilog2() + 1
    }

    /// Its levels, largest first, each as a layout of which only the first level is meant.
    pub fn levels(self) -> impl Iterator<Item = Self> {
        let halved = move |level: u32| Self {
            width: (self.width >> level).max(1),
            height: (self.height >> level).max(1),
            ..self
        };
        (0..self.level_count()).map(halved)
    }

    /// The rows of blocks in its first level.
    pub fn rows(self) -> u32 {
        self.height.div_ceil(self.format.block_side())
    }

    pub fn row_bytes(self) -> u32 {
        self.width.div_ceil(self.format.block_side()) * self.format.block_bytes()
    }

    /// The size of all levels together.
    pub fn bytes(self) -> u32 {
        self.levels().map(|level| level.rows() * level.row_bytes()).sum()
    }
}

#[derive(Archive, Serialize, Deserialize, Debug)]
pub struct Texture {
    format: TextureFormat,
    size: Plain<[u32; 2]>,
    /// Whether its holes are black, so that filtering darkens their edges unless the colour is divided by the alpha.
    pub has_black_holes: bool,
    /// The levels, largest first, each as rows of blocks from the top.
    pub bytes: Column<u8>,
}

impl Texture {
    pub fn new(TextureLayout { format, width, height }: TextureLayout, bytes: Vec<u8>) -> Self {
        Self { format, size: Plain([width, height]), has_black_holes: false, bytes: Column(bytes) }
    }
}

impl ArchivedTexture {
    #[inline]
    pub fn layout(&self) -> TextureLayout {
        let format = match self.format {
            ArchivedTextureFormat::Rgba8 => TextureFormat::Rgba8,
            ArchivedTextureFormat::Bc1 => TextureFormat::Bc1,
            ArchivedTextureFormat::Bc3 => TextureFormat::Bc3,
        };
        TextureLayout { format, width: self.size[0], height: self.size[1] }
    }

    /// The same texels as RGBA.
    pub fn expanded(&self) -> Texture {
        let layout = self.layout();
        let decode = match layout.format {
            TextureFormat::Rgba8 => {
                return Texture { has_black_holes: self.has_black_holes, ..Texture::new(layout, self.bytes.to_vec()) };
            }
            TextureFormat::Bc1 => bcdec_rs::bc1,
            TextureFormat::Bc3 => bcdec_rs::bc3,
        };
        let expanded = TextureLayout { format: TextureFormat::Rgba8, ..layout };
        let mut bytes = Vec::with_capacity(expanded.bytes() as usize);
        let mut blocks = self.bytes.chunks(layout.format.block_bytes() as usize);
        for level in layout.levels() {
            // One row of blocks, which overhangs a level that is not whole blocks.
            let (width, pitch) = (4 * level.width as usize, 4 * level.width.next_multiple_of(4) as usize);
            let mut strip = vec![0; 4 * pitch];
            for top in (0..level.height as usize).step_by(4) {
                (0..pitch).step_by(16).zip(&mut blocks).for_each(|(at, block)| decode(block, &mut strip[at..], pitch));
                strip
                    .chunks(pitch)
                    .take(level.height as usize - top)
                    .for_each(|row| bytes.extend_from_slice(&row[..width]));
            }
        }
        Texture { has_black_holes: self.has_black_holes, ..Texture::new(expanded, bytes) }
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        let layout = self.layout();
        Damage::unless(layout.is_valid() && self.bytes.len() == layout.bytes() as usize, "texels")
    }
}

/// Another source with all its textures as RGBA, for an adapter that takes no compressed ones. The cache lies behind it,
/// and so serves every adapter.
pub struct Uncompressed(pub std::sync::Arc<dyn Source>);

impl Source for Uncompressed {
    fn build(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Build, BuildError> {
        let mut build = self.0.build(request, cancelled)?;
        if let Product::Asset(asset) = &mut build.product
            && let Some(texture) = asset.texture().filter(|texture| texture.layout().format != TextureFormat::Rgba8)
        {
            *asset = Blob::new(&Asset::Texture(texture.expanded()))
                .map_err(|damage| BuildError::Failed(damage.to_string()))?;
        }
        Ok(build)
    }

    fn dress(&self, request: &LookRequest) -> Result<Product, BuildError> {
        self.0.dress(request)
    }
}
