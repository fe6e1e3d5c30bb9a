//! The client's end of a connection.
//!
//! ```text
//! client                                    server
//!   |--- login request --> first port -------->|   once
//!   |<-- cookie and seeds -- first port -------|   or, for a wrong version, a refusal
//!   |--- cookie ---------> second port ------->|   repeated until answered
//!   |<-- keyed packets ----- second port ------|   or a refusal, from the first port
//!   |--- keyed packets --> first port -------->|
//! ```

use std::time::Duration;

use crate::login::Login;
use crate::message::{ClientMessage, ServerMessage};
use crate::transport::{Channel, End, FIRST_FROM_CLIENT, FIRST_FROM_SERVER, Packet, Port, State, Statistics};

const ANSWER_WAIT: Duration = Duration::from_secs(3);
/// A server ignores the cookie until it has checked the password.
const COOKIE_INTERVAL: Duration = Duration::from_millis(200);
/// Each of these packets acknowledges, measures the round trip, and lets the server notice a loss.
const ECHO_INTERVAL: Duration = Duration::from_secs(1);
/// In a burst the ack is sent sooner, after this many packets, so that the server need not keep or hold back more.
const UNACKNOWLEDGED_MAX: u32 = 100;
/// A server sends something every two seconds. It also gives up on a handshake after this long.
const SILENCE_MAX: Duration = Duration::from_secs(15);
/// A disconnection is not acknowledged, and if none arrives the account stays in use for a minute.
const DISCONNECT_COPIES: u8 = 3;

/// The client's end of a connection. Every `now` is from one monotonic clock that never pauses.
pub struct ClientEnd {
    phase: Phase,
    channel: Channel,
    started_at: Duration,
    action_count: u32,
    round_trip: Option<Duration>,
    /// The world's clock when ours was zero.
    server_epoch: Option<f64>,
    disconnects_due: u8,
}

enum Phase {
    Starting(Login),
    AwaitingCookie,
    Confirming { cookie: u64, due_at: Duration },
    Connected { echo_due_at: Duration, acknowledged: u32 },
    Ended(End),
}

impl ClientEnd {
    pub fn new(login: Login, now: Duration) -> Self {
        Self {
            phase: Phase::Starting(login),
            channel: Channel::new(FIRST_FROM_CLIENT, FIRST_FROM_SERVER, now),
            started_at: now,
            action_count: 0,
            round_trip: None,
            server_epoch: None,
            disconnects_due: 0,
        }
    }

    /// A refusal is a message, which can come in any state. So collect the messages before acting on an end.
    pub fn state(&self) -> State {
        match self.phase {
            Phase::Starting(_) | Phase::AwaitingCookie | Phase::Confirming { .. } => State::Connecting,
            Phase::Connected { .. } => State::Connected,
            Phase::Ended(end) => State::Ended(end),
        }
    }

    pub fn statistics(&self) -> Statistics {
        self.channel.statistics
    }

    /// The latest that was measured, which is at least once a second.
    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trip
    }

    /// The world's clock, in seconds.
    pub fn server_time(&self, now: Duration) -> Option<f64> {
        self.server_epoch.map(|epoch| epoch + now.as_secs_f64())
    }

    /// Queues a message. It leaves once the connection is made.
    pub fn send(&mut self, message: ClientMessage) {
        let queue = message.queue();
        self.channel.queue_message(&message.encode(&mut self.action_count), queue);
    }

    /// Ends the connection, if it has not ended. The last datagrams tell the server so, and queued messages are lost.
    pub fn disconnect(&mut self) {
        // Only a server that has answered knows of us.
        if self.server_epoch.is_some() {
            self.disconnects_due = DISCONNECT_COPIES;
        }
        if !matches!(self.phase, Phase::Ended(_)) {
            self.phase = Phase::Ended(End::Disconnected);
        }
    }

    /// The server's next message. Those that are unknown or too short are skipped.
    pub fn poll_message(&mut self) -> Option<ServerMessage> {
        self.channel.next_message(ServerMessage::decode)
    }

    /// Takes a datagram from one of the server's ports. The caller drops those from anywhere else.
    pub fn receive(&mut self, now: Duration, port: Port, datagram: &[u8]) {
        let is_taken = Packet::decode(datagram).is_some_and(|(packet, key)| self.take(now, port, packet, key));
        self.channel.statistics.received += 1;
        self.channel.statistics.dropped += u64::from(!is_taken);
    }

    fn take(&mut self, now: Duration, port: Port, mut packet: Packet, key: u32) -> bool {
        match (&self.phase, packet.connect_request) {
            (Phase::AwaitingCookie, Some(request)) if !packet.is_keyed => {
                self.channel.start(request.client_id as u16, request.client_seed, request.server_seed);
                self.server_epoch = Some(request.server_time - now.as_secs_f64());
                self.phase = Phase::Confirming { cookie: request.cookie, due_at: now };
                return true;
            }
            // A wrong version is refused before any seeds are sent, so this key cannot be checked.
            (Phase::AwaitingCookie, None) if packet.sequence == 0 && !packet.fragments.is_empty() => {
                self.channel.join(&mut packet);
                self.phase = Phase::Ended(End::Disconnected);
                return true;
            }
            (Phase::Confirming { .. } | Phase::Connected { .. }, None) => {}
            _ => return false,
        }
        if !self.channel.receive(now, &mut packet, key) {
            return false;
        }
        if port == Port::Second && matches!(self.phase, Phase::Confirming { .. }) {
            self.phase = Phase::Connected { echo_due_at: now, acknowledged: 0 };
        }
        if let Some(time) = packet.time_sync.filter(|_| !packet.is_resent) {
            self.server_epoch = Some(time - now.as_secs_f64());
        }
        if let Some((sent_at, _)) = packet.echo_response.filter(|_| !packet.is_resent) {
            let sent_at = Duration::try_from_secs_f32(sent_at).unwrap_or(Duration::MAX);
            self.round_trip = self.age(now).checked_sub(sent_at).or(self.round_trip);
        }
        true
    }

    /// The next datagram to send. This also runs the timers, so call it until it returns `None`, many times a second.
    pub fn poll_datagram(&mut self, now: Duration) -> Option<(Port, Vec<u8>)> {
        if let Some(end) = self.failure(now) {
            self.phase = Phase::Ended(end);
        }
        let (age, channel) = (self.age(now), &mut self.channel);
        let datagram = match &mut self.phase {
            Phase::Starting(login) => {
                let packet = Packet { login: Some(login.clone().into()), ..Packet::default() };
                (self.phase, self.started_at) = (Phase::AwaitingCookie, now);
                channel.send_plain(packet)
            }
            Phase::AwaitingCookie => return None,
            Phase::Confirming { cookie, due_at } if now >= *due_at => {
                *due_at = now + COOKIE_INTERVAL;
                let packet = Packet { sequence: 1, connect_response: Some(*cookie), ..Packet::default() };
                return Some((Port::Second, channel.send_plain(packet)));
            }
            // Only a refusal can be missing now.
            Phase::Confirming { .. } => channel.poll_request(now)?,
            // The ack is never bare: one that overtook a lost packet would take its place in the server's buffer.
            Phase::Connected { echo_due_at, acknowledged }
                if (now >= *echo_due_at || channel.ack() >= *acknowledged + UNACKNOWLEDGED_MAX)
                    && channel.has_room() =>
            {
                (*echo_due_at, *acknowledged) = (now + ECHO_INTERVAL, channel.ack());
                let (ack, echo_request) = (Some(channel.ack()), Some(age.as_secs_f32()));
                channel.send_keyed(now, Packet { ack, echo_request, ..Packet::default() })
            }
            Phase::Connected { .. } => channel.poll_request(now).or_else(|| channel.poll_data(now))?,
            Phase::Ended(_) => {
                self.disconnects_due = self.disconnects_due.checked_sub(1)?;
                channel.send_plain(Packet { is_disconnect: true, ..Packet::default() })
            }
        };
        Some((Port::First, datagram))
    }

    fn failure(&self, now: Duration) -> Option<End> {
        match self.phase {
            Phase::Starting(_) | Phase::Ended(_) => None,
            Phase::AwaitingCookie => (self.age(now) > ANSWER_WAIT).then_some(End::NoAnswer),
            Phase::Confirming { .. } if self.age(now) > SILENCE_MAX => Some(End::Silent),
            Phase::Connected { .. } if now > self.channel.heard_at + SILENCE_MAX => Some(End::Silent),
            Phase::Confirming { .. } | Phase::Connected { .. } => self.channel.failure(now),
        }
    }

    fn age(&self, now: Duration) -> Duration {
        now.saturating_sub(self.started_at)
    }
}
