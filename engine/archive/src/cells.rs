//! Interior cells, the portals between them, and the buildings that lead into them. All in landblock space.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{Aabb, CellId, Plane};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage, Run};

/// A row of [`Cells::cells`]. Rows differ from ids when a cell's record is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct CellRow(pub u16);

impl CellRow {
    pub const OUTDOORS: Self = Self(u16::MAX);

    /// `None` outdoors.
    pub fn index(self) -> Option<usize> {
        (self != Self::OUTDOORS).then_some(usize::from(self.0))
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Cells {
    /// In id order. Every valid cell is here, even one with nothing to draw.
    pub cells: Column<Cell>,
    pub planes: Column<Plane>,
    pub portals: Column<Portal>,
    pub corners: Column<Vec3>,
    pub visible: Column<CellRow>,
    pub overlaps: Column<Overlap>,
    pub buildings: Column<Building>,
    /// Rows of `portals` that lead outdoors.
    pub entrances: Column<u32>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub id: CellId,
    pub flags: CellFlags,
    pub bounds: Aabb,
    /// The convex volume, with normals that face inwards.
    pub planes: Run,
    pub portals: Run,
    /// The cells that might be seen from anywhere in this one.
    pub visible: Run,
    /// Batches of the layer's `shells`.
    pub shell: Run,
    /// Rows of the layer's `parts`.
    pub parts: Run,
    /// Rows of the layer's `lights`.
    pub lights: Run,
    pub overlaps: Run,
}

/// An object that belongs to one cell and reaches into another, and so is seen in both.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Overlap {
    /// A row of the layer's `objects`, and the rows of its parts.
    pub object: u32,
    pub parts: Run,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct CellFlags(u32);

bitflags! {
    impl CellFlags: u32 {
        /// The outdoors may be visible from here. Clear in sealed dungeons.
        const SEEN_OUTSIDE = 1;
        /// It is sealed, but portals lead from it, through any number of cells, to one that is seen outside.
        const LEADS_OUTSIDE = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Portal {
    /// Its normal points into `from`.
    pub plane: Plane,
    pub corners: Run,
    pub from: CellRow,
    pub to: CellRow,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Building {
    /// The row of the layer's `objects` that is its outer shell.
    pub object: u32,
    pub bounds: Aabb,
    pub entrances: Run,
}

impl ArchivedCells {
    pub fn row_of(&self, id: CellId) -> Option<CellRow> {
        self.cells.binary_search_by_key(&id.0, |cell| cell.id.0).ok().map(|row| CellRow(row as u16))
    }

    /// Whether the outdoors cannot be seen from a cell.
    pub fn is_sealed(&self, row: CellRow) -> bool {
        !self.cells[usize::from(row.0)].flags.contains(CellFlags::SEEN_OUTSIDE)
    }

    /// The runs of the layer's parts that are in a cell: its own, and those that reach into it.
    #[inline]
    pub fn parts_in(&self, row: CellRow) -> impl Iterator<Item = Run> {
        let cell = &self.cells[usize::from(row.0)];
        let others = cell.overlaps.of(&self.overlaps).iter().map(|overlap| overlap.parts);
        std::iter::once(cell.parts).chain(others).filter(|parts| parts.len > 0)
    }

    pub(crate) fn has(&self, row: CellRow) -> bool {
        row.index().is_none_or(|row| row < self.cells.len())
    }

    /// Checks the indices that point within the cells. The layer checks those that point to its other columns.
    pub(crate) fn check(&self) -> Result<(), Damage> {
        let indoors = |row: CellRow| usize::from(row.0) < self.cells.len();
        let cell_fits = |cell: &Cell| {
            cell.planes.fits(&self.planes)
                && cell.portals.fits(&self.portals)
                && cell.visible.fits(&self.visible)
                && cell.overlaps.fits(&self.overlaps)
        };
        let portal_fits = |p: &Portal| p.corners.fits(&self.corners) && indoors(p.from) && self.has(p.to);
        let building_fits = |building: &Building| building.entrances.fits(&self.entrances);
        Damage::unless(self.cells.len() < usize::from(u16::MAX) && self.cells.iter().all(cell_fits), "cells")?;
        // Runs that overlapped would let a search through the portals take quadratic time.
        let portals: usize = self.cells.iter().map(|cell| cell.portals.len as usize).sum();
        let entrances: usize = self.buildings.iter().map(|building| building.entrances.len as usize).sum();
        Damage::unless(portals <= self.portals.len() && entrances <= self.entrances.len(), "runs of portals")?;
        Damage::unless(self.portals.iter().all(portal_fits), "portals")?;
        // This is a dungeon's longest column. Taking its maximum vectorises, and testing each row with `all` does not.
        Damage::unless(self.visible.iter().copied().max().is_none_or(indoors), "visible cells")?;
        Damage::unless(self.buildings.iter().all(building_fits), "buildings")?;
        Damage::unless(self.entrances.iter().all(|&row| (row as usize) < self.portals.len()), "entrances")
    }
}
