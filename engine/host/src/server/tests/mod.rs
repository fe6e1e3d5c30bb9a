//! A session between a scripted server and a client that only remembers what it is told.

mod lobby;
mod objects;
mod player;

use std::collections::BTreeMap;
use std::time::Duration;

use glam::{Quat, Vec3};
use landfall_protocol::{self as protocol, ClientMessage, Location, PositionUpdate, ServerMessage, Stamp};
use landfall_space::{CellId, Heading, LiveId, NewObject, ObjectEvent, Place, Position};

use super::{CharacterChoice, RelocationCount, Session};
use crate::{Command, HostEvent, MovementKeys, PlayerReport};

const PLAYER: LiveId = LiveId(0x5000_0001);
const TOWN: u32 = 0xA9B4_0001;
const FAR_AWAY: u32 = 0x1020_0001;

struct Game {
    session: Session,
    now: Duration,
    seen: RelocationCount,
    objects: BTreeMap<LiveId, NewObject>,
}

impl Game {
    /// At the list of characters, which has "+Ann", or on the way from there if there is a `choice`.
    fn logged_in(choice: Option<CharacterChoice>) -> Self {
        let mut game = Self::connecting(choice);
        let characters = vec![protocol::Character { id: PLAYER, name: "+Ann".into(), is_being_deleted: false }];
        let list = protocol::CharacterList { characters, slots: 2, account: "ann".into(), ..Default::default() };
        game.hear([ServerMessage::DddEnd, ServerMessage::CharacterList(list)]);
        game
    }

    fn connecting(choice: Option<CharacterChoice>) -> Self {
        let (session, now) = (Session::new(choice, Vec::new()), Duration::from_secs(1));
        Self { session, now, seen: RelocationCount::default(), objects: BTreeMap::new() }
    }

    /// The player stands in `cell`, and nothing is left to take.
    fn in_world(cell: u32) -> Self {
        let mut game = Self::logged_in(Some(CharacterChoice::default()));
        game.hear([ServerMessage::EnterReady, ServerMessage::PlayerCreate { player: PLAYER }, create(PLAYER.0, cell)]);
        game.give(Command::EnterWorld);
        game.events();
        assert_eq!(game.give(Command::Arrived).last(), Some(&ClientMessage::LoginComplete));
        game
    }

    fn hear(&mut self, messages: impl IntoIterator<Item = ServerMessage>) {
        messages.into_iter().for_each(|message| self.session.receive(self.now, message));
    }

    /// Returns all that has been sent since the last such call.
    fn give(&mut self, command: Command) -> Vec<ClientMessage> {
        self.session.command(self.now, self.seen, command);
        self.wait(0.0)
    }

    /// Lets time pass in ticks, and returns all that has been sent since the last such call.
    fn wait(&mut self, seconds: f32) -> Vec<ClientMessage> {
        self.session.tick(self.now);
        for _ in 0..(seconds * 20.0).round() as u32 {
            self.now += Duration::from_millis(50);
            self.session.tick(self.now);
        }
        self.session.take_messages().collect()
    }

    fn events(&mut self) -> Vec<HostEvent> {
        let mut events = Vec::new();
        self.session.take_events(&mut events);
        for event in &events {
            self.seen.count(event);
            match event {
                HostEvent::Live(id, ObjectEvent::Create(object)) => _ = self.objects.insert(*id, (**object).clone()),
                HostEvent::Live(id, ObjectEvent::Destroy) => _ = self.objects.remove(id),
                _ => {}
            }
        }
        events
    }

    /// The objects that the client has, without the player.
    fn shown(&mut self) -> Vec<u32> {
        self.events();
        self.objects.keys().filter(|id| **id != PLAYER).map(|id| id.0).collect()
    }

    fn stand_in(&mut self, cell: u32) -> Vec<ClientMessage> {
        self.give(Command::Moved(PlayerReport {
            place: place(cell),
            is_on_ground: true,
            keys: MovementKeys::default(),
        }))
    }
}

/// A spot in the first outdoor cell of a landblock, or in a room.
fn place(cell: u32) -> Place {
    Place::new(location(cell).position, Heading::NORTH)
}

fn location(cell: u32) -> Location {
    Location { position: Position { cell: CellId(cell), local: Vec3::splat(10.0) }, rotation: Quat::IDENTITY }
}

fn create_with(id: u32, change: impl FnOnce(&mut protocol::Object)) -> ServerMessage {
    let mut object = protocol::Object { id: LiveId(id), ..Default::default() };
    change(&mut object);
    ServerMessage::CreateObject(Box::new(object))
}

fn create(id: u32, cell: u32) -> ServerMessage {
    create_with(id, |object| object.physics.location = Some(location(cell)))
}

fn put(id: u32, cell: u32, [position, teleport, force]: [u16; 3]) -> ServerMessage {
    let (position, teleport, force) = (Stamp(position), Stamp(teleport), Stamp(force));
    let update = PositionUpdate { location: location(cell), position, teleport, force, ..Default::default() };
    ServerMessage::UpdatePosition { object: LiveId(id), update }
}

fn teleport(cell: u32, stamp: u16) -> [ServerMessage; 2] {
    [ServerMessage::PlayerTeleport { teleport: Stamp(stamp) }, put(PLAYER.0, cell, [stamp, stamp, 0])]
}
