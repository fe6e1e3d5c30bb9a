//! Assemblies of meshes, their animations and their levels of detail.

use super::{Color, Hook, Table};
use crate::codec::{Codec, Layout, Result};
use glam::Vec3;
use landfall_space::{AnimationId, GfxObjId, Isometry, MotionTableId, ScriptId, ScriptTableId, SoundTableId, Sphere};

flags! {
    pub struct SetupFlags: u32 {
        const HAS_PARENTS = 0x1;
        const HAS_SCALES = 0x2;
        const FREE_HEADING = 0x4;
        /// Not to be relied on: look at the parts.
        const HAS_PHYSICS_TREE = 0x8;
    }

    pub struct AnimationFlags: u32 {
        const HAS_ROOT_MOTION = 0x1;
    }
}

/// A rigid assembly of meshes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    pub flags: SetupFlags,
    pub parts: Vec<GfxObjId>,
    /// For each part its parent, or `u32::MAX`; or empty. Frames are not chained through parents.
    pub parents: Vec<u32>,
    /// For each part its scale; or empty.
    pub scales: Vec<Vec3>,
    pub holding_locations: Table<u32, Location>,
    pub connection_points: Table<u32, Location>,
    pub placements: Table<u32, Pose>,
    pub cylinders: Vec<Cylinder>,
    pub spheres: Vec<Sphere>,
    pub height: f32,
    pub radius: f32,
    pub step_up: f32,
    pub step_down: f32,
    pub sorting_sphere: Sphere,
    pub selection_sphere: Sphere,
    pub lights: Table<u32, Light>,
    pub animation: AnimationId,
    pub script: ScriptId,
    pub motion_table: MotionTableId,
    pub sound_table: SoundTableId,
    pub script_table: ScriptTableId,
}

impl Setup {
    /// The key of the placement of an object at rest.
    pub const RESTING: u32 = 101;

    /// The pose of a static object: resting, else the default, else the first stored.
    pub fn static_pose(&self) -> Option<&Pose> {
        self.placements.get(Self::RESTING).or(self.placements.get(0)).or(self.placements.values().next())
    }
}

impl Layout for Setup {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        if !self.parts.is_empty() {
            self.flags.set(SetupFlags::HAS_PARENTS, !self.parents.is_empty());
            self.flags.set(SetupFlags::HAS_SCALES, !self.scales.is_empty());
        }
        fields!(codec: self.flags, self.parts);
        let parts = self.parts.len();
        if self.flags.contains(SetupFlags::HAS_PARENTS) {
            codec.items(&mut self.parents, parts)?;
        }
        if self.flags.contains(SetupFlags::HAS_SCALES) {
            codec.items(&mut self.scales, parts)?;
        }
        fields!(codec: self.holding_locations, self.connection_points);
        let placements = codec.count::<u32>(self.placements.len())?;
        self.placements.layout_with(codec, placements, |pose, codec| pose.layout(codec, parts))?;
        fields!(codec: self.cylinders, self.spheres, self.height, self.radius, self.step_up, self.step_down);
        fields!(codec: self.sorting_sphere, self.selection_sphere, self.lights);
        fields!(codec: self.animation, self.script, self.motion_table, self.sound_table, self.script_table);
        Ok(())
    }
}

/// Where every part is, relative to the object, and what happens at that moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    pub frames: Vec<Isometry>,
    pub hooks: Vec<Hook>,
}

impl Pose {
    fn layout(&mut self, codec: &mut impl Codec, parts: usize) -> Result {
        codec.items(&mut self.frames, parts)?;
        codec.field(&mut self.hooks)
    }
}

/// Poses, played at 30 a second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    pub flags: AnimationFlags,
    /// The number of frames in each pose, which may differ from the number of parts in an assembly that plays it.
    pub part_count: u32,
    /// For each pose the motion of the whole object; or empty.
    pub root_motion: Vec<Isometry>,
    pub poses: Vec<Pose>,
}

impl Layout for Animation {
    fn layout(&mut self, codec: &mut impl Codec) -> Result {
        if let Some(pose) = self.poses.first() {
            self.flags.set(AnimationFlags::HAS_ROOT_MOTION, !self.root_motion.is_empty());
            self.part_count = pose.frames.len() as u32;
        }
        fields!(codec: self.flags, self.part_count);
        let poses = codec.count::<u32>(self.poses.len())?;
        if self.flags.contains(AnimationFlags::HAS_ROOT_MOTION) {
            codec.items(&mut self.root_motion, poses)?;
        }
        codec.size(&mut self.poses, poses)?;
        self.poses.iter_mut().try_for_each(|pose| pose.layout(codec, self.part_count as usize))
    }
}

plain! {
    /// A point on a part where something attaches.
    #[derive(Copy)]
    pub struct Location {
        pub part: i32,
        pub frame: Isometry,
    }

    /// An upright collision cylinder.
    #[derive(Copy)]
    pub struct Cylinder {
        /// The centre of its base.
        pub base: Vec3,
        pub radius: f32,
        pub height: f32,
    }

    #[derive(Copy)]
    pub struct Light {
        /// Relative to the object.
        pub frame: Isometry,
        pub color: Color,
        pub intensity: f32,
        pub falloff: f32,
        /// Anything not above zero means a point light. It may be uninitialised.
        pub cone_angle: f32,
    }

    /// A mesh's levels of detail, nearest first.
    pub struct DegradeInfo {
        pub levels: Vec<DegradeLevel>,
    }

    #[derive(Copy)]
    pub struct DegradeLevel {
        /// Zero draws nothing.
        pub model: GfxObjId,
        /// 1 is an ordinary mesh. 2 faces the viewer, and 3 to 5 turn towards the viewer about X, Y or Z.
        pub mode: u32,
        pub min_distance: f32,
        pub ideal_distance: f32,
        pub max_distance: f32,
    }
}

impl DegradeInfo {
    /// Whether the mesh is a marker for the game's editors, which is never drawn.
    pub fn is_editor_marker(&self) -> bool {
        self.levels.first().is_some_and(|level| level.max_distance == 0.0)
            && self.levels.iter().any(|level| level.model.0 == 0)
    }
}
