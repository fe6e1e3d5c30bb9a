//! Animations that a motion table plays, and the table itself.

use std::collections::BTreeMap;

use glam::Vec3;
use landfall_dat::records::{self, Animation, Clip, Effect, Hook, Motion, MotionTable};
use landfall_space::{AnimationId, Isometry, MotionCommand, MotionKey, MotionTableId};

use super::Library;
use crate::math::Pose;

/// How an animation is sampled. Times within it run from 0 to 1.
pub struct Take {
    seconds: f32,
    poses: u32,
    /// The number of the pose at time 1, which in a cycle is the first again.
    end: u32,
    travel: Vec3,
    hooks: Vec<(f32, Hook)>,
}

impl Take {
    pub fn cycle(seconds: f32, poses: u32) -> Self {
        Self { seconds, poses, end: poses, travel: Vec3::ZERO, hooks: Vec::new() }
    }

    /// About thirty poses a second, with both ends.
    pub fn once(seconds: f32) -> Self {
        let poses = ((seconds * 30.0) as u32).max(6);
        Self { end: poses - 1, ..Self::cycle(seconds, poses) }
    }

    /// Moves the object by `travel` in all, at an even pace.
    pub fn travelling(self, travel: Vec3) -> Self {
        Self { travel, ..self }
    }

    /// `direction` is 1 or -1 for a hook that fires only when playing forwards or backwards, and otherwise 0.
    pub fn with_hook(mut self, time: f32, direction: i32, effect: Effect) -> Self {
        self.hooks.push((time, Hook { direction, effect }));
        self
    }

    /// `frames` places the parts at a time.
    pub fn record(self, library: &mut Library, frames: impl Fn(f32) -> Vec<Pose>) -> Clip {
        let pose = |number: u32| {
            let hooks = self.hooks.iter().filter(|(time, _)| (time * self.end as f32) as u32 == number);
            records::Pose {
                frames: frames(number as f32 / self.end as f32).into_iter().map(Into::into).collect(),
                hooks: hooks.map(|&(_, hook)| hook).collect(),
            }
        };
        let steps = if self.travel == Vec3::ZERO { 0 } else { self.poses as usize };
        let animation = Animation {
            root_motion: vec![Isometry::at(self.travel / self.poses as f32); steps],
            poses: (0..self.poses).map(pose).collect(),
            ..Animation::default()
        };
        let animation = library.add(0x03, AnimationId, &animation);
        Clip { animation, low: 0, high: -1, rate: self.poses as f32 / self.seconds }
    }
}

#[derive(Default)]
pub struct MotionTableBuilder {
    stances: Vec<MotionCommand>,
    cycles: BTreeMap<MotionKey, Motion>,
    modifiers: BTreeMap<MotionKey, Motion>,
    links: BTreeMap<MotionKey, BTreeMap<MotionCommand, Motion>>,
}

impl MotionTableBuilder {
    /// The first stance that has a cycle is the default.
    pub fn cycle(&mut self, stance: MotionCommand, state: MotionCommand, motion: Motion) {
        self.stances.extend(Some(stance).filter(|stance| !self.stances.contains(stance)));
        self.cycles.insert(MotionKey::new(stance, state), motion);
    }

    pub fn modifier(&mut self, command: MotionCommand, motion: Motion) {
        self.modifiers.insert(MotionKey::new(MotionCommand::ANY, command), motion);
    }

    pub fn link(&mut self, stance: MotionCommand, from: MotionCommand, to: MotionCommand, clip: Clip) {
        self.links.entry(MotionKey::new(stance, from)).or_default().insert(to, clip.into());
    }

    /// Every stance rests in `rest`.
    pub fn store(self, library: &mut Library, rest: MotionCommand) -> MotionTableId {
        let table = MotionTable {
            default_stance: self.stances[0],
            default_states: self.stances.iter().map(|&stance| (stance, rest)).collect(),
            cycles: self.cycles.into_iter().collect(),
            modifiers: self.modifiers.into_iter().collect(),
            links: self.links.into_iter().map(|(from, links)| (from, links.into_iter().collect())).collect(),
        };
        library.add(0x09, MotionTableId, &table)
    }
}
