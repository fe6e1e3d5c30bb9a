//! A motion table, with every animation that it plays.
//!
//! ```text
//! cycles, modifiers, links --> clips --> poses --> frames: one for each part
//!                                          `-----> hooks --> scripts.effects
//! ```

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use landfall_space::{Isometry, MotionCommand, MotionKey};
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Plain, Run, ScriptSet};

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct MotionTable {
    /// Every mesh, texture and wave that its hooks can use, in id order.
    pub needs: Column<AssetId>,
    pub default_stance: Plain<MotionCommand>,
    /// Each stance with its default state, in order of stance.
    pub default_states: Column<[MotionCommand; 2]>,
    /// These three are in order of `key`, and then of `to`.
    pub cycles: Column<MotionEntry>,
    pub modifiers: Column<MotionEntry>,
    pub links: Column<MotionEntry>,
    pub clips: Column<Clip>,
    pub poses: Column<Pose>,
    /// In the object's space. Each is finite, and its rotation has unit length.
    pub frames: Column<Isometry>,
    /// How far any frame lies from the object's origin.
    pub reach: Plain<f32>,
    pub hooks: Column<PoseHook>,
    pub scripts: ScriptSet,
    /// What the builder left out, and why.
    pub warnings: Vec<String>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
    #[repr(transparent)]
    pub struct CycleRules: u32 {
        /// The body cannot sidestep or turn in this state.
        const NO_MODIFIERS = 0x1;
        /// The state can be entered only from the stance's default state.
        const ONLY_FROM_REST = 0x2;
    }
}

/// A cycle, a modifier or a link.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct MotionEntry {
    pub key: MotionKey,
    /// Where a link leads. Zero in a cycle or a modifier.
    pub to: MotionCommand,
    pub rules: CycleRules,
    pub clips: Run,
    /// Metres a second along the object's axes.
    pub velocity: Vec3,
    /// Radians a second about the object's axes.
    pub turning: Vec3,
}

/// A stretch of an animation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Clip {
    /// At least one.
    pub poses: Run,
    /// Poses a second. A negative rate plays backwards, and zero holds the first pose.
    pub rate: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    pub frames: Run,
    pub hooks: Run,
    /// How the whole object moves when it leaves this pose.
    pub root: Isometry,
}

/// Something that happens when a pose is left.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PoseHook {
    /// 1 if it fires only when playing forwards, -1 only backwards, and 0 either way.
    pub direction: i32,
    /// A row of the effects of the table's scripts.
    pub effect: u32,
}

/// A moment between two poses, so that an animation is smooth at any frame rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PoseBlend {
    /// The rows at which the frames of the two poses start.
    pub from: u32,
    pub to: u32,
    /// How many parts both poses place.
    pub parts: u32,
    /// 0 is `from`, and 1 is `to`.
    pub blend: f32,
}

impl PoseBlend {
    /// The rotation and origin of a part, unless the animation leaves it at rest.
    #[inline]
    pub fn part(&self, frames: &[Isometry], part: usize) -> Option<(Quat, Vec3)> {
        (part < self.parts as usize).then(|| {
            let (from, to) = (&frames[self.from as usize + part], &frames[self.to as usize + part]);
            (from.stored_rotation().lerp(to.stored_rotation(), self.blend), from.origin.lerp(to.origin, self.blend))
        })
    }
}

impl ArchivedMotionTable {
    pub fn default_state(&self, stance: MotionCommand) -> Option<MotionCommand> {
        let row = self.default_states.binary_search_by_key(&stance, |[stance, _]| *stance).ok()?;
        Some(self.default_states[row][1])
    }

    pub fn cycle(&self, stance: MotionCommand, state: MotionCommand) -> Option<&MotionEntry> {
        find(&self.cycles, MotionKey::new(stance, state), MotionCommand::ANY)
    }

    pub fn modifier(&self, stance: MotionCommand, modifier: MotionCommand) -> Option<&MotionEntry> {
        find(&self.modifiers, MotionKey::new(stance, modifier), MotionCommand::ANY)
    }

    pub fn link(&self, stance: MotionCommand, from: MotionCommand, to: MotionCommand) -> Option<&MotionEntry> {
        find(&self.links, MotionKey::new(stance, from), to)
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        let mut entries = [&self.cycles, &self.modifiers, &self.links].into_iter().flat_map(|entries| entries.iter());
        Damage::unless(entries.all(|entry| entry.clips.fits(&self.clips)), "motions")?;
        Damage::unless(self.clips.iter().all(|clip| clip.poses.len > 0 && clip.poses.fits(&self.poses)), "clips")?;
        let is_whole = |pose: &Pose| pose.frames.fits(&self.frames) && pose.hooks.fits(&self.hooks);
        Damage::unless(self.poses.iter().all(is_whole), "poses")?;
        Damage::unless(self.hooks.iter().all(|hook| (hook.effect as usize) < self.scripts.effects.len()), "hooks")?;
        self.scripts.check()
    }
}

fn find(entries: &[MotionEntry], key: MotionKey, to: MotionCommand) -> Option<&MotionEntry> {
    entries.binary_search_by_key(&(key, to), |entry| (entry.key, entry.to)).ok().map(|row| &entries[row])
}
