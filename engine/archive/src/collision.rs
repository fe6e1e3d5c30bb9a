//! What is solid: shared triangle shapes, and their placements in a landblock.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{Aabb, Isometry};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{ArchivedCells, AssetId, CellRow, Cells, Column, Damage, Tree};

/// Nothing solid is larger or further from its origin than this, in metres: twice the map. Below it no product in an
/// intersection test overflows.
const EXTENT_MAX: f32 = 100_000.0;

fn is_in_range(point: &Vec3) -> bool {
    point.abs().cmple(Vec3::splat(EXTENT_MAX)).all()
}

/// The physics polygons of a GfxObj or a room, in its own space.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Shape {
    pub triangles: Column<[Vec3; 3]>,
    pub tree: Tree,
}

impl Shape {
    /// Takes triangles that are counter-clockwise from their open side. Any that has no area, or lies beyond
    /// the largest extent, is left out.
    pub fn new(mut triangles: Vec<[Vec3; 3]>) -> Self {
        triangles.retain(|&[a, b, c]| [a, b, c].iter().all(is_in_range) && (b - a).cross(c - a).length_squared() > 0.0);
        let tree = Tree::new((0..).zip(triangles.iter().copied().map(Aabb::from_points)));
        Self { triangles: Column(triangles), tree }
    }
}

/// One solid piece of an object, a building or a cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Collider {
    /// A `Shape` or `Room` asset, or [`AssetId::NONE`] for a cylinder or a sphere.
    pub shape: AssetId,
    /// Places the shape, the centre of a cylinder's base, or a sphere's centre.
    pub frame: Isometry,
    /// The shape's uniform scale, or the radius.
    pub size: f32,
    /// A cylinder's height. 0 for a sphere or a shape.
    pub height: f32,
    pub bounds: Aabb,
    /// A row of the layer's `objects`, or [`Collider::WALLS`].
    pub object: u32,
    pub cell: CellRow,
    pub unused: [u16; 3],
}

impl Collider {
    /// The `object` of a cell's own walls.
    pub const WALLS: u32 = u32::MAX;

    fn is_in_range(&self) -> bool {
        is_in_range(&self.frame.origin) && [self.size, self.height].iter().all(|size| (0.0..=EXTENT_MAX).contains(size))
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Colliders {
    /// Cell walls and building shells.
    pub structures: Column<Collider>,
    /// Stabs, scenery and cell statics.
    pub statics: Column<Collider>,
    /// A query is either outdoors or indoors, so each has its own tree. A tree's rows index `structures`, `statics` and
    /// the cells' `entrances` as if they were one list, so that one search outdoors finds both colliders and entrances.
    pub outdoors: Tree,
    pub indoors: Tree,
}

impl Colliders {
    /// An opening counts as this much larger, in metres, so that no ray slips between it and its wall.
    pub const PORTAL_MARGIN: f32 = 0.01;

    /// A collider whose size or position is out of range is left out.
    pub fn new(mut structures: Vec<Collider>, mut statics: Vec<Collider>, cells: &Cells) -> Self {
        structures.retain(Collider::is_in_range);
        statics.retain(Collider::is_in_range);
        let solids = structures.iter().chain(&statics).map(|collider| (collider.cell, collider.bounds));
        let entrances = cells.entrances.iter().map(|&row| {
            let corners = cells.portals[row as usize].corners.of(&cells.corners);
            (CellRow::OUTDOORS, Aabb::from_points(corners.iter().copied()).inflate(Self::PORTAL_MARGIN))
        });
        let rows = (0..).zip(solids.chain(entrances));
        let [outdoors, indoors] = [true, false].map(|is_outdoors| {
            let side = rows.clone().filter(|(_, (cell, _))| (*cell == CellRow::OUTDOORS) == is_outdoors);
            Tree::new(side.map(|(row, (_, bounds))| (row, bounds)))
        });
        Self { structures: Column(structures), statics: Column(statics), outdoors, indoors }
    }
}

impl ArchivedShape {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.triangles.iter().flatten().all(is_in_range), "corners")?;
        self.tree.check(self.triangles.len())
    }
}

impl ArchivedColliders {
    pub(crate) fn check(&self, object_count: usize, cells: &ArchivedCells) -> Result<(), Damage> {
        let fits = |collider: &Collider| {
            let has_owner = match collider.object {
                Collider::WALLS => collider.cell != CellRow::OUTDOORS,
                object => (object as usize) < object_count,
            };
            has_owner && collider.is_in_range() && cells.has(collider.cell)
        };
        Damage::unless(self.structures.iter().chain(self.statics.iter()).all(fits), "colliders")?;
        let count = self.structures.len() + self.statics.len() + cells.entrances.len();
        self.outdoors.check(count)?;
        self.indoors.check(count)
    }
}
