use super::*;
use crate::{AddressError, Failure, Phase, Refusal, Request, ServerAddress, Sex};

fn named(name: &str, create: bool) -> Option<CharacterChoice> {
    Some(CharacterChoice { name: Some(name.into()), create })
}

fn created(result: u32) -> ServerMessage {
    let made = protocol::Character { id: LiveId(7), name: "Bea".into(), is_being_deleted: false };
    ServerMessage::CharacterCreated { result, character: (result == 1).then_some(made) }
}

#[test]
fn an_address_is_read_as_players_type_it() {
    let read = |text: &str| text.parse::<ServerAddress>().map(|address| address.to_string());
    assert_eq!(read(" Play.Example.org ").unwrap(), "play.example.org:9000");
    assert_eq!(read("10.0.0.2 : 9050\n").unwrap(), "10.0.0.2:9050");
    assert_eq!(["host:0", "host:65535", "host:"].map(read), [const { Err(AddressError::Port) }; 3]);
    assert_eq!(["", ":9000", "http://host", "[::1]:9000", "a b"].map(read), [const { Err(AddressError::Host) }; 5]);
}

#[test]
fn a_chosen_character_is_found_in_any_case_and_without_its_plus_sign() {
    let mut game = Game::logged_in(named(" aNN", true));
    game.hear([ServerMessage::EnterReady]);
    let enter = ClientMessage::EnterWorld { character: PLAYER, account: "ann".into() };
    assert_eq!(game.wait(0.0), [ClientMessage::EnterRequest, enter]);

    let refusal = Game::logged_in(named("Bea", false)).session.status().refusal.unwrap();
    assert_eq!(refusal.to_string(), "the account has no character named Bea; it has +Ann");
}

#[test]
fn a_new_character_gets_fewer_skills_until_the_server_accepts_and_then_enters() {
    let mut game = Game::logged_in(named("Bea", true));
    game.hear([created(5), created(1)]);
    let sent = game.wait(0.0);
    let trained = sent.iter().filter_map(|message| match message {
        ClientMessage::CharacterCreate { character, .. } => {
            assert_eq!((character.skills.len(), character.attributes.iter().sum::<u32>()), (55, 330));
            Some(character.skills.iter().filter(|skill| **skill == 2).count())
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(trained), [7, 3]);
    assert_eq!(sent.last(), Some(&ClientMessage::EnterRequest));
    assert_eq!(game.session.status().character.as_deref(), Some("Bea"));
}

#[test]
fn a_refused_name_leaves_the_player_at_the_list() {
    let mut game = Game::logged_in(None);
    for (name, answers, refusal) in [
        ("Bea", vec![created(3), created(3)], Refusal::NameTaken),
        ("B\u{e9}a", vec![], Refusal::NameUnreadable),
        ("Bea", vec![], Refusal::NoAnswer),
    ] {
        game.session.request(game.now, Request::Create(name.into(), Sex::Female));
        game.hear(answers);
        game.wait(60.0);
        assert_eq!((game.session.phase(), game.session.status().refusal), (Phase::Choosing, Some(refusal)));
    }
}

#[test]
fn a_chosen_character_that_is_still_in_the_world_is_tried_again() {
    let mut game = Game::logged_in(named("Ann", false));
    game.wait(0.0);
    for expected in [1, 1, 1, 0] {
        game.hear([ServerMessage::CharacterError { error: 0x0D }]);
        assert_eq!((game.wait(9.0).len(), game.wait(1.0).len()), (0, expected));
    }
    assert_eq!(game.session.status().refusal, Some(Refusal::StillInWorld));
}

#[test]
fn each_failure_is_told_in_one_line_and_the_first_is_kept() {
    for (message, words) in [
        (ServerMessage::Booted { reason: Some(" because of\r\nthis.".into()) }, "the connection because of  this"),
        (ServerMessage::Booted { reason: None }, "the server closed the connection"),
        (ServerMessage::Banned { seconds_left: 3660, reason: Some(" - spam".into()) }, "for another 1h 1m: spam"),
        (ServerMessage::DddBegin { total_bytes: 1, revisions: Vec::new() }, "use those that the server names"),
        (ServerMessage::CharacterError { error: 1 }, "try again in a minute"),
        (ServerMessage::CharacterError { error: 77 }, "with error 77"),
    ] {
        let mut game = Game::connecting(None);
        game.hear([message, ServerMessage::CharacterError { error: 4 }]);
        let Phase::Failed(failure) = game.session.phase() else { panic!("{words}") };
        assert!(failure.to_string().ends_with(words), "{failure}");
    }
    let mut game = Game::in_world(TOWN);
    game.hear([ServerMessage::CharacterError { error: 1 }]);
    assert_eq!(game.session.phase(), Phase::Failed(Failure::AccountTakenOver));
}

#[test]
fn logging_off_forgets_the_world_and_the_character_can_enter_again() {
    let mut game = Game::in_world(TOWN);
    game.hear([create(1, TOWN)]);
    game.session.request(game.now, Request::LogOff);
    assert_eq!((game.shown(), game.wait(0.0)), (vec![1], vec![ClientMessage::LogOff { character: None }]));
    game.hear([ServerMessage::LoggedOff, create(2, TOWN)]);
    game.events();
    assert!(game.objects.is_empty() && game.session.status().refusal.is_none());

    game.session.request(game.now, Request::Enter(PLAYER));
    game.hear([ServerMessage::EnterReady, ServerMessage::PlayerCreate { player: PLAYER }, create(PLAYER.0, FAR_AWAY)]);
    assert_eq!(game.events()[0], HostEvent::Teleport(place(FAR_AWAY)));
    assert_eq!(game.give(Command::Arrived).last(), Some(&ClientMessage::LoginComplete));
}
