//! Facts about objects and their models that several systems need.

use landfall_archive::{ArchivedAsset, ArchivedModel, ArchivedNear, Object, PoseBlend};
use landfall_space::{BlockId, CellId, Isometry, Position};

/// How far from its origin a model can extend, however it turns.
pub(crate) fn reach_of(model: &ArchivedModel) -> f32 {
    model.bounds.center.length() + model.bounds.radius
}

/// Where the parts of a live object are in its own space, without its scale.
#[derive(Clone, Copy)]
pub(crate) struct PartFrames<'a> {
    /// The asset that has the frames of the animation that plays.
    pub animated: Option<(&'a ArchivedAsset, PoseBlend)>,
    /// For the parts that no animation places.
    pub placed: &'a [Isometry],
}

impl PartFrames<'_> {
    /// `None` if the model has no such part.
    #[inline]
    pub fn of(&self, part: usize) -> Option<Isometry> {
        let placed = self.placed.get(part)?;
        Some(self.animated.and_then(|(asset, pose)| asset.part_frame(pose, part)).unwrap_or(*placed))
    }
}

/// The position of a static object.
#[inline]
pub(crate) fn static_position(block: BlockId, near: &ArchivedNear, object: &Object) -> Position {
    let local = object.frame.origin;
    let cell = object.cell.index().map_or(CellId::outdoor(block, local.truncate()), |row| near.cells.cells[row].id);
    Position { cell, local }
}
