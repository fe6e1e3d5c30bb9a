//! The kinds of GPU memory, and the sizes of their pages.

use landfall_archive::{Palette, TextureFormat, TextureLayout, Transform, Vertex};
use landfall_space::Radii;

use crate::settings::blocks_within;

const MIB: u32 = 1 << 20;

/// A terrain archive's heights and blends, rounded up.
const TERRAIN_BYTES: u32 = 2100;

/// The most layers that an array can have on every adapter.
const LAYERS_MAX: u32 = 256;

/// How many lengths the side of a texture can have.
const SIDES: usize = (TextureLayout::SIDE_MAX / TextureLayout::SIDE_MIN).ilog2() as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PageKind {
    /// The vertices and indices of meshes and of cells' walls. A unit has the size of a vertex.
    Geometry,
    /// What shaders look up: parts' transforms, the frames of poses, and terrain. A unit has the size of a transform.
    Records,
    /// Palettes, and each look's list of them, which is one unit. Any draw may read any of it, so it is all in one page,
    /// which a larger one replaces.
    Colors,
    /// Images of palette indices, of any size.
    Indexed,
    /// The region's ground textures, blend masks and detail textures. A unit is a layer, here and below.
    Ground(TextureFormat),
    Images(TextureLayout),
}

/// One page, whether it exists or is yet to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PagePlan {
    pub kind: PageKind,
    pub number: u8,
    pub units: u32,
}

impl PagePlan {
    pub fn bytes(self) -> u64 {
        u64::from(self.units) * u64::from(self.kind.unit_bytes())
    }

    /// Whether frames bind it even when it holds nothing, so that it can never be given back.
    pub fn is_permanent(self) -> bool {
        self.kind == PageKind::Colors
            || (self.number == 0 && (self.kind == PageKind::UNTEXTURED || !matches!(self.kind, PageKind::Images(_))))
    }

    /// The pages that exist before the first frame. Under a cap that leaves too little room for them, they are only the
    /// permanent ones.
    pub fn first(radii: Radii, bytes_max: u64, has_block_compression: bool) -> Vec<Self> {
        let page = |kind: PageKind| Self { kind, number: 0, units: kind.first_units(radii, has_block_compression) };
        let mut pages = Vec::from_iter(PageKind::all().map(page).filter(|page| page.units > 0));
        if pages.iter().map(|page| page.bytes()).sum::<u64>() > bytes_max / 2 {
            pages.retain(|page| page.is_permanent());
            pages.iter_mut().for_each(|page| page.units = page.units.min(page.kind.page_units()));
        }
        pages
    }
}

impl PageKind {
    const BUFFERS: [Self; 4] = [Self::Geometry, Self::Records, Self::Colors, Self::Indexed];
    const FIRST_IMAGES: usize = Self::BUFFERS.len() + TextureFormat::ALL.len();
    pub const COUNT: usize = Self::FIRST_IMAGES + TextureFormat::ALL.len() * SIDES * SIDES;

    /// Its first page is bound for draws that have no texture.
    pub const UNTEXTURED: Self = Self::Images(TextureLayout {
        format: TextureFormat::Rgba8,
        width: TextureLayout::SIDE_MIN,
        height: TextureLayout::SIDE_MIN,
    });

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self::from_index)
    }

    #[inline]
    pub fn index(self) -> usize {
        let class = |side: u32| (side / TextureLayout::SIDE_MIN).trailing_zeros() as usize;
        match self {
            Self::Geometry => 0,
            Self::Records => 1,
            Self::Colors => 2,
            Self::Indexed => 3,
            Self::Ground(format) => Self::BUFFERS.len() + format as usize,
            Self::Images(TextureLayout { format, width, height }) => {
                Self::FIRST_IMAGES + (format as usize * SIDES + class(width)) * SIDES + class(height)
            }
        }
    }

    pub fn from_index(index: usize) -> Self {
        match index.checked_sub(Self::FIRST_IMAGES) {
            None if index < Self::BUFFERS.len() => Self::BUFFERS[index],
            None => Self::Ground(TextureFormat::ALL[index - Self::BUFFERS.len()]),
            Some(at) => Self::Images(TextureLayout {
                format: TextureFormat::ALL[at / SIDES / SIDES],
                width: TextureLayout::SIDE_MIN << (at / SIDES % SIDES),
                height: TextureLayout::SIDE_MIN << (at % SIDES),
            }),
        }
    }

    /// The layout of its textures. `None` for buffers.
    pub fn layout(self) -> Option<TextureLayout> {
        let side = TextureLayout::TERRAIN_SIDE;
        match self {
            Self::Geometry | Self::Records | Self::Colors | Self::Indexed => None,
            Self::Ground(format) => Some(TextureLayout { format, width: side, height: side }),
            Self::Images(layout) => Some(layout),
        }
    }

    pub fn unit_bytes(self) -> u32 {
        match self {
            Self::Geometry => size_of::<Vertex>() as u32,
            Self::Records => size_of::<Transform>() as u32,
            Self::Colors => size_of::<[u32; Palette::GROUPS]>() as u32,
            Self::Indexed => 256,
            Self::Ground(_) | Self::Images(_) => self.layout().map_or(0, TextureLayout::bytes),
        }
    }

    /// Where a unit of a buffer starts, as a shader counts.
    #[inline]
    pub fn first_word(self, unit: u32) -> u32 {
        unit * (self.unit_bytes() / 4)
    }

    /// As many as a draw's sort key has bits for.
    pub fn pages_max(self) -> usize {
        if matches!(self, Self::Geometry | Self::Records) { 128 } else { 32 }
    }

    /// The largest page that every adapter can make and bind.
    pub fn page_units_max(self) -> u32 {
        match self {
            Self::Geometry => 256 * MIB / self.unit_bytes(),
            Self::Records | Self::Colors | Self::Indexed => 128 * MIB / self.unit_bytes(),
            Self::Ground(_) | Self::Images(_) => LAYERS_MAX,
        }
    }

    /// The units of an ordinary page.
    pub fn page_units(self) -> u32 {
        match self {
            Self::Colors => 4 * MIB / self.unit_bytes(),
            // The game has 33 ground textures, 8 masks and 2 detail textures for walls.
            Self::Ground(_) => 50,
            _ => self.usable(8 * MIB / self.unit_bytes()),
        }
    }

    /// The units of the page to follow pages of `units` in all. A kind that can have few pages gets ever larger ones.
    pub fn next_page_units(self, units: u64) -> u32 {
        let half = (units / 2).min((64 * MIB / self.unit_bytes()).into()) as u32;
        self.usable(self.page_units().max(if matches!(self, Self::Indexed | Self::Images(_)) { half } else { 0 }))
    }

    /// The nearest size that a page can have. wgpu's OpenGL backend makes a cube map of any multiple of six square layers,
    /// and a plain texture of a single layer, so arrays avoid both.
    pub fn usable(self, units: u32) -> u32 {
        let units = units.min(self.page_units_max());
        if self.layout().is_some() { units.max(2) - u32::from(units > 0 && units.is_multiple_of(6)) } else { units }
    }

    /// The units of its first page, or zero. The first pages hold two towns at once, as during a portal.
    pub fn first_units(self, radii: Radii, has_block_compression: bool) -> u32 {
        let in_units = |bytes: u64| (bytes / u64::from(self.unit_bytes())).min(self.page_units_max().into()) as u32;
        let [mib, near, far] = [MIB, blocks_within(radii.near), blocks_within(radii.far)].map(u64::from);
        let ground = if has_block_compression { TextureFormat::Bc1 } else { TextureFormat::Rgba8 };
        match self {
            Self::Geometry => in_units(40 * mib + near * mib / 16),
            Self::Records => in_units(4 * mib + near * mib / 32 + 2 * far * u64::from(TERRAIN_BYTES)),
            Self::Colors | Self::Indexed => in_units(4 * mib),
            Self::Ground(format) => self.page_units() * u32::from(format == ground),
            // The game's first town has 211 textures: 14 MB with their compression kept, and 48 MB without. Its sizes are
            // not known, so each square layout has room for about that many or that much. An oblong one has a quarter of
            // the room of the next squarer, and a layout with alpha a quarter of that without.
            Self::Images(layout @ TextureLayout { format, width, height }) => {
                let square_mib = match (format, has_block_compression) {
                    (TextureFormat::Bc1, true) => 16,
                    (TextureFormat::Bc3, true) => 4,
                    (TextureFormat::Rgba8, _) if layout.is_small() || !has_block_compression => 48,
                    _ => 0,
                };
                let aspect = width.max(height) / width.min(height);
                let layers = in_units(square_mib * mib) / aspect.pow(2);
                if layers >= 2 && aspect <= 4 && width.max(height) < TextureLayout::SIDE_MAX {
                    self.usable(layers)
                } else {
                    0
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RADII: Radii = Radii { near: 4, far: 12 };

    #[test]
    fn every_texture_page_is_an_array_to_opengl() {
        for kind in PageKind::all().filter(|kind| kind.layout().is_some()) {
            let later = (0..600).map(|units| kind.next_page_units(units));
            for layers in later.chain([kind.first_units(RADII, false)]).filter(|&layers| layers > 0) {
                assert!((2..=LAYERS_MAX).contains(&layers) && layers % 6 != 0, "{layers} of {kind:?}");
            }
        }
    }

    #[test]
    fn each_kind_has_its_own_index() {
        assert!(PageKind::all().map(PageKind::index).eq(0..PageKind::COUNT));
    }

    #[test]
    fn the_first_pages_hold_the_textures_of_the_games_first_town_whichever_square_size_they_have() {
        for side in [64, 128, 256, 512, 1024] {
            let layout = TextureLayout { format: TextureFormat::Bc1, width: side, height: side };
            let wanted = (14_000_000 / layout.bytes()).min(211);
            assert!(PageKind::Images(layout).first_units(RADII, true) >= wanted, "{side}");
        }
        let mib = |bytes_max, compressed| {
            PagePlan::first(RADII, bytes_max, compressed).iter().map(|page| page.bytes()).sum::<u64>() >> 20
        };
        assert!(mib(1 << 30, true) < 256 && mib(1 << 30, false) < 512 && mib(128 << 20, false) < 128);
    }
}
