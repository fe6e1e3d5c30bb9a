//! Which cell a point is in.

use glam::Vec3;
use landfall_archive::{CellFlags, CellRow, Portal};
use landfall_space::{Aabb, CellId, Position, Sphere};

use super::layer::{Item, Layer};
use crate::World;

/// A point this far outside a cell's plane, in metres, is still inside. Neighbours share their boundary.
const TOLERANCE: f32 = 0.0002;
/// How far past an opening a point may be and still count as having come through it, in metres. It is more than a
/// body is tall, and than anything moves between two looks.
const PASSAGE: f32 = 2.0;

impl Layer<'_> {
    fn holds(&self, row: CellRow, point: Vec3) -> bool {
        let Some(cell) = row.index().map(|row| &self.near.cells.cells[row]) else { return false };
        let point = point - self.offset;
        cell.bounds.inflate(PASSAGE).contains(point)
            && cell.planes.of(&self.near.cells.planes).iter().all(|plane| plane.distance(point) >= -TOLERANCE)
    }

    /// The cell that holds `point`, of `row` and those that can be seen from it, nearest first.
    fn seek(&self, row: CellRow, point: Vec3) -> Option<CellRow> {
        let cells = &self.near.cells;
        let visible = cells.cells[usize::from(row.0)].visible.of(&cells.visible).iter().copied();
        self.with_neighbours(row).chain(visible).find(|&row| self.holds(row, point))
    }

    fn with_neighbours(&self, row: CellRow) -> impl Iterator<Item = CellRow> {
        let neighbours = self.portals(row).iter().map(|portal| portal.to).filter(|&to| to != CellRow::OUTDOORS);
        std::iter::once(row).chain(neighbours)
    }

    /// Whether `point` is just outside a way out of `row`, or out of a neighbour, which may be a mere threshold.
    fn has_left(&self, row: CellRow, point: Vec3) -> bool {
        let is_behind = |portal: &Portal| {
            portal.to == CellRow::OUTDOORS
                && portal.plane.distance(point - self.offset) < 0.0
                && self.opening(portal).distance(point) < PASSAGE
        };
        self.with_neighbours(row).any(|row| self.portals(row).iter().any(is_behind))
    }

    fn is_sealed(&self, row: CellRow) -> bool {
        !self.near.cells.cells[usize::from(row.0)].flags.contains(CellFlags::SEEN_OUTSIDE)
    }

    fn search(&self, point: Vec3, is_allowed: impl Fn(CellRow) -> bool) -> Option<Position> {
        let mut rows = (0..self.near.cells.cells.len() as u16).map(CellRow);
        rows.find(|&row| self.holds(row, point) && is_allowed(row)).map(|row| self.position(row, point))
    }

    fn position(&self, row: CellRow, point: Vec3) -> Position {
        Position { cell: self.cell_id(row), local: point - self.offset }
    }
}

impl World {
    pub(crate) fn cell_bounds(&self, cell: CellId) -> Option<Aabb> {
        self.room(cell).map(|(layer, row)| layer.near.cells.cells[usize::from(row.0)].bounds)
    }

    /// Where something is after a short move to `moved.local` from within `moved.cell`. `None` if that is off the map
    /// or in no cell at all.
    pub(crate) fn follow(&self, moved: Position) -> Option<Position> {
        let point = moved.local;
        if moved.cell.is_indoors() {
            let (layer, row) = self.room(moved.cell)?;
            return match layer.seek(row, point) {
                Some(row) => Some(layer.position(row, point)),
                None => Position::outdoors(moved.block(), point).filter(|_| layer.has_left(row, point)),
            };
        }
        let (around, mut inside) = (Sphere::new(point, PASSAGE).aabb(), None);
        self.layers_in(moved.block(), around.min, around.max, |layer| {
            layer.overlap(&layer.near.colliders.outdoors, around.into(), |item| {
                if let (None, Item::Entrance(door)) = (inside, item) {
                    inside = layer.seek(door.from, point).map(|row| layer.position(row, point));
                }
            });
        });
        inside.or_else(|| moved.normalized())
    }

    /// Where something is after a move of any length that passes through walls. It can get into a sealed cell only
    /// from another, and out of one only by a portal.
    pub(crate) fn locate(&self, moved: Position) -> Option<Position> {
        let point = moved.local;
        if moved.cell.is_indoors() {
            let (layer, row) = self.room(moved.cell)?;
            let found = self.follow(moved).or_else(|| layer.search(point, |_| true));
            if found.is_some() || layer.is_sealed(row) {
                return found;
            }
        }
        let mut inside = None;
        self.layers_in(moved.block(), point, point, |layer| {
            if !layer.near.summary.is_dungeon() {
                inside = inside.or_else(|| layer.search(point, |row| !layer.is_sealed(row)));
            }
        });
        inside.or_else(|| Position::outdoors(moved.block(), point))
    }
}
