use landfall_space::{BlockId, HoldingLocation, PlacementId, Whereabouts};

use super::*;
use crate::server::objects::OBJECTS_MAX;
use crate::server::sight::{Room, Rooms};

const HAND: HoldingLocation = HoldingLocation(1);

fn held(id: u32, holder: u32) -> ServerMessage {
    create_with(id, |object| object.physics.parent = Some((LiveId(holder), HAND)))
}

fn attach(child: u32, parent: LiveId, stamp: u16) -> ServerMessage {
    let (child, placement, child_position) = (LiveId(child), PlacementId(1), Stamp(stamp));
    ServerMessage::Attach { parent, child, location: HAND, placement, parent_instance: Stamp(0), child_position }
}

#[test]
fn an_object_goes_25_seconds_after_it_left_sight_with_what_it_holds() {
    let (neighbour, next_but_one) = (TOWN + 0x0101_0000, TOWN + 0x0002_0000);
    let mut game = Game::in_world(TOWN);
    game.hear([create(1, TOWN), held(2, 1), create(3, neighbour), held(4, PLAYER.0)]);
    game.wait(100.0);
    game.stand_in(next_but_one);
    game.wait(20.0);
    // Coming back stops the clock, and leaving starts it from zero.
    game.stand_in(TOWN);
    game.stand_in(next_but_one);
    game.wait(24.8);
    assert_eq!(game.shown(), [1, 2, 3, 4]);
    game.wait(0.4);
    assert_eq!(game.shown(), [3, 4]);
}

#[test]
fn a_hidden_object_comes_back_if_the_server_names_it_within_ten_seconds() {
    for (seconds, expected) in [(34.0, vec![1, 2]), (36.0, vec![])] {
        let mut game = Game::in_world(TOWN);
        game.hear([create(1, FAR_AWAY), held(2, 1)]);
        game.wait(seconds);
        assert!(game.shown().is_empty());
        game.hear([put(1, TOWN, [1, 0, 0])]);
        assert_eq!(game.shown(), expected);
    }
}

#[test]
fn rooms_decide_what_is_in_sight_from_when_the_player_came_however_late_they_are_read() {
    let [porch, stairs, cellar] = [0xA9B4_0100, 0xA9B4_0101, 0xA9B4_0102];
    for (from, expected) in [(TOWN, &[1, 2][..]), (porch, &[1, 2, 3]), (stairs, &[2, 3, 4]), (cellar, &[3, 4])] {
        let mut game = Game::in_world(from);
        game.hear([create(1, TOWN), create(2, porch), create(3, stairs), create(4, cellar)]);
        game.wait(20.0);
        let block = game.session.wanted_rooms().unwrap();
        assert_eq!(Some(block), BlockId::from_raw(0xA9B4));
        let rooms = [(porch, true, vec![stairs]), (stairs, false, vec![porch, cellar]), (cellar, false, vec![stairs])];
        let rooms = rooms.map(|(id, is_seen_outside, visible)| {
            (CellId(id), Room { is_seen_outside, visible: visible.into_iter().map(CellId).collect() })
        });
        game.session.add_rooms(block, Rooms(rooms.into()));
        game.wait(5.5);
        assert_eq!((&*game.shown(), game.session.wanted_rooms()), (expected, None), "from {from:08X}");
    }
}

#[test]
fn stale_stamps_and_earlier_logins_are_ignored() {
    let mut game = Game::in_world(TOWN);
    game.hear([create_with(1, |object| {
        object.physics.location = Some(location(TOWN));
        (object.physics.stamps.position, object.physics.stamps.instance) = (Stamp(0xFFFE), Stamp(0));
    })]);
    game.events();
    let earlier_login = ServerMessage::DeleteObject { object: LiveId(1), instance: Stamp(0xFFFF) };
    game.hear([
        put(1, TOWN, [0xFFFE, 0, 0]),
        put(1, TOWN, [2, 0, 0]),
        put(1, TOWN, [1, 0, 0]),
        put(1, TOWN, [3, 1, 0]),
    ]);
    game.hear([earlier_login, put(1, 0xFF00_0001, [4, 1, 0]), put(9, TOWN, [1, 0, 0])]);
    let jumps = game.events().into_iter().map(|event| match event {
        HostEvent::Live(LiveId(1), ObjectEvent::Position { is_jump, .. }) => is_jump,
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(jumps), [false, true]);
}

#[test]
fn what_is_carried_is_kept_unseen_until_it_is_wielded() {
    let mut game = Game::in_world(TOWN);
    let pick_up = |id| ServerMessage::Pickup { object: LiveId(id), instance: Stamp(0), position: Stamp(1) };
    let contained = ServerMessage::Contained { item: LiveId(1), container: PLAYER, slot: 0, kind: 0 };
    game.hear([create(1, TOWN), create(2, TOWN), pick_up(1), contained, pick_up(2)]);
    game.wait(60.0);
    assert!(game.shown().is_empty());
    // Nobody that we know took the second, so it is forgotten. The third is described only after it is drawn.
    game.hear([attach(1, PLAYER, 2), attach(2, PLAYER, 2), attach(3, PLAYER, 1), create_with(3, |_| {})]);
    assert_eq!(game.shown(), [1, 3]);
    assert_eq!(game.objects[&LiveId(3)].whereabouts, Whereabouts::Held { holder: PLAYER, location: HAND });
}

#[test]
fn a_client_that_has_stalled_gets_the_world_as_it_is_by_then() {
    let mut game = Game::in_world(TOWN);
    game.hear([create(1, TOWN), create(2, TOWN)]);
    game.events();
    game.hear([ServerMessage::ItemGone { item: LiveId(1) }]);
    for id in 10..100_000 {
        game.hear([create(id, TOWN), ServerMessage::ItemGone { item: LiveId(id) }]);
    }
    game.hear((0..2000).map(|number| ServerMessage::Notice { text: number.to_string() }));
    game.hear(teleport(FAR_AWAY, 1).into_iter().chain([create(3, FAR_AWAY)]));
    let events = game.events();
    assert_eq!((events.len(), &events[0]), (1 + 4 + 1000, &HostEvent::Teleport(place(FAR_AWAY))));
    assert!(matches!(events.last(), Some(HostEvent::Chat(line)) if &*line.text == "1999"));
    assert_eq!(game.shown(), [2, 3]);
}

#[test]
fn objects_past_the_limit_are_ignored() {
    let mut game = Game::in_world(TOWN);
    game.hear((1..20_000).map(|id| create(id, TOWN)));
    assert_eq!(game.shown().len() + 1, OBJECTS_MAX);
}

#[test]
fn a_new_engine_is_given_the_known_world_and_the_server_notices_nothing() {
    let mut game = Game::in_world(TOWN);
    let nearby = TOWN + 0x0001_0000;
    game.hear([create(1, TOWN), held(2, 1), put(1, nearby, [1, 0, 0])]);
    game.stand_in(nearby);
    game.events();
    game.objects.clear();
    assert_eq!(game.give(Command::EnterWorld), []);
    assert_eq!(game.events()[0], HostEvent::Teleport(place(nearby)));
    assert_eq!((game.shown(), game.give(Command::Arrived)), (vec![1, 2], vec![]));
    let Location { position, rotation } = location(nearby);
    assert_eq!(game.objects[&LiveId(1)].whereabouts, Whereabouts::Standing { position, rotation });
}
