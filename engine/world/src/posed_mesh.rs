//! Moving things, in the two forms that the renderer takes: single meshes, and whole objects that the GPU poses.

use std::sync::Once;

use glam::{Affine3A, Quat, Vec2, Vec3};
use landfall_archive::{AssetId, Light, PoseBlend};
use landfall_space::{CellId, GfxObjId};

use crate::clear_to_refill;

/// One mesh posed for this frame: a turning part, a particle, or a piece of the sky.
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
    /// Whether it is a part of something placed as a building, whose untextured faces are openings.
    pub is_building: bool,
    /// Whether it is a part of a [large](landfall_archive::Level::LARGE_RADIUS) object.
    pub is_large: bool,
}

/// A live object that is in view in this frame. One whose parts differ is listed once for each range of them.
#[derive(Clone, Copy, Debug)]
pub struct PosedObject {
    /// As [`Assets::pin_look`](crate::Assets::pin_look) named it.
    pub look: AssetId,
    /// `origin` is in the space of this cell's block.
    pub cell: CellId,
    pub origin: Vec3,
    pub rotation: Quat,
    pub scale: f32,
    /// The motion table or the model whose frames `pose` counts.
    pub frames: AssetId,
    pub pose: PoseBlend,
    /// Those of them that `pose` places are drawn.
    pub parts: PartRange,
    /// These three are as in a [`PosedMesh`].
    pub opacity: f32,
    pub luminosity: f32,
    pub scroll: Vec2,
    /// Whether it is drawn at full detail at any distance.
    pub keeps_detail: bool,
    /// Whether it is [large](landfall_archive::Level::LARGE_RADIUS).
    pub is_large: bool,
}

impl PosedObject {
    /// The parts that its pose does not place, in a `pose` of its `model`, if there are any.
    #[inline]
    pub fn rest(&self, model: AssetId, pose: PoseBlend) -> Option<Self> {
        let parts = PartRange { start: self.parts.start.max(self.pose.parts.min(pose.parts) as u16), ..self.parts };
        (parts.start < parts.end.min(pose.parts as u16)).then_some(Self { frames: model, pose, parts, ..*self })
    }
}

/// Consecutive parts of a model, without `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartRange {
    pub start: u16,
    pub end: u16,
}

impl PartRange {
    pub const ALL: Self = Self { start: 0, end: u16::MAX };
}

/// Something that poses meshes or objects in each frame. They are in several lists, since threads fill them at once.
pub trait PosedLists {
    fn list_count(&self) -> usize;

    fn list(&self, number: usize) -> &[PosedMesh];

    fn objects(&self, _number: usize) -> &[PosedObject] {
        &[]
    }

    /// Each is in the space of its cell's block, and may be out of view.
    fn lights(&self, _number: usize) -> &[(CellId, Light)] {
        &[]
    }

    /// How many objects there would be if all were in view. Memory is reserved for them before the camera turns.
    fn objects_max(&self) -> usize {
        0
    }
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
        clear_to_refill(&mut self.list);
    }

    /// Leaves out a mesh that would be invisible. If there is no room for it, the log says so.
    pub fn push(&mut self, posed: PosedMesh) {
        static WARNING: Once = Once::new();
        let capacity = self.list.capacity();
        if !(posed.mesh.some().is_some() && posed.opacity > 0.0 && posed.transform.is_finite()) {
            return;
        }
        if self.list.len() < capacity {
            self.list.push(posed);
        } else {
            WARNING.call_once(|| log::warn!("one place has more than {capacity} moving parts; the rest are not drawn"));
        }
    }

    pub fn as_slice(&self) -> &[PosedMesh] {
        &self.list
    }
}
