//! Which cell a point is in.

use glam::Vec3;
use landfall_archive::{CellRow, Portal};
use landfall_space::{Aabb, CellId, Position, Sphere};

use super::layer::{Item, PlacedLayer};
use super::limit::TestLimit;
use crate::World;

/// A point this far outside a cell's plane, in metres, is still inside. Neighbours share their boundary.
const TOLERANCE: f32 = 0.0002;
/// A point up to this many metres past a portal counts as having come through it. That is more than a body's height,
/// and more than anything moves between two calls.
const PORTAL_DISTANCE_MAX: f32 = 2.0;
/// The most cells and colliders tested in following one short move. A few hundred cells are visible from any other.
const FOLLOW_TESTS_MAX: u32 = 4096;

impl PlacedLayer<'_> {
    fn cell_contains(&self, row: CellRow, point: Vec3) -> bool {
        let Some(cell) = row.index().map(|row| &self.near.cells.cells[row]) else { return false };
        let point = point - self.offset;
        cell.bounds.inflate(PORTAL_DISTANCE_MAX).contains(point)
            && cell.planes.of(&self.near.cells.planes).iter().all(|plane| plane.distance(point) >= -TOLERANCE)
    }

    /// The cell that contains `point`. It tries `row`, then its neighbours, then the cells that are visible from it.
    fn find_cell_near(&self, row: CellRow, point: Vec3, limit: &TestLimit) -> Option<CellRow> {
        let cells = &self.near.cells;
        let visible = cells.cells[usize::from(row.0)].visible.of(&cells.visible).iter().copied();
        self.with_neighbours(row)
            .chain(visible)
            .take_while(|_| limit.allows(1))
            .find(|&row| self.cell_contains(row, point))
    }

    fn with_neighbours(&self, row: CellRow) -> impl Iterator<Item = CellRow> {
        let neighbours = self.portals(row).iter().map(|portal| portal.to).filter(|&to| to != CellRow::OUTDOORS);
        std::iter::once(row).chain(neighbours)
    }

    /// Whether `point` is just outside an exit of `row`. The exits of its neighbours count too, since a neighbour may
    /// be a thin doorway cell.
    fn has_left(&self, row: CellRow, point: Vec3) -> bool {
        let is_behind = |portal: &Portal| {
            portal.to == CellRow::OUTDOORS
                && portal.plane.distance(point - self.offset) < 0.0
                && self.opening(portal).distance(point) < PORTAL_DISTANCE_MAX
        };
        self.with_neighbours(row).any(|row| self.portals(row).iter().any(is_behind))
    }

    fn find_cell(&self, point: Vec3, is_allowed: impl Fn(CellRow) -> bool) -> Option<Position> {
        let mut rows = (0..self.near.cells.cells.len() as u16).map(CellRow);
        rows.find(|&row| self.cell_contains(row, point) && is_allowed(row)).map(|row| self.position(row, point))
    }

    fn position(&self, row: CellRow, point: Vec3) -> Position {
        Position { cell: self.cell_id(row), local: point - self.offset }
    }
}

impl World {
    pub(crate) fn cell_bounds(&self, cell: CellId) -> Option<Aabb> {
        self.interior_cell(cell).map(|(layer, row)| layer.near.cells.cells[usize::from(row.0)].bounds)
    }

    /// As [`ArchivedNear::has_no_way_out`](landfall_archive::ArchivedNear::has_no_way_out).
    pub fn has_no_way_out(&self, cell: CellId) -> bool {
        self.interior_cell(cell).is_some_and(|(layer, _)| layer.near.has_no_way_out(cell))
    }

    /// Where something is after a short move to `moved.local` from within `moved.cell`. `None` if that is off the map
    /// or in no cell at all.
    pub(crate) fn follow(&self, moved: Position) -> Option<Position> {
        let (point, limit) = (moved.local, &TestLimit::new(FOLLOW_TESTS_MAX));
        if moved.cell.is_indoors() {
            let (layer, row) = self.interior_cell(moved.cell)?;
            return match layer.find_cell_near(row, point, limit) {
                Some(row) => Some(layer.position(row, point)),
                None => Position::outdoors(moved.block(), point).filter(|_| layer.has_left(row, point)),
            };
        }
        let (around, mut inside) = (Sphere::new(point, PORTAL_DISTANCE_MAX).aabb(), None);
        self.layers_in(moved.block(), around.min, around.max, |layer| {
            layer.overlap(&layer.near.colliders.outdoors, around.into(), limit, |item| {
                if let (None, Item::Entrance(door)) = (inside, item) {
                    inside = layer.find_cell_near(door.from, point, limit).map(|row| layer.position(row, point));
                }
            });
        });
        inside.or_else(|| moved.normalized())
    }

    /// Where something is after a move of any length that ignores walls. It can enter a sealed cell (one that is not
    /// seen from outside) only from another cell, and leave the sealed cells only through a portal.
    pub(crate) fn locate(&self, moved: Position) -> Option<Position> {
        let point = moved.local;
        if moved.cell.is_indoors() {
            let (layer, row) = self.interior_cell(moved.cell)?;
            let found = self.follow(moved).or_else(|| layer.find_cell(point, |_| true));
            if found.is_some() || layer.near.cells.is_sealed(row) {
                return found;
            }
        }
        let mut inside = None;
        self.layers_in(moved.block(), point, point, |layer| {
            if !layer.near.summary.is_dungeon() {
                inside = inside.or_else(|| layer.find_cell(point, |row| !layer.near.cells.is_sealed(row)));
            }
        });
        inside.or_else(|| Position::outdoors(moved.block(), point))
    }
}
