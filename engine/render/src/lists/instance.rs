//! The rows from which the vertex shader places a mesh.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use landfall_archive::Transform;
use landfall_space::BLOCK_SIDE;
use landfall_world::PosedMesh;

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
}

/// `Instance` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    row: u32,
    /// From the lowest bit: its block east and north of the anchor (10 each), billboard mode (3), lighting (2)
    /// and transform source (2).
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
}

/// `PosedMesh` in the shader.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PosedMeshRecord {
    transform: Transform,
    opacity: f32,
    luminosity: f32,
    scroll: Vec2,
}

impl From<&PosedMesh> for PosedMeshRecord {
    fn from(&PosedMesh { transform, opacity, luminosity, scroll, .. }: &PosedMesh) -> Self {
        Self { transform: transform.into(), opacity, luminosity, scroll }
    }
}
