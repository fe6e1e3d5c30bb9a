//! A game on a server, as a state machine with no socket, thread or clock.

use std::time::Duration;

use landfall_protocol::{ClientMessage, DatIteration, ServerMessage};
use landfall_space::BlockId;

use super::chat::Chat;
use super::lobby::{CharacterChoice, Lobby, Request};
use super::sight::Rooms;
use super::status::{Failure, Phase, ServerStatus};
use super::world::World;
use crate::{Command, HostEvent};

/// In seconds. Between these the client's sky keeps its own time.
const WORLD_TIME_INTERVAL: f64 = 10.0;

/// How many teleports and corrections there have been among some events.
///
/// Events and commands cross in their queues. Each command carries this count, so that a position in the old place, or
/// an arrival at the destination before last, is known for what it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RelocationCount(u64);

impl RelocationCount {
    pub fn count(&mut self, event: &HostEvent) {
        self.0 += u64::from(matches!(event, HostEvent::Teleport(_) | HostEvent::Correction(_)));
    }
}

/// Takes a server's messages and a client's commands, and gives messages for the one and events for the other.
///
/// All that it holds is bounded, however long the events are left. Every `now` is from one clock that never pauses.
pub struct Session {
    lobby: Lobby,
    world: World,
    chat: Chat,
    outgoing: Vec<ClientMessage>,
    /// No events are given out before the first [`Command::EnterWorld`].
    has_client: bool,
    relocations: RelocationCount,
    world_time: Option<f64>,
    given_world_time: Option<f64>,
}

impl Session {
    /// `versions` are those of the player's DAT files.
    pub fn new(choice: Option<CharacterChoice>, versions: Vec<DatIteration>) -> Self {
        Self {
            lobby: Lobby::new(choice, versions),
            world: World::default(),
            chat: Chat::default(),
            outgoing: Vec::new(),
            has_client: false,
            relocations: RelocationCount::default(),
            world_time: None,
            given_world_time: None,
        }
    }

    pub fn phase(&self) -> Phase {
        self.lobby.phase()
    }

    /// All but the quality and the packets, which are the transport's.
    pub fn status(&self) -> ServerStatus {
        self.lobby.status()
    }

    /// The transport's handshake is over.
    pub fn connected(&mut self, now: Duration) {
        self.lobby.connected(now);
    }

    /// Takes back a failure of the login, for an attempt on a new connection.
    pub fn log_in_again(&mut self) {
        self.lobby.log_in_again();
    }

    /// Ends the session, unless it has ended already.
    pub fn fail(&mut self, failure: Failure) {
        self.lobby.fail(failure);
    }

    pub fn receive(&mut self, now: Duration, message: ServerMessage) {
        if self.phase().is_over() {
            return;
        }
        let had_world = self.lobby.has_world();
        match self.lobby.receive(now, message, &mut self.outgoing) {
            Some(message) if had_world => {
                self.chat.receive(&message);
                match self.world.receive(now, message) {
                    Ok(()) if self.world.has_player() => self.lobby.placed(now),
                    Ok(()) => {}
                    Err(failure) => self.fail(failure),
                }
            }
            // After a failure the world stays, so that the last picture is whole.
            None if had_world && !self.lobby.has_world() && !self.phase().is_over() => self.world.clear(),
            _ => {}
        }
    }

    pub fn request(&mut self, now: Duration, request: Request) {
        self.lobby.request(now, request, &mut self.outgoing);
    }

    /// `seen` counts the events that the client had applied when it gave the command.
    pub fn command(&mut self, now: Duration, seen: RelocationCount, command: Command) {
        match command {
            Command::EnterWorld => {
                (self.has_client, self.given_world_time) = (true, None);
                self.world.start_again();
            }
            // A character that is logging off may still be in a portal, which it has to leave.
            Command::Arrived if self.lobby.has_world() => self.obey(now, seen, command),
            _ if self.phase() != Phase::InWorld => {}
            Command::Say(typed) => self.outgoing.extend(self.chat.say(&typed)),
            _ => self.obey(now, seen, command),
        }
    }

    /// Runs the timers. Call it many times a second, and after each batch of commands.
    pub fn tick(&mut self, now: Duration) {
        self.lobby.tick(now, &mut self.outgoing);
        if self.phase() == Phase::InWorld {
            self.world.tick(now, &mut self.outgoing);
        }
    }

    /// The server's clock, in seconds.
    pub fn set_world_time(&mut self, seconds: f64) {
        self.world_time = Some(seconds);
    }

    /// A landblock whose rooms are needed, to know what is in sight.
    pub fn wanted_rooms(&self) -> Option<BlockId> {
        self.world.objects.sight.wanted()
    }

    pub fn add_rooms(&mut self, block: BlockId, rooms: Rooms) {
        self.world.objects.sight.add_rooms(block, rooms);
    }

    /// The messages for the server since the last call.
    pub fn take_messages(&mut self) -> impl Iterator<Item = ClientMessage> {
        self.outgoing.drain(..)
    }

    /// Adds the events for the client since the last call. It must apply all of them, in order.
    pub fn take_events(&mut self, events: &mut impl Extend<HostEvent>) {
        if !self.has_client {
            return;
        }
        events.extend(self.world.take_relocation().inspect(|event| self.relocations.count(event)));
        let is_due = |time: &f64| self.given_world_time.is_none_or(|given| (time - given).abs() >= WORLD_TIME_INTERVAL);
        if let Some(time) = self.world_time.filter(is_due) {
            self.given_world_time = Some(time);
            events.extend([HostEvent::WorldTime(time)]);
        }
        self.world.take_events(events);
        self.chat.take_events(events);
    }

    fn obey(&mut self, now: Duration, seen: RelocationCount, command: Command) {
        let is_current = seen == self.relocations && !self.world.has_untaken_relocation();
        self.world.obey(now, command, is_current, &mut self.outgoing);
    }
}
