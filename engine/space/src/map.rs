//! The coordinates of the game's map, such as `42.1N, 33.6E`.

use crate::grid::{BLOCK_SIDE, BlockId, CELL_SIDE, Position};
use glam::DVec2;
use std::fmt;

/// One map unit is ten cells, so that one decimal names one cell.
const METRES_PER_UNIT: f64 = 10.0 * CELL_SIDE as f64;
/// The cell, along either axis, whose centre is coordinate zero.
const CENTRE_CELL: f64 = 1019.0;
const CENTRE_METRES: f64 = (CENTRE_CELL + 0.5) * CELL_SIDE as f64;

/// A point of the map. South and west are negative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MapCoordinates {
    pub north: f64,
    pub east: f64,
}

impl MapCoordinates {
    /// `None` in a room, which the map does not show.
    pub(crate) fn of(position: Position) -> Option<Self> {
        let corner = position.block().offset_from(BlockId::default()).truncate().as_dvec2();
        let units = (corner + position.local.truncate().as_dvec2() - CENTRE_METRES) / METRES_PER_UNIT;
        (!position.cell.is_indoors()).then_some(Self { north: units.y, east: units.x })
    }

    /// The outdoor position at height zero, or `None` off the map.
    pub fn position(self) -> Option<Position> {
        let world = DVec2::new(self.east, self.north) * METRES_PER_UNIT + CENTRE_METRES;
        let blocks = (world / f64::from(BLOCK_SIDE)).floor();
        let block = BlockId::default().offset(blocks.x as i32, blocks.y as i32)?;
        Position::outdoors(block, (world - blocks * f64::from(BLOCK_SIDE)).as_vec2().extend(0.0))
    }
}

impl fmt::Display for MapCoordinates {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // A point on a cell's south or west edge belongs to that cell, even after a rounding error.
        let cells = |units: f64| (units * 10.0 + 0.5 + 1e-9).floor();
        let (north, east) = (cells(self.north), cells(self.east));
        let (row, column) = (if north < 0.0 { 'S' } else { 'N' }, if east < 0.0 { 'W' } else { 'E' });
        write!(f, "{:.1}{row}, {:.1}{column}", north.abs() / 10.0, east.abs() / 10.0)
    }
}
