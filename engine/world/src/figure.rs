//! What moves, as the renderer takes it.

use glam::{Affine3A, Vec2};
use landfall_space::{CellId, GfxObjId};

/// One mesh posed for this frame: a turning part, a limb, a particle, or a piece of the sky.
#[derive(Clone, Copy, Debug)]
pub struct PosedMesh {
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

/// A frame's figures, in memory that is set aside once. Those that find no room are counted.
pub(crate) struct PosedMeshes {
    list: Vec<PosedMesh>,
    dropped: u64,
}

impl PosedMeshes {
    pub fn new(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), dropped: 0 }
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.dropped = 0;
    }

    pub fn is_full(&self) -> bool {
        self.list.len() == self.list.capacity()
    }

    /// Leaves out a figure that would show nothing.
    pub fn push(&mut self, figure: PosedMesh) {
        if self.is_full() {
            self.dropped += 1;
        } else if figure.mesh.some().is_some() && figure.opacity > 0.0 && figure.transform.is_finite() {
            self.list.push(figure);
        }
    }

    pub fn as_slice(&self) -> &[PosedMesh] {
        &self.list
    }

    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}
