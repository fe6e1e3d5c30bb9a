use glam::Vec2;
use landfall_space::Heading;

use super::*;
use crate::Connection;

const CREATURE: LiveId = LiveId(FIRST_INHABITANT);

fn place(x: f32) -> Place {
    Place { height: Some(0.0), ..Place::on_ground("A9B4".parse().unwrap(), Vec2::new(x, 50.0)) }
}

/// A world with one creature, ten metres from where the player logs in.
fn connect() -> Connection {
    let start = place(60.0).position(0.0);
    let role = Role::Creature { holds: None, home: start, range: 5.0, health: 3 };
    let creature = Inhabitant { name: "Drudge".into(), model: ModelId(1), start, heading: Heading::NORTH, role };
    Connection::new(LocalHost::new(&Population { player_model: None, inhabitants: vec![creature] }, place(50.0)))
}

fn exchange(host: &mut Connection, commands: &[Command]) -> Vec<HostEvent> {
    commands.iter().for_each(|command| host.send(command.clone()));
    host.receive(Duration::ZERO).to_vec()
}

fn enter_world(host: &mut Connection) -> Vec<HostEvent> {
    assert_eq!([exchange(host, &[Command::EnterWorld]), exchange(host, &[])], [[], []], "the login takes a moment");
    exchange(host, &[])
}

#[test]
fn nothing_is_said_until_a_client_enters_the_world() {
    let mut host = connect();
    assert!((0..10).all(|_| exchange(&mut host, &[]).is_empty()));
    assert_eq!(enter_world(&mut host)[0], HostEvent::Teleport(place(50.0)));
}

#[test]
fn a_client_that_starts_again_finds_the_game_as_it_left_it() {
    let mut host = connect();
    enter_world(&mut host);
    exchange(&mut host, &[Command::PlayerAt(place(55.0)), Command::Attack(CREATURE)]);
    let [HostEvent::Teleport(to), HostEvent::Object(LiveEvent::Spawn(creature))] = &enter_world(&mut host)[..] else {
        panic!("a teleport and a spawn were expected");
    };
    assert_eq!((*to, creature.id, creature.health.left), (place(55.0), CREATURE, 2));
}

#[test]
fn a_teleport_asked_for_during_the_login_becomes_the_login() {
    let mut host = connect();
    exchange(&mut host, &[Command::Teleport(place(90.0))]);
    assert_eq!(enter_world(&mut host)[0], HostEvent::Teleport(place(90.0)));
}

#[test]
fn no_blow_lands_from_beyond_its_range_or_during_a_teleport() {
    let mut host = connect();
    enter_world(&mut host);
    assert_eq!(exchange(&mut host, &[Command::Attack(CREATURE)]), []);
    assert_eq!(exchange(&mut host, &[Command::PlayerAt(place(10.0)), Command::Attack(CREATURE)]), []);
}
