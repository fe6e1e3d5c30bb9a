//! The grid of landblocks and cells, and positions on it.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The side of a landblock, in metres.
pub const BLOCK_SIDE: f32 = 192.0;
/// The side of an outdoor cell, in metres. A landblock has eight by eight.
pub const CELL_SIDE: f32 = 24.0;

/// One of the 255 by 255 landblocks, counted east and north from the south-west corner of the map.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct BlockId(u16);

impl BlockId {
    /// The block in column `x` and row `y`, both from 0 to 254.
    pub const fn new(x: u8, y: u8) -> Option<Self> {
        if x == u8::MAX || y == u8::MAX { None } else { Some(Self(u16::from_be_bytes([x, y]))) }
    }

    /// The block written `0xXXYY`.
    pub const fn from_raw(raw: u16) -> Option<Self> {
        Self::new((raw >> 8) as u8, raw as u8)
    }

    /// Every block of the map, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=u16::MAX).filter_map(Self::from_raw)
    }

    /// The column, counted east.
    pub const fn x(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// The row, counted north.
    pub const fn y(self) -> u8 {
        self.0 as u8
    }

    /// The block as `0xXXYY`.
    pub const fn raw(self) -> u16 {
        self.0
    }

    /// The block `dx` to the east and `dy` to the north, if the map reaches that far.
    #[inline]
    pub fn offset(self, dx: i32, dy: i32) -> Option<Self> {
        let step = |from: u8, by: i32| u8::try_from(i32::from(from).checked_add(by)?).ok();
        Self::new(step(self.x(), dx)?, step(self.y(), dy)?)
    }

    /// The distance in blocks along the longer axis, so that the blocks within a radius form a square.
    pub fn distance(self, other: Self) -> u32 {
        self.x().abs_diff(other.x()).max(self.y().abs_diff(other.y())).into()
    }

    /// Where this block's corner lies in the coordinates of `origin`. The result is exact.
    #[inline]
    pub fn offset_from(self, origin: Self) -> Vec3 {
        let corner = |block: Self| Vec3::new(block.x().into(), block.y().into(), 0.0);
        (corner(self) - corner(origin)) * BLOCK_SIDE
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:04X}", self.0)
    }
}

impl fmt::Debug for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "BlockId({self})")
    }
}

/// An outdoor cell or a room, as `0xXXYYLLLL`: its landblock, then its number there.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct CellId(pub u32);

impl CellId {
    /// The number of a landblock's first room.
    pub const FIRST_INTERIOR: u16 = 0x100;

    /// The outdoor cell under a point of `block`, or the nearest if the point lies outside it.
    #[inline]
    pub fn outdoor(block: BlockId, local: Vec2) -> Self {
        let [x, y] = local.to_array().map(cell_index);
        Self::interior(block, (8 * x + y + 1) as u16)
    }

    /// The room of `block` numbered `low`, which counts from [`Self::FIRST_INTERIOR`].
    pub const fn interior(block: BlockId, low: u16) -> Self {
        Self((block.0 as u32) << 16 | low as u32)
    }

    /// The landblock that owns the cell. A room may lie far outside that block's square.
    pub const fn block(self) -> BlockId {
        BlockId((self.0 >> 16) as u16)
    }

    /// The cell's number within its landblock.
    pub const fn low(self) -> u16 {
        self.0 as u16
    }

    /// Whether this is a room.
    pub const fn is_indoors(self) -> bool {
        self.low() >= Self::FIRST_INTERIOR
    }
}

/// The column or row of the outdoor cell at a local coordinate, clamped to the block.
#[inline]
pub fn cell_index(metres: f32) -> usize {
    usize::from((metres / CELL_SIDE) as u8).min(7)
}

impl From<CellId> for u32 {
    fn from(id: CellId) -> u32 {
        id.0
    }
}

impl fmt::Display for CellId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:08X}", self.0)
    }
}

impl fmt::Debug for CellId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "CellId({self})")
    }
}

/// A point in the world: a cell, and coordinates relative to the corner of that cell's landblock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Position {
    pub cell: CellId,
    pub local: Vec3,
}

impl Position {
    /// The outdoor position of a point given in the coordinates of `block`, however far from that block it lies.
    /// Returns `None` off the map.
    #[inline]
    pub fn outdoors(block: BlockId, local: Vec3) -> Option<Self> {
        if !local.is_finite() {
            return None;
        }
        let blocks = (Vec3A::from(local) / BLOCK_SIDE).floor().truncate();
        let block = block.offset(blocks.x as i32, blocks.y as i32)?;
        // Adding a block's side to a tiny negative number can round up to the far edge.
        let within = (local.truncate() - blocks * BLOCK_SIDE).clamp(Vec2::ZERO, Vec2::splat(BLOCK_SIDE.next_down()));
        Some(Self { cell: CellId::outdoor(block, within), local: within.extend(local.z) })
    }

    /// The same point under the outdoor cell that it really lies in, or `None` off the map. A position in a room is
    /// left alone: dungeons reach far outside their block.
    pub fn normalized(self) -> Option<Self> {
        if self.cell.is_indoors() { Some(self) } else { Self::outdoors(self.block(), self.local) }
    }

    /// The landblock that `local` is relative to.
    pub fn block(self) -> BlockId {
        self.cell.block()
    }

    /// The point in the coordinates of `origin`.
    pub fn relative_to(self, origin: BlockId) -> Vec3 {
        self.block().offset_from(origin) + self.local
    }
}
