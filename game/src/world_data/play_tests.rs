//! The sample world's inhabitants, played by the local host and the whole engine.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use glam::{UVec2, Vec3};
use landfall_builder::Builder;
use landfall_host::{Abilities, Command, Connection, Host, HostEvent, LocalHost, Population};
use landfall_jobs::ClockKind;
use landfall_profiles::Profile;
use landfall_render::{Device, Renderer};
use landfall_runtime::{Driver, Engine, EngineBuilder, EngineView, Intent, Settings, TargetChange, render_settings};
use landfall_space::{Heading, LiveId, LiveKind, Place, Position, Radii};
use landfall_world::{Controls, Gait, LiveObject, Viewpoint};

use super::WorldData;
use super::tests::sample;

struct Game {
    engine: Engine,
    driver: Driver,
    settings: Settings,
    data: WorldData,
}

fn new_engine(settings: &Settings) -> Engine {
    let mut profile = Profile::default();
    profile.radii = settings.radii;
    let renderer = Renderer::new(Device::noop(), &render_settings(&profile, settings));
    let source = Arc::new(Builder::new(sample()));
    EngineBuilder::new(source, renderer, profile, ClockKind::Virtual).workers(Some(0)).audited().build()
}

impl Game {
    /// The player has arrived in the first town that the scan found.
    fn in_town() -> Self {
        Self::in_town_with(|_| {})
    }

    fn in_town_with(change: impl FnOnce(&mut Population)) -> Self {
        let mut data = WorldData::new(&sample()).unwrap();
        change(&mut data.population);
        let settings = Settings::new(UVec2::new(64, 36), Radii { near: 1, far: 1 });
        let host = Connection::new(LocalHost::new(
            data.population(),
            data.find("Town 1").unwrap(),
            Arc::new(Builder::new(sample())),
        ));
        let driver = Driver::new(ClockKind::Virtual, host);
        let mut game = Self { engine: new_engine(&settings), driver, settings, data };
        game.wait_until(|view| view.has_caught_up());
        game
    }

    fn view(&self) -> EngineView<'_> {
        self.engine.view()
    }

    fn frame(&mut self, intent: Intent) {
        self.driver.frame(&mut self.engine, intent, self.settings, |_| {}).unwrap();
        assert_eq!(self.view().violations(), Some(&[][..]));
    }

    /// Returns the seconds that it took, which must be fewer than sixty.
    fn run_until(&mut self, intent: Intent, holds: impl Fn(EngineView) -> bool) -> f32 {
        let frames = (0..3600).position(|_| {
            self.frame(intent);
            holds(self.view())
        });
        frames.expect("it never happened") as f32 / 60.0
    }

    fn wait_until(&mut self, holds: impl Fn(EngineView) -> bool) -> f32 {
        self.run_until(Intent::default(), holds)
    }

    /// Strikes the nearest creature, and waits a frame for the host's answer.
    fn strike(&mut self) -> LiveId {
        self.frame(Intent { attack: true, ..Intent::default() });
        let id = self.view().target().unwrap().id;
        self.frame(Intent::default());
        id
    }

    fn nearest(&self, kind: LiveKind) -> (LiveObject<'_>, Vec3) {
        let (view, player) = (self.view(), self.view().player().position());
        let objects = view.live_objects().into_iter().filter(|object| object.kind == kind);
        let offsets = objects.map(|object| (object, object.position.relative_to(player.block()) - player.local));
        offsets.min_by_key(|(_, offset)| offset.length() as u32).unwrap()
    }
}

/// How many of its three blows a creature can still take.
fn health(view: EngineView, id: LiveId) -> Option<u32> {
    view.live().get(id).map(|creature| (3.0 * creature.health.unwrap_or(1.0)).round() as u32)
}

#[test]
fn creatures_wander_on_the_ground_within_their_range() {
    let mut game = Game::in_town();
    let (id, mut walked) = (game.nearest(LiveKind::Creature).0.id, 0.0);
    for _ in 0..1800 {
        let before = game.view().live().get(id).unwrap().position;
        game.frame(Intent::default());
        let Position { cell, local } = game.view().live().get(id).unwrap().position;
        assert!((game.view().world().ground(cell.block()).unwrap().height(local.truncate()) - local.z).abs() < 0.7);
        assert!(local.distance(game.view().player().position().local) < 9.0);
        walked += local.distance(before.local);
    }
    assert!(walked > 4.0, "{walked} m");
}

#[test]
fn a_creature_is_struck_until_it_falls_and_comes_back_later() {
    let mut game = Game::in_town();
    let blows = [(); 3].map(|()| game.strike());
    let id = blows[0];
    assert_eq!((blows, health(game.view(), id)), ([id; 3], Some(0)));
    let lay = game.wait_until(|view| health(view, id).is_none());
    let away = game.wait_until(|view| health(view, id) == Some(3));
    assert_eq!([lay.round(), away.round()], [4.0, 20.0]);
    game.wait_until(|view| view.live_objects().iter().any(|item| item.holder == Some(id)));
}

#[test]
fn walking_into_a_portal_teleports_and_arriving_in_one_does_not() {
    let mut game = Game::in_town();
    let (portal, offset) = game.nearest(LiveKind::Portal);
    let (inside, to) = (Place::new(portal.position, Heading::NORTH), portal.name.replace("Portal to ", ""));
    let controls = Controls::towards(Heading::from_direction(offset), Gait::Fly(6.0));
    game.run_until(Intent { controls, ..Intent::default() }, |view| view.portals().len() == 2);
    game.wait_until(|view| view.has_caught_up());
    assert_eq!(game.view().player().position().block(), game.data.find(&to).unwrap().cell.block());

    game.driver.teleport(inside);
    (0..600).for_each(|_| game.frame(Intent::default()));
    assert_eq!(game.view().portals().len(), 3);
    assert!(game.nearest(LiveKind::Portal).1.length() < 0.5);
}

#[test]
fn creatures_are_there_at_the_reveal_as_they_were_left_however_long_ago() {
    for seconds_away in [5, 40] {
        let mut game = Game::in_town();
        let (id, back_at) = (game.strike(), game.view().stats().now + Duration::from_secs(seconds_away));
        game.driver.teleport(game.data.find("Dungeon 1").unwrap());
        game.wait_until(|view| view.stats().now >= back_at);
        assert_eq!(game.view().live().get(id).is_some(), seconds_away < 25);

        game.driver.teleport(game.data.find("Town 1").unwrap());
        game.wait_until(|view| view.world().buckets.is_revealed());
        assert_eq!(health(game.view(), id), Some(2));
        assert!(game.view().radar().iter().any(|marker| marker.id == id));
        assert_eq!(game.engine.close(), [""; 0]);
    }
}

#[test]
fn the_game_goes_on_with_a_new_engine() {
    let mut game = Game::in_town();
    let (id, login) = (game.strike(), game.view().player().position());
    let controls = Controls::towards(Heading(180.0), Gait::Run);
    game.run_until(Intent { controls, ..Intent::default() }, |view| {
        view.player().position().local.distance(login.local) > 2.0
    });
    let stood = game.view().player().position();

    let lost = std::mem::replace(&mut game.engine, new_engine(&game.settings));
    assert_eq!(lost.close(), [""; 0]);
    game.wait_until(|view| view.has_caught_up());
    assert!(game.view().player().position().local.distance(stood.local) < 0.1);
    assert_eq!(health(game.view(), id), Some(2));
}

#[test]
fn the_player_is_drawn_only_in_the_third_person() {
    let mut games = [Game::in_town(), Game::in_town_with(|population| population.player = None)];
    let is_drawn = [Viewpoint::FirstPerson, Viewpoint::THIRD_PERSON].map(|viewpoint| {
        let [with_a_body, without] = games.each_mut().map(|game| {
            game.settings.viewpoint = viewpoint;
            game.frame(Intent::default());
            game.view().stats().drawn
        });
        with_a_body > without
    });
    assert_eq!(is_drawn, [false, true]);
}

#[test]
fn the_host_hears_once_of_a_choice_a_use_a_jump_and_a_reveal() {
    let mut game = Game::in_town();
    let id = game.nearest(LiveKind::Creature).0.id;
    let mut heard = Vec::new();
    for frame in 0..300 {
        let mut intent = Intent::default();
        match frame {
            0 | 1 => intent.target = TargetChange::Select(id),
            2 => intent.use_target = true,
            3 => intent.controls.jump = Some(0.5),
            100 => game.driver.teleport(game.data.find("Town 1").unwrap()),
            _ => {}
        }
        game.frame(intent);
        let (moves, others): (Vec<_>, Vec<_>) =
            game.view().commands().iter().cloned().partition(|command| matches!(command, Command::Moved(_)));
        assert_eq!(moves.len(), usize::from(game.view().world().buckets.is_revealed()));
        heard.extend(others);
    }
    use Command::*;
    assert!(
        matches!(heard[..], [Select(Some(chosen)), Use(used), Jump { power: 0.5, .. }, Select(None), Arrived]
            if chosen == id && used == id),
        "{heard:?}"
    );
}

#[test]
fn the_host_puts_the_player_back_and_sets_their_speed() {
    struct Scripted(mpsc::Receiver<HostEvent>);
    impl Host for Scripted {
        fn update(&mut self, _: Duration, _: &[Command], events: &mut Vec<HostEvent>) {
            events.extend(self.0.try_iter());
        }
    }
    let (mut game, (host, events)) = (Game::in_town(), mpsc::channel());
    game.driver = Driver::new(ClockKind::Virtual, Connection::new(Scripted(events)));
    let start = game.view().player().position();
    let back = Position { local: start.local - Vec3::Y * 3.0, ..start };
    host.send(HostEvent::Abilities(Abilities { run_skill: 0, jump_skill: 0, load: 0.0 })).unwrap();
    host.send(HostEvent::Correction(Place::new(back, Heading::NORTH))).unwrap();
    let run = Intent { controls: Controls::towards(Heading::NORTH, Gait::Run), ..Intent::default() };
    (0..30).for_each(|_| game.frame(run));
    // Half a second at 4 m/s.
    let run = game.view().player().position().local.y - back.local.y;
    assert!((run - 2.0).abs() < 0.1 && game.view().portals().len() == 1, "{run}");
}
