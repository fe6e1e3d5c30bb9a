//! The two ends against each other.

use std::time::Duration;

use fastrand::Rng;
use landfall_protocol::*;

use crate::bytes;
use crate::pair::{Pair, TICK, new_client, text};

#[test]
fn messages_arrive_once_and_in_order_whatever_the_network_does() {
    for seed in 0..12 {
        let (mut pair, mut rng) = (Pair::new(seed), Rng::with_seed(seed));
        pair.fault_chance = 0.1;
        let (mut to_client, mut to_server) = (Vec::new(), Vec::new());
        for number in 0..300 {
            // A message of exactly one or two fragments is among these lengths.
            let len = [rng.usize(..40), rng.usize(430..440), rng.usize(880..890), rng.usize(..9000)][rng.usize(..4)];
            to_client.push(text(format!("{number:len$}")));
            to_server.push(ClientMessage::Say { text: format!("{number:0$}", len.min(900)) });
            pair.server.send(to_client[number].clone());
            pair.client.send(to_server[number].clone());
            pair.run(rng.f32() * 0.1);
        }
        pair.run(40.0);
        assert_eq!((pair.client.state(), pair.server.state()), (State::Connected, State::Connected), "seed {seed}");
        assert!(pair.client_got == to_client && pair.server_got == to_server, "seed {seed}");
        let Statistics { resent, requested, dropped, skipped, .. } = pair.client.statistics();
        assert!(resent > 0 && requested > 0 && dropped > 0 && skipped == 0);
    }
}

#[test]
fn a_perfect_network_costs_no_repeats_and_gives_both_clocks() {
    let mut pair = Pair::connected();
    pair.server.send(text("x".repeat(200_000)));
    pair.run(0.3);
    assert_eq!(pair.client_got.len(), 1);
    pair.run(45.0);
    let (client, server) = (pair.client.statistics(), pair.server.statistics());
    assert_eq!([client.resent, client.requested, client.dropped, server.resent, server.requested], [0; 5]);
    assert!(pair.client.round_trip().unwrap().abs_diff(2 * TICK) < Duration::from_millis(1));
    assert!((pair.client.server_time(pair.now).unwrap() - 1000.0 - pair.now.as_secs_f64()).abs() < 0.03);
}

#[test]
fn the_client_keeps_to_what_servers_insist_on() {
    let mut pair = Pair::new(3);
    pair.fault_chance = 0.15;
    (0..300).for_each(|_| pair.client.send(ClientMessage::Say { text: "x".repeat(400) }));
    (0..300).for_each(|_| pair.server.send(text("x".repeat(400))));
    pair.run(30.0);
    assert_eq!(pair.server_got.len(), 300);

    let cookies = pair.client_sent.iter().take_while(|(port, _)| *port == Port::Second).count();
    let mut next = 2;
    for (port, packet) in &pair.client_sent[cookies..] {
        assert!(*port == Port::First && packet.id == 3 && packet.reject.is_none());
        match &packet.request {
            Some(wanted) => {
                assert!(!packet.is_keyed && packet.ack.is_none() && packet.sequence == next - 1 && wanted.len() <= 114)
            }
            None if packet.is_resent => assert!(packet.is_keyed && packet.sequence < next),
            None => {
                assert!(packet.is_keyed && packet.sequence == next);
                next += 1;
            }
        }
    }
}

#[test]
fn a_client_is_never_257_packets_ahead() {
    let mut pair = Pair::connected();
    pair.fault_chance = 1.0;
    (0..1000).for_each(|_| pair.client.send(ClientMessage::Say { text: "x".repeat(400) }));
    pair.run(10.0);
    assert!(pair.client_sent.iter().all(|(_, packet)| packet.sequence < 257));
    pair.fault_chance = 0.0;
    pair.run(15.0);
    assert_eq!(pair.server_got.len(), 1000);
}

#[test]
fn unknown_and_short_messages_are_skipped_alone() {
    let mut pair = Pair::connected();
    pair.server.send_bytes(&bytes![0xF7DE, &[0; 1000]]);
    pair.server.send_bytes(&bytes![0xF745, 1]);
    pair.server.send(text("after"));
    pair.run(0.1);
    assert_eq!((pair.client_got, pair.client.statistics().skipped), (vec![text("after")], 2));
}

#[test]
fn a_refusal_in_the_handshake_arrives_even_if_it_is_lost_at_first() {
    let (mut pair, refusal) = (Pair::new(0), ServerMessage::CharacterError { error: 1 });
    pair.server.refuse(pair.now, refusal.clone());
    assert_eq!(pair.server.poll_datagram(pair.now).unwrap().0, Port::First);
    pair.run(2.0);
    assert_eq!((pair.client_got, pair.client.state()), (vec![refusal], State::Connecting));
}

#[test]
fn a_wrong_version_is_refused_without_a_handshake() {
    let (mut client, refusal) = (new_client(), ServerMessage::Booted { reason: Some(" because".into()) });
    client.poll_datagram(Duration::ZERO);
    client.receive(TICK, Port::First, &ServerEnd::refuse_version(refusal.clone()));
    assert_eq!(client.poll_message(), Some(refusal));
}

#[test]
fn the_login_request_is_sent_once_and_given_three_seconds() {
    let mut client = new_client();
    let sent = (0..=150).filter_map(|tick| client.poll_datagram(TICK * tick)).count();
    assert_eq!((sent, client.state()), (1, State::Connecting));
    assert_eq!((client.poll_datagram(TICK * 151), client.state()), (None, State::Ended(End::NoAnswer)));
}

#[test]
fn silence_ends_the_connection_after_fifteen_seconds() {
    for mut pair in [Pair::new(0), Pair::connected()] {
        pair.fault_chance = 1.0;
        pair.run(14.5);
        assert!(!matches!(pair.client.state(), State::Ended(_)));
        pair.run(1.0);
        assert_eq!(pair.client.state(), State::Ended(End::Silent));
    }
}

#[test]
fn leaving_tells_the_server_three_times() {
    let mut pair = Pair::connected();
    pair.client.disconnect();
    pair.run(3.0);
    assert_eq!(pair.client_sent.iter().filter(|(_, packet)| packet.is_disconnect).count(), 3);
    assert_eq!([pair.client.state(), pair.server.state()], [State::Ended(End::Disconnected); 2]);
}
