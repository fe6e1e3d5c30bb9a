//! Things that move or sound: models with their animations and scripts, and waves.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{Frame, GfxObjId, Sphere};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Plain};

/// A Setup, or a bare GfxObj as its only part.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Model {
    /// Every mesh, texture and wave that the model and its scripts can use, in id order.
    pub needs: Column<AssetId>,
    pub parts: Column<ModelPart>,
    /// Covers every pose.
    pub bounds: Plain<Sphere>,
    /// The looping default animation: one frame for each part, pose after pose. Empty when there is none.
    pub poses: Column<Frame>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ModelPart {
    /// Id 0 for a part that is never drawn.
    pub mesh: GfxObjId,
    pub resting: Frame,
    pub scale: Vec3,
}

/// Decoded sound, in one channel.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Wave {
    pub sample_rate: Plain<u32>,
    pub samples: Column<i16>,
}

impl ArchivedModel {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.poses.len().is_multiple_of(self.parts.len()), "poses")
    }
}
