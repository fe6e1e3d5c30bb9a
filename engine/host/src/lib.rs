//! The host owns the game: it decides where the player goes and what lives in the world.
//!
//! ```text
//!          Command
//! client -----------> Connection -> Host
//!        <-----------
//!           HostEvent
//! ```
//!
//! Those two queues are all that the two share. So a host outlives the client's engine, and a player whose graphics
//! driver resets stays logged in.

mod local;
mod message;
mod server;

use std::collections::VecDeque;
use std::time::Duration;

pub use landfall_protocol::{DatIteration, LoginError, Password, Statistics as PacketCounts};
pub use landfall_space::{Abilities, MovementKeys, PlayerReport};
pub use local::{Body, Equipment, Inhabitant, LocalHost, Paces, Pastime, Population, Role, Territory, Wardrobe};
pub use message::{ChatKind, ChatLine, Command, Crowd, HostEvent, STRIKE_RANGE, Vital, Vitals};
pub use server::{
    AddressError, Character, CharacterChoice, ChatError, Failure, GameFiles, Login, Phase, Quality, Refusal,
    RelocationCount, Request, Rooms, ServerAddress, ServerControl, ServerHost, ServerStatus, Session, Sex, check_chat,
};

/// A message about every live object that a client can hold, so that the queues do not grow during play.
const QUEUE_EXPECTED: usize = 2048;

const CHAT_LINES_MAX: usize = 1000;

/// The authority over the game's state, such as a server or [`LocalHost`].
pub trait Host: Send {
    /// Obeys `commands` in order, and adds to `events` what has happened by `now`.
    fn update(&mut self, now: Duration, commands: &[Command], events: &mut Vec<HostEvent>);
}

/// A host, with the queues to and from it. It also keeps what the interface shows and the frame never reads.
pub struct Connection {
    host: Box<dyn Host>,
    commands: Vec<Command>,
    events: Vec<HostEvent>,
    vitals: Vitals,
    chat: VecDeque<ChatLine>,
    chat_count: u64,
}

impl Connection {
    pub fn new(host: impl Host + 'static) -> Self {
        Self {
            host: Box::new(host),
            commands: Vec::with_capacity(QUEUE_EXPECTED),
            events: Vec::with_capacity(QUEUE_EXPECTED),
            vitals: Vitals::default(),
            chat: VecDeque::with_capacity(CHAT_LINES_MAX),
            chat_count: 0,
        }
    }

    /// Queues a command. Its answer, if it has one, comes from a later [`receive`](Self::receive).
    pub fn send(&mut self, command: Command) {
        self.commands.push(command);
    }

    /// Hands the queued commands over, and returns the events since the last call, less those that are kept here.
    pub fn receive(&mut self, now: Duration) -> &[HostEvent] {
        self.events.clear();
        self.host.update(now, &self.commands, &mut self.events);
        self.commands.clear();
        self.events.retain(|event| {
            match event {
                HostEvent::Vitals(vitals) => self.vitals = *vitals,
                HostEvent::Chat(line) => {
                    if self.chat.len() == CHAT_LINES_MAX {
                        self.chat.pop_front();
                    }
                    self.chat.push_back(line.clone());
                    self.chat_count += 1;
                }
                _ => return true,
            }
            false
        });
        &self.events
    }

    pub fn vitals(&self) -> Vitals {
        self.vitals
    }

    /// The last thousand lines, oldest first.
    pub fn chat(&self) -> &VecDeque<ChatLine> {
        &self.chat
    }

    /// How many lines there have been in all.
    pub fn chat_count(&self) -> u64 {
        self.chat_count
    }
}
