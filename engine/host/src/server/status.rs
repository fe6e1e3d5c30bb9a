//! How a connection stands, and why it failed, in words for the player.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use landfall_protocol::{End, Statistics};
use landfall_space::LiveId;

use super::login::ServerAddress;

/// Its texts come from the server, so escape them wherever they are shown.
#[derive(Clone, Debug, Default)]
pub struct ServerStatus {
    pub phase: Phase,
    pub server_name: Arc<str>,
    /// At login, the one that was played last is first.
    pub characters: Arc<[Character]>,
    /// How many characters the account may have.
    pub slots: u32,
    /// The name of the one that is entering the world, or is in it.
    pub character: Option<Arc<str>>,
    /// Why the latest request came to nothing.
    pub refusal: Option<Refusal>,
    pub quality: Quality,
    pub packets: Statistics,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Connecting,
    /// The server compares the DAT files' versions with its own, and lists the characters.
    CheckingFiles,
    Choosing,
    Creating,
    Entering,
    InWorld,
    LoggingOff,
    /// The player has disconnected.
    Closed,
    Failed(Failure),
}

impl Phase {
    pub fn is_over(&self) -> bool {
        matches!(self, Self::Closed | Self::Failed(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Character {
    pub id: LiveId,
    pub name: Arc<str>,
    pub is_being_deleted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quality {
    pub round_trip: Option<Duration>,
    /// Since the last packet. Over two seconds is unusual.
    pub silence: Duration,
    /// The share of recent packets that had to be sent again, in either direction.
    pub loss: f32,
}

/// Why a connection is over. A server's `reason` continues the sentence, and may be empty.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the server {server} cannot be found: {cause}")]
    NotFound { server: ServerAddress, cause: String },
    #[error("the connection cannot be opened: {0}")]
    System(String),
    #[error(
        "the server {0} does not answer. Check its name and port, that it is running, and that no firewall blocks UDP"
    )]
    NoAnswer(ServerAddress),
    #[error("the connection to {server} is lost: {cause}")]
    Lost { server: ServerAddress, cause: End },
    #[error("the server is connected, but has not {0}")]
    Stalled(&'static str),
    #[error("the server has put the character in a place that is not on the map")]
    OffTheMap,
    #[error("the server teleports the character without end")]
    EndlessTeleports,
    #[error("the server closed the connection{reason}")]
    Booted { reason: String },
    #[error("the server refused your game files{reason}. Landfall never patches them: use those that the server names")]
    FilesRefused { reason: String },
    #[error(
        "your game files are older than the server's. Landfall never patches them: use those that the server names"
    )]
    FilesOlder,
    #[error("this account is banned for another {}{reason}", humantime::format_duration(*left))]
    Banned { left: Duration, reason: String },
    #[error("this account is already in use. If it has just been disconnected, try again in a minute")]
    AccountInUse,
    #[error("someone else has logged in to this account")]
    AccountTakenOver,
    #[error("the server has no such account, and does not make new ones")]
    NoAccount,
    #[error("the server does not accept this account name")]
    BadAccount,
    #[error("the server is full or closed, or has too many connections from your address")]
    Full,
    #[error("the server is shutting down")]
    ShuttingDown,
    #[error("the server could not save the character")]
    NotSaved,
}

/// Why a character was not made, or cannot enter. The connection goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the account has no character named {name}{}", the_others(.others))]
    NoSuchCharacter { name: String, others: Vec<Arc<str>> },
    #[error("the account has no characters. If it should have, check its name: servers make an account for a new name")]
    NoCharacters,
    #[error("the account has no room for another character")]
    NoSlot,
    #[error("a character's name needs 1 to 32 characters, all of them ASCII")]
    NameUnreadable,
    #[error("that name is taken")]
    NameTaken,
    #[error("the server does not allow that name")]
    NameForbidden,
    #[error("the server does not allow the heritage, attributes or skills that Landfall gives a new character")]
    ChoicesRefused,
    #[error("the server could not make the character (error {0})")]
    NotCreated(u32),
    #[error("the server has not answered the request for a new character")]
    NoAnswer,
    #[error("that character is still in the world. Try again in ten seconds")]
    StillInWorld,
    #[error("the server is full or closed")]
    Full,
    #[error("that character cannot enter the world: it may be being deleted (error {0})")]
    CannotEnter(u32),
    #[error("the server has logged the character off")]
    LoggedOff,
}

fn the_others(names: &[Arc<str>]) -> String {
    if names.is_empty() { ", nor any other".into() } else { format!("; it has {}", names.join(", ")) }
}

/// Written by the connection's thread, and read by any other.
#[derive(Default)]
pub(super) struct SharedStatus {
    status: Mutex<ServerStatus>,
    changed: Condvar,
}

impl SharedStatus {
    pub fn get(&self) -> ServerStatus {
        self.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut ServerStatus)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    pub fn wait_for(&self, timeout: Duration, is_reached: impl Fn(&ServerStatus) -> bool) -> ServerStatus {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |status| !is_reached(status));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    fn lock(&self) -> MutexGuard<'_, ServerStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
