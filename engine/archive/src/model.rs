//! Things that move or sound: models with their animations and scripts, and waves.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{GfxObjId, Isometry, Sphere, WaveId};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Plain, ScriptSet};

/// A Setup, or a bare GfxObj as its only part.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Model {
    /// Every mesh, texture and wave that the model and its scripts can use, in id order.
    pub needs: Column<AssetId>,
    pub parts: Column<ModelPart>,
    /// Covers every pose.
    pub bounds: Plain<Sphere>,
    /// The looping default animation: one frame for each part, pose after pose. Empty when there is none.
    pub poses: Column<Isometry>,
    pub body_size: Plain<BodySize>,
    /// Where it can hold an item, the right hand first.
    pub attachments: Column<Attachment>,
    /// The default animation's hooks are a script that ends by calling itself.
    pub scripts: ScriptSet,
    /// The rows of the scripts that start when the object enters the world.
    pub initial_scripts: Column<u32>,
    /// What the builder left out, and why.
    pub warnings: Vec<String>,
}

impl Model {
    /// The files store no rate, and this is the game's default.
    pub const POSES_PER_SECOND: f32 = 30.0;
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ModelPart {
    /// Id 0 for a part that is never drawn.
    pub mesh: GfxObjId,
    pub resting: Isometry,
    pub scale: Vec3,
}

/// The upright cylinder that a live object fills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BodySize {
    pub height: f32,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Attachment {
    /// A row of the model's parts. Any other number means the object itself.
    pub part: u32,
    pub frame: Isometry,
}

/// One of the waves from which a sound is chosen at random.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SoundChoice {
    pub wave: WaveId,
    /// The chance that it is played, once it has been chosen.
    pub probability: f32,
    pub volume: f32,
}

/// Decoded sound, in one channel.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Wave {
    pub sample_rate: Plain<u32>,
    pub samples: Column<i16>,
}

impl ArchivedModel {
    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.poses.len().is_multiple_of(self.parts.len()), "poses")?;
        let is_script = |&row: &u32| (row as usize) < self.scripts.scripts.len();
        Damage::unless(self.initial_scripts.iter().all(is_script), "opening scripts")?;
        self.scripts.check()
    }
}
