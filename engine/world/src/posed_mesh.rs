//! The meshes of moving things, in the form that the renderer takes.

use glam::{Affine3A, Vec2};
use landfall_space::{CellId, GfxObjId};

/// One mesh posed for this frame: a turning part, a limb, a particle, or a piece of the sky.
#[derive(Clone, Copy, Debug)]
pub struct PosedMesh {
    pub mesh: GfxObjId,
    /// `transform` leads to the space of this cell's block. Indoors, the cell also decides whether the mesh can be
    /// seen.
    pub cell: CellId,
    pub transform: Affine3A,
    /// Multiplies its materials' opacity. Below 1 it is drawn sorted and blended.
    pub opacity: f32,
    /// Adds to its materials' luminosity.
    pub luminosity: f32,
    /// Adds to its texture coordinates.
    pub scroll: Vec2,
}

/// Something that poses meshes in each frame. They are in several lists, since threads fill them at once.
pub trait PosedLists {
    fn list_count(&self) -> usize;

    fn list(&self, number: usize) -> &[PosedMesh];
}

/// Posed meshes, in memory that is allocated once.
pub(crate) struct PosedMeshes {
    list: Vec<PosedMesh>,
}

impl PosedMeshes {
    pub fn new(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity) }
    }

    pub fn clear(&mut self) {
        self.list.clear();
    }

    /// Leaves out a mesh that would be invisible, or for which there is no room.
    pub fn push(&mut self, posed: PosedMesh) {
        let has_room = self.list.len() < self.list.capacity();
        if has_room && posed.mesh.some().is_some() && posed.opacity > 0.0 && posed.transform.is_finite() {
            self.list.push(posed);
        }
    }

    pub fn as_slice(&self) -> &[PosedMesh] {
        &self.list
    }
}
