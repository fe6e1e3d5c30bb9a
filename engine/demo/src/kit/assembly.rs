//! Models of several parts, with what makes them solid, bright, moving or loud.

use glam::Vec3;
use landfall_dat::records::{self, Animation, Cylinder, Light, Location, Setup};
use landfall_space::{
    Aabb, AnimationId, Isometry, ModelId, MotionTableId, ScriptId, ScriptTableId, SetupId, SoundTableId, Sphere,
};

use super::{Library, Part, colour};
use crate::math::Pose;
use crate::paint::rgb;

pub struct Assembly {
    parts: Vec<Part>,
    /// The parts' places in each frame of the animation, or in the only frame if there is none.
    poses: Vec<Vec<Pose>>,
    lights: Vec<Light>,
    setup: Setup,
}

impl Assembly {
    /// Parts that all share the model's origin.
    pub fn of(parts: &[Part]) -> Self {
        let poses = vec![vec![Pose::IDENTITY; parts.len()]];
        Self { parts: parts.to_vec(), poses, lights: Vec::new(), setup: Setup::default() }
    }

    /// Places the parts for as long as no animation does.
    pub fn posed(self, poses: Vec<Pose>) -> Self {
        Self { poses: vec![poses], ..self }
    }

    /// Loops every `seconds`. `poses` places the parts for a phase from 0 to 360.
    pub fn animated(self, seconds: f32, poses: impl Fn(f32) -> Vec<Pose>) -> Self {
        let frames = (seconds * 30.0) as u32;
        Self { poses: (0..frames).map(|frame| poses(360.0 * frame as f32 / frames as f32)).collect(), ..self }
    }

    pub fn cylinder(mut self, radius: f32, height: f32) -> Self {
        self.setup.cylinders.push(Cylinder { base: Vec3::ZERO, radius, height });
        self
    }

    pub fn sphere(mut self, height: f32, radius: f32) -> Self {
        self.setup.spheres.push(Sphere::new(Vec3::Z * height, radius));
        self
    }

    /// A point light that is at full strength out to about a third of `falloff`.
    pub fn light(mut self, at: Vec3, hex: u32, falloff: f32) -> Self {
        let (frame, color) = (Pose::at(at).into(), colour(rgb(hex)));
        self.lights.push(Light { frame, color, intensity: 0.22 * falloff * falloff, falloff, cone_angle: 0.0 });
        self
    }

    pub fn script(mut self, script: ScriptId) -> Self {
        self.setup.script = script;
        self
    }

    /// Lets the parts with these numbers hold a weapon and a shield, at their origins.
    pub fn hands(mut self, right: i32, left: i32) -> Self {
        const RIGHT_HAND: u32 = 1;
        const SHIELD: u32 = 3;
        let locations = [(RIGHT_HAND, right), (SHIELD, left)];
        self.setup.holding_locations =
            locations.into_iter().map(|(key, part)| (key, Location { part, frame: Isometry::IDENTITY })).collect();
        self
    }

    /// The tables that it has unless a host names others.
    pub fn tables(self, motion_table: MotionTableId, sound_table: SoundTableId, script_table: ScriptTableId) -> Self {
        Self { setup: Setup { motion_table, sound_table, script_table, ..self.setup }, ..self }
    }

    pub fn store(self, library: &mut Library) -> ModelId {
        let placed = self.parts.iter().zip(&self.poses[0]);
        let bounds = Aabb::from_points(placed.flat_map(|(part, pose)| {
            let corner = |index: u8| glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            (0..8).map(move |index| pose.point(Vec3::select(corner(index), part.bounds.min, part.bounds.max)))
        }));
        let record = |poses: &Vec<Pose>| records::Pose {
            frames: poses.iter().map(|&pose| pose.into()).collect(),
            hooks: Vec::new(),
        };
        let mut setup = Setup {
            parts: self.parts.iter().map(|part| part.id).collect(),
            placements: [(0, record(&self.poses[0]))].into_iter().collect(),
            height: bounds.max.z,
            radius: bounds.half_extents().truncate().max_element(),
            step_up: 0.6,
            step_down: 1.5,
            sorting_sphere: bounds.bounding_sphere(),
            selection_sphere: bounds.bounding_sphere(),
            lights: self.lights.into(),
            ..self.setup
        };
        if self.poses.len() > 1 {
            let animation = Animation { poses: self.poses.iter().map(record).collect(), ..Animation::default() };
            setup.animation = library.add(0x03, AnimationId, &animation);
        }
        library.add(0x02, SetupId, &setup).into()
    }
}
