//! The host of an offline game.

use std::time::Duration;

use landfall_space::{BlockId, Heading, ModelId, Place, Position};
use landfall_world::{Health, HostEvent, LiveId, LiveKind, Spawn, World};

use super::atlas::{Inhabitant, Role};
use super::creature::{Mind, Stance};
use super::{Atlas, Command, Host};

/// A server takes a moment to say where the player is, and the client must cope with not knowing.
const LOGIN_POLLS: u32 = 3;
/// Far more than a player or a route sends in one frame.
const COMMANDS_EXPECTED: usize = 64;
/// Creatures farther from the player than this many metres stand still.
const ACTIVE_RANGE: f32 = 150.0;
/// In metres: the opening of a portal, and a few steps before it.
const PORTAL_RADIUS: f32 = 1.3;
const PORTAL_NEAR_RADIUS: f32 = 8.0;
/// How long a fallen creature lies, and how long it is then away.
const LIES_FOR: Duration = Duration::from_secs(4);
const AWAY_FOR: Duration = Duration::from_secs(20);
/// After a stall, creatures do not leap.
const STEP_MAX: Duration = Duration::from_millis(100);

const PLAYER: LiveId = LiveId(0x5000_0001);
/// Inhabitant `n` is this plus `2n`, and what it holds is one more.
const FIRST_INHABITANT: u32 = 0x8000_0000;

#[derive(Clone, Copy)]
enum Session {
    LoggingIn { polls_left: u32, at: Place },
    Playing { destination: BlockId },
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    /// The client does not know of it.
    Unknown,
    /// The client knows of it, but it has yet to be stood on a floor.
    Announced,
    Standing,
    Fallen {
        until: Duration,
    },
    Away {
        until: Duration,
    },
}

/// How close the player is to a portal. Only coming closer has an effect, so arriving inside one has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Far,
    Near,
    Inside,
}

struct Tenant {
    id: LiveId,
    is: Inhabitant,
    life: Life,
    stance: Stance,
    health: u32,
    mind: Mind,
    closeness: Closeness,
}

/// Owns the identities of live objects, and decides what they do.
pub struct LocalHost {
    session: Session,
    player_model: Option<ModelId>,
    tenants: Vec<Tenant>,
    commands: Vec<Command>,
    last_poll: Duration,
}

/// In metres.
const STRIKE_RANGE: f32 = 30.0;

impl LocalHost {
    /// The player logs in at `start`, or else where the atlas says.
    pub fn new(atlas: &Atlas, start: Option<Place>) -> Self {
        let ids = (FIRST_INHABITANT..).step_by(2).map(LiveId);
        Self {
            session: Session::LoggingIn { polls_left: LOGIN_POLLS, at: start.unwrap_or(atlas.login()) },
            player_model: atlas.player_model,
            tenants: ids.zip(&atlas.inhabitants).map(|(id, inhabitant)| Tenant::new(id, inhabitant.clone())).collect(),
            commands: Vec::with_capacity(COMMANDS_EXPECTED),
            last_poll: Duration::ZERO,
        }
    }

    fn teleport(&mut self, to: Place, events: &mut Vec<HostEvent>) {
        self.session = Session::Playing { destination: to.cell.block() };
        events.push(HostEvent::Teleport(to));
    }

    fn log_in(&mut self, at: Place, events: &mut Vec<HostEvent>) {
        self.teleport(at, events);
        events.extend(self.player_model.map(|model| {
            let (kind, name, health) = (LiveKind::Player, "You".into(), Health::default());
            HostEvent::Spawn(Spawn {
                id: PLAYER,
                kind,
                name,
                model,
                position: at.position(0.0),
                heading: at.heading,
                health,
            })
        }));
    }

    fn tenant(&mut self, id: LiveId) -> Option<&mut Tenant> {
        self.tenants.iter_mut().find(|tenant| tenant.id == id)
    }
}

impl Host for LocalHost {
    fn strike_range(&self) -> f32 {
        STRIKE_RANGE
    }

    fn send(&mut self, command: Command) {
        self.commands.push(command);
    }

    fn poll(&mut self, now: Duration, world: &World, mut player: Option<Position>, events: &mut Vec<HostEvent>) {
        let seconds = now.saturating_sub(std::mem::replace(&mut self.last_poll, now)).min(STEP_MAX).as_secs_f32();
        match &mut self.session {
            &mut Session::LoggingIn { polls_left: 0, at } => self.log_in(at, events),
            Session::LoggingIn { polls_left, .. } => return *polls_left -= 1,
            Session::Playing { .. } => {}
        }
        for index in 0..self.commands.len() {
            match self.commands[index] {
                Command::Teleport(to) => {
                    self.teleport(to, events);
                    player = None;
                }
                Command::Attack(id) => {
                    if let (Some(tenant), Some(from)) = (self.tenant(id), player) {
                        tenant.strike(now, from, events);
                    }
                }
                Command::Forget(id) => self.tenant(id).into_iter().for_each(Tenant::forget),
            }
        }
        self.commands.clear();

        let is_ready = |block| world.buckets.has_near(block);
        // A portal outlives its block for a while, and a dungeon next door may share its coordinates.
        let watch =
            |tenant: &mut Tenant| tenant.watch(player.filter(|_| is_ready(tenant.stance.position.block())), events);
        if let Some(to) = self.tenants.iter_mut().find_map(watch) {
            self.teleport(to, events);
            player = None;
        }
        let Session::Playing { destination } = self.session else { return };

        // Finding a floor is a search, so one is found in each frame.
        let mut floors_left = 1;
        for tenant in &mut self.tenants {
            let block = tenant.stance.position.block();
            match tenant.life {
                // What lives at the destination is announced at once, so that the reveal can wait for its model.
                Life::Unknown if is_ready(block) || (player.is_none() && block == destination) => {
                    tenant.announce(events)
                }
                Life::Announced if is_ready(block) && floors_left > 0 => {
                    floors_left -= 1;
                    tenant.stand(world, events);
                }
                Life::Standing if is_ready(block) => {
                    player.into_iter().for_each(|player| tenant.wander(now, seconds, world, player, events));
                }
                Life::Fallen { until } if now >= until => {
                    tenant.life = Life::Away { until: now + AWAY_FOR };
                    events.push(HostEvent::Despawn(tenant.id));
                }
                Life::Away { until } if now >= until => *tenant = Tenant::new(tenant.id, tenant.is.clone()),
                _ => {}
            }
        }
    }
}

impl Tenant {
    fn new(id: LiveId, is: Inhabitant) -> Self {
        let (stance, health) = (Stance { position: is.start, heading: is.heading }, is.full_health());
        Self { id, is, life: Life::Unknown, stance, health, mind: Mind::new(id.0), closeness: Closeness::Inside }
    }

    fn announce(&mut self, events: &mut Vec<HostEvent>) {
        let Stance { position, heading } = self.stance;
        let (kind, holds) = match &self.is.role {
            Role::Portal { .. } => (LiveKind::Portal, None),
            Role::Creature { holds, .. } => (LiveKind::Creature, holds.clone()),
        };
        let (name, health) = (self.is.name.clone(), Health { left: self.health, full: self.is.full_health() });
        events.push(HostEvent::Spawn(Spawn {
            id: self.id,
            kind,
            name,
            model: self.is.model,
            position,
            heading,
            health,
        }));
        events.extend(holds.map(|(name, model)| {
            let (id, kind, health) = (LiveId(self.id.0 + 1), LiveKind::Item { holder: self.id }, Health::default());
            HostEvent::Spawn(Spawn { id, kind, name, model, position, heading: Heading::NORTH, health })
        }));
        self.life = Life::Announced;
    }

    fn forget(&mut self) {
        if matches!(self.life, Life::Announced | Life::Standing) {
            self.life = Life::Unknown;
        }
    }

    fn stand(&mut self, world: &World, events: &mut Vec<HostEvent>) {
        let position = world.stand(Place::new(self.stance.position, self.stance.heading));
        self.life = Life::Standing;
        self.assume(Stance { position: position.unwrap_or(self.stance.position), ..self.stance }, events);
    }

    fn wander(&mut self, now: Duration, seconds: f32, world: &World, player: Position, events: &mut Vec<HostEvent>) {
        if let Role::Creature { home, range, .. } = self.is.role
            && self.stance.offset_to(player).length() < ACTIVE_RANGE
        {
            self.mind.decide(now, self.stance, home, range);
            let stance = self.mind.act(world, self.stance, player, seconds);
            self.assume(stance, events);
        }
    }

    fn assume(&mut self, stance: Stance, events: &mut Vec<HostEvent>) {
        if std::mem::replace(&mut self.stance, stance) != stance {
            events.push(HostEvent::Move { id: self.id, position: stance.position, heading: stance.heading });
        }
    }

    fn strike(&mut self, now: Duration, from: Position, events: &mut Vec<HostEvent>) {
        let is_in_reach = self.stance.offset_to(from).length() <= STRIKE_RANGE;
        if matches!(self.life, Life::Announced | Life::Standing) && self.health > 0 && is_in_reach {
            self.health -= 1;
            self.mind.provoke(now);
            events.push(HostEvent::Struck { id: self.id, health_left: self.health });
            if self.health == 0 {
                self.life = Life::Fallen { until: now + LIES_FOR };
            }
        }
    }

    /// For a portal, notes how close the player is, and says where it leads if the player has just walked in.
    fn watch(&mut self, player: Option<Position>, events: &mut Vec<HostEvent>) -> Option<Place> {
        let Role::Portal { to } = self.is.role else { return None };
        let closeness = match player.filter(|_| self.life == Life::Standing).map(|at| self.stance.offset_to(at)) {
            None => Closeness::Inside,
            // The opening is twice as tall as it is wide, for a player who jumps.
            Some(offset) if offset.with_z(offset.z / 2.0).length() < PORTAL_RADIUS => Closeness::Inside,
            Some(offset) if offset.length() < PORTAL_NEAR_RADIUS => Closeness::Near,
            Some(_) => Closeness::Far,
        };
        let has_come_closer = std::mem::replace(&mut self.closeness, closeness) < closeness;
        match closeness {
            Closeness::Inside if has_come_closer && player.is_some() && self.life == Life::Standing => return Some(to),
            Closeness::Near if has_come_closer => events.push(HostEvent::PortalNear(to)),
            _ => {}
        }
        None
    }
}
