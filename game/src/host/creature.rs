//! What a creature does with its time.

use std::time::Duration;

use glam::Vec3;
use landfall_space::{Heading, Position};
use landfall_world::World;

/// Metres a second.
const WANDER_SPEED: f32 = 1.3;
const CHASE_SPEED: f32 = 3.0;
const TURN_DEGREES_PER_SECOND: f32 = 200.0;
/// The room that it leaves between its middle and a wall, and the player.
const WALL_GAP: f32 = 0.6;
const PLAYER_GAP: f32 = 1.8;
const GRUDGE: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
enum Intent {
    Rest,
    Walk(Heading),
    /// It goes for the player, who has struck it.
    Chase,
}

/// The mind of a creature. Its choices follow from its identity.
pub(super) struct Mind {
    dice: fastrand::Rng,
    intent: Intent,
    until: Duration,
}

/// Where a live object is, and which way it faces.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stance {
    pub position: Position,
    pub heading: Heading,
}

impl Stance {
    pub fn offset_to(&self, other: Position) -> Vec3 {
        other.relative_to(self.position.block()) - self.position.local
    }
}

impl Mind {
    pub fn new(seed: u32) -> Self {
        Self { dice: fastrand::Rng::with_seed(seed.into()), intent: Intent::Rest, until: Duration::ZERO }
    }

    pub fn provoke(&mut self, now: Duration) {
        (self.intent, self.until) = (Intent::Chase, now + GRUDGE);
    }

    /// Takes up something new once the old has lasted its time. Near the end of its `range` it makes for `home`.
    pub fn decide(&mut self, now: Duration, stance: Stance, home: Position, range: f32) {
        if now < self.until {
            return;
        }
        let homeward = stance.offset_to(home);
        let spread = if homeward.length() > range / 2.0 { 90.0 } else { 360.0 };
        let heading = Heading::from_direction(homeward).turned(spread * (self.dice.f32() - 0.5));
        let (intent, seconds) = match self.intent {
            Intent::Rest => (Intent::Walk(heading), (range / 2.0 / WANDER_SPEED).min(6.0)),
            Intent::Walk(_) | Intent::Chase => (Intent::Rest, 2.5),
        };
        (self.intent, self.until) = (intent, now + Duration::from_secs_f32(seconds * (0.5 + 0.5 * self.dice.f32())));
    }

    /// The stance after `seconds` more of what it is doing.
    pub fn act(&mut self, world: &World, stance: Stance, player: Position, seconds: f32) -> Stance {
        let to_player = stance.offset_to(player);
        let (wanted, speed) = match self.intent {
            Intent::Rest => return stance,
            Intent::Walk(heading) => (heading, WANDER_SPEED),
            Intent::Chase => (Heading::from_direction(to_player), CHASE_SPEED),
        };
        let (turn, turn_max) =
            ((wanted.0 - stance.heading.0 + 540.0) % 360.0 - 180.0, TURN_DEGREES_PER_SECOND * seconds);
        let heading = stance.heading.turned(turn.clamp(-turn_max, turn_max));
        if turn.abs() > 45.0 || (to_player.length() < PLAYER_GAP && to_player.dot(heading.forward()) > 0.0) {
            return Stance { heading, ..stance };
        }
        let position = world.stroll(stance.position, heading.forward().truncate() * speed * seconds, WALL_GAP);
        if position == stance.position && matches!(self.intent, Intent::Walk(_)) {
            self.intent = Intent::Walk(heading.turned(100.0 + 160.0 * self.dice.f32()));
        }
        Stance { position, heading }
    }
}
