//! The server's two sockets, behind a network that misbehaves as a seed decides.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use fastrand::Rng;
use landfall_protocol::{DATAGRAM_BYTES_MAX, Packet, Port};

/// What happens to datagrams, in each direction. Chances are from 0 to 1.
#[derive(Clone, Copy)]
pub struct Network {
    pub seed: u64,
    pub loss: f32,
    pub duplication: f32,
    /// Of every datagram.
    pub delay: Duration,
    /// The chance that a datagram is held back for up to `extra_delay`, so that others overtake it.
    pub reordering: f32,
    pub extra_delay: Duration,
}

impl Network {
    pub const PERFECT: Self = Self {
        seed: 0,
        loss: 0.0,
        duplication: 0.0,
        delay: Duration::ZERO,
        reordering: 0.0,
        extra_delay: Duration::ZERO,
    };

    /// Loses a tenth of the datagrams, and delays, repeats and reorders others.
    pub fn lossy(seed: u64) -> Self {
        let (delay, extra_delay) = (Duration::from_millis(15), Duration::from_millis(200));
        Self { seed, loss: 0.1, duplication: 0.05, delay, reordering: 0.1, extra_delay }
    }
}

#[derive(Clone)]
struct InFlight {
    arrives_at: Duration,
    is_incoming: bool,
    port: Port,
    client: SocketAddr,
    datagram: Vec<u8>,
}

pub(super) struct Sockets {
    sockets: [UdpSocket; 2],
    network: Network,
    rng: Rng,
    in_flight: Vec<InFlight>,
}

impl Sockets {
    pub fn bind(network: Network) -> Self {
        let bind = |port| UdpSocket::bind((Ipv4Addr::LOCALHOST, port));
        let two_in_a_row = || {
            let first = bind(0).expect("loopback has a free port");
            let second = bind(first.local_addr().ok()?.port().checked_add(1)?).ok()?;
            Some([first, second])
        };
        let sockets = (0..100).find_map(|_| two_in_a_row()).expect("loopback has two free ports in a row");
        sockets.iter().for_each(|socket| socket.set_nonblocking(true).unwrap());
        Self { sockets, network, rng: Rng::with_seed(network.seed), in_flight: Vec::new() }
    }

    pub fn address(&self) -> SocketAddr {
        self.sockets[0].local_addr().unwrap()
    }

    pub fn send(&mut self, now: Duration, port: Port, client: SocketAddr, datagram: Vec<u8>) {
        self.launch(InFlight { arrives_at: now, is_incoming: false, port, client, datagram });
    }

    /// Bypasses the network's faults. A datagram that the system refuses is just one more that is lost.
    pub fn send_now(&self, port: Port, client: SocketAddr, datagram: &[u8]) {
        self.sockets[port as usize].send_to(datagram, client).ok();
    }

    /// Sends what is due to leave, and returns what is due to arrive.
    pub fn exchange(&mut self, now: Duration) -> Vec<(Port, SocketAddr, Vec<u8>)> {
        let mut buffer = [0; DATAGRAM_BYTES_MAX];
        for port in [Port::First, Port::Second] {
            while let Ok((len, client)) = self.sockets[port as usize].recv_from(&mut buffer) {
                let datagram = buffer[..len].to_vec();
                self.launch(InFlight { arrives_at: now, is_incoming: true, port, client, datagram });
            }
        }
        let due = self.in_flight.extract_if(.., |it| it.arrives_at <= now);
        let (incoming, outgoing): (Vec<_>, Vec<_>) = due.partition(|it| it.is_incoming);
        outgoing.iter().for_each(|it| self.send_now(it.port, it.client, &it.datagram));
        incoming.into_iter().map(|it| (it.port, it.client, it.datagram)).collect()
    }

    fn launch(&mut self, sent: InFlight) {
        // The first two packets are never sent again. A client has few tries, so losing them would fail tests by chance.
        let packet = Packet::decode(&sent.datagram);
        if packet.is_some_and(|(packet, _)| packet.login.is_some() || packet.connect_request.is_some()) {
            return self.in_flight.push(sent);
        }
        let Network { loss, duplication, delay, reordering, extra_delay, .. } = self.network;
        let copies = if self.rng.f32() < loss { 0 } else { 1 + u8::from(self.rng.f32() < duplication) };
        for _ in 0..copies {
            let extra = if self.rng.f32() < reordering { extra_delay.mul_f32(self.rng.f32()) } else { Duration::ZERO };
            self.in_flight.push(InFlight { arrives_at: sent.arrives_at + delay + extra, ..sent.clone() });
        }
    }
}
