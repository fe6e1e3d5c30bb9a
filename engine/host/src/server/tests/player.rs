use landfall_protocol::{Enchantment, EnchantmentKind as Kind, LayeredSpell};
use landfall_space::MotionCommand;

use super::*;
use crate::server::world::TELEPORTS_MAX;
use crate::{Abilities, ChatError, Failure, Phase, Vital, check_chat};

/// The name of each message.
fn names(messages: &[ClientMessage]) -> String {
    let name = |message| format!("{message:?}").split(' ').next().unwrap().to_owned();
    Vec::from_iter(messages.iter().map(name)).join(" ")
}

#[test]
fn only_an_arrival_at_the_newest_destination_is_reported_and_no_position_from_before_it() {
    let mut game = Game::in_world(TOWN);
    let [announcement, destination] = teleport(FAR_AWAY, 1);
    game.hear([announcement, put(PLAYER.0, TOWN, [1, 0, 0])]);
    assert_eq!((game.events(), game.stand_in(TOWN + 1), game.give(Command::Arrived)), (vec![], vec![], vec![]));
    game.hear([destination.clone(), destination]);
    assert_eq!(game.events(), [HostEvent::Teleport(place(FAR_AWAY))]);

    // The client arrives while the next teleport is on its way to it.
    game.hear(teleport(TOWN, 2));
    let seen_before = game.seen;
    assert_eq!(game.give(Command::Arrived), []);
    assert_eq!(game.events(), [HostEvent::Teleport(place(TOWN))]);
    game.session.command(game.now, seen_before, Command::Arrived);
    assert_eq!(game.stand_in(FAR_AWAY), []);
    assert_eq!(game.give(Command::Arrived), [ClientMessage::LoginComplete]);
}

#[test]
fn an_echo_is_ignored_and_a_forced_position_is_a_correction() {
    let mut game = Game::in_world(TOWN);
    let nearby = TOWN + 0x0001_0000;
    game.hear([put(PLAYER.0, nearby, [1, 0, 0])]);
    assert_eq!(game.events(), []);
    game.hear([put(PLAYER.0, nearby, [2, 0, 1])]);
    assert_eq!((game.stand_in(TOWN), game.events()), (vec![], vec![HostEvent::Correction(place(nearby))]));
    game.hear([put(PLAYER.0, FAR_AWAY, [3, 0, 2])]);
    assert_eq!(game.events(), [HostEvent::Teleport(place(FAR_AWAY))]);
    game.hear(teleport(0xFFFF_0001, 1));
    assert_eq!(game.session.phase(), Phase::Failed(Failure::OffTheMap));
}

#[test]
fn a_server_that_teleports_without_end_is_left() {
    let mut game = Game::in_world(TOWN);
    game.hear((1..=TELEPORTS_MAX).map(|count| put(PLAYER.0, FAR_AWAY, [count as u16, count as u16, 0])));
    assert_eq!(game.session.phase(), Phase::Failed(Failure::EndlessTeleports));
}

#[test]
fn a_run_sends_its_keys_then_a_position_each_second_and_both_when_it_ends() {
    let (mut game, mut place) = (Game::in_world(TOWN), place(TOWN));
    let mut run = |game: &mut Game, forward, frames| {
        let mut sent = Vec::new();
        for _ in 0..frames {
            place.xy.y += 0.1;
            let keys = MovementKeys { forward, is_running: true, ..MovementKeys::default() };
            sent.extend(game.give(Command::Moved(PlayerReport { place, is_on_ground: true, keys })));
            sent.extend(game.wait(0.05));
        }
        sent
    };
    let sent = run(&mut game, 1, 50);
    assert_eq!(names(&sent), "MoveToState AutonomousPosition AutonomousPosition");
    let ClientMessage::MoveToState { keys, .. } = &sent[0] else { unreachable!() };
    assert_eq!((keys.gait, keys.forward, keys.stance), (Some(2), Some(MotionCommand::WALK_FORWARD), None));
    assert_eq!(names(&run(&mut game, 0, 1)), "MoveToState AutonomousPosition");
    assert_eq!(game.wait(5.0), []);

    // The window is minimised in mid-run.
    run(&mut game, 1, 1);
    assert!(matches!(&game.wait(5.0)[..], [ClientMessage::MoveToState { keys, .. }] if keys.forward.is_none()));
}

#[test]
fn a_landing_is_reported_at_once_and_a_use_follows_the_position_by_a_tick() {
    let mut game = Game::in_world(TOWN);
    let mut report = PlayerReport { place: place(TOWN), is_on_ground: false, keys: MovementKeys::default() };
    assert_eq!(names(&game.give(Command::Jump { power: 1.0, velocity: Vec3::Z })), "Jump");
    assert_eq!(game.give(Command::Moved(report)), []);
    assert_eq!(names(&game.stand_in(TOWN)), "AutonomousPosition");
    (report.is_on_ground, report.place.xy.x) = (true, 11.0);
    game.give(Command::Moved(report));
    assert_eq!(names(&game.give(Command::Use(LiveId(1)))), "AutonomousPosition");
    assert_eq!((game.wait(0.1), game.wait(0.05)), (vec![], vec![ClientMessage::Use { object: LiveId(1) }]));
}

#[test]
fn a_fight_draws_the_weapon_changes_target_and_ends_in_peace() {
    let mut game = Game::in_world(TOWN);
    assert_eq!(game.give(Command::Attack(LiveId(1))), [ClientMessage::SetCombatMode { mode: 2 }]);
    game.hear([ServerMessage::OwnInt { order: 0, key: 40, value: 2 }]);
    assert_eq!(names(&game.wait(0.0)), "MeleeAttack");
    assert_eq!(game.give(Command::Attack(LiveId(1))), []);
    assert_eq!(game.give(Command::Attack(LiveId(2))), [ClientMessage::CancelAttack]);
    game.hear([ServerMessage::AttackDone { error: 0x36 }]);
    assert!(matches!(game.wait(0.0)[..], [ClientMessage::MeleeAttack { target: LiveId(2), .. }]));
    game.hear([ServerMessage::AttackDone { error: 0 }]);
    assert_eq!(game.wait(30.0), []);
    game.hear([ServerMessage::AttackDone { error: 0x36 }]);
    assert_eq!(game.wait(30.0), [ClientMessage::SetCombatMode { mode: 1 }]);
}

#[test]
fn speeds_and_maxima_follow_from_attributes_skills_and_enchantments() {
    let mut game = Game::in_world(TOWN);
    let attribute = |start| protocol::Attribute { start, raises: 1, experience: 0 };
    let vital = protocol::Vital { raises: 5, current: 7, ..Default::default() };
    let mut description = protocol::PlayerDescription::default();
    description.abilities.attributes =
        Some(protocol::Attributes { attributes: [39, 80, 99, 59, 9, 19].map(attribute), vitals: [vital; 3] });
    description.abilities.skills.0.push((24, protocol::Skill { start: 10, raises: 10, ..Default::default() }));
    description.qualities.ints.0.extend([(5, 3000), (326, 1)]);
    let mut after = |messages: Vec<ServerMessage>| {
        game.hear(messages);
        match game.events()[..] {
            [HostEvent::Abilities(abilities), HostEvent::Vitals(vitals)] => (abilities, vitals.health),
            ref other => panic!("{other:?}"),
        }
    };
    let plain = (Abilities { run_skill: 125, jump_skill: 55, load: 0.5 }, Vital { now: 7, full: 46 });
    assert_eq!(after(vec![ServerMessage::PlayerDescription(Box::new(description))]), plain);

    let enchantment = |spell, power, kind, key, amount| {
        let spell = LayeredSpell { spell, layer: 1 };
        Enchantment { spell, power, kind, key, amount, duration: 60.0, ..Default::default() }
    };
    let enchantments = vec![
        enchantment(1, 9, Kind::SKILL | Kind::ADDS, 24, 30.0),
        enchantment(2, 1, Kind::SKILL | Kind::ADDS, 24, 1000.0),
        enchantment(3, 0, Kind::ATTRIBUTE | Kind::ADDS, 3, 20.0),
        enchantment(4, 0, Kind::VITAE | Kind::MULTIPLIES | Kind::SKILL | Kind::VITAL | Kind::EVERY_KEY, 0, 0.5),
    ];
    let enchanted = (Abilities { run_skill: 105, jump_skill: 30, load: 0.5 }, Vital { now: 7, full: 23 });
    assert_eq!(after(vec![ServerMessage::EnchantedMany { enchantments }]), enchanted);
    assert_eq!(after(vec![ServerMessage::Purged]), plain);
    assert_eq!(after(vec![ServerMessage::VitalNow { order: 0, vital: 4, current: 0 }]).0.run_speed(), 1.0);
}

#[test]
fn typed_lines_become_speech_tells_emotes_and_commands() {
    let mut game = Game::in_world(TOWN);
    let (name, speaker) = ("Bea Fox".to_owned(), LiveId(2));
    game.hear([ServerMessage::Told { text: "Hi".into(), name: name.clone(), speaker, listener: PLAYER, kind: 3 }]);
    let say = |text: &str| ClientMessage::Say { text: text.into() };
    for (typed, expected) in [
        (" It\u{2019}s\tme\n", say("It's me")),
        ("@acehelp commands", say("@acehelp commands")),
        ("/acehelp", say("@acehelp")),
        ("/T Bea Fox, a, b", ClientMessage::Tell { text: "a, b".into(), name: name.clone() }),
        ("@r yes", ClientMessage::Tell { text: "yes".into(), name }),
        ("/me waves", ClientMessage::Emote { text: "waves".into() }),
    ] {
        assert_eq!(game.give(Command::Say(typed.into())), [expected]);
    }
    game.events();
    assert_eq!(game.give(Command::Say("/tell Bea a secret".into())), []);
    assert!(matches!(&game.events()[..], [HostEvent::Chat(line)] if line.text.starts_with("Not sent: a tell")));
    assert_eq!(check_chat("caf\u{e9}"), Err(ChatError::NotAscii('\u{e9}')));
    assert_eq!(check_chat(&"a".repeat(1001)), Err(ChatError::TooLong));
}
