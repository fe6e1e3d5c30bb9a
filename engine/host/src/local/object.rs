//! One portal or creature, as the host keeps it.

use std::time::Duration;

use landfall_space::{BlockId, Heading, Health, LiveEvent, LiveId, LiveKind, Place, Position, Spawn};

use super::creature::{Behaviour, Pose};
use super::population::{Inhabitant, Role};
use crate::message::{HostEvent, STRIKE_RANGE};

/// Creatures farther from the player than this many metres stand still.
const ACTIVE_RANGE: f32 = 150.0;
/// In metres: the opening of a portal, and a few steps before it.
const PORTAL_RADIUS: f32 = 1.3;
const PORTAL_NEAR_RADIUS: f32 = 8.0;
/// How long a fallen creature lies, and how long it is then gone.
const CORPSE_TIME: Duration = Duration::from_secs(4);
const RESPAWN_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// The client does not know of it.
    Unknown,
    /// The client knows of it, but has yet to put it on a floor.
    Spawned,
    Standing,
    Fallen {
        until: Duration,
    },
    Gone {
        until: Duration,
    },
}

/// How close the player is to a portal. Only coming closer has an effect, so arriving inside one has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PortalProximity {
    Far,
    Near,
    Inside,
}

pub(super) struct Object {
    id: LiveId,
    inhabitant: Inhabitant,
    pub state: State,
    pose: Pose,
    health: u32,
    behaviour: Behaviour,
    proximity: PortalProximity,
}

impl Object {
    /// The item that it holds has the id after `id`.
    pub fn new(id: LiveId, inhabitant: Inhabitant) -> Self {
        Self {
            id,
            state: State::Unknown,
            pose: Pose { position: inhabitant.start, heading: inhabitant.heading },
            health: inhabitant.full_health(),
            behaviour: Behaviour::new(id.0),
            proximity: PortalProximity::Inside,
            inhabitant,
        }
    }

    pub fn block(&self) -> BlockId {
        self.pose.position.block()
    }

    pub fn spawn(&mut self, events: &mut Vec<HostEvent>) {
        let Inhabitant { name, model, role, .. } = self.inhabitant.clone();
        let (kind, holds) = match role {
            Role::Portal { .. } => (LiveKind::Portal, None),
            Role::Creature { holds, .. } => (LiveKind::Creature, holds),
        };
        let Pose { position, heading } = self.pose;
        let health = Health { left: self.health, full: self.inhabitant.full_health() };
        let object = Spawn { id: self.id, kind, name, model, position, heading, health };
        let item = holds.map(|(name, model)| Spawn {
            id: LiveId(self.id.0 + 1),
            kind: LiveKind::Item { holder: self.id },
            name,
            model,
            position,
            heading: Heading::NORTH,
            health: Health::default(),
        });
        events.extend([object].into_iter().chain(item).map(LiveEvent::Spawn).map(HostEvent::Object));
        self.state = State::Spawned;
    }

    pub fn despawn(&mut self, now: Duration, events: &mut Vec<HostEvent>) {
        self.state = State::Gone { until: now + RESPAWN_TIME };
        events.push(HostEvent::Object(LiveEvent::Despawn(self.id)));
    }

    /// Starts afresh, at its first place and with full health.
    pub fn reset(&mut self) {
        *self = Self::new(self.id, self.inhabitant.clone());
    }

    /// The client no longer knows of it.
    pub fn forget(&mut self) {
        if self.is_alive_on_client() {
            self.state = State::Unknown;
        }
    }

    fn is_alive_on_client(&self) -> bool {
        matches!(self.state, State::Spawned | State::Standing)
    }

    pub fn stand(&mut self, events: &mut Vec<HostEvent>) {
        self.state = State::Standing;
        events.push(HostEvent::Stand(self.id));
    }

    /// For a creature, does `seconds` more of whatever it is doing.
    pub fn act(&mut self, now: Duration, seconds: f32, player: Position, events: &mut Vec<HostEvent>) {
        let Role::Creature { home, range, .. } = self.inhabitant.role else { return };
        if self.pose.offset_to(player).length() >= ACTIVE_RANGE {
            return;
        }
        self.behaviour.decide(now, self.pose, home, range);
        let (heading, walk) = self.behaviour.advance(self.pose, player, seconds);
        let (id, position) = (self.id, self.pose.position);
        let turn =
            (heading != self.pose.heading).then_some(HostEvent::Object(LiveEvent::Move { id, position, heading }));
        events.extend(walk.map(|by| HostEvent::Walk { id, heading, by }).or(turn));
        self.pose.heading = heading;
    }

    /// Takes the client's word for where it has got to.
    pub fn move_to(&mut self, position: Position) {
        if std::mem::replace(&mut self.pose.position, position) == position {
            self.behaviour.avoid(self.pose.heading);
        }
    }

    pub fn strike(&mut self, now: Duration, from: Position, events: &mut Vec<HostEvent>) {
        if self.is_alive_on_client() && self.health > 0 && self.pose.offset_to(from).length() <= STRIKE_RANGE {
            self.health -= 1;
            self.behaviour.chase(now);
            events.push(HostEvent::Object(LiveEvent::Struck { id: self.id, health_left: self.health }));
            if self.health == 0 {
                self.state = State::Fallen { until: now + CORPSE_TIME };
            }
        }
    }

    /// For a portal, notes how close the player is, and says where it leads if the player has just walked in.
    pub fn check_portal(&mut self, player: Option<Position>, events: &mut Vec<HostEvent>) -> Option<Place> {
        let Role::Portal { to } = self.inhabitant.role else { return None };
        let Some(player) = player.filter(|_| self.state == State::Standing) else {
            self.proximity = PortalProximity::Inside;
            return None;
        };
        let proximity = match self.pose.offset_to(player) {
            // The opening is twice as tall as it is wide, for a player who jumps.
            offset if offset.with_z(offset.z / 2.0).length() < PORTAL_RADIUS => PortalProximity::Inside,
            offset if offset.length() < PORTAL_NEAR_RADIUS => PortalProximity::Near,
            _ => PortalProximity::Far,
        };
        let has_come_closer = std::mem::replace(&mut self.proximity, proximity) < proximity;
        if has_come_closer && proximity == PortalProximity::Near {
            events.push(HostEvent::PortalNear(to));
        }
        (has_come_closer && proximity == PortalProximity::Inside).then_some(to)
    }
}
