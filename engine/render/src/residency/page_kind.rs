//! The kinds of GPU memory, and the sizes of their pages.

use landfall_archive::{Palette, Texture, Transform, Vertex};
use landfall_space::Radii;

use crate::settings::blocks_within;

const MIB: u32 = 1 << 20;

/// Each mip level is a copy of its own, and below four texels a side one would cost more than it adds.
pub(crate) const MIP_SIDE_MIN: u32 = 4;

/// A terrain archive's heights and blends, rounded up.
const TERRAIN_BYTES: u32 = 2100;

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
    /// Ground textures and blend masks.
    Ground,
    /// The other textures whose side is `Texture::SIDE_MIN << class`.
    Images { class: u8 },
}

impl PageKind {
    pub const COUNT: usize = 5 + (Texture::SIDE_MAX / Texture::SIDE_MIN).ilog2() as usize + 1;

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self::from_index)
    }

    pub fn images(side: u32) -> Self {
        Self::Images { class: (side / Texture::SIDE_MIN).ilog2() as u8 }
    }

    pub fn index(self) -> usize {
        match self {
            Self::Geometry => 0,
            Self::Records => 1,
            Self::Colors => 2,
            Self::Indexed => 3,
            Self::Ground => 4,
            Self::Images { class } => 5 + usize::from(class),
        }
    }

    pub fn from_index(index: usize) -> Self {
        match index {
            0 => Self::Geometry,
            1 => Self::Records,
            2 => Self::Colors,
            3 => Self::Indexed,
            4 => Self::Ground,
            _ => Self::Images { class: index as u8 - 5 },
        }
    }

    /// The side of its textures. `None` for buffers.
    pub fn side(self) -> Option<u32> {
        match self {
            Self::Geometry | Self::Records | Self::Colors | Self::Indexed => None,
            Self::Ground => Some(Texture::TERRAIN_SIDE),
            Self::Images { class } => Some(Texture::SIDE_MIN << class),
        }
    }

    pub fn unit_bytes(self) -> u32 {
        match self.side() {
            Some(side) => 4 * (Texture::texel_count(side) - Texture::texel_count(MIP_SIDE_MIN / 2)) as u32,
            None if self == Self::Geometry => size_of::<Vertex>() as u32,
            None if self == Self::Colors => size_of::<[u32; Palette::GROUPS]>() as u32,
            None if self == Self::Indexed => 256,
            None => size_of::<Transform>() as u32,
        }
    }

    /// Where a unit of a buffer starts, as a shader counts.
    pub fn first_word(self, unit: u32) -> u32 {
        unit * (self.unit_bytes() / 4)
    }

    /// The largest page that every adapter can make and bind.
    pub fn page_units_max(self) -> u32 {
        match self {
            Self::Geometry => 256 * MIB / self.unit_bytes(),
            Self::Records | Self::Colors | Self::Indexed => 128 * MIB / self.unit_bytes(),
            Self::Ground | Self::Images { .. } => 256,
        }
    }

    /// The units of an ordinary page. wgpu's OpenGL backend makes a cube map of any multiple of six square layers, and
    /// a plain texture of a single layer, so these counts avoid both.
    pub fn page_units(self) -> u32 {
        match self {
            Self::Geometry | Self::Records | Self::Indexed => 8 * MIB / self.unit_bytes(),
            Self::Colors => 4 * MIB / self.unit_bytes(),
            // The game has 33 ground textures and 8 masks.
            Self::Ground => 50,
            Self::Images { .. } => (43 * MIB / self.unit_bytes()).min(self.page_units_max()),
        }
    }

    /// The units of each page that exists before the first frame. They hold two towns at once, as during a portal,
    /// and the cache of assets that neither uses.
    pub fn first_pages(self, radii: Radii) -> impl Iterator<Item = u32> {
        let in_units = |bytes: u64| (bytes / u64::from(self.unit_bytes())).min(self.page_units_max().into()) as u32;
        let [mib, near, far] = [MIB, blocks_within(radii.near), blocks_within(radii.far)].map(u64::from);
        let (units, count) = match self {
            Self::Geometry => (in_units(40 * mib + near * mib / 16), 1),
            Self::Records => (in_units(4 * mib + near * mib / 32 + 2 * far * u64::from(TERRAIN_BYTES)), 1),
            Self::Indexed => (in_units(4 * mib), 1),
            Self::Colors | Self::Ground => (self.page_units(), 1),
            Self::Images { class } => {
                let counts: &[usize] = if radii.near < 4 { &[1, 1, 2, 1] } else { &[1, 2, 4, 1, 1] };
                (self.page_units(), counts.get(usize::from(class)).copied().unwrap_or(0))
            }
        };
        std::iter::repeat_n(units, count)
    }

    /// The units of all those pages together.
    pub fn first_units(self, radii: Radii) -> u64 {
        self.first_pages(radii).map(u64::from).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_texture_page_is_an_array_to_opengl() {
        for kind in PageKind::all().filter(|kind| kind.side().is_some()) {
            assert!(kind.page_units() > 1 && kind.page_units() % 6 != 0, "{kind:?}");
        }
    }
}
