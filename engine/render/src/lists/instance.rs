//! The rows from which the vertex shader places a mesh.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_archive::Transform;
use landfall_space::{BLOCK_SIDE, Isometry};
use landfall_world::{PosedMesh, PosedObject};

use crate::residency::Lighting;

/// Where an instance's transform is. The shader knows these numbers.
#[derive(Clone, Copy)]
pub(super) enum TransformSource {
    /// In the bound page of records.
    Part = 0,
    /// In the frame's table of posed meshes.
    PosedMesh = 1,
    /// The identity: a cell's walls are already in their block's space.
    Shell = 2,
    /// Worked out from an object in the table of posed meshes, and from its frames in the bound page of records.
    PosedObject = 3,
}

/// `Instance` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// For an object, its part is in the top eight bits.
    row: u32,
    /// From the lowest bit: its block east and north of the anchor (10 each), billboard mode (3), lighting (2),
    /// transform source (2), and whether it is a building.
    packed: u32,
}

impl Instance {
    pub(super) fn block_bits(offset: Vec3) -> u32 {
        let blocks = (offset / BLOCK_SIDE).round().as_ivec3();
        (blocks.x & 1023 | (blocks.y & 1023) << 10) as u32
    }

    #[inline]
    pub(super) fn new(
        source: TransformSource,
        row: u32,
        block_bits: u32,
        billboard_mode: u32,
        lighting: Lighting,
    ) -> Self {
        Self { row, packed: block_bits | billboard_mode << 20 | (lighting as u32) << 23 | (source as u32) << 25 }
    }

    /// The instance for one piece, if this is an object's.
    #[inline]
    pub(super) fn of_piece(self, PieceBits(piece): PieceBits) -> Self {
        bytemuck::cast(bytemuck::cast::<_, u64>(self) | piece)
    }

    /// A building shows a detail texture, and none of its faces that have no texture.
    #[inline]
    pub(super) fn placed_as_building(self, is_building: bool) -> Self {
        Self { packed: self.packed | u32::from(is_building) << 27, ..self }
    }
}

/// The bits of an [`Instance`] in which the pieces of one object differ.
#[derive(Clone, Copy)]
pub(super) struct PieceBits(u64);

impl PieceBits {
    pub fn new(part: u8, billboard_mode: u32) -> Self {
        Self(bytemuck::cast(Instance { row: u32::from(part) << 24, packed: billboard_mode << 20 }))
    }
}

/// `Posed` in the shader: a mesh or an object.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PosedMeshRecord {
    /// A [`Transform`] or an [`ObjectPose`].
    placement: [u32; 12],
    opacity: f32,
    luminosity: f32,
    scroll: Vec2,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ObjectPose {
    rotation: [f32; 4],
    origin: Vec3,
    scale: f32,
    /// The words of a page of records at which the two poses start.
    poses: [u32; 2],
    blend: f32,
    /// The word of the colour table at which its look's palettes are listed.
    colors: u32,
}

impl PosedMeshRecord {
    /// The object's frames start at word `frames` of their page.
    #[inline]
    pub(super) fn of_object(object: &PosedObject, frames: u32, colors: u32) -> Self {
        let &PosedObject { origin, rotation, scale, pose, opacity, luminosity, scroll, .. } = object;
        let poses = [pose.from, pose.to].map(|row| frames + row * (size_of::<Isometry>() / 4) as u32);
        let pose = ObjectPose { rotation: rotation.to_array(), origin, scale, poses, blend: pose.blend, colors };
        Self { placement: bytemuck::cast(pose), opacity, luminosity, scroll }
    }
}

impl From<&PosedMesh> for PosedMeshRecord {
    fn from(&PosedMesh { transform, opacity, luminosity, scroll, .. }: &PosedMesh) -> Self {
        Self { placement: bytemuck::cast(Transform::from(transform)), opacity, luminosity, scroll }
    }
}
