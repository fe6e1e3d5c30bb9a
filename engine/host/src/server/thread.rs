//! The connection's thread, which owns the socket and the clock, and runs the transport and the session.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use landfall_archive::{BlockRequest, Build, Product, Request as BuildRequest, Source};
use landfall_jobs::{Background, BackgroundOptions, Priority, Ticket, telemetry};
use landfall_protocol::{ClientEnd, DATAGRAM_BYTES_MAX, DatIteration, End, Port, State, Statistics};
use landfall_space::BlockId;

use super::lobby::{CharacterChoice, Request};
use super::login::Login;
use super::session::{RelocationCount, Session};
use super::sight::Rooms;
use super::status::{Failure, Phase, Quality, ServerStatus, SharedStatus};
use crate::{Command, HostEvent};

const NAME: &str = "connection";
/// The longest that a command or a timer waits while no datagrams come.
const TICK: Duration = Duration::from_millis(5);
/// Each waits three seconds for an answer.
const ATTEMPTS_MAX: u32 = 4;
/// A server that says an account is in use also throws its other client off, so a second login succeeds.
const SECOND_LOGIN_WAIT: Duration = Duration::from_secs(5);
const LOSS_INTERVAL: Duration = Duration::from_secs(1);
/// The share of its counts that the measure of loss keeps from one interval to the next.
const LOSS_MEMORY: f32 = 0.9;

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
            meter: Meter::default(),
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
    meter: Meter,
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

/// The transport on a socket.
struct Link {
    socket: UdpSocket,
    /// The server's first port, and its second.
    addresses: [SocketAddr; 2],
    end: ClientEnd,
    /// Datagrams from any other address.
    strays: u64,
}

impl Link {
    fn open(server: SocketAddr, end: ClientEnd) -> io::Result<Self> {
        let ours = if server.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let socket = UdpSocket::bind((ours, 0))?;
        socket.set_read_timeout(Some(TICK))?;
        let second = SocketAddr::new(server.ip(), server.port().wrapping_add(1));
        Ok(Self { socket, addresses: [server, second], end, strays: 0 })
    }

    fn send(&mut self, now: Duration) {
        while let Some((port, datagram)) = self.end.poll_datagram(now) {
            // To the transport this is a lost datagram, which it sends again or gives up on in time.
            if let Err(error) = self.socket.send_to(&datagram, self.addresses[usize::from(port == Port::Second)]) {
                log::debug!("a datagram could not be sent: {error}");
            }
        }
    }

    /// Waits up to a tick for one datagram.
    fn receive(&mut self, started: Instant) {
        let mut buffer = [0; DATAGRAM_BYTES_MAX];
        match self.socket.recv_from(&mut buffer) {
            Ok((length, sender)) => match self.addresses.iter().position(|address| *address == sender) {
                Some(index) => {
                    self.end.receive(started.elapsed(), [Port::First, Port::Second][index], &buffer[..length])
                }
                None => self.strays += 1,
            },
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            // Windows reports here that an earlier datagram found the port closed, or that this one was too long.
            Err(error) => {
                log::debug!("a datagram could not be received: {error}");
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

/// Counts packets over all attempts, and judges the connection by the recent ones.
#[derive(Default)]
struct Meter {
    earlier_attempts: Statistics,
    attempt: Statistics,
    heard_at: Duration,
    /// The totals at the last measure of loss, and when that was.
    measured: (Statistics, Duration),
    recent_packets: f32,
    recent_repeats: f32,
    quality: Quality,
}

impl Meter {
    fn begin_attempt(&mut self, now: Duration) {
        (self.earlier_attempts, self.attempt, self.heard_at) = (self.total(), Statistics::default(), now);
    }

    fn measure(&mut self, now: Duration, link: &Link) {
        let mut counts = link.end.statistics();
        (counts.received, counts.dropped) = (counts.received + link.strays, counts.dropped + link.strays);
        let taken = |counts: Statistics| counts.received.saturating_sub(counts.dropped);
        if taken(counts) > taken(self.attempt) {
            self.heard_at = now;
        }
        self.attempt = counts;
        let (total, (before, measured_at)) = (self.total(), self.measured);
        if now >= measured_at + LOSS_INTERVAL {
            let packets = (total.sent + taken(total)).saturating_sub(before.sent + taken(before));
            let repeats = total.resent + total.requested - before.resent - before.requested;
            self.recent_packets = self.recent_packets * LOSS_MEMORY + packets as f32;
            self.recent_repeats = self.recent_repeats * LOSS_MEMORY + repeats as f32;
            self.measured = (total, now);
        }
        let loss = (self.recent_repeats / self.recent_packets.max(1.0)).min(1.0);
        self.quality = Quality { round_trip: link.end.round_trip(), silence: now.saturating_sub(self.heard_at), loss };
    }

    fn total(&self) -> Statistics {
        let (earlier, last) = (self.earlier_attempts, self.attempt);
        Statistics {
            sent: earlier.sent + last.sent,
            received: earlier.received + last.received,
            resent: earlier.resent + last.resent,
            requested: earlier.requested + last.requested,
            dropped: earlier.dropped + last.dropped,
            skipped: earlier.skipped + last.skipped,
        }
    }
}

/// Reads the rooms that the session wants, one landblock at a time. That can mean building it, so it is done in the
/// background, where it holds up neither the frame nor the acknowledgements.
struct RoomReader {
    source: Arc<dyn Source>,
    background: Background<Rooms>,
    reading: Option<(BlockId, Ticket)>,
}

impl RoomReader {
    fn new(source: Arc<dyn Source>) -> Self {
        let mut options = BackgroundOptions::new(1);
        options.capacity = 1;
        Self { source, background: Background::with_options(options), reading: None }
    }

    fn serve(&mut self, session: &mut Session) {
        if let Some((block, ticket)) = self.reading {
            let Some(rooms) = self.background.take(ticket) else { return };
            session.add_rooms(block, rooms.unwrap_or_default());
        }
        self.reading = session.wanted_rooms().and_then(|block| {
            let source = self.source.clone();
            let ticket = self.background.submit(Priority::default(), "read_rooms", block.raw().into(), move |cancel| {
                // Streaming meets the same failure, and reports it.
                match source.build(BuildRequest::Block(BlockRequest::near(block)), &|| cancel.is_cancelled()) {
                    Ok(Build { product: Product::Landblock { near: Some(near), .. }, .. }) => Rooms::from(&near.cells),
                    _ => Rooms::default(),
                }
            });
            Some((block, ticket.ok()?))
        });
    }
}
