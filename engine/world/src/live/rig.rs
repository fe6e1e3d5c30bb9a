//! The assets of one live object, and the pose that they give it.

use landfall_archive::{
    ArchivedAsset, ArchivedModel, ArchivedMotionTable, Asset, AssetId, AssetKey, Blob, DefaultTables, PoseBlend,
};
use landfall_space::{ModelId, ObjectDescription, PlacementId};

use crate::Assets;
use crate::motion::Playhead;
use crate::objects::{PartFrames, reach_of};

/// The assets that an object has pinned. Those that it has none of are [`AssetId::NONE`].
#[derive(Clone, Copy, Default)]
pub(super) struct Pins {
    /// Its model as it is dressed, which keeps the model itself loaded.
    pub look: AssetId,
    pub motions: AssetId,
    pub sounds: AssetId,
    pub effects: AssetId,
}

impl Pins {
    /// Pins the tables that the host has named.
    pub fn pin_tables(&mut self, description: &ObjectDescription, assets: &mut Assets) {
        let &ObjectDescription { motions, sounds, scripts, .. } = description;
        self.pin_missing(DefaultTables { motions, sounds, effects: scripts }, assets);
    }

    /// Pins the model's own tables for those that the host has left out, once the model is loaded.
    pub fn pin_default_tables(&mut self, model: ModelId, assets: &mut Assets) {
        if let Some(tables) = assets.model(model).map(|model| model.tables.0) {
            self.pin_missing(tables, assets);
        }
    }

    fn pin_missing(&mut self, tables: DefaultTables, assets: &mut Assets) {
        let wanted = [
            (&mut self.motions, tables.motions.some().map(AssetKey::Motions)),
            (&mut self.sounds, tables.sounds.some().map(AssetKey::Sounds)),
            (&mut self.effects, tables.effects.some().map(AssetKey::Effects)),
        ];
        for (pin, key) in wanted {
            if let (AssetId::NONE, Some(key)) = (*pin, key) {
                *pin = key.into();
                assets.pin(*pin);
            }
        }
    }

    pub fn iter(self) -> impl Iterator<Item = AssetId> {
        [self.look, self.motions, self.sounds, self.effects].into_iter().filter(|id| *id != AssetId::NONE)
    }

    pub fn are_loaded(self, assets: &Assets) -> bool {
        self.iter().all(|id| assets.is_loaded(id))
    }

    pub fn unpin(self, assets: &mut Assets) {
        self.iter().for_each(|id| assets.unpin(id));
    }
}

/// What an object is animated and drawn with.
pub(super) struct Rig {
    pub pins: Pins,
    /// Handles to the two assets that every frame reads. `None` if the files lack it.
    model: Option<Blob<Asset>>,
    motions: Option<Blob<Asset>>,
    pub model_id: ModelId,
    /// Its pose while no animation plays.
    pub placement: PlacementId,
    pub opacity: f32,
    /// When its model's default animation began.
    born: f64,
}

impl Rig {
    pub fn new(pins: Pins, description: &ObjectDescription, placement: PlacementId, assets: &Assets, now: f64) -> Self {
        let [model, motions] = [AssetKey::Model(description.model).into(), pins.motions].map(|id| assets.blob(id));
        let opacity = if description.translucency > 0.0 { 1.0 - description.translucency.min(1.0) } else { 1.0 };
        let (model, motions, model_id) = (model.cloned(), motions.cloned(), description.model);
        Self { pins, model, motions, model_id, placement, opacity, born: now }
    }

    #[inline]
    pub fn model(&self) -> Option<&ArchivedModel> {
        self.model.as_ref()?.model()
    }

    #[inline]
    pub fn motions(&self) -> Option<&ArchivedMotionTable> {
        self.motions.as_ref()?.motions()
    }

    /// How far from its origin it can be drawn at scale 1. An animation may take a part further out than the model does.
    pub fn reach(&self) -> f32 {
        self.model().map_or(0.0, |model| reach_of(model) + self.motions().map_or(0.0, |table| table.reach.0))
    }

    /// The animation that places its parts now: the asset that has the frames, its id, and the pose.
    #[inline]
    pub fn animation(&self, playhead: &Playhead, now: f64) -> Option<(&ArchivedAsset, AssetId, PoseBlend)> {
        if let Some(pose) = self.motions().and_then(|table| playhead.pose(table)) {
            return Some((self.motions.as_deref()?, self.pins.motions, pose));
        }
        let pose = self.model()?.default_pose(now - self.born)?;
        Some((self.model.as_deref()?, AssetKey::Model(self.model_id).into(), pose))
    }

    pub fn part_frames(&self, playhead: &Playhead, now: f64) -> Option<PartFrames<'_>> {
        let animated = self.animation(playhead, now).map(|(asset, _, pose)| (asset, pose));
        Some(PartFrames { animated, placed: self.model()?.placement(self.placement) })
    }
}
