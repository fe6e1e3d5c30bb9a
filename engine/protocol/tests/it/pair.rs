//! A client and a server on a simulated network, with a simulated clock.

use std::time::Duration;

use fastrand::Rng;
use landfall_protocol::*;

pub const TICK: Duration = Duration::from_millis(20);
pub const REQUEST: ConnectRequest =
    ConnectRequest { server_time: 1000.0, cookie: 0xC00C1E, client_id: 3, server_seed: 11, client_seed: 12 };

pub fn new_client() -> ClientEnd {
    ClientEnd::new(Login::new("ann", Password::new("secret".into())).unwrap(), Duration::ZERO)
}

pub fn text(text: impl ToString) -> ServerMessage {
    ServerMessage::SystemText { text: text.to_string(), kind: 0 }
}

struct InFlight {
    arrives_at: Duration,
    is_to_server: bool,
    port: Port,
    datagram: Vec<u8>,
}

pub struct Pair {
    pub client: ClientEnd,
    pub server: ServerEnd,
    pub now: Duration,
    pub client_got: Vec<ServerMessage>,
    pub server_got: Vec<ClientMessage>,
    /// The chance of each of loss, duplication, damage and delay.
    pub fault_chance: f32,
    /// Every packet that the client has sent since its login request.
    pub client_sent: Vec<(Port, Packet)>,
    rng: Rng,
    in_flight: Vec<InFlight>,
}

impl Pair {
    /// The client has the server's first answer.
    pub fn new(seed: u64) -> Self {
        let (mut client, now) = (new_client(), Duration::ZERO);
        assert!(LoginRequest::from_datagram(&client.poll_datagram(now).unwrap().1).is_some());
        let mut server = ServerEnd::new(REQUEST, now);
        let (port, datagram) = server.poll_datagram(now).unwrap();
        client.receive(now, port, &datagram);
        let (client_got, server_got, client_sent, in_flight) = Default::default();
        let rng = Rng::with_seed(seed);
        Self { client, server, now, client_got, server_got, fault_chance: 0.0, client_sent, rng, in_flight }
    }

    pub fn connected() -> Self {
        let mut pair = Self::new(0);
        pair.run(0.2);
        assert_eq!((pair.client.state(), pair.server.state()), (State::Connected, State::Connected));
        pair
    }

    pub fn run(&mut self, seconds: f32) {
        for _ in 0..(seconds / TICK.as_secs_f32()).round() as u32 {
            self.tick();
        }
    }

    fn tick(&mut self) {
        self.now += TICK;
        let now = self.now;
        for InFlight { is_to_server, port, datagram, .. } in self.in_flight.extract_if(.., |it| it.arrives_at <= now) {
            if is_to_server {
                self.server.receive(now, port, &datagram)
            } else {
                self.client.receive(now, port, &datagram)
            }
        }
        self.client_got.extend(std::iter::from_fn(|| self.client.poll_message()));
        self.server_got.extend(std::iter::from_fn(|| self.server.poll_message()));
        while let Some((port, datagram)) = self.client.poll_datagram(now) {
            assert!(datagram.len() <= 20 + 464);
            self.client_sent.push((port, Packet::decode(&datagram).unwrap().0));
            self.transmit(true, port, &datagram);
        }
        while let Some((port, datagram)) = self.server.poll_datagram(now) {
            self.transmit(false, port, &datagram);
        }
    }

    fn transmit(&mut self, is_to_server: bool, port: Port, datagram: &[u8]) {
        let [is_lost, is_repeated, is_damaged, is_delayed] = [(); 4].map(|()| self.rng.f32() < self.fault_chance);
        for _ in 0..u8::from(!is_lost) * (1 + u8::from(is_repeated)) {
            let mut datagram = datagram.to_vec();
            let at = self.rng.usize(..datagram.len());
            datagram[at] ^= u8::from(is_damaged) << self.rng.u8(..8);
            let arrives_at = self.now + TICK * self.rng.u32(..25) * u32::from(is_delayed);
            self.in_flight.push(InFlight { arrives_at, is_to_server, port, datagram });
        }
    }
}
