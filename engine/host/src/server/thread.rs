//! The connection's thread, which owns the socket and the clock, and runs the transport and the session.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use landfall_archive::Source;
use landfall_jobs::telemetry;
use landfall_protocol::{ClientEnd, DatIteration, End, State};

use super::link::{Link, TICK};
use super::lobby::{CharacterChoice, Request};
use super::login::Login;
use super::quality_meter::QualityMeter;
use super::room_reader::RoomReader;
use super::session::{RelocationCount, Session};
use super::status::{Failure, Phase, ServerStatus, SharedStatus};
use crate::{Command, HostEvent};

const NAME: &str = "connection";
/// Each waits three seconds for an answer.
const ATTEMPTS_MAX: u32 = 4;
/// A server that says an account is in use also throws its other client off, so a second login succeeds.
const SECOND_LOGIN_WAIT: Duration = Duration::from_secs(5);

/// The player's DAT files.
pub struct GameFiles {
    /// For the rooms, which decide what the server counts as in sight.
    pub source: Arc<dyn Source>,
    /// The server compares these with its own.
    pub versions: Vec<DatIteration>,
}

pub(super) struct Queues {
    pub commands: Receiver<(RelocationCount, Command)>,
    pub requests: Receiver<Request>,
    pub events: SyncSender<HostEvent>,
}

pub(super) fn spawn(
    login: Login,
    choice: Option<CharacterChoice>,
    files: GameFiles,
    queues: Queues,
    status: &Arc<SharedStatus>,
) {
    let ending = FailUnlessOver(status.clone());
    let spawned = thread::Builder::new().name(NAME.into()).spawn(move || {
        telemetry::name_thread(NAME);
        let mut connection = Connection {
            session: Session::new(choice, files.versions),
            rooms: RoomReader::new(files.source),
            login,
            queues,
            undelivered: VecDeque::new(),
            status: &ending.0,
            started: Instant::now(),
            meter: QualityMeter::default(),
        };
        connection.run();
    });
    if let Err(error) = spawned {
        status.change(|status| status.phase = Phase::Failed(Failure::System(error.to_string())));
    }
}

/// If the thread panics, nobody waits for it for ever.
struct FailUnlessOver(Arc<SharedStatus>);

impl Drop for FailUnlessOver {
    fn drop(&mut self) {
        self.0.change(|status| {
            if !status.phase.is_over() {
                status.phase = Phase::Failed(Failure::System("its thread has stopped".into()));
            }
        });
    }
}

struct Connection<'a> {
    login: Login,
    session: Session,
    rooms: RoomReader,
    queues: Queues,
    /// Events that the session has given out, and for which the queue has had no room.
    undelivered: VecDeque<HostEvent>,
    status: &'a SharedStatus,
    started: Instant,
    meter: QualityMeter,
}

impl Connection<'_> {
    fn run(&mut self) {
        match self.login.server.resolve() {
            Ok(address) => {
                self.connect(address);
                if self.session.phase() == Phase::Failed(Failure::AccountInUse) {
                    log::info!("The account is in use, so Landfall tries once more in {SECOND_LOGIN_WAIT:?}.");
                    self.session.log_in_again();
                    self.pause(SECOND_LOGIN_WAIT);
                    self.connect(address);
                }
            }
            Err(error) => {
                self.session.fail(Failure::NotFound { server: self.login.server.clone(), cause: error.to_string() });
            }
        }
        // Only now, so that whoever waits for the end knows that the last datagram has been sent.
        self.publish();
    }

    /// Returns when the session is over.
    fn connect(&mut self, address: SocketAddr) {
        for _ in 0..ATTEMPTS_MAX {
            self.obey_client();
            if self.session.phase().is_over() {
                return;
            }
            // A server discards a half-made connection if the login is repeated, so each attempt has a new socket.
            match Link::open(address, ClientEnd::new(self.login.credentials.clone(), self.now())) {
                Ok(link) => self.serve(link),
                Err(error) => self.session.fail(Failure::System(error.to_string())),
            }
        }
        self.session.fail(Failure::NoAnswer(self.login.server.clone()));
    }

    /// Returns when the session is over, or if the server has not answered.
    fn serve(&mut self, mut link: Link) {
        self.meter.begin_attempt(self.now());
        loop {
            link.send(self.now());
            link.receive(self.started);
            let now = self.now();
            while let Some(message) = link.end.poll_message() {
                self.session.receive(now, message);
            }
            match link.end.state() {
                State::Connecting => {}
                State::Connected => self.session.connected(now),
                State::Ended(End::NoAnswer) => return,
                State::Ended(cause) => self.session.fail(Failure::Lost { server: self.login.server.clone(), cause }),
            }
            link.end.server_time(now).into_iter().for_each(|seconds| self.session.set_world_time(seconds));
            self.obey_client();
            self.rooms.serve(&mut self.session);
            self.session.tick(now);
            self.session.take_messages().for_each(|message| link.end.send(message));
            self.deliver();
            self.meter.measure(now, &link);
            if self.session.phase().is_over() {
                // What the player said last goes first.
                link.send(now);
                link.end.disconnect();
                link.send(now);
                return self.meter.measure(now, &link);
            }
            self.publish();
        }
    }

    fn pause(&mut self, time: Duration) {
        let until = self.now() + time;
        while self.now() < until && !self.session.phase().is_over() {
            thread::sleep(TICK);
            self.obey_client();
        }
    }

    fn obey_client(&mut self) {
        // Taken first and obeyed last, so that a request to log off never overtakes a command from before it.
        let (now, requests) = (self.now(), Vec::from_iter(self.queues.requests.try_iter()));
        self.queues.commands.try_iter().for_each(|(seen, command)| self.session.command(now, seen, command));
        requests.into_iter().for_each(|request| self.session.request(now, request));
    }

    fn deliver(&mut self) {
        // While the client is behind, events stay in the session, which bounds them.
        if self.undelivered.is_empty() {
            self.session.take_events(&mut self.undelivered);
        }
        while let Some(event) = self.undelivered.pop_front() {
            if let Err(TrySendError::Full(event)) = self.queues.events.try_send(event) {
                return self.undelivered.push_front(event);
            }
        }
    }

    fn publish(&self) {
        let latest = ServerStatus { quality: self.meter.quality, packets: self.meter.total(), ..self.session.status() };
        self.status.change(|status| *status = latest);
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }
}
