//! What moves, as the renderer takes it.

use glam::{Affine3A, Vec2};
use landfall_space::{CellId, GfxObjId};

/// One mesh posed for this frame: a turning part, a limb, a particle, or a piece of the sky.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub mesh: GfxObjId,
    /// Where it stands. `transform` leads to the space of this cell's block, and indoors the cell decides whether it
    /// can be seen.
    pub cell: CellId,
    pub transform: Affine3A,
    /// Multiplies its materials' own. Below 1 it is drawn sorted and blended.
    pub opacity: f32,
    /// Adds to its materials' own.
    pub luminosity: f32,
    /// Adds to its texture coordinates.
    pub scroll: Vec2,
}
