//! Cells, the portals between them, and the buildings that lead into them.

use std::rc::Rc;

use glam::Affine3A;
use landfall_archive::{
    AssetKey, Building, Cell, CellFlags, CellRow, CellScope, Cells, Collider, ObjectFlags, Portal, Run,
};
use landfall_dat::records::{self, EnvCell, EnvCellFlags, LandBlockInfo, OUTDOORS, PortalFlags};
use landfall_space::{Aabb, BlockId, CellId, Isometry};

use super::layer::LayerBuilder;
use super::rooms::{Opening, Room, Rooms};
use crate::catalog::Catalog;
use crate::error::{Result, refuse_past, stop_if};
use crate::geometry::{Batcher, Untextured};
use crate::limits;
use crate::numbers::is_usable_point;

/// The valid cells of a landblock. All are read before any is added, since they name one another by row.
pub(super) struct Interiors {
    cells: Vec<Interior>,
    /// Indexed by the low half of the id, minus that of the first interior cell.
    rows: Vec<Option<CellRow>>,
    /// How many cells are outside the scope that was read.
    pub unreached: u32,
}

struct Interior {
    id: CellId,
    record: EnvCell,
    room: Rc<Room>,
}

impl Interiors {
    pub fn read(
        catalog: &Catalog,
        block: BlockId,
        info: &LandBlockInfo,
        scope: CellScope,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let ids = Vec::from_iter(info.cell_ids(block));
        // The low halves of ids. Those of all cells are in reverse, so that the files are read in order.
        let mut pending: Vec<u16> = match scope {
            CellScope::All => ids.iter().rev().map(|id| id.low()).collect(),
            CellScope::FromOutdoors => {
                let doors = info.buildings.iter().flat_map(|building| &building.portals);
                doors.flat_map(|door| door.visible_cells.iter().copied().chain([door.other_cell])).collect()
            }
        };
        let (mut cells, mut is_read) = (Vec::new(), vec![false; ids.len()]);
        let (mut rooms, mut size) = (Rooms::default(), 0);
        while let Some(low) = pending.pop() {
            let Some(index) = index_of(low).filter(|&index| is_read.get(index) == Some(&false)) else { continue };
            stop_if(cancelled)?;
            is_read[index] = true;
            let id = ids[index];
            let Some(record) = catalog.records.get(id)? else { continue };
            if scope == CellScope::FromOutdoors {
                pending.extend(record.portals.iter().map(|portal| portal.other_cell));
            }
            let Some(room) = rooms.of(catalog.records, id, &record)? else { continue };
            if !is_usable_point(record.frame.origin) {
                catalog.records.leave_out(id, "lies nowhere");
                continue;
            }
            size += room.rows(&record) + record.visible_cells.len() + record.statics.len();
            refuse_past(limits::INTERIOR_ROWS, size)?;
            cells.push(Interior { id, record, room });
        }
        cells.sort_unstable_by_key(|cell| cell.id.0);
        let mut rows = vec![None; ids.len()];
        for (row, cell) in (0..).zip(&cells) {
            rows[usize::from(cell.id.low() - CellId::FIRST_INTERIOR)] = Some(CellRow(row));
        }
        Ok(Self { cells, rows, unreached: is_read.iter().filter(|&&is_read| !is_read).count() as u32 })
    }

    pub fn add_cells(&self, layer: &mut LayerBuilder, cancelled: &dyn Fn() -> bool) -> Result<()> {
        let mut shells = Batcher::default();
        for (index, Interior { id, record, room }) in self.cells.iter().enumerate() {
            stop_if(cancelled)?;
            let row = CellRow(index as u16);
            let frame = Isometry::new(record.frame.origin, record.frame.rotation());
            let to_block = frame.affine();

            let first_static = layer.near.objects.len() as u32;
            for stab in &record.statics {
                layer.add_object(stab.model, stab.frame, 1.0, row, ObjectFlags::CELL_STATIC)?;
            }
            let (parts, lights) = layer.place(first_static..layer.near.objects.len() as u32);
            refuse_past(limits::CELL_LIGHTS, lights.len as usize)?;
            if !room.solid_bounds.is_empty() {
                let walls = Collider {
                    shape: AssetKey::Room(record.environment, record.structure).into(),
                    frame,
                    size: 1.0,
                    height: 0.0,
                    bounds: room.solid_bounds.transformed(&to_block),
                    object: Collider::WALLS,
                    cell: row,
                    unused: [0; 3],
                };
                layer.add_collider(walls, true);
            }
            let bounds = room.bounds.transformed(&to_block);
            layer.extend_bounds(bounds);

            let cells = &mut layer.near.cells;
            let portals = self.add_portals(cells, row, &to_block);
            let is_seen_outside = record.flags.contains(EnvCellFlags::SEEN_OUTSIDE);
            let cell = Cell {
                id: *id,
                flags: if is_seen_outside { CellFlags::SEEN_OUTSIDE } else { CellFlags::empty() },
                bounds,
                planes: cells.planes.append_run(room.planes.iter().map(|plane| plane.transformed(&to_block))),
                portals,
                visible: cells.visible.append_run(self.visible_from(record)),
                shell: shells.add(
                    layer.catalog.records,
                    &room.submeshes,
                    &record.surfaces,
                    Untextured::Opening,
                    &to_block,
                )?,
                parts,
                lights,
                overlaps: Run::default(),
            };
            cells.cells.push(cell);
        }
        layer.near.shells = shells.geometry;
        mark_ways_out(&mut layer.near.cells);
        Ok(())
    }

    /// Call this once the cells are added. The outline of an opening is taken from the room behind it.
    pub fn add_building(&self, layer: &mut LayerBuilder, object: u32, building: &records::Building) -> Result<()> {
        let shell = layer.bounds_of(object);
        let cells = &mut layer.near.cells;
        let mut behind: Vec<CellRow> = building.portals.iter().filter_map(|door| self.row(door.other_cell)).collect();
        behind.sort_unstable();
        behind.dedup();
        let portals = behind.iter().flat_map(|row| cells.cells[usize::from(row.0)].portals.range());
        let entrances: Vec<usize> = portals.filter(|&row| cells.portals[row].to == CellRow::OUTDOORS).collect();
        // This limit can be reached only if many buildings list the same rooms.
        refuse_past(limits::INTERIOR_ROWS, cells.entrances.len() + entrances.len())?;
        let corners = entrances.iter().flat_map(|&row| cells.portals[row].corners.of(&cells.corners));
        let bounds = shell.union(Aabb::from_points(corners.copied()));
        let entrances = cells.entrances.append_run(entrances.into_iter().map(|row| row as u32));
        cells.buildings.push(Building { object, bounds, entrances });
        Ok(())
    }

    fn row(&self, low: u16) -> Option<CellRow> {
        *self.rows.get(index_of(low)?)?
    }

    /// A portal into a cell that was left out is left out too.
    fn add_portals(&self, cells: &mut Cells, from: CellRow, to_block: &Affine3A) -> Run {
        let Interior { record, room, .. } = &self.cells[usize::from(from.0)];
        let portals = record.portals.iter().filter_map(|portal| {
            let to = if portal.other_cell == OUTDOORS { CellRow::OUTDOORS } else { self.row(portal.other_cell)? };
            let Opening { mut plane, mut corners } = room.opening(portal.polygon)?;
            if !portal.flags.contains(PortalFlags::POSITIVE_SIDE) {
                plane = plane.flipped();
                corners.reverse();
            }
            let corners = cells.corners.append_run(corners.into_iter().map(|corner| to_block.transform_point3(corner)));
            Some(Portal { plane: plane.transformed(to_block), corners, from, to })
        });
        cells.portals.append_run(portals)
    }

    /// In order of row, and with every direct neighbour, whether or not the stored list has it.
    fn visible_from(&self, record: &EnvCell) -> Vec<CellRow> {
        let neighbours = record.portals.iter().map(|portal| portal.other_cell);
        let mut rows = Vec::with_capacity(record.visible_cells.len() + record.portals.len());
        rows.extend(record.visible_cells.iter().copied().chain(neighbours).filter_map(|low| self.row(low)));
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

/// Sets [`CellFlags::LEADS_OUTSIDE`], by following portals backwards from the cells that are seen outside.
fn mark_ways_out(Cells { cells, portals, .. }: &mut Cells) {
    let seen = (0..).zip(cells.iter()).filter(|(_, cell)| cell.flags.contains(CellFlags::SEEN_OUTSIDE));
    let mut pending = Vec::from_iter(seen.map(|(row, _)| CellRow(row)));
    let mut by_end = Vec::from_iter(portals.iter().map(|portal| (portal.to, portal.from)));
    by_end.sort_unstable();
    while let Some(row) = pending.pop() {
        let first = by_end.partition_point(|&(to, _)| to < row);
        for &(_, from) in by_end[first..].iter().take_while(|&&(to, _)| to == row) {
            let flags = &mut cells[usize::from(from.0)].flags;
            if !flags.intersects(CellFlags::SEEN_OUTSIDE | CellFlags::LEADS_OUTSIDE) {
                flags.insert(CellFlags::LEADS_OUTSIDE);
                pending.push(from);
            }
        }
    }
}

fn index_of(low: u16) -> Option<usize> {
    low.checked_sub(CellId::FIRST_INTERIOR).map(usize::from)
}
