//! The server's end of a connection. The client's module has a diagram of the handshake.

use std::time::Duration;

use landfall_space::LiveId;

use crate::message::{ClientMessage, ServerMessage};
use crate::transport::{Channel, ConnectRequest, End, FIRST_FROM_CLIENT, FIRST_FROM_SERVER, Packet, Port};
use crate::transport::{State, Statistics, cut};

/// What a server writes as its own id.
const SERVER_ID: u16 = 0xB;
/// The queue of the interface's messages.
const QUEUE: u16 = 9;

const ACK_INTERVAL: Duration = Duration::from_secs(1);
const TIME_SYNC_INTERVAL: Duration = Duration::from_secs(20);
const HANDSHAKE_MAX: Duration = Duration::from_secs(15);
const SILENCE_MAX: Duration = Duration::from_secs(60);
/// After a refusal, for how long the client can ask for it again.
const LINGER: Duration = Duration::from_secs(5);

/// The server's end of a connection, made when a [`LoginRequest`](crate::LoginRequest) has come.
pub struct ServerEnd {
    phase: Phase,
    channel: Channel,
    request: ConnectRequest,
    is_request_sent: bool,
    started_at: Duration,
    ack_due_at: Duration,
    /// The latest that is still to be answered.
    echo: Option<f32>,
    player: LiveId,
    event_count: u32,
}

#[derive(Clone, Copy)]
enum Phase {
    AwaitingCookie,
    Connected { time_sync_due_at: Duration },
    Refusing { port: Port, until: Duration },
    Ended(End),
}

impl ServerEnd {
    /// The cookie and the seeds of `request` should be random.
    pub fn new(request: ConnectRequest, now: Duration) -> Self {
        let mut channel = Channel::new(FIRST_FROM_SERVER, FIRST_FROM_CLIENT, now);
        channel.start(SERVER_ID, request.server_seed, request.client_seed);
        Self {
            phase: Phase::AwaitingCookie,
            channel,
            request,
            is_request_sent: false,
            started_at: now,
            ack_due_at: now + ACK_INTERVAL,
            echo: None,
            player: LiveId(0),
            event_count: 0,
        }
    }

    /// The only datagram that a client of the wrong version gets, from the first port. It needs no connection.
    pub fn refuse_version(refusal: ServerMessage) -> Vec<u8> {
        let fragments = cut(&refusal.encode(LiveId(0), &mut 0), FIRST_FROM_SERVER, QUEUE).collect();
        Packet { is_keyed: true, id: SERVER_ID, fragments, ..Packet::default() }.encode(1)
    }

    pub fn state(&self) -> State {
        match self.phase {
            Phase::AwaitingCookie | Phase::Refusing { port: Port::First, .. } => State::Connecting,
            Phase::Connected { .. } | Phase::Refusing { port: Port::Second, .. } => State::Connected,
            Phase::Ended(end) => State::Ended(end),
        }
    }

    pub fn statistics(&self) -> Statistics {
        self.channel.statistics
    }

    /// Queues a message. It leaves once the connection is made.
    pub fn send(&mut self, message: ServerMessage) {
        if let ServerMessage::PlayerCreate { player } = message {
            self.player = player;
        }
        let bytes = message.encode(self.player, &mut self.event_count);
        self.send_bytes(&bytes);
    }

    /// Queues a message that [`ServerMessage`] has no name for. An empty one takes a number but is never sent, so the
    /// client waits for it for ever.
    pub fn send_bytes(&mut self, message: &[u8]) {
        self.channel.queue_message(message, QUEUE);
    }

    /// Sends a last message, during the handshake or later, and ends the connection a few seconds afterwards.
    pub fn refuse(&mut self, now: Duration, refusal: ServerMessage) {
        let port = match self.phase {
            Phase::AwaitingCookie => Port::First,
            Phase::Connected { .. } => Port::Second,
            Phase::Refusing { .. } | Phase::Ended(_) => return,
        };
        self.send(refusal);
        self.phase = Phase::Refusing { port, until: now + LINGER };
    }

    /// The client's next message. Those that are unknown or too short are skipped, and so is all after a refusal.
    pub fn poll_message(&mut self) -> Option<ClientMessage> {
        match self.phase {
            Phase::Refusing { .. } => None,
            _ => self.channel.next_message(ClientMessage::decode),
        }
    }

    /// Takes a datagram from the client's address, which came to `port`.
    pub fn receive(&mut self, now: Duration, port: Port, datagram: &[u8]) {
        let is_taken = Packet::decode(datagram).is_some_and(|(packet, key)| self.take(now, port, packet, key));
        self.channel.statistics.received += 1;
        self.channel.statistics.dropped += u64::from(!is_taken);
    }

    fn take(&mut self, now: Duration, port: Port, mut packet: Packet, key: u32) -> bool {
        match (self.phase, port) {
            (Phase::AwaitingCookie, Port::Second) if packet.connect_response == Some(self.request.cookie) => {
                self.phase = Phase::Connected { time_sync_due_at: now };
            }
            (Phase::Ended(_), _) | (_, Port::Second) => return false,
            _ if u32::from(packet.id) != self.request.client_id => return false,
            _ if packet.is_disconnect && !packet.is_keyed => self.phase = Phase::Ended(End::Disconnected),
            (Phase::Connected { .. } | Phase::Refusing { .. }, _) if self.channel.receive(now, &mut packet, key) => {
                self.echo = packet.echo_request.or(self.echo);
            }
            _ => return false,
        }
        true
    }

    /// The next datagram, and the port to send it from. This also runs the timers, so call it until it returns `None`.
    pub fn poll_datagram(&mut self, now: Duration) -> Option<(Port, Vec<u8>)> {
        if let Some(end) = self.failure(now) {
            self.phase = Phase::Ended(end);
        }
        let channel = &mut self.channel;
        if !std::mem::replace(&mut self.is_request_sent, true) {
            let packet = Packet { connect_request: Some(self.request), ..Packet::default() };
            return Some((Port::First, channel.send_plain(packet)));
        }
        let time = self.request.server_time + now.saturating_sub(self.started_at).as_secs_f64();
        let port = match &mut self.phase {
            Phase::AwaitingCookie | Phase::Ended(_) => return None,
            Phase::Connected { time_sync_due_at } if now >= *time_sync_due_at && channel.has_room() => {
                *time_sync_due_at = now + TIME_SYNC_INTERVAL;
                let packet = Packet { time_sync: Some(time), ..Packet::default() };
                return Some((Port::Second, channel.send_keyed(now, packet)));
            }
            Phase::Connected { .. } => Port::Second,
            Phase::Refusing { port, .. } => *port,
        };
        let datagram = if let Some(echo) = self.echo.take_if(|_| channel.has_room()) {
            channel.send_keyed(now, Packet { echo_response: Some((echo, time as f32 - echo)), ..Packet::default() })
        } else if now >= self.ack_due_at {
            self.ack_due_at = now + ACK_INTERVAL;
            channel.send_unnumbered(Packet { ack: Some(channel.ack()), ..Packet::default() })
        } else {
            channel.poll_request(now).or_else(|| channel.poll_data(now))?
        };
        Some((port, datagram))
    }

    fn failure(&self, now: Duration) -> Option<End> {
        match self.phase {
            Phase::AwaitingCookie => (now > self.started_at + HANDSHAKE_MAX).then_some(End::Silent),
            Phase::Connected { .. } if now > self.channel.heard_at + SILENCE_MAX => Some(End::Silent),
            Phase::Connected { .. } => self.channel.failure(now),
            Phase::Refusing { until, .. } => (now > until).then_some(End::Disconnected),
            Phase::Ended(_) => None,
        }
    }
}
