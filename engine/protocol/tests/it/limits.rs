//! A client against packets that no working server sends.

use std::time::Duration;

use fastrand::Rng;
use landfall_protocol::*;
use landfall_space::LiveId;

use crate::pair::{Pair, REQUEST, text};

/// Writes packets by hand, with the right keys.
struct BrokenServer {
    client: ClientEnd,
    keys: KeyStream,
    now: Duration,
}

impl BrokenServer {
    fn new() -> Self {
        Self { client: Pair::new(0).client, keys: KeyStream::new(REQUEST.server_seed), now: Duration::ZERO }
    }

    /// Returns the client's answers.
    fn send(&mut self, mut packet: Packet) -> Vec<Packet> {
        let key = if packet.is_keyed { self.keys.next_key() } else { 0 };
        self.client.receive(self.now, Port::Second, &packet.encode(key));
        std::iter::from_fn(|| self.client.poll_datagram(self.now))
            .map(|(_, bytes)| Packet::decode(&bytes).unwrap().0)
            .collect()
    }
}

fn keyed(sequence: u32, fragment: Fragment) -> Packet {
    Packet { sequence, is_keyed: true, fragments: vec![fragment], ..Packet::default() }
}

fn whole(number: u32) -> Fragment {
    Fragment { number, count: 1, data: text(number).encode(LiveId(0), &mut 0), ..Fragment::default() }
}

fn bare_ack(sequence: u32) -> Packet {
    Packet { sequence, ack: Some(u32::MAX), ..Packet::default() }
}

fn requested(answers: Vec<Packet>) -> Vec<u32> {
    answers.into_iter().filter_map(|packet| packet.request).flatten().collect()
}

#[test]
fn a_bare_ack_shows_a_gap_which_is_asked_for_until_it_is_given_up() {
    let mut server = BrokenServer::new();
    assert_eq!([0, u32::MAX, 1].map(|sequence| requested(server.send(bare_ack(sequence))).len()), [0; 3]);
    assert_eq!(requested(server.send(bare_ack(3))), [2, 3]);
    assert_eq!(requested(server.send(bare_ack(4))), [4]);
    for _ in 0..30 {
        server.now += Duration::from_secs(1);
        assert_eq!(requested(server.send(bare_ack(4))), [2, 3, 4]);
    }
    server.now += Duration::from_secs(1);
    server.send(bare_ack(4));
    assert_eq!(server.client.state(), State::Ended(End::PacketsLost));
}

#[test]
fn no_more_than_1024_packets_are_awaited() {
    let mut server = BrokenServer::new();
    assert_eq!(requested(server.send(bare_ack(1 << 30))), Vec::from_iter(2..1026));
    server.send(keyed(1026, whole(0)));
    assert_eq!((server.client.poll_message(), server.client.statistics().dropped), (None, 1));
    server.send(keyed(1025, whole(0)));
    assert_eq!(server.client.poll_message(), Some(text(0)));
}

#[test]
fn a_rejection_takes_a_number_but_no_key_and_is_fatal_only_for_a_missing_packet() {
    let reject = |sequence, lost| Packet { sequence, reject: Some(vec![lost]), ..Packet::default() };
    let mut server = BrokenServer::new();
    server.send(keyed(2, whole(0)));
    server.send(reject(3, 2));
    assert_eq!(requested(server.send(keyed(4, whole(1)))), []);
    assert_eq!([(); 2].map(|()| server.client.poll_message()), [Some(text(0)), Some(text(1))]);
    assert_eq!(server.client.state(), State::Connected);
    server.send(reject(6, 5));
    assert_eq!(server.client.state(), State::Ended(End::PacketsLost));
}

#[test]
fn a_message_without_the_right_key_is_dropped() {
    let mut server = BrokenServer::new();
    server.send(Packet { is_keyed: false, ack: Some(1), ..keyed(2, whole(0)) });
    server.client.receive(server.now, Port::Second, &keyed(2, whole(0)).encode(12_345));
    assert_eq!((server.client.poll_message(), server.client.statistics().dropped), (None, 2));
    server.send(keyed(2, whole(0)));
    assert_eq!(server.client.poll_message(), Some(text(0)));
}

#[test]
fn fragments_that_make_no_message_end_the_connection() {
    let piece = |count, index| Fragment { count, index, ..whole(0) };
    for fragments in [vec![piece(0, 0)], vec![piece(2, 2)], vec![piece(60_000, 0)], vec![piece(2, 0), piece(3, 1)]] {
        let mut server = BrokenServer::new();
        server.send(Packet { fragments, ..keyed(2, whole(0)) });
        assert_eq!((server.client.poll_message(), server.client.state()), (None, State::Ended(End::Overflow)));
    }
}

#[test]
fn messages_that_never_become_due_end_the_connection_within_8_mb() {
    for len in [0, 448] {
        let mut server = BrokenServer::new();
        let taken = (2..100_000).take_while(|&sequence| {
            server.send(keyed(sequence, Fragment { data: vec![0; len], ..whole(sequence) }));
            server.client.state() == State::Connected
        });
        assert!((5000..(8 << 20) / len.max(256)).contains(&taken.count()));
        assert_eq!(server.client.state(), State::Ended(End::Overflow));
    }
}

#[test]
fn any_packet_with_a_right_checksum_is_survived() {
    for seed in 0..200 {
        let (mut server, mut rng) = (BrokenServer::new(), Rng::with_seed(seed));
        let mut number = move || [rng.u32(..4), rng.u32(..40), u32::MAX - rng.u32(..2), rng.u32(..)][rng.usize(..4)];
        for _ in 0..40 {
            server.now += Duration::from_millis((number() % 500).into());
            let fragment = Fragment { count: 1 + (number() % 2) as u16, ..whole(number()) };
            let answers = server.send(Packet {
                is_keyed: number() % 4 > 0,
                ack: Some(number()),
                request: Some(vec![number(), number()]),
                reject: (number() == 0).then(|| vec![number()]),
                time_sync: Some(f64::MAX),
                echo_response: Some((f32::from_bits(number()), 0.0)),
                ..keyed(number(), fragment)
            });
            assert!(answers.len() < 20);
            while server.client.poll_message().is_some() {}
        }
    }
}
