//! The host alone, in the sample world's town and dungeon.

use std::collections::{HashMap, HashSet};

use glam::Vec2;
use landfall_builder::Builder;
use landfall_dat::Dats;
use landfall_space::{
    Appearance, ColourRange, Heading, ModelId, MotionCommand, Movement, NewObject, ObjectState, PaletteId,
    PlayerReport, Position, Whereabouts,
};

use super::context::offset;
use super::*;
use crate::{Connection, MovementKeys};

const SQUARE: &str = "0xA9B40025 [97 97 74.196]";
/// Ten metres south of a house, whose front wall stands at y = 126.
const BEFORE_HOUSE: &str = "0xA9B40015 [60 116 74.196]";
const DUNGEON: &str = "0x01D90100 [0 0 0.005]";
const FIRST: LiveId = LiveId(FIRST_ID);

fn place(text: &str) -> Place {
    text.parse().unwrap()
}

fn east_of(text: &str, metres: f32) -> Place {
    Place { xy: place(text).xy + Vec2::X * metres, ..place(text) }
}

/// It has 4 to the power of 8 outfits.
fn human() -> Arc<Body> {
    let dye = |offset, palette| Appearance {
        colours: vec![ColourRange { palette: PaletteId(palette), offset, length: 1 }],
        ..Appearance::default()
    };
    let choices = (0..8).map(|offset| (0..4).map(|palette| dye(offset, palette)).collect()).collect();
    let wardrobe = Wardrobe { palette: PaletteId(1), choices };
    Arc::new(Body { model: ModelId(1), paces: Some(Paces::HUMAN), wardrobe, ..Body::default() })
}

fn inhabitant(at: Place, role: Role) -> Inhabitant {
    let (name, start) = ("Tam".into(), at.position(0.0));
    Inhabitant { name, body: human(), equipment: Equipment::default(), start, heading: Heading::NORTH, role }
}

fn creature(at: Place, radius: f32) -> Inhabitant {
    inhabitant(at, Role::Creature { territory: Territory { centre: at.position(0.0), radius }, health: 3 })
}

struct Game {
    host: Connection,
    now: Duration,
}

impl Game {
    fn connect(start: &str, inhabitants: Vec<Inhabitant>) -> Self {
        let dats = Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/sample-world")).unwrap();
        let population = Population { player: Some(human()), inhabitants, ..Population::default() };
        let host = LocalHost::new(&population, place(start), Arc::new(Builder::new(dats.into())));
        Self { host: Connection::new(host), now: Duration::ZERO }
    }

    /// The player has arrived at `start`.
    fn at(start: &str, inhabitants: Vec<Inhabitant>) -> Self {
        let mut game = Self::connect(start, inhabitants);
        game.enter_world();
        game.send(Command::Arrived);
        game
    }

    fn enter_world(&mut self) -> Vec<HostEvent> {
        assert_eq!([self.send(Command::EnterWorld), self.update()], [[], []], "the login takes a moment");
        self.update()
    }

    fn update(&mut self) -> Vec<HostEvent> {
        self.now += Duration::from_millis(50);
        self.host.receive(self.now).to_vec()
    }

    fn send(&mut self, command: Command) -> Vec<HostEvent> {
        self.host.send(command);
        self.update()
    }

    fn move_to(&mut self, place: Place) -> Vec<HostEvent> {
        self.send(Command::Moved(PlayerReport { place, is_on_ground: true, keys: MovementKeys::default() }))
    }

    fn wait(&mut self, seconds: u32) -> Vec<HostEvent> {
        (0..seconds * 20).flat_map(|_| self.update()).collect()
    }

    /// The whole seconds until an event that is wanted, which must come within two minutes.
    fn seconds_until(&mut self, is_wanted: impl Fn(&HostEvent) -> bool) -> usize {
        ((0..2400).position(|_| self.update().iter().any(&is_wanted)).expect("it never came") + 10) / 20
    }

    fn last_line(&self) -> &str {
        &self.host.chat().back().unwrap().text
    }
}

fn created(events: &[HostEvent]) -> impl Iterator<Item = (LiveId, &NewObject)> {
    events.iter().filter_map(|event| match event {
        HostEvent::Live(id, ObjectEvent::Create(object)) if *id != LocalHost::PLAYER => Some((*id, &**object)),
        _ => None,
    })
}

/// Where objects are created, sent and said to be.
fn positions(events: &[HostEvent]) -> impl Iterator<Item = (LiveId, Position)> {
    events.iter().filter_map(|event| match *event {
        HostEvent::Live(id, ObjectEvent::Position { position, .. })
        | HostEvent::Live(id, ObjectEvent::Move(Movement::GoTo { goal: position, .. })) => Some((id, position)),
        HostEvent::Live(id, ObjectEvent::Create(ref object)) => match object.whereabouts {
            Whereabouts::Standing { position, .. } => Some((id, position)),
            Whereabouts::Held { .. } => None,
        },
        _ => None,
    })
}

fn order(id: LiveId, state: MotionCommand) -> HostEvent {
    HostEvent::Live(id, ObjectEvent::Move(body::hold(state)))
}

fn is_destruction(event: &HostEvent) -> bool {
    matches!(event, HostEvent::Live(_, ObjectEvent::Destroy))
}

fn crowd(count: u32, radius: f32, ahead: f32) -> Command {
    Command::Crowd(Crowd { count, radius, ahead, model: None, motions: None })
}

#[test]
fn nothing_is_said_until_a_client_enters_the_world() {
    let mut game = Game::connect(SQUARE, vec![creature(east_of(SQUARE, 5.0), 5.0)]);
    assert_eq!(game.wait(1), []);
    let events = game.enter_world();
    assert_eq!(events[..2], [HostEvent::Teleport(place(SQUARE)), HostEvent::Abilities(crate::Abilities::OFFLINE)]);
    assert!(created(&events).map(|(id, _)| id).eq([FIRST]), "the reveal can wait for what lives there");
    assert_eq!(game.host.vitals().health.now, 100);
}

#[test]
fn a_teleport_asked_for_during_the_login_becomes_the_login() {
    let mut game = Game::connect(SQUARE, Vec::new());
    game.send(Command::Teleport(place(DUNGEON)));
    assert_eq!(game.enter_world()[0], HostEvent::Teleport(place(DUNGEON)));
}

#[test]
fn nothing_happens_until_the_player_has_arrived() {
    let mut game = Game::connect(SQUARE, vec![creature(east_of(SQUARE, 5.0), 5.0)]);
    game.enter_world();
    assert_eq!([game.move_to(place(DUNGEON)), game.send(Command::Attack(FIRST)), game.wait(10)], [[], [], []]);
    game.send(Command::Arrived);
    assert!(positions(&game.wait(10)).count() > 0);
}

#[test]
fn a_client_that_starts_again_finds_the_game_as_it_left_it() {
    let mut game = Game::at(SQUARE, vec![creature(east_of(SQUARE, 10.0), 5.0)]);
    game.move_to(east_of(SQUARE, 3.0));
    game.send(Command::Attack(FIRST));
    let events = game.enter_world();
    assert_eq!(events[0], HostEvent::Teleport(east_of(SQUARE, 3.0)));
    assert_eq!(
        (created(&events).count(), events.last()),
        (1, Some(&HostEvent::Live(FIRST, ObjectEvent::Health(2.0 / 3.0))))
    );
}

#[test]
fn what_leaves_sight_is_destroyed_after_25_seconds_unless_the_player_returns() {
    let mut game = Game::at(SQUARE, vec![creature(east_of(SQUARE, 5.0), 5.0)]);
    game.send(Command::Teleport(place(DUNGEON)));
    assert_eq!(game.wait(24), []);
    assert_eq!(created(&game.send(Command::Teleport(place(SQUARE)))).count(), 0);
    game.send(Command::Teleport(place(DUNGEON)));
    assert_eq!(game.seconds_until(is_destruction), 25);
    assert_eq!(created(&game.send(Command::Teleport(place(SQUARE)))).count(), 1);
}

#[test]
fn walking_into_a_portal_teleports_and_arriving_in_one_does_not() {
    let mut game = Game::at(SQUARE, vec![inhabitant(place(SQUARE), Role::Portal { to: place(DUNGEON) })]);
    let events = [0.0, 20.0, 5.0, 0.5].map(|metres| game.move_to(east_of(SQUARE, metres)));
    let to = place(DUNGEON);
    assert_eq!(events, [vec![], vec![], vec![HostEvent::PortalNear(to)], vec![HostEvent::Teleport(to)]]);
}

#[test]
fn a_door_opens_when_used_and_shuts_once_the_doorway_is_free() {
    let mut game = Game::at(SQUARE, vec![inhabitant(east_of(SQUARE, 3.0), Role::Door)]);
    let state = |state| HostEvent::Live(FIRST, ObjectEvent::State(ObjectState::COLLIDES_BY_PARTS | state));
    assert_eq!(game.send(Command::Use(FIRST)), [order(FIRST, MotionCommand::ON), state(ObjectState::ETHEREAL)]);
    assert_eq!(game.seconds_until(|event| *event == order(FIRST, MotionCommand::OFF)), 10);
    assert_eq!(game.seconds_until(|event| *event == state(ObjectState::empty())), 1);

    game.send(Command::Use(FIRST));
    game.move_to(east_of(SQUARE, 3.0));
    assert_eq!(game.wait(30), []);
    game.move_to(east_of(SQUARE, 40.0));
    assert!(game.wait(3).contains(&state(ObjectState::empty())));
    assert_eq!((game.send(Command::Use(FIRST)), game.last_line()), (vec![], "Tam is too far away."));
}

#[test]
fn the_player_hears_themselves_and_people_answer_in_turn() {
    let role = Role::Person { pastime: Pastime::Stand, sayings: ["One.".into(), "Two.".into()].into() };
    let mut game = Game::at(SQUARE, vec![inhabitant(east_of(SQUARE, 3.0), role)]);
    for command in [Command::Say("Hello".into()), Command::Attack(FIRST), Command::Use(FIRST), Command::Use(FIRST)] {
        game.send(command);
    }
    let lines: Vec<_> = game.host.chat().iter().map(|line| format!("{}: {}", line.speaker, line.text)).collect();
    assert_eq!(lines, ["You: Hello", "Tam: One.", "Tam: Two."]);
}

#[test]
fn a_creature_falls_lies_and_comes_back_whole() {
    let mut game = Game::at(SQUARE, vec![creature(east_of(SQUARE, 10.0), 5.0)]);
    let blows = [(); 4].map(|()| game.send(Command::Attack(FIRST)));
    assert!(blows[2].contains(&order(FIRST, MotionCommand::DEAD)) && blows[3].is_empty());
    assert_eq!((game.last_line(), game.host.vitals().stamina.now), ("You kill Tam.", 94));
    assert_eq!(game.seconds_until(is_destruction), 4);
    assert_eq!(game.seconds_until(|event| matches!(event, HostEvent::Live(FIRST, ObjectEvent::Create(_)))), 20);
    assert!(game.send(Command::Select(Some(FIRST))).contains(&HostEvent::Live(FIRST, ObjectEvent::Health(1.0))));
}

#[test]
fn a_creature_fights_back_until_the_player_dies_and_rises_at_the_login() {
    let mut game = Game::at(SQUARE, vec![creature(east_of(SQUARE, 12.0), 5.0)]);
    game.move_to(east_of(SQUARE, 2.0));
    game.wait(20);
    assert_eq!(game.host.vitals().health.now, 100, "it harms nobody who leaves it alone");
    game.send(Command::Attack(FIRST));
    assert!(game.seconds_until(|event| *event == order(LocalHost::PLAYER, MotionCommand::DEAD)) > 15);
    assert_eq!((game.host.vitals().health.now, game.last_line()), (0, "Tam has killed you."));
    assert_eq!(game.seconds_until(|event| *event == HostEvent::Teleport(place(SQUARE))), 4);
    game.send(Command::Arrived);
    game.wait(20);
    assert_eq!(game.host.vitals().health.now, 100);
}

#[test]
fn a_player_who_runs_away_is_let_go_and_recovers() {
    let mut game = Game::at(SQUARE, vec![creature(east_of(SQUARE, 2.0), 0.0)]);
    game.send(Command::Attack(FIRST));
    game.wait(5);
    assert!(game.host.vitals().health.now < 90);
    game.move_to(east_of(SQUARE, 60.0));
    game.wait(20);
    assert_eq!(game.host.vitals().health.now, 100);
}

#[test]
fn nobody_walks_into_a_house_or_out_of_a_dungeon() {
    let mut game = Game::at(BEFORE_HOUSE, vec![creature(place(BEFORE_HOUSE), 20.0); 30]);
    let events = game.wait(120);
    let spots: Vec<_> = positions(&events).map(|(_, position)| position.local).collect();
    assert!(spots.iter().any(|spot| spot.y > 128.0), "some pass beside the house");
    assert!(!spots.iter().any(|spot| (spot.x - 60.0).abs() < 2.0 && (126.0..131.0).contains(&spot.y)));

    let mut game = Game::at(DUNGEON, vec![creature(place(DUNGEON), 30.0); 30]);
    let events = game.wait(120);
    let rooms: HashSet<_> = positions(&events).map(|(_, position)| position.cell).collect();
    assert!(rooms.len() > 1 && rooms.iter().all(|room| room.is_indoors()), "{rooms:?}");
    let dats = Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/sample-world")).unwrap();
    for (_, Position { cell, local }) in positions(&events) {
        // Its rooms are ten metres square.
        let middle = dats.get(cell).unwrap().unwrap().frame.origin;
        assert!((local - middle).truncate().abs().max_element() <= 5.0, "{local} is not in {cell}");
    }
}

#[test]
fn one_who_starts_inside_a_house_is_moved_out() {
    let mut game = Game::at(BEFORE_HOUSE, vec![creature(place("0xA9B40016 [60 129.25 74.196]"), 15.0)]);
    let (_, Position { local, .. }) = positions(&game.wait(30)).last().unwrap();
    assert!((local.x - 60.0).abs() > 2.0 || !(126.0..131.0).contains(&local.y), "{local}");
}

#[test]
fn the_largest_crowd_has_no_two_dressed_alike_and_is_replaced_whole() {
    let mut game = Game::at(SQUARE, vec![inhabitant(east_of(SQUARE, 3.0), Role::Door)]);
    let events = game.send(crowd(20_000, 60.0, 60.0));
    let outfits: HashSet<_> = created(&events).map(|(_, object)| object.appearance.as_ref().unwrap()).collect();
    assert_eq!((created(&events).count(), outfits.len()), (16_384, 16_384));
    let events = game.send(crowd(0, 0.0, 0.0));
    assert_eq!(events.iter().filter(|event| is_destruction(event)).count(), 16_384);
    assert_eq!(game.wait(10), []);
}

#[test]
fn a_crowd_walks_runs_gestures_and_fights_inside_its_disc_the_same_each_time() {
    let play = || {
        let mut game = Game::at(SQUARE, Vec::new());
        [game.send(crowd(400, 30.0, 60.0)), game.wait(20)].concat()
    };
    let events = play();
    assert!(events == play());

    let centre = Place { xy: Vec2::new(97.0, 157.0), ..place(SQUARE) }.position(0.0);
    assert!(positions(&events).all(|(_, position)| offset(centre, position).truncate().length() <= 30.01));
    let mut counts = HashMap::<MotionCommand, u32>::new();
    for event in &events {
        let command = match event {
            HostEvent::Live(_, ObjectEvent::Move(Movement::GoTo { pace, .. })) => pace.command,
            HostEvent::Live(_, ObjectEvent::Move(Movement::Steady { update, .. })) => update.actions[0].command,
            _ => continue,
        };
        *counts.entry(command).or_default() += 1;
    }
    let wanted =
        [MotionCommand::WALK_FORWARD, MotionCommand::RUN_FORWARD, MotionCommand::WAVE, MotionCommand::PUNCHES[0]];
    assert!(wanted.iter().all(|command| counts[command] > 40), "{counts:?}");
    assert!(events.len() < 400 * 20, "{} events are more than one a second for each", events.len());
}
