//! Things that move or sound: models with their animations and scripts, and waves.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use landfall_space::{
    GfxObjId, HoldingLocation, Isometry, MotionTableId, PlacementId, ScriptTableId, SoundTableId, Sphere, WaveId,
};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Light, Plain, PoseBlend, ScriptSet};

/// A Setup, or a bare GfxObj as its only part.
#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Model {
    /// Every mesh, texture, shape and wave that the model and its scripts can use, in id order.
    pub needs: Column<AssetId>,
    pub parts: Column<ModelPart>,
    /// Covers every pose.
    pub bounds: Plain<Sphere>,
    /// The looping default animation: one frame for each part, pose after pose. Empty when there is none.
    pub poses: Column<Isometry>,
    /// The still poses that it has. The first is the one to fall back on.
    pub placements: Column<PlacementId>,
    /// Their frames, laid out like `poses`.
    pub placed: Column<Isometry>,
    /// For each part its collision shape, or [`AssetId::NONE`].
    pub shapes: Column<AssetId>,
    pub tables: Plain<DefaultTables>,
    /// They shine on a live object whose lights are on. Those of a static are in its landblock.
    pub lights: Column<Light>,
    pub body_size: Plain<BodySize>,
    /// Where it can hold items.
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

/// The tables that a live object uses unless its host names others. Each may be 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DefaultTables {
    pub motions: MotionTableId,
    pub sounds: SoundTableId,
    pub effects: ScriptTableId,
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
    pub location: HoldingLocation,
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
    /// Whether it is [large](crate::Level::LARGE_RADIUS) at this scale.
    #[inline]
    pub fn is_large(&self, scale: f32) -> bool {
        self.bounds.radius * scale >= crate::Level::LARGE_RADIUS
    }

    pub fn holding(&self, location: HoldingLocation) -> Option<&Attachment> {
        self.attachments.iter().find(|attachment| attachment.location == location)
    }

    /// One frame for each part, in that placement or else in the default one.
    pub fn placement(&self, id: PlacementId) -> &[Isometry] {
        self.placed.get(self.placement_start(id)..).and_then(|rest| rest.get(..self.parts.len())).unwrap_or_default()
    }

    /// The same, as a pose of this asset.
    #[inline]
    pub fn placement_pose(&self, id: PlacementId) -> PoseBlend {
        let from = (self.poses.len() + self.placement_start(id)) as u32;
        PoseBlend { from, to: from, parts: self.parts.len().min(self.placed.len()) as u32, blend: 0.0 }
    }

    fn placement_start(&self, id: PlacementId) -> usize {
        self.placements.iter().position(|&placement| placement == id).unwrap_or(0) * self.parts.len()
    }

    /// The pose of this asset after `seconds` of its default animation, if it has one.
    #[inline]
    pub fn default_pose(&self, seconds: f64) -> Option<PoseBlend> {
        let (parts, at) = (self.parts.len(), seconds.max(0.0) * f64::from(Model::POSES_PER_SECOND));
        let count = self.poses.len().checked_div(parts)?;
        let before = (at as usize).checked_rem(count)?;
        let [from, to, parts] = [before * parts, (before + 1) % count * parts, parts].map(|row| row as u32);
        Some(PoseBlend { from, to, parts, blend: at.fract() as f32 })
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.poses.len().is_multiple_of(self.parts.len()), "poses")?;
        Damage::unless(self.placed.len() == self.placements.len() * self.parts.len(), "placements")?;
        let is_script = |&row: &u32| (row as usize) < self.scripts.scripts.len();
        Damage::unless(self.initial_scripts.iter().all(is_script), "opening scripts")?;
        self.scripts.check()
    }
}
