//! The host of an offline game. It speaks as a server does, so the client cannot tell the two apart.
//!
//! Objects are grouped in areas, which come into the player's sight and leave it together. Only those in sight act, and
//! each says when it next will, so an update costs no more than what happens in it.

mod body;
mod character;
mod context;
mod crowd;
mod door;
mod object;
mod obstacles;
mod player;
mod population;
mod portal;
#[cfg(test)]
mod tests;
mod walker;
mod wardrobe;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use landfall_archive::Source;
use landfall_space::{BlockId, LiveId, ObjectEvent, Place};

use crate::Host;
use crate::message::{ChatKind, ChatLine, Command, Crowd, HostEvent, STRIKE_RANGE};
use body::IDS_PER_OBJECT;
use context::Context;
use object::{Behaviour, Object};
use obstacles::Obstacles;
use player::{Player, Presence};
pub use population::{Body, Equipment, Inhabitant, Paces, Pastime, Population, Role, Territory};
use portal::Portal;
pub use wardrobe::Wardrobe;

/// The login is answered this many updates late. A server takes a moment too, and the client must cope with that.
const LOGIN_DELAY: u32 = 2;
/// How long the client keeps an object that has left the player's sight.
const FORGET_TIME: Duration = Duration::from_secs(25);
const FIRST_ID: u32 = 0x8000_0000;

/// The objects of one landblock that are outdoors, or those that are indoors, or the crowd.
struct Area {
    block: BlockId,
    /// It is in sight from this many landblocks away.
    sight_range: u32,
    objects: Range<usize>,
    state: AreaState,
}

#[derive(Clone, Copy, PartialEq)]
enum AreaState {
    /// The client does not know of its objects.
    Unknown,
    /// The player is teleporting to where it is in sight. Its objects exist, so that the reveal can wait for them.
    Awaited,
    InSight,
    OutOfSight {
        forgotten_at: Duration,
    },
}

/// Gives live objects their ids, and decides what they do.
pub struct LocalHost {
    now: Duration,
    player: Player,
    obstacles: Obstacles,
    /// In order of area.
    objects: Vec<Object>,
    /// The crowd's is the last.
    areas: Vec<Area>,
    /// When the next area is forgotten.
    next_forgetting: Option<Duration>,
    /// Who acts when, earliest first. An entry that differs from its object's `acts_at` has been replaced.
    agenda: BinaryHeap<Reverse<(Duration, usize)>>,
    /// The portals that are in sight.
    portals: Vec<usize>,
}

fn id_of(index: usize) -> LiveId {
    LiveId(FIRST_ID + IDS_PER_OBJECT * index as u32)
}

impl LocalHost {
    /// The id of the player's own body.
    pub const PLAYER: LiveId = player::PLAYER;

    /// The player logs in at `start`, and rises there after a death. `source` tells the host where the walls are.
    pub fn new(population: &Population, start: Place, source: Arc<dyn Source>) -> Self {
        let area_of = |inhabitant: &Inhabitant| (inhabitant.start.block(), inhabitant.start.cell.is_indoors());
        let mut inhabitants = population.inhabitants.clone();
        inhabitants.sort_by_key(area_of);
        let (mut areas, mut end) = (Vec::new(), 0);
        for members in inhabitants.chunk_by(|a, b| area_of(a) == area_of(b)) {
            let ((block, is_indoors), objects) = (area_of(&members[0]), end..end + members.len());
            end = objects.end;
            // Dungeons of neighbouring landblocks can share coordinates, so rooms are in sight only from their own.
            areas.push(Area { block, sight_range: u32::from(!is_indoors), objects, state: AreaState::Unknown });
        }
        areas.push(Area { block: start.cell.block(), sight_range: 0, objects: end..end, state: AreaState::Unknown });
        Self {
            now: Duration::ZERO,
            player: Player::new(population, start),
            obstacles: Obstacles::new(source),
            objects: inhabitants.into_iter().enumerate().map(|(index, each)| Object::new(id_of(index), each)).collect(),
            areas,
            next_forgetting: None,
            agenda: BinaryHeap::new(),
            portals: Vec::new(),
        }
    }

    fn obey(&mut self, command: &Command, events: &mut Vec<HostEvent>) {
        match *command {
            Command::EnterWorld => {
                self.player.presence = Presence::LoggingIn { updates_left: LOGIN_DELAY };
                self.areas.iter_mut().for_each(|area| area.state = AreaState::Unknown);
                self.objects.iter_mut().for_each(|object| object.acts_at = None);
            }
            Command::Teleport(to) if !self.player.is_logged_in() => self.player.place = to,
            _ if !self.player.is_logged_in() => {}
            Command::Teleport(to) => self.teleport(to, events),
            Command::Arrived => {
                self.player.presence = Presence::Playing;
                self.update_sight(events);
            }
            Command::Moved(report) if self.player.presence == Presence::Playing => {
                if std::mem::replace(&mut self.player.place, report.place).cell.block() != report.place.cell.block() {
                    self.update_sight(events);
                }
                self.enter_portals(events);
            }
            Command::Jump { power, .. } => self.player.jump(power, events),
            Command::Select(Some(id)) => {
                if let Some((Behaviour::Character(character), mut context)) =
                    self.index_of(id).map(|index| self.object(index, events))
                {
                    character.report_health(&mut context);
                }
            }
            Command::Attack(id) => self.attack(id, events),
            Command::Use(id) => self.use_object(id, events),
            Command::Say(ref text) => self.player.say(text, events),
            Command::Crowd(crowd) => self.replace_crowd(crowd, events),
            Command::Moved(_) | Command::Select(None) => {}
        }
    }

    /// `None` unless it is in sight.
    fn index_of(&self, id: LiveId) -> Option<usize> {
        let index = (id.0.checked_sub(FIRST_ID)? / IDS_PER_OBJECT) as usize;
        let area = self.areas.get(self.areas.partition_point(|area| area.objects.end <= index))?;
        (id_of(index) == id && area.state == AreaState::InSight).then_some(index)
    }

    fn object<'a>(&'a mut self, index: usize, events: &'a mut Vec<HostEvent>) -> (&'a mut Behaviour, Context<'a>) {
        let Self { now, player, obstacles, objects, .. } = self;
        let Object { inhabitant, behaviour, .. } = &mut objects[index];
        (behaviour, Context { id: id_of(index), inhabitant, now: *now, player, obstacles, events })
    }

    /// With `None`, whatever time the object had stands.
    fn schedule(&mut self, index: usize, time: Option<Duration>) {
        if let Some(time) = time {
            // An object acts at most once in an update.
            let time = time.max(self.now + Duration::from_nanos(1));
            self.objects[index].acts_at = Some(time);
            self.agenda.push(Reverse((time, index)));
        }
    }

    /// The object, if the player can strike or use it from where they are. If it is too far, they are told.
    fn within_reach(&mut self, id: LiveId, events: &mut Vec<HostEvent>) -> Option<usize> {
        let index = self.index_of(id)?;
        let (behaviour, mut context) = self.object(index, events);
        let position = behaviour.position(&mut context);
        if context.offset_to_player(position)?.length() > STRIKE_RANGE {
            let text = format!("{} is too far away.", context.inhabitant.name);
            events.push(ChatLine::from_host(ChatKind::System, text));
            return None;
        }
        Some(index)
    }

    fn attack(&mut self, id: LiveId, events: &mut Vec<HostEvent>) {
        let Some(index) = self.within_reach(id, events) else { return };
        if let (Behaviour::Character(creature), mut context) = self.object(index, events)
            && creature.can_be_struck(&context)
        {
            context.player.swing(context.now, context.events);
            let next = creature.take_blow(&mut context);
            self.schedule(index, next);
        }
    }

    fn use_object(&mut self, id: LiveId, events: &mut Vec<HostEvent>) {
        let Some(index) = self.within_reach(id, events) else { return };
        let next = match self.object(index, events) {
            (&mut Behaviour::Portal(Portal { to, .. }), _) => return self.teleport(to, events),
            (Behaviour::Door(door), mut context) => door.toggle(&mut context),
            (Behaviour::Character(character), mut context) => character.answer(&mut context),
        };
        self.schedule(index, next);
    }

    fn teleport(&mut self, to: Place, events: &mut Vec<HostEvent>) {
        self.player.teleport(to, self.now, events);
        self.update_sight(events);
    }

    /// Teleports a player who has just walked into a portal.
    fn enter_portals(&mut self, events: &mut Vec<HostEvent>) {
        let entered = (0..self.portals.len()).find_map(|row| match self.object(self.portals[row], events) {
            (Behaviour::Portal(portal), mut context) => portal.is_entered(&mut context).then_some(portal.to),
            _ => None,
        });
        if let Some(to) = entered {
            self.teleport(to, events);
        }
    }

    fn replace_crowd(&mut self, crowd: Crowd, events: &mut Vec<HostEvent>) {
        let last = self.areas.len() - 1;
        self.set_state(last, AreaState::Unknown, events);
        let (first, place) = (self.areas[last].objects.start, self.player.place);
        let members = crowd.members(self.player.body.as_deref(), place, &mut self.obstacles);
        self.objects.truncate(first);
        self.objects.extend((first..).zip(members).map(|(index, member)| Object::new(id_of(index), member)));
        self.agenda.retain(|&Reverse((_, index))| index < first);
        self.areas[last] = Area {
            block: place.cell.block(),
            sight_range: if place.cell.is_indoors() { 0 } else { crowd.reach() + 1 },
            objects: first..self.objects.len(),
            state: AreaState::Unknown,
        };
        self.update_sight(events);
    }

    /// Call it when the player changes landblock, begins or ends a teleport, or when an area is to be forgotten.
    fn update_sight(&mut self, events: &mut Vec<HostEvent>) {
        let (here, now) = (self.player.place.cell.block(), self.now);
        for number in 0..self.areas.len() {
            let area = &self.areas[number];
            let state = match (area.block.distance(here) <= area.sight_range, area.state) {
                (true, _) if self.player.presence == Presence::Playing => AreaState::InSight,
                (true, _) => AreaState::Awaited,
                (false, AreaState::Awaited | AreaState::InSight) => {
                    AreaState::OutOfSight { forgotten_at: now + FORGET_TIME }
                }
                (false, AreaState::OutOfSight { forgotten_at }) if now >= forgotten_at => AreaState::Unknown,
                (false, state) => state,
            };
            self.set_state(number, state, events);
        }
        let deadlines = self.areas.iter().filter_map(|area| match area.state {
            AreaState::OutOfSight { forgotten_at } => Some(forgotten_at),
            _ => None,
        });
        self.next_forgetting = deadlines.min();

        let in_sight = self.areas.iter().filter(|area| area.state == AreaState::InSight);
        let objects = in_sight.clone().flat_map(|area| area.objects.clone());
        self.portals.clear();
        self.portals.extend(objects.filter(|&index| matches!(self.objects[index].behaviour, Behaviour::Portal(_))));
        self.obstacles.retain(|block| in_sight.clone().any(|area| area.block.distance(block) <= area.sight_range));
    }

    fn set_state(&mut self, area: usize, state: AreaState, events: &mut Vec<HostEvent>) {
        let before = std::mem::replace(&mut self.areas[area].state, state);
        for index in self.areas[area].objects.clone().take_while(|_| state != before) {
            if before == AreaState::Unknown {
                let (behaviour, mut context) = self.object(index, events);
                behaviour.create(&mut context);
            } else if state == AreaState::Unknown {
                events.push(HostEvent::Live(id_of(index), ObjectEvent::Destroy));
            }
            self.objects[index].acts_at = None;
            if state == AreaState::InSight {
                let first_act = self.objects[index].behaviour.wake(self.now);
                self.schedule(index, first_act);
            }
        }
    }

    fn run_agenda(&mut self, events: &mut Vec<HostEvent>) {
        while let Some(&Reverse((time, index))) = self.agenda.peek().filter(|entry| entry.0.0 <= self.now) {
            self.agenda.pop();
            if self.objects[index].acts_at.take_if(|acts_at| *acts_at == time).is_some() {
                let (behaviour, mut context) = self.object(index, events);
                let next = behaviour.act(&mut context);
                self.schedule(index, next);
            }
        }
    }
}

impl Host for LocalHost {
    fn update(&mut self, now: Duration, commands: &[Command], events: &mut Vec<HostEvent>) {
        self.now = now;
        self.obstacles.set_time(now);
        commands.iter().for_each(|command| self.obey(command, events));
        match &mut self.player.presence {
            Presence::NoClient => return,
            Presence::LoggingIn { updates_left: 0 } => {
                self.player.teleport(self.player.place, now, events);
                self.player.describe(events);
                self.update_sight(events);
            }
            Presence::LoggingIn { updates_left } => return *updates_left -= 1,
            Presence::Teleporting | Presence::Playing => {}
        }
        if let Some(home) = self.player.update(now, events) {
            self.teleport(home, events);
        }
        if self.next_forgetting.is_some_and(|deadline| now >= deadline) {
            self.update_sight(events);
        }
        self.run_agenda(events);
    }
}
