//! Vertices and polygons, and the two records made of them: meshes and room shapes.

use super::{BspTree, Table, TreeKind};
use crate::Damage;
use crate::codec::{Codec, Compact, Layout, Result};
use glam::{Vec2, Vec3};
use landfall_space::{DegradeId, SurfaceId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Each corner of a polygon picks one of these. There may be none.
    pub uvs: Vec<Vec2>,
}

impl Layout for Vertex {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let uvs = codec.count::<u16>(self.uvs.len())?;
        fields!(codec: self.position, self.normal);
        codec.items(&mut self.uvs, uvs)
    }
}

fn layout_vertices(vertices: &mut Table<u16, Vertex>, codec: &mut impl Codec) -> Result {
    match codec.value(1_u32)? {
        1 => codec.field(vertices),
        value => Err(Damage::Unknown { what: "vertex format", value }),
    }
}

flags! {
    pub struct Stippling: u8 {
        const POSITIVE = 0x1;
        const NEGATIVE = 0x2;
        const NO_POSITIVE_UVS = 0x4;
        const NO_NEGATIVE_UVS = 0x8;
    }

    pub struct GfxObjFlags: u32 {
        const HAS_PHYSICS = 0x1;
        const HAS_DRAWING = 0x2;
        const HAS_DEGRADE = 0x8;
    }
}

/// Which sides of a polygon are drawn. Any other value means the positive side alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides(pub u32);

impl Sides {
    pub const POSITIVE: Self = Self(0);
    /// Both sides, with the surface and texture coordinates of the positive one.
    pub const BOTH_ALIKE: Self = Self(1);
    /// Both sides, each with its own surface and texture coordinates.
    pub const BOTH_DISTINCT: Self = Self(2);
}

/// A convex polygon. From its positive side, the corners run counter-clockwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Polygon {
    pub stippling: Stippling,
    pub sides: Sides,
    /// An index into the owner's surfaces, or -1.
    pub positive_surface: i16,
    pub negative_surface: i16,
    /// Vertex keys.
    pub corners: Vec<u16>,
    /// For each corner, an index into its vertex's texture coordinates; or empty.
    pub positive_uvs: Vec<u8>,
    pub negative_uvs: Vec<u8>,
}

impl Default for Polygon {
    fn default() -> Self {
        Self {
            stippling: Stippling::empty(),
            sides: Sides::POSITIVE,
            positive_surface: -1,
            negative_surface: -1,
            corners: Vec::new(),
            positive_uvs: Vec::new(),
            negative_uvs: Vec::new(),
        }
    }
}

impl Layout for Polygon {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let corners = codec.count::<u8>(self.corners.len())?;
        if self.positive_uvs.is_empty() && corners > 0 {
            self.stippling |= Stippling::NO_POSITIVE_UVS;
        }
        fields!(codec: self.stippling, self.sides.0, self.positive_surface, self.negative_surface);
        codec.items(&mut self.corners, corners)?;
        if !self.stippling.contains(Stippling::NO_POSITIVE_UVS) {
            codec.items(&mut self.positive_uvs, corners)?;
        }
        if self.sides == Sides::BOTH_DISTINCT && !self.stippling.contains(Stippling::NO_NEGATIVE_UVS) {
            codec.items(&mut self.negative_uvs, corners)?;
        }
        Ok(())
    }
}

/// Polygons and the tree that sorts them. A drawing tree need not list every polygon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faces {
    pub polygons: Table<u16, Polygon>,
    pub tree: BspTree,
}

impl Faces {
    fn layout(&mut self, codec: &mut impl Codec, kind: TreeKind) -> Result {
        let count = codec.count::<Compact>(self.polygons.len())?;
        self.polygons.layout_with(codec, count, Polygon::layout)?;
        self.tree.layout(codec, kind)
    }
}

/// A mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GfxObj {
    pub flags: GfxObjFlags,
    pub surfaces: Vec<SurfaceId>,
    /// Shared by the physics and the drawing polygons.
    pub vertices: Table<u16, Vertex>,
    pub physics: Option<Faces>,
    pub sort_center: Vec3,
    pub drawing: Option<Faces>,
    pub degrade: Option<DegradeId>,
}

impl Layout for GfxObj {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        self.flags.set(GfxObjFlags::HAS_PHYSICS, self.physics.is_some());
        self.flags.set(GfxObjFlags::HAS_DRAWING, self.drawing.is_some());
        self.flags.set(GfxObjFlags::HAS_DEGRADE, self.degrade.is_some());
        codec.field(&mut self.flags)?;
        let surfaces = codec.count::<Compact>(self.surfaces.len())?;
        codec.items(&mut self.surfaces, surfaces)?;
        layout_vertices(&mut self.vertices, codec)?;
        if self.flags.contains(GfxObjFlags::HAS_PHYSICS) {
            self.physics.get_or_insert_default().layout(codec, TreeKind::Physics)?;
        }
        codec.field(&mut self.sort_center)?;
        if self.flags.contains(GfxObjFlags::HAS_DRAWING) {
            self.drawing.get_or_insert_default().layout(codec, TreeKind::Drawing)?;
        }
        codec.optional(&mut self.degrade, self.flags.contains(GfxObjFlags::HAS_DEGRADE))
    }
}

plain! {
    /// A set of room shapes.
    pub struct Environment {
        pub cells: Table<u32, CellStruct>,
    }
}

/// The shape of a room. Its polygons index the surfaces of whichever cell uses it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellStruct {
    pub vertices: Table<u16, Vertex>,
    /// The drawing polygons, which face into the room.
    pub polygons: Table<u16, Polygon>,
    /// The keys of the drawing polygons that are openings.
    pub portals: Vec<u16>,
    /// The room's convex volume; see [`BspTree::walls`].
    pub cell_tree: BspTree,
    pub physics: Faces,
    pub drawing_tree: Option<BspTree>,
}

impl Layout for CellStruct {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        let polygons = codec.count::<u32>(self.polygons.len())?;
        let physics_polygons = codec.count::<u32>(self.physics.polygons.len())?;
        let portals = codec.count::<u32>(self.portals.len())?;
        layout_vertices(&mut self.vertices, codec)?;
        self.polygons.layout_with(codec, polygons, Polygon::layout)?;
        codec.items(&mut self.portals, portals)?;
        codec.align()?;
        self.cell_tree.layout(codec, TreeKind::Cell)?;
        self.physics.polygons.layout_with(codec, physics_polygons, Polygon::layout)?;
        self.physics.tree.layout(codec, TreeKind::Physics)?;
        if codec.value(self.drawing_tree.is_some())? {
            self.drawing_tree.get_or_insert_default().layout(codec, TreeKind::Drawing)?;
        }
        codec.align()
    }
}
