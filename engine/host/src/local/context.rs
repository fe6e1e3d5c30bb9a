//! What an object can see and change while it acts.

use std::time::Duration;

use glam::Vec3;
use landfall_space::{LiveId, Movement, ObjectEvent, Position};

use super::body::IDS_PER_OBJECT;
use super::obstacles::Obstacles;
use super::player::Player;
use super::population::Inhabitant;
use crate::message::HostEvent;

pub(super) struct Context<'a> {
    /// The object that acts.
    pub id: LiveId,
    pub inhabitant: &'a Inhabitant,
    pub now: Duration,
    pub player: &'a mut Player,
    pub obstacles: &'a mut Obstacles,
    pub events: &'a mut Vec<HostEvent>,
}

impl Context<'_> {
    pub fn send(&mut self, event: ObjectEvent) {
        self.events.push(HostEvent::Live(self.id, event));
    }

    pub fn order(&mut self, movement: Movement) {
        self.send(ObjectEvent::Move(movement));
    }

    /// The number of its outfit, which no other object has.
    pub fn outfit(&self) -> u32 {
        self.id.0 / IDS_PER_OBJECT
    }

    pub fn after(&self, seconds: f32) -> Duration {
        self.now + Duration::from_secs_f32(seconds)
    }

    /// `None` while the player is out of reach of everything.
    pub fn offset_to_player(&self, from: Position) -> Option<Vec3> {
        self.player.position().map(|player| offset(from, player))
    }
}

pub(super) fn offset(from: Position, to: Position) -> Vec3 {
    to.relative_to(from.block()) - from.local
}
