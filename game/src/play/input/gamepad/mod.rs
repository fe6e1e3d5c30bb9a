//! Gamepads, through gilrs.

#[cfg_attr(not(feature = "gamepad"), path = "absent.rs")]
mod devices;

use crate::settings::Action;
pub use devices::Gamepads;
use glam::Vec2;

/// What a gamepad has done since the last frame.
#[derive(Default)]
pub struct GamepadInput {
    pub sticks: Sticks,
    /// In order, each with whether its button is now down.
    pub buttons: Vec<(Action, bool)>,
    /// In notches of the wheel, which the pad's up and down stand for.
    pub wheel: f64,
}

/// To the right and forwards, each from -1 to 1.
#[derive(Clone, Copy, Default)]
pub struct Sticks {
    pub left: Vec2,
    pub right: Vec2,
}
