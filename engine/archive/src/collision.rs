//! What is solid: shared triangle shapes, and their placements in a landblock.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{Aabb, Frame};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{ArchivedNear, AssetId, CellRow, Column, Damage};

/// The physics polygons of a GfxObj or a room, in its own space.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Shape {
    pub triangles: Column<[Vec3; 3]>,
}

impl Shape {
    /// Takes triangles that are counter-clockwise from their open side.
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { triangles: Column(triangles) }
    }
}

/// One solid piece of an object, a building or a cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Collider {
    /// A `Shape` or `Room` asset, or [`AssetId::NONE`] for a cylinder or a sphere.
    pub shape: AssetId,
    /// Places the shape, the centre of a cylinder's base, or a sphere's centre.
    pub frame: Frame,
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
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Colliders {
    /// Cell walls and building shells.
    pub structures: Column<Collider>,
    /// Stabs, scenery and cell statics.
    pub statics: Column<Collider>,
}

impl Colliders {
    pub fn new(structures: Vec<Collider>, statics: Vec<Collider>) -> Self {
        Self { structures: Column(structures), statics: Column(statics) }
    }
}

impl ArchivedShape {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.triangles.iter().flatten().all(|corner| corner.is_finite()), "corners")
    }
}

impl ArchivedColliders {
    pub(crate) fn check(&self, near: &ArchivedNear) -> Result<(), Damage> {
        let fits = |collider: &Collider| {
            near.cells.has(collider.cell)
                && (collider.object == Collider::WALLS || (collider.object as usize) < near.objects.len())
        };
        Damage::unless(self.structures.iter().chain(self.statics.iter()).all(fits), "colliders")
    }
}
