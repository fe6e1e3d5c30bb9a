//! Decides when a creature rests, wanders or chases the player.

use std::time::Duration;

use glam::{Vec2, Vec3};
use landfall_space::{Heading, Position};

/// Metres a second.
const WANDER_SPEED: f32 = 1.3;
const CHASE_SPEED: f32 = 3.0;
const TURN_DEGREES_PER_SECOND: f32 = 200.0;
/// A creature walks no closer to the player than this many metres.
const PLAYER_GAP: f32 = 1.8;
/// How long a creature chases the player after a blow.
const CHASE_TIME: Duration = Duration::from_secs(6);

/// Where a live object is, and which way it faces.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pose {
    pub position: Position,
    pub heading: Heading,
}

impl Pose {
    pub fn offset_to(&self, other: Position) -> Vec3 {
        other.relative_to(self.position.block()) - self.position.local
    }
}

#[derive(Clone, Copy)]
enum Activity {
    Rest,
    Wander(Heading),
    Chase,
}

/// What one creature is doing. Its random choices are seeded, so they are the same in every run.
pub(super) struct Behaviour {
    random: fastrand::Rng,
    activity: Activity,
    until: Duration,
}

impl Behaviour {
    pub fn new(seed: u32) -> Self {
        Self { random: fastrand::Rng::with_seed(seed.into()), activity: Activity::Rest, until: Duration::ZERO }
    }

    pub fn chase(&mut self, now: Duration) {
        (self.activity, self.until) = (Activity::Chase, now + CHASE_TIME);
    }

    /// Chooses the next activity once the present one has had its time. Beyond half its `range`, a creature wanders
    /// towards `home`.
    pub fn decide(&mut self, now: Duration, pose: Pose, home: Position, range: f32) {
        if now < self.until {
            return;
        }
        let homeward = pose.offset_to(home);
        let spread = if homeward.length() > range / 2.0 { 90.0 } else { 360.0 };
        let heading = Heading::from_direction(homeward).turned(spread * (self.random.f32() - 0.5));
        let (activity, seconds) = match self.activity {
            Activity::Rest => (Activity::Wander(heading), (range / 2.0 / WANDER_SPEED).min(6.0)),
            Activity::Wander(_) | Activity::Chase => (Activity::Rest, 2.5),
        };
        self.activity = activity;
        self.until = now + Duration::from_secs_f32(seconds * (0.5 + 0.5 * self.random.f32()));
    }

    /// The heading after `seconds` more of the activity, and the metres walked in them. It turns before it walks.
    pub fn advance(&self, pose: Pose, player: Position, seconds: f32) -> (Heading, Option<Vec2>) {
        let to_player = pose.offset_to(player);
        let (wanted, speed) = match self.activity {
            Activity::Rest => return (pose.heading, None),
            Activity::Wander(heading) => (heading, WANDER_SPEED),
            Activity::Chase => (Heading::from_direction(to_player), CHASE_SPEED),
        };
        let turn = (wanted.0 - pose.heading.0 + 540.0) % 360.0 - 180.0;
        let turn_max = TURN_DEGREES_PER_SECOND * seconds;
        let heading = pose.heading.turned(turn.clamp(-turn_max, turn_max));
        let is_at_player = to_player.length() < PLAYER_GAP && to_player.dot(heading.forward()) > 0.0;
        (heading, (turn.abs() <= 45.0 && !is_at_player).then(|| heading.forward().truncate() * speed * seconds))
    }

    /// Something solid lies along `heading`, so a wandering creature tries another way.
    pub fn avoid(&mut self, heading: Heading) {
        if matches!(self.activity, Activity::Wander(_)) {
            self.activity = Activity::Wander(heading.turned(100.0 + 160.0 * self.random.f32()));
        }
    }
}
