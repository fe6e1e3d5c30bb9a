//! The ground of a landblock: its triangles, its water and its roads.
//!
//! Drawing, collision and the placing of scenery must agree to the millimetre, so they all use this module.

use crate::grid::cell_index;
use crate::{BlockId, CELL_SIDE};
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

/// A landblock's eight cells have nine vertices along a side. Neighbours repeat the edge that they share.
pub const VERTICES_PER_SIDE: usize = 9;
pub const VERTEX_COUNT: usize = VERTICES_PER_SIDE * VERTICES_PER_SIDE;

/// The least z of the normal of a surface that can be walked on: a slope of 48.38 degrees.
pub const WALKABLE_NORMAL_Z: f32 = 0.664_174_14;

/// How far a road reaches from the line between its vertices, in metres.
const ROAD_REACH: f32 = 5.0;

/// Whether a surface with this unit normal is level enough to walk on.
pub fn is_walkable(normal: Vec3) -> bool {
    normal.z >= WALKABLE_NORMAL_Z
}

/// Where the vertex `x` to the east and `y` to the north lies in a block's arrays.
pub const fn vertex_index(x: usize, y: usize) -> usize {
    x * VERTICES_PER_SIDE + y
}

/// What a vertex is made of, and what grows around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct TerrainWord(pub u16);

impl TerrainWord {
    /// Packs a terrain type and a scenery selector, both below 32, and a road value below 4.
    pub const fn new(terrain_type: u8, scenery: u8, road: u8) -> Self {
        Self((scenery as u16 & 31) << 11 | (terrain_type as u16 & 31) << 2 | road as u16 & 3)
    }

    pub const fn road(self) -> u8 {
        (self.0 & 3) as u8
    }

    pub const fn terrain_type(self) -> u8 {
        (self.0 >> 2 & 31) as u8
    }

    /// Which of its terrain type's scene lists applies.
    pub const fn scenery(self) -> u8 {
        (self.0 >> 11) as u8
    }

    pub const fn is_road(self) -> bool {
        self.road() != 0
    }

    pub const fn is_water(self) -> bool {
        matches!(self.terrain_type(), 16..=20)
    }
}

/// The line along which a cell is cut into two triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    SouthWestToNorthEast,
    SouthEastToNorthWest,
}

impl Diagonal {
    /// The diagonal of the cell in column `x` and row `y` of `block`. The files do not store it: it is a hash of the cell's coordinates.
    #[inline]
    pub fn of(block: BlockId, x: usize, y: usize) -> Self {
        let (x, y) = (8 * u32::from(block.x()) + x as u32, 8 * u32::from(block.y()) + y as u32);
        let hash = (x.wrapping_mul(y).wrapping_mul(0x0CCA_C033))
            .wrapping_add(y.wrapping_mul(0x6C1A_C587))
            .wrapping_sub(x.wrapping_mul(0x421B_E3BD))
            .wrapping_sub(0x519B_8F25);
        if hash >> 31 == 1 { Self::SouthWestToNorthEast } else { Self::SouthEastToNorthWest }
    }

    /// The two triangles, counter-clockwise from above, as indices of the corners SW, SE, NE, NW.
    #[inline]
    pub const fn triangles(self) -> [[usize; 3]; 2] {
        match self {
            Self::SouthWestToNorthEast => [[0, 1, 2], [0, 2, 3]],
            Self::SouthEastToNorthWest => [[0, 1, 3], [2, 3, 1]],
        }
    }
}

/// The ground at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    pub height: f32,
    /// The unit normal of the triangle under the point.
    pub normal: Vec3,
}

/// The terrain of one landblock. Points are local to the block; one outside it is taken to the nearest edge.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Heightfield {
    /// In metres, by [`vertex_index`].
    pub heights: [f32; VERTEX_COUNT],
    pub words: [TerrainWord; VERTEX_COUNT],
    pub block: BlockId,
}

impl Heightfield {
    pub const fn new(block: BlockId, heights: [f32; VERTEX_COUNT], words: [TerrainWord; VERTEX_COUNT]) -> Self {
        Self { heights, words, block }
    }

    /// The indices of a cell's vertices, in the order SW, SE, NE, NW.
    pub const fn corners(x: usize, y: usize) -> [usize; 4] {
        [vertex_index(x, y), vertex_index(x + 1, y), vertex_index(x + 1, y + 1), vertex_index(x, y + 1)]
    }

    /// The local position of the vertex at `index`.
    #[inline]
    pub fn vertex(&self, index: usize) -> Vec3 {
        let (x, y) = (index / VERTICES_PER_SIDE, index % VERTICES_PER_SIDE);
        Vec3::new(x as f32 * CELL_SIDE, y as f32 * CELL_SIDE, self.heights[index])
    }

    #[inline]
    pub fn diagonal(&self, x: usize, y: usize) -> Diagonal {
        Diagonal::of(self.block, x, y)
    }

    /// A cell's two triangles, counter-clockwise from above.
    #[inline]
    pub fn triangles(&self, x: usize, y: usize) -> [[Vec3; 3]; 2] {
        let corner =
            |x: usize, y: usize| (Vec2::new(x as f32, y as f32) * CELL_SIDE).extend(self.heights[vertex_index(x, y)]);
        let corners = [corner(x, y), corner(x + 1, y), corner(x + 1, y + 1), corner(x, y + 1)];
        let triangle = |[a, b, c]: [usize; 3]| [corners[a], corners[b], corners[c]];
        let [one, other] = self.diagonal(x, y).triangles();
        [triangle(one), triangle(other)]
    }

    /// The height and face normal at a point. A point on the diagonal belongs to the triangle with the south edge.
    #[inline]
    pub fn ground(&self, point: Vec2) -> Ground {
        let (x, y, offset) = locate(point);
        let [sw, se, ne, nw] = Self::corners(x, y).map(|index| self.heights[index]);
        let Vec2 { x: s, y: t } = offset / CELL_SIDE;
        // Each triangle's plane, as its height over the south-west corner and its rises to the east and north.
        let (base, east, north) = match self.diagonal(x, y) {
            Diagonal::SouthWestToNorthEast if s >= t => (sw, se - sw, ne - se),
            Diagonal::SouthWestToNorthEast => (sw, ne - nw, nw - sw),
            Diagonal::SouthEastToNorthWest if offset.x + offset.y <= CELL_SIDE => (sw, se - sw, nw - sw),
            Diagonal::SouthEastToNorthWest => (nw + se - ne, ne - nw, ne - se),
        };
        Ground { height: base + east * s + north * t, normal: Vec3::new(-east, -north, CELL_SIDE).normalize() }
    }

    #[inline]
    pub fn height(&self, point: Vec2) -> f32 {
        self.ground(point).height
    }

    pub fn normal(&self, point: Vec2) -> Vec3 {
        self.ground(point).normal
    }

    /// How far a walker's feet sink below the ground here. Water has no surface of its own.
    pub fn water_depth(&self, point: Vec2) -> f32 {
        let (x, y, offset) = locate(point);
        let half = CELL_SIDE / 2.0;
        let nearest = vertex_index(x + usize::from(offset.x >= half), y + usize::from(offset.y >= half));
        match Self::corners(x, y).iter().filter(|&&index| self.words[index].is_water()).count() {
            0 => 0.0,
            4 => 0.9,
            _ if self.words[nearest].is_water() => 0.45,
            _ => 0.1,
        }
    }

    /// Whether every vertex is water: the open sea.
    pub fn is_all_water(&self) -> bool {
        self.words.iter().all(|word| word.is_water())
    }

    pub fn on_road(&self, point: Vec2) -> bool {
        let (x, y, offset) = locate(point);
        // The distances to the four edges of the cell.
        let (west, south, east, north) = (offset.x, offset.y, CELL_SIDE - offset.x, CELL_SIDE - offset.y);
        let distance = match Self::corners(x, y).map(|index| self.words[index].is_road()) {
            [false, false, false, false] => return false,
            [true, true, true, true] => return true,
            [true, false, false, false] => west + south,
            [false, true, false, false] => east + south,
            [false, false, true, false] => east + north,
            [false, false, false, true] => west + north,
            [true, true, false, false] => south,
            [false, true, true, false] => east,
            [false, false, true, true] => north,
            [true, false, false, true] => west,
            [true, false, true, false] => (west - south).abs(),
            [false, true, false, true] => (west - north).abs(),
            [false, true, true, true] => east.min(north),
            [true, false, true, true] => west.min(north),
            [true, true, false, true] => west.min(south),
            [true, true, true, false] => east.min(south),
        };
        distance < ROAD_REACH
    }
}

/// The column and row of the cell under a point, and the point's offset within that cell.
#[inline]
fn locate(point: Vec2) -> (usize, usize, Vec2) {
    let [x, y] = point.to_array().map(cell_index);
    let offset = point - Vec2::new(x as f32, y as f32) * CELL_SIDE;
    (x, y, offset.max(Vec2::ZERO).min(Vec2::splat(CELL_SIDE)))
}
