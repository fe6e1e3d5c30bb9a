//! The host of a game on a server.
//!
//! ```text
//!   frame's thread          |  connection's thread
//!                           |
//!   ServerHost ---commands--|--> Session ---messages--> ClientEnd ---datagrams--> socket
//!              <--events----|---         <------------            <-------------
//!   ServerControl -requests-|-->    ^
//!                 <-status--|---    '--- which rooms see which, read from archives in the background
//! ```
//!
//! The frame only moves finished events out of a queue. The connection's thread goes on when no frames run, and a
//! [`Session`] holds no more events than it has room for: past that, it describes the world afresh instead.

mod character_sheet;
mod chat;
mod convert;
mod fight;
mod link;
mod lobby;
mod login;
mod movement_reports;
mod object;
mod objects;
mod outbox;
mod quality_meter;
mod room_reader;
mod session;
mod sight;
mod status;
#[cfg(test)]
mod tests;
mod thread;
mod world;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender, TrySendError};
use std::time::Duration;

use landfall_space::LiveId;

use crate::{Command, Host, HostEvent};
pub use chat::{ChatError, check_chat};
pub use lobby::{CharacterChoice, Request, Sex};
pub use login::{AddressError, Login, ServerAddress};
pub use session::{RelocationCount, Session};
pub use sight::Rooms;
use status::SharedStatus;
pub use status::{Character, Failure, Phase, Quality, Refusal, ServerStatus};
pub use thread::GameFiles;

/// The most events that one frame takes, and the most commands that wait for the connection's thread.
const QUEUE_LENGTH: usize = 1024;
/// A thread that is looking a name up cannot be interrupted, but has nobody to say goodbye to either.
const DISCONNECT_WAIT: Duration = Duration::from_secs(2);

/// The frame's end of a connection to a server. Dropping it disconnects.
pub struct ServerHost {
    commands: SyncSender<(RelocationCount, Command)>,
    /// Commands for which the queue had no room.
    waiting: VecDeque<(RelocationCount, Command)>,
    events: Receiver<HostEvent>,
    relocations: RelocationCount,
    control: ServerControl,
}

impl ServerHost {
    /// Starts to log in, and returns at once. With a `choice`, that character then enters the world.
    pub fn connect(login: &Login, choice: Option<CharacterChoice>, files: GameFiles) -> (Self, ServerControl) {
        let (commands, command_queue) = mpsc::sync_channel(QUEUE_LENGTH);
        let (event_queue, events) = mpsc::sync_channel(QUEUE_LENGTH);
        let (requests, request_queue) = mpsc::channel();
        let control = ServerControl { requests, status: Arc::default() };
        let queues = thread::Queues { commands: command_queue, requests: request_queue, events: event_queue };
        thread::spawn(login.clone(), choice, files, queues, &control.status);
        let (waiting, relocations) = (VecDeque::with_capacity(QUEUE_LENGTH), RelocationCount::default());
        (Self { commands, waiting, events, relocations, control: control.clone() }, control)
    }
}

impl Host for ServerHost {
    fn update(&mut self, _: Duration, commands: &[Command], events: &mut Vec<HostEvent>) {
        for command in commands {
            // Every frame reports the player's place, so only the last of several that wait is of use.
            if matches!((command, self.waiting.back()), (Command::Moved(_), Some((_, Command::Moved(_))))) {
                self.waiting.pop_back();
            }
            self.waiting.push_back((self.relocations, command.clone()));
        }
        while let Some(next) = self.waiting.pop_front() {
            if let Err(TrySendError::Full(next)) = self.commands.try_send(next) {
                self.waiting.push_front(next);
                break;
            }
        }
        events.extend(self.events.try_iter().take(QUEUE_LENGTH).inspect(|event| self.relocations.count(event)));
    }
}

impl Drop for ServerHost {
    fn drop(&mut self) {
        self.control.disconnect();
    }
}

/// What a front end needs of a connection outside the world. It works whether or not frames are running.
///
/// A request that does not suit the present [`Phase`] is ignored.
#[derive(Clone)]
pub struct ServerControl {
    requests: Sender<Request>,
    status: Arc<SharedStatus>,
}

impl ServerControl {
    /// The state of the connection a few milliseconds ago.
    pub fn status(&self) -> ServerStatus {
        self.status.get()
    }

    /// Waits until `is_reached`, or the connection is over, or `timeout` has passed. Returns the status then.
    pub fn wait_for(&self, timeout: Duration, is_reached: impl Fn(&ServerStatus) -> bool) -> ServerStatus {
        self.status.wait_for(timeout, |status| status.phase.is_over() || is_reached(status))
    }

    pub fn enter(&self, character: LiveId) {
        self.request(Request::Enter(character));
    }

    /// Adds a character to the account's list.
    pub fn create(&self, name: &str, sex: Sex) {
        self.request(Request::Create(name.to_owned(), sex));
    }

    /// Returns to the list of characters, which takes the server about six seconds.
    pub fn log_off(&self) {
        self.request(Request::LogOff);
    }

    /// Tells the server that we are leaving, and waits until that has been sent.
    pub fn disconnect(&self) {
        self.request(Request::Disconnect);
        self.wait_for(DISCONNECT_WAIT, |_| false);
    }

    fn request(&self, request: Request) {
        // If the thread has ended, the status says why.
        let _ = self.requests.send(request);
    }
}
