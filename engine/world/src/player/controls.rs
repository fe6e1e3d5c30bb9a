//! What a player asks for in one frame, whether by keys or by a route.

use glam::Vec3;
use landfall_space::Heading;

/// The default is no input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    /// To the right, forwards and upwards, each from -1 to 1. Forwards is level, and only a flier can go up.
    pub axes: Vec3,
    pub gait: Gait,
    pub jump: bool,
    /// Clockwise from north.
    pub heading: Aim,
    /// Upwards from level.
    pub pitch: Aim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Gait {
    #[default]
    Walk,
    Run,
    /// At so many metres a second, through everything. The flier then hovers until it walks or jumps.
    Fly(f32),
}

/// A change to an angle, in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Aim {
    #[default]
    Keep,
    By(f32),
    To(f32),
}

/// Where the camera is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Viewpoint {
    #[default]
    FirstPerson,
    ThirdPerson,
}

impl Controls {
    /// Straight ahead along `heading`.
    pub fn towards(heading: Heading, gait: Gait) -> Self {
        Self { axes: Vec3::Y, gait, heading: Aim::To(heading.degrees()), ..Self::default() }
    }

    /// The velocity that the controls ask for, when the player faces `heading`.
    pub(super) fn velocity(&self, heading: Heading) -> Vec3 {
        let axes = if matches!(self.gait, Gait::Fly(_)) { self.axes } else { self.axes.with_z(0.0) };
        let forward = heading.forward();
        let direction = forward.cross(Vec3::Z) * axes.x + forward * axes.y + Vec3::Z * axes.z;
        Some(direction.clamp_length_max(1.0) * self.gait.speed())
            .filter(|velocity| velocity.is_finite())
            .unwrap_or_default()
    }
}

impl Gait {
    /// In metres a second. Running is as fast as the game's fastest characters.
    pub fn speed(self) -> f32 {
        match self {
            Self::Walk => 4.5,
            Self::Run => 18.0,
            Self::Fly(speed) => speed,
        }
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
