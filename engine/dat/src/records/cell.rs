//! The records of the cell file. Every frame in them is relative to the landblock, even inside a room.

use super::{Region, Table};
use crate::Damage;
use crate::codec::{Codec, Layout, Result};
use landfall_space::terrain::{Heightfield, TerrainWord, VERTEX_COUNT};
use landfall_space::{BlockId, CellId, EnvironmentId, Isometry, ModelId, SurfaceId};

/// A landblock's terrain, by [`landfall_space::terrain::vertex_index`].
#[derive(Clone, Debug, PartialEq)]
pub struct LandBlock {
    /// Whether the block has a [`LandBlockInfo`].
    pub has_info: bool,
    pub words: [TerrainWord; VERTEX_COUNT],
    /// Indices into the region's height table, which is not linear.
    pub heights: [u8; VERTEX_COUNT],
}

impl LandBlock {
    /// No flag marks a dungeon. It is a block with flat ground at height zero, and with rooms but no buildings. The
    /// exception is an island in the north-west, which meets the same conditions.
    pub fn is_dungeon(&self, block: BlockId, info: &LandBlockInfo) -> bool {
        let is_island = block.x() < 8 && block.y() >= 0xF8;
        self.heights.iter().all(|&index| index == 0) && info.cell_count > 0 && info.buildings.is_empty() && !is_island
    }

    /// The terrain with its heights in metres.
    pub fn heightfield(&self, block: BlockId, region: &Region) -> Heightfield {
        Heightfield::new(block, self.heights.map(|index| region.land.heights.0[usize::from(index)]), self.words)
    }
}

impl Default for LandBlock {
    fn default() -> Self {
        Self { has_info: false, words: [TerrainWord(0); VERTEX_COUNT], heights: [0; VERTEX_COUNT] }
    }
}

impl Layout for LandBlock {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        codec.field(&mut self.has_info)?;
        Layout::layout_slice(&mut self.words, codec)?;
        Layout::layout_slice(&mut self.heights, codec)?;
        codec.align()
    }
}

/// What stands on a landblock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LandBlockInfo {
    pub cell_count: u32,
    pub stabs: Vec<Stab>,
    pub buildings: Vec<Building>,
    pub restrictions: Option<Restrictions>,
}

impl LandBlockInfo {
    /// The rooms that the count covers, as far as ids reach. Any of them may be absent.
    pub fn cell_ids(&self, block: BlockId) -> impl ExactSizeIterator<Item = CellId> + use<> {
        (CellId::FIRST_INTERIOR..0xFFFE).take(self.cell_count as usize).map(move |low| CellId::interior(block, low))
    }
}

impl Layout for LandBlockInfo {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        fields!(codec: self.cell_count, self.stabs);
        let buildings = codec.count::<u16>(self.buildings.len())?;
        let flags = codec.value(u16::from(self.restrictions.is_some()))?;
        codec.items(&mut self.buildings, buildings)?;
        codec.optional(&mut self.restrictions, flags & 1 != 0)
    }
}

/// For each outdoor cell with restricted access, the server object that decides who may enter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Restrictions {
    pub buckets: u16,
    pub objects: Table<CellId, u32>,
}

impl Layout for Restrictions {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let count = codec.count::<u16>(self.objects.len())?;
        codec.field(&mut self.buckets)?;
        self.objects.layout_with(codec, count, u32::layout)
    }
}

/// Stands for the outdoors where a portal names a cell, and for "none" where it names another portal.
pub const OUTDOORS: u16 = 0xFFFF;

plain! {
    /// A placed static object. Its height is final, and it has no scale.
    #[derive(Copy)]
    pub struct Stab {
        pub model: ModelId,
        pub frame: Isometry,
    }

    /// A shell with rooms inside.
    pub struct Building {
        pub model: ModelId,
        pub frame: Isometry,
        /// The number of leaves in the shell's physics tree.
        pub leaf_count: u32,
        pub portals: Vec<BuildingPortal>,
    }

    /// An opening from a room.
    #[derive(Copy)]
    pub struct CellPortal {
        pub flags: PortalFlags,
        /// The key of the opening among the shape's drawing polygons.
        pub polygon: u16,
        /// The low half of the neighbour's id, or [`OUTDOORS`].
        pub other_cell: u16,
        /// The index of the portal that leads back, or [`OUTDOORS`].
        pub other_portal: u16,
    }
}

flags! {
    pub struct PortalFlags: u16 {
        /// The opening has the same outline from both sides.
        const EXACT_MATCH = 0x1;
        /// The cell lies on the positive side of the polygon.
        const POSITIVE_SIDE = 0x2;
        /// Set by writers. Readers should test for [`OUTDOORS`].
        const LEADS_OUTDOORS = 0x4;
    }

    pub struct EnvCellFlags: u32 {
        /// The outdoors may be visible from the room.
        const SEEN_OUTSIDE = 0x1;
        const HAS_STATICS = 0x2;
        const HAS_RESTRICTION = 0x8;
    }
}

/// An opening into a building.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildingPortal {
    pub flags: PortalFlags,
    /// The low half of the id of the room behind it.
    pub other_cell: u16,
    /// The index of the same opening among that room's portals.
    pub other_portal: u16,
    pub visible_cells: Vec<u16>,
}

impl Layout for BuildingPortal {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        fields!(codec: self.flags, self.other_cell, self.other_portal);
        let count = codec.count::<u16>(self.visible_cells.len())?;
        codec.items(&mut self.visible_cells, count)?;
        codec.align()
    }
}

/// A room: a shared shape with a placement, surfaces, neighbours and furniture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EnvCell {
    pub flags: EnvCellFlags,
    pub surfaces: Vec<SurfaceId>,
    pub environment: EnvironmentId,
    /// The key of the shape within the environment.
    pub structure: u16,
    pub frame: Isometry,
    pub portals: Vec<CellPortal>,
    /// The low halves of the ids of the rooms that might be seen from here.
    pub visible_cells: Vec<u16>,
    pub statics: Vec<Stab>,
    /// The server object that decides who may enter.
    pub restriction: Option<u32>,
}

impl Layout for EnvCell {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        if !self.statics.is_empty() {
            self.flags |= EnvCellFlags::HAS_STATICS;
        }
        self.flags.set(EnvCellFlags::HAS_RESTRICTION, self.restriction.is_some());
        codec.field(&mut self.flags)?;
        codec.own_id()?;
        let surfaces = codec.count::<u8>(self.surfaces.len())?;
        let portals = codec.count::<u8>(self.portals.len())?;
        let visible_cells = codec.count::<u16>(self.visible_cells.len())?;
        codec.size(&mut self.surfaces, surfaces)?;
        for surface in &mut self.surfaces {
            layout_short_id(&mut surface.0, 0x0800_0000, codec)?;
        }
        layout_short_id(&mut self.environment.0, 0x0D00_0000, codec)?;
        fields!(codec: self.structure, self.frame);
        codec.items(&mut self.portals, portals)?;
        codec.items(&mut self.visible_cells, visible_cells)?;
        if self.flags.contains(EnvCellFlags::HAS_STATICS) {
            codec.field(&mut self.statics)?;
        }
        codec.optional(&mut self.restriction, self.flags.contains(EnvCellFlags::HAS_RESTRICTION))
    }
}

/// An id of which only the low half is stored.
fn layout_short_id<C: Codec>(id: &mut u32, base: u32, codec: &mut C) -> Result {
    if !C::READING && *id & !0xFFFF != base {
        return Err(Damage::Invalid("a room names a surface or an environment by an id of another type"));
    }
    codec.value(*id as u16).map(|low| *id = base | u32::from(low))
}
