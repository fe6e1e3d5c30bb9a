//! The Near layer of a landblock: everything but its terrain.
//!
//! Columns are grouped by the pass that reads them. Parts are ordered so that a pass reads one run:
//!
//! ```text
//! parts:  | outdoors, neighbours together | cell 0 | cell 1 | ... |
//! ```

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3};
use landfall_space::{Aabb, CellId, GfxObjId, Isometry, ModelId};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{
    AssetId, Building, Cell, CellFlags, CellRow, Cells, Colliders, Column, Damage, Geometry, Plain, Root, Run, Spheres,
};

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Near {
    pub summary: Plain<Summary>,
    /// Every asset that the layer needs, directly or through another, in id order.
    pub assets: Column<AssetId>,
    /// Stabs, then scenery in placement order, then buildings, then cell statics.
    pub objects: Column<Object>,
    pub parts: Parts,
    /// The rows of `parts` that have a blended surface, ascending.
    pub translucent: Column<u32>,
    /// The rows of `parts` whose object is [large](crate::Level::LARGE_RADIUS), ascending.
    pub large: Column<u32>,
    /// The rows of `objects` that have a default animation or script, ascending.
    pub scripted: Column<u32>,
    /// Outdoor lights first, then each cell's.
    pub lights: Column<Light>,
    pub cells: Cells,
    /// The walls of all cells, already placed.
    pub shells: Geometry,
    pub colliders: Colliders,
    /// What the builder left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    /// The box around all that is drawn or solid. For a dungeon it may reach far outside the block.
    pub bounds: Aabb,
    pub stabs: u32,
    pub scenery: u32,
    pub cell_statics: u32,
    /// 1 for a dungeon.
    pub dungeon: u32,
    /// The cells that are left out because no building leads to them.
    pub unreached_cells: u32,
    pub outdoor_parts: Run,
    pub outdoor_lights: Run,
}

impl Summary {
    pub fn is_dungeon(&self) -> bool {
        self.dungeon != 0
    }

    /// Stabs, scenery and cell statics. Buildings are counted apart.
    pub fn object_count(&self) -> u32 {
        self.stabs + self.scenery + self.cell_statics
    }
}

/// A placed model.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Object {
    pub model: ModelId,
    pub frame: Isometry,
    pub scale: f32,
    pub cell: CellRow,
    pub flags: ObjectFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct ObjectFlags(u16);

bitflags! {
    impl ObjectFlags: u16 {
        const STAB = 1;
        const SCENERY = 1 << 1;
        const BUILDING = 1 << 2;
        const CELL_STATIC = 1 << 3;
        /// It has no rows in `parts`, because its script poses and draws it from its model.
        const ANIMATED = 1 << 4;
        /// It is among the overlaps of some cell.
        const SPANS_CELLS = 1 << 5;
    }
}

/// The rigid pieces of the objects that stand still. Row `i` of every column is the same part.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Parts {
    /// Scanned by culling every frame. A sphere covers every level of its mesh.
    pub bounds: Spheres,
    /// Read only for the rows that survive culling.
    pub meshes: Column<GfxObjId>,
    pub transforms: Column<Transform>,
    /// Rows of `objects`.
    pub objects: Column<u32>,
}

/// The top three rows of an affine matrix, as a shader reads them.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Transform(pub [[f32; 4]; 3]);

impl From<Affine3A> for Transform {
    #[inline]
    fn from(affine: Affine3A) -> Self {
        let [x, y, z, _] = Mat4::from(affine).transpose().to_cols_array_2d();
        Self([x, y, z])
    }
}

impl From<Transform> for Affine3A {
    #[inline]
    fn from(Transform([x, y, z]): Transform) -> Self {
        Self::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    pub position: Vec3,
    /// Metres beyond which it adds nothing.
    pub reach: f32,
    pub color: Vec3,
    pub intensity: f32,
}

impl ArchivedNear {
    /// Whether `cell` is a sealed one of this layer's, and so is every cell that can be reached from it. Someone there
    /// needs no other landblock.
    pub fn has_no_way_out(&self, cell: CellId) -> bool {
        let open = CellFlags::SEEN_OUTSIDE | CellFlags::LEADS_OUTSIDE;
        self.cells.row_of(cell).is_some_and(|row| !self.cells.cells[usize::from(row.0)].flags.intersects(open))
    }
}

impl Root for Near {
    fn check(near: &ArchivedNear) -> Result<(), Damage> {
        let parts = &near.parts;
        let within = |rows: &[u32], len: usize| rows.iter().all(|&row| (row as usize) < len);
        let len = parts.meshes.len();
        parts.bounds.check()?;
        Damage::unless([parts.bounds.len(), parts.transforms.len(), parts.objects.len()] == [len; 3], "parts")?;
        Damage::unless(within(&parts.objects, near.objects.len()), "parts' objects")?;
        Damage::unless(within(&near.translucent, len), "translucent parts")?;
        Damage::unless(within(&near.large, len), "large objects' parts")?;
        Damage::unless(within(&near.scripted, near.objects.len()), "scripted objects")?;
        Damage::unless(near.objects.iter().all(|object| near.cells.has(object.cell)), "objects' cells")?;
        Damage::unless(near.assets.iter().all(|id| id.key().is_some()), "assets")?;
        Damage::unless(near.summary.outdoor_parts.fits(&parts.meshes), "outdoor parts")?;
        Damage::unless(near.summary.outdoor_lights.fits(&near.lights), "outdoor lights")?;
        near.shells.check()?;
        let cell_fits = |cell: &Cell| {
            cell.shell.fits(&near.shells.batches) && cell.parts.fits(&parts.meshes) && cell.lights.fits(&near.lights)
        };
        let building_fits = |building: &Building| (building.object as usize) < near.objects.len();
        Damage::unless(near.cells.cells.iter().all(cell_fits), "cells")?;
        Damage::unless(near.cells.buildings.iter().all(building_fits), "buildings")?;
        Damage::unless(near.cells.overlaps.iter().all(|overlap| overlap.parts.fits(&parts.meshes)), "overlaps")?;
        near.cells.check()?;
        near.colliders.check(near.objects.len(), &near.cells)
    }
}
