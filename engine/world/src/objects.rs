//! Facts about objects and their models that several systems need.

use landfall_archive::{ArchivedModel, ArchivedNear, Object};
use landfall_space::{BlockId, CellId, Position};

/// How far from its origin a model can extend, however it turns.
pub(crate) fn reach_of(model: &ArchivedModel) -> f32 {
    model.bounds.center.length() + model.bounds.radius
}

/// The position of a static object.
#[inline]
pub(crate) fn static_position(block: BlockId, near: &ArchivedNear, object: &Object) -> Position {
    let local = object.frame.origin;
    let cell = object.cell.index().map_or(CellId::outdoor(block, local.truncate()), |row| near.cells.cells[row].id);
    Position { cell, local }
}
