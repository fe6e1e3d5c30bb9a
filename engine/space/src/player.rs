//! The player's movement, as a host and the client both describe it.

use serde::{Deserialize, Serialize};

use crate::Place;

/// Metres a second at speed 1.
pub const WALK_PACE: f32 = 3.12;
pub const RUN_PACE: f32 = 4.0;
pub const SIDESTEP_PACE: f32 = 1.25;
/// Metres a second squared.
pub const GRAVITY: f32 = 9.8;

/// Where the player is, and which keys are held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayerReport {
    pub place: Place,
    pub is_on_ground: bool,
    pub keys: MovementKeys,
}

/// Each direction is -1, 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MovementKeys {
    pub forward: i8,
    pub right: i8,
    pub turn_right: i8,
    pub is_running: bool,
}

/// What decides how fast the player runs and how high they jump.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abilities {
    pub run_skill: u32,
    pub jump_skill: u32,
    /// What is carried, as a share of what can be.
    pub load: f32,
}

impl Default for Abilities {
    fn default() -> Self {
        Self::OFFLINE
    }
}

impl Abilities {
    /// Those of a player without a server: the game's fastest run, of 18 m/s, and a jump of 1.3 m.
    pub const OFFLINE: Self = Self { run_skill: Self::TOP_RUN_SKILL, jump_skill: 76, load: 0.0 };
    /// From this skill on, servers allow a speed well above the formula's.
    const TOP_RUN_SKILL: u32 = 800;

    /// The speed of a run, as a multiple of [`RUN_PACE`].
    pub fn run_speed(&self) -> f32 {
        if self.run_skill >= Self::TOP_RUN_SKILL {
            return 4.5;
        }
        let skill = self.run_skill as f32;
        1.0 + self.load_factor() * 2.75 * skill / (skill + 200.0)
    }

    /// The upward speed at which a jump leaves the ground, in metres a second. `power` is from 0 to 1.
    pub fn jump_speed(&self, power: f32) -> f32 {
        const HEIGHT_MIN: f32 = 0.35;
        let skill = self.jump_skill as f32;
        let height = self.load_factor() * power * (22.2 * skill / (skill + 1300.0) + 0.05);
        (2.0 * GRAVITY * height.max(HEIGHT_MIN)).sqrt()
    }

    /// 1 up to a full load, falling to 0 at twice that.
    fn load_factor(&self) -> f32 {
        if self.load > 1.0 { (2.0 - self.load).max(0.0) } else { 1.0 }
    }
}
