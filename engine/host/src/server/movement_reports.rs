//! Decides which of the player's movements the server is told of.
//!
//! Other players are shown our keys, and are corrected by our positions. So keys go whenever they change, and a position
//! once a second, and at once where the server has to know: in a new cell, on landing, on stopping and at a portal.

use std::time::Duration;

use glam::Vec3;
use landfall_protocol::{ClientMessage, Contact, Keys, Location, OwnStamps};
use landfall_space::{MotionCommand, Place};

use crate::{MovementKeys, PlayerReport};

const POSITION_INTERVAL: Duration = Duration::from_secs(1);
/// A server finds that a portal was touched only from a report.
const PORTAL_INTERVAL: Duration = Duration::from_millis(100);
/// Longer than a step of the player's physics, between which the place does not change.
const STOPPED_AFTER: Duration = Duration::from_millis(100);
/// However fast the frames are, the server gets keys no more often.
const KEYS_INTERVAL: Duration = Duration::from_millis(50);
/// With no frame for this long the player stands still, and others must not see them run on.
const STALLED_AFTER: Duration = Duration::from_secs(1);

const WALK: u32 = 1;
const RUN: u32 = 2;

pub(super) struct MovementReports {
    latest: PlayerReport,
    latest_at: Duration,
    moved_at: Duration,
    sent_place: Place,
    sent_place_at: Duration,
    sent_keys: MovementKeys,
    sent_keys_at: Duration,
    /// The player has been off the ground since the server was last told that they are on it.
    has_flown: bool,
}

/// What every report repeats.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub stamps: OwnStamps,
    pub stance: MotionCommand,
}

impl MovementReports {
    /// The server has put the player at `place`.
    pub fn new(now: Duration, place: Place) -> Self {
        let keys = MovementKeys::default();
        Self {
            latest: PlayerReport { place, is_on_ground: true, keys },
            latest_at: now,
            moved_at: now,
            sent_place: place,
            sent_place_at: now,
            sent_keys: keys,
            sent_keys_at: Duration::ZERO,
            has_flown: false,
        }
    }

    pub fn place(&self) -> Place {
        self.latest.place
    }

    /// When the server was last sent a position.
    pub fn sent_at(&self) -> Duration {
        self.sent_place_at
    }

    pub fn note(&mut self, now: Duration, report: PlayerReport) {
        if report.place != self.latest.place {
            self.moved_at = now;
        }
        self.has_flown |= !report.is_on_ground;
        (self.latest, self.latest_at) = (report, now);
    }

    pub fn tick(&mut self, now: Duration, is_at_portal: bool, context: Context, out: &mut Vec<ClientMessage>) {
        let PlayerReport { place, is_on_ground, keys } = self.latest;
        let is_idle = (keys.forward, keys.right, keys.turn_right) == (0, 0, 0) || now > self.latest_at + STALLED_AFTER;
        let keys = if is_idle { MovementKeys::default() } else { keys };
        let has_new_keys = keys != self.sent_keys && now >= self.sent_keys_at + KEYS_INTERVAL;
        if has_new_keys {
            let (location, contact) = (self.location(), self.contact());
            out.push(ClientMessage::MoveToState {
                keys: held(keys, context.stance),
                location,
                stamps: context.stamps,
                contact,
            });
            (self.sent_keys, self.sent_keys_at) = (keys, now);
        }
        let interval = if is_at_portal { PORTAL_INTERVAL } else { POSITION_INTERVAL };
        let has_stopped = (has_new_keys && is_idle) || now >= self.moved_at + STOPPED_AFTER;
        let is_due = now >= self.sent_place_at + interval || place.cell != self.sent_place.cell || has_stopped;
        // This follows the keys, since a server keeps from others a position that keys follow at once.
        if (is_due && place != self.sent_place) || (self.has_flown && is_on_ground) {
            self.send_position(now, context, out);
        }
    }

    /// Tells the server where the player is now, unless it knows.
    pub fn flush(&mut self, now: Duration, context: Context, out: &mut Vec<ClientMessage>) {
        if self.latest.place != self.sent_place {
            self.send_position(now, context, out);
        }
    }

    pub fn jump(&self, power: f32, velocity: Vec3, context: Context) -> ClientMessage {
        ClientMessage::Jump { power, velocity, location: self.location(), stamps: context.stamps }
    }

    fn send_position(&mut self, now: Duration, context: Context, out: &mut Vec<ClientMessage>) {
        let (location, contact) = (self.location(), self.contact());
        out.push(ClientMessage::AutonomousPosition { location, stamps: context.stamps, contact });
        (self.sent_place, self.sent_place_at, self.has_flown) = (self.latest.place, now, !self.latest.is_on_ground);
    }

    fn location(&self) -> Location {
        Location { position: self.latest.place.position(0.0), rotation: self.latest.place.heading.to_quat() }
    }

    fn contact(&self) -> Contact {
        if self.latest.is_on_ground { Contact::ON_GROUND } else { Contact::empty() }
    }
}

fn held(keys: MovementKeys, stance: MotionCommand) -> Keys {
    let gait = if keys.is_running { RUN } else { WALK };
    let command =
        |direction: i8, positive, negative| (direction != 0).then_some(if direction > 0 { positive } else { negative });
    let forward = command(keys.forward, MotionCommand::WALK_FORWARD, MotionCommand::WALK_BACKWARDS);
    let sideways = command(keys.right, MotionCommand::SIDESTEP_RIGHT, MotionCommand::SIDESTEP_LEFT);
    let turn = command(keys.turn_right, MotionCommand::TURN_RIGHT, MotionCommand::TURN_LEFT);
    Keys {
        gait: keys.is_running.then_some(RUN),
        stance: Some(stance).filter(|stance| *stance != MotionCommand::NON_COMBAT),
        forward,
        forward_gait: forward.and(Some(gait)),
        forward_speed: forward.and(Some(1.0)),
        sideways,
        sideways_gait: sideways.and(Some(gait)),
        sideways_speed: sideways.and(Some(1.0)),
        turn,
        turn_gait: turn.and(Some(gait)),
        turn_speed: turn.and(Some(1.0)),
        actions: Vec::new(),
    }
}
