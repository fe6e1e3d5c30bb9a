//! Whatever arrives at the client's socket, it neither crashes nor grows without bound.

use super::{enter, finish, hear, say, setup, step};
use fastrand::Rng;
use glam::{Quat, Vec3};
use landfall_protocol::{ClientMessage, Location, Object, Packet, Physics, ServerMessage, Weenie};
use landfall_space::{CellId, HoldingLocation, LiveId, ModelId, MotionTableId, Position};
use landfall_tests::server::TestServer;
use landfall_tests::{Home, Outcome, column, eventually};
use std::net::{Ipv4Addr, UdpSocket};

const END: &str = "That is all";

fn text(text: &str) -> ServerMessage {
    ServerMessage::SystemText { text: text.into(), kind: 0 }
}

fn wait_to_hear(server: &TestServer, text: &str) {
    eventually("Ann answers", || server.heard().contains(&ClientMessage::Say { text: text.into() }));
}

fn object(number: u32, physics: Physics) -> ServerMessage {
    let weenie = Weenie { name: "Thing".into(), item_type: 0x10, ..Weenie::default() };
    ServerMessage::CreateObject(Box::new(Object {
        id: LiveId(0x9000_0000 + number),
        physics,
        weenie,
        ..Object::default()
    }))
}

fn in_town(local: Vec3) -> Option<Location> {
    Some(Location { position: Position { cell: CellId(0xA9B4_0025), local }, rotation: Quat::IDENTITY })
}

/// A well-formed message about one of a few objects, with some of its bytes then changed.
fn garbled(rng: &mut Rng) -> Vec<u8> {
    let id = |rng: &mut Rng| LiveId(0x9000_0000 + rng.u32(..30));
    let word = |rng: &mut Rng| [0, 1, 6, 0x3D, u32::MAX, f32::MAX.to_bits(), id(rng).0, rng.u32(..)][rng.usize(..8)];
    let mut bytes = if rng.u8(..3) == 0 {
        let physics = Physics {
            location: in_town(Vec3::new(97.0, 100.0, 74.2)),
            parent: (rng.u8(..4) == 0).then(|| (id(rng), HoldingLocation(rng.u32(..4)))),
            setup: ModelId(0x0200_0001),
            motion_table: MotionTableId(0x0900_0001),
            scale: Some(1.0),
            ..Physics::default()
        };
        object(rng.u32(..30), physics).encode(LiveId(0), &mut 0)
    } else {
        // Every message about objects but those that create one or teleport the player.
        let code = [0xF625, 0xF747, 0xF748, 0xF749, 0xF74A, 0xF74B, 0xF74C, 0xF74E, 0xF750, 0xF755][rng.usize(..10)];
        let words = [code, id(rng).0].into_iter().chain((0..20).map(|_| word(rng)));
        words.flat_map(u32::to_le_bytes).collect()
    };
    for _ in 0..rng.u8(..3) {
        let at = 4 * rng.usize(2..bytes.len() / 4);
        bytes[at..at + 4].copy_from_slice(&word(rng).to_le_bytes());
    }
    bytes
}

#[test]
fn garbage_is_survived() {
    let (home, server, mut rng) = (Home::new(), TestServer::start(setup()), Rng::with_seed(1));
    let running = enter(&home, &server, &[hear(END), step("'wait', seconds = 1"), step("'settle'")]);
    for _ in 0..3000 {
        server.send_datagram(&Vec::from_iter((0..rng.usize(..3000)).map(|_| rng.u8(..))));
        server.with_each_connection(|connection| connection.send_bytes(&garbled(&mut rng)));
    }
    server.send_to_all(text(END));
    finish(&home, running).expect(0);
    assert!(home.report()["network"]["dropped"].as_u64().unwrap() > 0);
}

#[test]
fn floods_of_objects_and_chat_are_capped() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let mut steps = Vec::from_iter((0..5).flat_map(|batch| [hear(END), say(&format!("Batch {batch}"))]));
    steps.extend([step("'settle'"), step("'checkpoint', name = 'flooded'")]);
    let running = enter(&home, &server, &steps);
    for batch in 0..5 {
        for number in batch * 8000..(batch + 1) * 8000 {
            server.send_to_all(object(number, Physics { location: in_town(Vec3::ZERO), ..Physics::default() }));
        }
        (0..2000).for_each(|_| server.send_to_all(text("Again")));
        server.send_to_all(text(END));
        wait_to_hear(&server, &format!("Batch {batch}"));
    }
    finish(&home, running).expect(0);
    let report = home.report();
    assert_eq!(report["chat"].as_array().unwrap().len(), 1000);
    assert!((16_000..=16_384).contains(&report["checkpoints"][0]["live"]["objects"].as_u64().unwrap()));
}

#[test]
fn messages_that_can_never_be_delivered_end_the_connection() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let running = enter(&home, &server, &[hear(END)]);
    server.with_each_connection(|connection| {
        connection.send_bytes(&[]);
        (0..14).for_each(|_| connection.send_bytes(&[0; 400_000]));
    });
    let stderr = finish(&home, running).expect(1).stderr;
    assert!(stderr.contains("more than the connection can hold"), "{stderr}");
}

#[test]
fn its_text_stays_text() {
    const HOSTILE: &str = "\x1B]0;title\x07\x1B[2J</script><script>alert(1)</script>\"";
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let running = enter(&home, &server, &[hear("alert"), say("Heard"), hear("never")]);
    server.send_to_all(ServerMessage::Speech {
        text: HOSTILE.into(),
        name: HOSTILE.into(),
        speaker: LiveId(1),
        kind: 2,
    });
    wait_to_hear(&server, "Heard");
    server.send_to_all(ServerMessage::Booted { reason: Some(HOSTILE.into()) });

    let Outcome { stdout, stderr, .. } = finish(&home, running).expect(1);
    let terminal = stdout + &stderr;
    assert!(terminal.contains("alert(1)") && !terminal.contains(['\x1B', '\x07']), "{terminal:?}");
    assert!(column(&home.report()["chat"], "text").iter().any(|text| text.as_str().unwrap().contains("alert(1)")));
    let page = home.read("out/report.html");
    assert!(page.contains("alert(1)") && !page.contains("<script>alert"));
}

#[test]
fn datagrams_from_another_address_are_dropped() {
    // This needs no key, and says that a packet which the client lacks will never come.
    let fatal = Packet { sequence: 1000, reject: Some(vec![999]), ..Packet::default() }.encode(0);
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let running = enter(&home, &server, &[hear(END), say("Still here"), hear("never")]);

    // Another port of the server's host, and the server's port of another host, where the system has one.
    let other_port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let other_host = UdpSocket::bind((Ipv4Addr::new(127, 0, 0, 2), server.address().port() + 1));
    for stranger in other_host.into_iter().chain([other_port]) {
        stranger.send_to(&fatal, server.clients()[0]).unwrap();
    }
    server.send_to_all(text(END));
    wait_to_hear(&server, "Still here");

    server.send_datagram(&fatal);
    let stderr = finish(&home, running).expect(1).stderr;
    assert!(stderr.contains("packets were lost"), "{stderr}");
}
