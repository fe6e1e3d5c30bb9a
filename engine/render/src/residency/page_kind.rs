//! The kinds of GPU memory, and the sizes of their pages.

use landfall_archive::{Palette, TextureFormat, TextureLayout, Transform, Vertex};
use landfall_space::Radii;

use crate::settings::blocks_within;

const MIB: u32 = 1 << 20;

/// A terrain archive's heights and blends, rounded up.
const TERRAIN_BYTES: u32 = 2100;

/// The most layers that an array can have on every adapter.
const LAYERS_MAX: u32 = 256;

/// The sides of the textures that have a page from the start. Those of the game's models and rooms are powers of two.
const FIRST_SIDES: [u32; 9] = [4, 8, 16, 32, 64, 128, 256, 512, 1024];

/// What a page holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// A [`PageKind`] without its layout. Pages are numbered within their group, so textures can have any number of layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PageGroup {
    Geometry,
    Records,
    Colors,
    Indexed,
    Ground,
    Images,
}

impl PageGroup {
    pub const COUNT: usize = Self::Images as usize + 1;

    /// As many as a draw's sort key has bits for.
    pub fn pages_max(self) -> usize {
        if matches!(self, Self::Geometry | Self::Records) { 128 } else { 4096 }
    }
}

/// One page, whether it exists or is yet to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PagePlan {
    pub kind: PageKind,
    pub number: u16,
    pub units: u32,
}

impl PagePlan {
    pub fn bytes(self) -> u64 {
        u64::from(self.units) * u64::from(self.kind.unit_bytes())
    }

    /// Whether frames bind it even when it holds nothing, so that it can never be given back.
    pub fn is_permanent(self) -> bool {
        self.number == 0
    }

    /// The pages that exist before the first frame. Under a cap that leaves too little room for them, they are only the
    /// permanent ones.
    pub fn first(radii: Radii, bytes_max: u64, has_block_compression: bool) -> Vec<Self> {
        let (mut pages, mut counts) = (Vec::new(), [0; PageGroup::COUNT]);
        for kind in PageKind::usual() {
            if let units @ 1.. = kind.first_units(radii, has_block_compression) {
                pages.push(Self { kind, number: counts[kind.group() as usize], units });
                counts[kind.group() as usize] += 1;
            }
        }
        if pages.iter().map(|page| page.bytes()).sum::<u64>() > bytes_max / 2 {
            pages.retain(|page| page.is_permanent());
            pages.iter_mut().for_each(|page| page.units = page.units.min(page.kind.page_units()));
        }
        pages
    }
}

impl PageKind {
    /// The kind of the first page of images, which is bound for draws that have no texture.
    pub const UNTEXTURED: Self = Self::Images(TextureLayout { format: TextureFormat::Rgba8, width: 4, height: 4 });

    /// Those that may have a first page.
    fn usual() -> impl Iterator<Item = Self> {
        let sizes = || FIRST_SIDES.into_iter().flat_map(|width| FIRST_SIDES.map(|height| (width, height)));
        let layouts = TextureFormat::ALL
            .into_iter()
            .flat_map(move |format| sizes().map(move |(width, height)| TextureLayout { format, width, height }));
        let buffers = [Self::Geometry, Self::Records, Self::Colors, Self::Indexed];
        buffers.into_iter().chain(TextureFormat::ALL.map(Self::Ground)).chain(layouts.map(Self::Images))
    }

    pub fn group(self) -> PageGroup {
        match self {
            Self::Geometry => PageGroup::Geometry,
            Self::Records => PageGroup::Records,
            Self::Colors => PageGroup::Colors,
            Self::Indexed => PageGroup::Indexed,
            Self::Ground(_) => PageGroup::Ground,
            Self::Images(_) => PageGroup::Images,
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

    /// The units of the page to follow pages of `units` in all. Images get ever larger ones, so that a frame binds few.
    /// A new layout starts with the fewest layers, so that many rare ones do not use up the cap. While its pages are small
    /// they quadruple its room, since each takes a frame to arrive.
    pub fn next_page_units(self, units: u64) -> u32 {
        let up_to = |units: u64, mib: u32| units.min((mib * MIB / self.unit_bytes()).into()) as u32;
        self.usable(match self {
            Self::Indexed => self.page_units().max(up_to(units / 2, 64)),
            Self::Images(_) => up_to(3 * units, 1).max(up_to(units, 8)).max(up_to(units / 2, 64)),
            _ => self.page_units(),
        })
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
            // not known, so each square layout has room for about that many or that much. One twice as long as wide has a
            // quarter of that room and a longer one a sixteenth. A layout with alpha has a quarter of that without.
            Self::Images(layout @ TextureLayout { format, width, height }) => {
                let square_mib = match (format, has_block_compression) {
                    (TextureFormat::Bc1, true) => 16,
                    (TextureFormat::Bc3, true) => 4,
                    (TextureFormat::Rgba8, _) if layout.is_small() || !has_block_compression => 48,
                    _ => 0,
                };
                let aspect = width.max(height) / width.min(height);
                let layers = in_units(square_mib * mib) / aspect.min(4).pow(2);
                if square_mib > 0 && aspect <= 16 { self.usable(layers) } else { 0 }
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
        for kind in PageKind::usual().filter(|kind| kind.layout().is_some()) {
            let later = (0..600).map(|units| kind.next_page_units(units));
            for layers in later.chain([kind.first_units(RADII, false)]).filter(|&layers| layers > 0) {
                assert!((2..=LAYERS_MAX).contains(&layers) && layers % 6 != 0, "{layers} of {kind:?}");
            }
        }
    }

    #[test]
    fn each_group_starts_with_one_permanent_page() {
        for (bytes_max, has_block_compression) in [(1 << 30, true), (128 << 20, false)] {
            let mut pages = PagePlan::first(RADII, bytes_max, has_block_compression);
            pages.retain(|page| page.is_permanent());
            assert!(pages.iter().map(|page| page.kind.group() as usize).eq(0..PageGroup::COUNT));
            assert_eq!(pages.last().unwrap().kind, PageKind::UNTEXTURED);
        }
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
