//! What a player asks for in one frame, whether by keys or by a route, and the game's speeds for it.

use std::ops::RangeInclusive;

use glam::Vec3;
use landfall_space::{
    Abilities, CommandAtSpeed, Heading, MotionCommand, MovementKeys, RUN_PACE, SIDESTEP_PACE, WALK_PACE,
};
use serde::{Deserialize, Serialize};

/// Radians a second at speed 1.
const TURN_PACE: f32 = 1.5;
/// The speed of a turn at a run.
const RUNNING_TURN: f32 = 1.5;
/// The speed of a sidestep at a walk, and its most at a run.
const SIDESTEP: f32 = 1.248;
const SIDESTEP_MAX: f32 = 3.0;

/// The default is no input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Controls {
    /// To the right, forwards and upwards, each from -1 to 1. Forwards is level, and only a flier can go up.
    pub axes: Vec3,
    pub gait: Gait,
    /// To the right, from -1 to 1. Unlike `heading` it turns at the game's rate, and the body is seen turning.
    pub turn: f32,
    /// The power of a jump that starts now, from 0 to 1.
    pub jump: Option<f32>,
    /// Clockwise from north.
    pub heading: Aim,
    /// Upwards from level.
    pub pitch: Aim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Gait {
    #[default]
    Walk,
    Run,
    /// At so many metres a second, through everything. The flier then hovers until it walks or jumps.
    Fly(f32),
    /// The same, but the ground, walls and shut doors stop the body, and so the camera. It is at most 480 m/s.
    FlyWithCollision(f32),
}

/// A change to an angle, in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Aim {
    #[default]
    Keep,
    By(f32),
    To(f32),
}

/// Where the camera is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Viewpoint {
    #[default]
    FirstPerson,
    ThirdPerson {
        /// Behind the head, in metres. It is held to [`Viewpoint::DISTANCES`].
        distance: f32,
    },
}

impl Viewpoint {
    pub const THIRD_PERSON: Self = Self::ThirdPerson { distance: 4.0 };
    pub const DISTANCES: RangeInclusive<f32> = 1.0..=12.0;
}

/// What the player's body is doing, as commands for its motion table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BodyMotion {
    pub forward: Option<CommandAtSpeed>,
    pub sidestep: Option<CommandAtSpeed>,
    pub turn: Option<CommandAtSpeed>,
    pub is_falling: bool,
}

impl Controls {
    /// How long the key is held for a jump at full power.
    pub const JUMP_CHARGE_SECONDS: f32 = 1.0;

    /// Straight ahead along `heading`.
    pub fn towards(heading: Heading, gait: Gait) -> Self {
        Self { axes: Vec3::Y, gait, heading: Aim::To(heading.degrees()), ..Self::default() }
    }

    /// The same, with every number in its range. What is not a number counts as zero.
    pub(super) fn in_range(self) -> Self {
        let axis = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-1.0, 1.0) };
        let jump = self.jump.map(|power| axis(power).max(0.0));
        Self { axes: self.axes.map(axis), turn: axis(self.turn), jump, ..self }
    }

    /// Whether they ask the body to do anything. Looking around does not.
    pub(super) fn is_active(&self) -> bool {
        self.axes != Vec3::ZERO || self.turn != 0.0 || self.jump.is_some()
    }

    pub(super) fn keys(&self) -> MovementKeys {
        let key = |axis: f32| i8::from(axis > 0.0) - i8::from(axis < 0.0);
        let is_running = self.gait == Gait::Run;
        MovementKeys { forward: key(self.axes.y), right: key(self.axes.x), turn_right: key(self.turn), is_running }
    }

    /// The commands that the game makes of these keys. A flier only turns.
    pub(super) fn motion(&self, abilities: &Abilities) -> BodyMotion {
        let (ahead, speed, turn) = match self.gait {
            Gait::Walk => (MotionCommand::WALK_FORWARD, 1.0, 1.0),
            Gait::Run => (MotionCommand::RUN_FORWARD, abilities.run_speed(), RUNNING_TURN),
            Gait::Fly(_) | Gait::FlyWithCollision(_) => (MotionCommand::WALK_FORWARD, 0.0, RUNNING_TURN),
        };
        let forward = if self.axes.y < 0.0 { MotionCommand::WALK_BACKWARDS } else { ahead };
        let unless_still = |command: CommandAtSpeed| (command.speed != 0.0).then(|| command.animated());
        BodyMotion {
            forward: unless_still(forward.at(self.axes.y.abs() * speed)),
            sidestep: unless_still(
                MotionCommand::SIDESTEP_RIGHT.at(self.axes.x * (SIDESTEP * speed).min(SIDESTEP_MAX)),
            ),
            turn: unless_still(MotionCommand::TURN_RIGHT.at(self.turn * turn)),
            is_falling: false,
        }
    }

    /// To the right, forwards and upwards, in metres a second.
    pub(super) fn velocity(&self, abilities: &Abilities) -> Vec3 {
        if let Gait::Fly(speed) | Gait::FlyWithCollision(speed) = self.gait {
            return Some(self.axes.clamp_length_max(1.0) * speed).filter(|it| it.is_finite()).unwrap_or_default();
        }
        let BodyMotion { forward, sidestep, .. } = self.motion(abilities);
        let pace = |command| if command == MotionCommand::RUN_FORWARD { RUN_PACE } else { WALK_PACE };
        Vec3::new(
            sidestep.map_or(0.0, |sidestep| sidestep.speed * SIDESTEP_PACE),
            forward.map_or(0.0, |forward| forward.speed * pace(forward.command)),
            0.0,
        )
    }

    /// To the right, in degrees a second.
    pub(super) fn turn_rate(&self, abilities: &Abilities) -> f32 {
        self.motion(abilities).turn.map_or(0.0, |turn| (turn.speed * TURN_PACE).to_degrees())
    }
}

impl Aim {
    pub(super) fn applied_to(self, degrees: f32) -> f32 {
        match self {
            Self::By(change) if (degrees + change).is_finite() => degrees + change,
            Self::To(wanted) if wanted.is_finite() => wanted,
            _ => degrees,
        }
    }
}
