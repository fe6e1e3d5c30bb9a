//! The local host in the whole engine, on the sample world.

use std::sync::Arc;

use glam::{UVec2, Vec3};
use landfall_builder::Builder;
use landfall_dat::records::Region;
use landfall_dat::{DatWriter, Dats, FileKind, LandBlockKey, RegionKey};
use landfall_jobs::ClockKind;
use landfall_profiles::{Profile, Radii};
use landfall_render::{Device, Renderer};
use landfall_space::Heading;
use landfall_world::{Controls, Gait, LiveKind, LiveObject, Viewpoint};

use super::*;
use crate::engine::{Engine, EngineOptions, Input, render_settings};

fn sample() -> Dats {
    Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/sample-world")).unwrap()
}

/// An engine that has arrived in the surveyed town.
fn in_town() -> (Engine, Atlas) {
    let (atlas, mut profile) = (Atlas::new(&sample()).unwrap(), Profile::default());
    profile.radii = Radii::new(1, 1).unwrap();
    let mut engine = Engine::new(EngineOptions {
        source: Arc::new(Builder::new(Arc::new(sample()))),
        renderer: Renderer::new(Device::noop(), &render_settings(&profile, UVec2::new(64, 36))),
        host: Box::new(LocalHost::new(&atlas, atlas.find("Town 1").ok())),
        profile,
        workers: Some(0),
        clock: ClockKind::Virtual,
        mode: landfall_stream::Mode::Budgeted,
        faults: None,
        slow: Vec::new(),
        audit: true,
    });
    run_until(&mut engine, Input::default(), |engine| engine.has_caught_up());
    (engine, atlas)
}

/// Returns the seconds that it took, which must be fewer than sixty.
fn run_until(engine: &mut Engine, input: Input, mut holds: impl FnMut(&mut Engine) -> bool) -> f32 {
    let frames = (0..3600).position(|_| engine.frame(&input).is_ok_and(|_| holds(engine)));
    assert_eq!(engine.violations(), Some(&[][..]));
    frames.expect("it never happened") as f32 / 60.0
}

fn nearest(engine: &Engine, kind: LiveKind) -> (&LiveObject, Vec3) {
    let around = engine.parts.live.around(&engine.parts.world.buckets, engine.parts.player.position(), 30.0);
    around.filter(|(object, _)| object.kind == kind).min_by_key(|(_, offset)| offset.length() as u32).unwrap()
}

#[test]
fn a_world_without_a_description_is_surveyed_and_keeps_the_names_in_its_folder() {
    let atlas = Atlas::new(&sample()).unwrap();
    let block = |name| atlas.find(name).map(|place| place.cell.block().raw()).ok();
    let found = ["town 1", "Dungeon 1", "edge", "map corner", "Town 9"].map(block);
    assert_eq!(found, [Some(0xA9B4), Some(0x01D9), Some(0x0000), Some(0x0000), None]);
    assert_eq!(atlas.login(), atlas.find("town-square").unwrap());
}

#[test]
fn a_world_that_borrows_the_retail_name_gets_only_the_towns_that_it_has() {
    let (sample, folder) = (sample(), tempfile::tempdir().unwrap());
    let (mut cell, mut portal) = (DatWriter::new(FileKind::Cell), DatWriter::new(FileKind::Portal));
    let holtburg = "A9B4".parse().unwrap();
    cell.insert(LandBlockKey(holtburg), &sample.land_block(holtburg).unwrap().unwrap()).unwrap();
    portal.insert(RegionKey, &Region { name: "Dereth".into(), ..sample.region().unwrap() }).unwrap();
    [cell, portal].iter().for_each(|file| file.save(folder.path()).unwrap());

    let atlas = Atlas::new(&Dats::open(folder.path()).unwrap()).unwrap();
    assert!(atlas.find("Holtburg").is_ok() && atlas.find("Shoushi").is_err());
    assert!(atlas.login().cell.block() == holtburg && atlas.inhabitants.is_empty() && atlas.player_model.is_none());
}

#[test]
fn the_login_is_unknown_for_the_first_frames() {
    let atlas = Atlas::new(&sample()).unwrap();
    let (mut host, world) = (LocalHost::new(&atlas, None), World::default());
    let first_events = [(); 5].map(|()| {
        let mut events = Vec::new();
        host.poll(Duration::ZERO, &world, None, &mut events);
        events.into_iter().next()
    });
    assert_eq!(first_events, [None, None, None, Some(HostEvent::Teleport(atlas.login())), None]);
}

#[test]
fn creatures_wander_on_the_ground_within_their_range() {
    let (mut engine, _) = in_town();
    let (id, mut walked) = (nearest(&engine, LiveKind::Creature).0.id, 0.0);
    for _ in 0..1800 {
        let before = engine.parts.live.get(id).unwrap().position;
        engine.frame(&Input::default()).unwrap();
        let Position { cell, local } = engine.parts.live.get(id).unwrap().position;
        assert!((engine.parts.world.ground(cell.block()).unwrap().height(local.truncate()) - local.z).abs() < 0.7);
        assert!(local.distance(engine.parts.player.position().local) < 9.0);
        walked += local.distance(before.local);
    }
    assert!(walked > 4.0, "{walked} m");
}

#[test]
fn a_creature_is_struck_until_it_falls_and_comes_back_later() {
    let (mut engine, _) = in_town();
    let blow = Input { attack: true, ..Input::default() };
    engine.frame(&blow).unwrap();
    let id = engine.parts.link.target.unwrap();
    let health = |engine: &Engine| engine.parts.live.get(id).map(|creature| creature.health.left);
    assert_eq!(
        (health(&engine), [(); 2].map(|()| engine.frame(&blow).map(|_| health(&engine)).unwrap())),
        (Some(2), [Some(1), Some(0)])
    );
    let lay = run_until(&mut engine, Input::default(), |engine| health(engine).is_none());
    let away = run_until(&mut engine, Input::default(), |engine| health(engine) == Some(3));
    assert_eq!([lay.round(), away.round()], [4.0, 20.0]);
    assert!(engine.parts.live.get(id).unwrap().holds.is_some());
}

#[test]
fn walking_into_a_portal_teleports_and_arriving_in_one_does_not() {
    let (mut engine, atlas) = in_town();
    let (portal, offset) = nearest(&engine, LiveKind::Portal);
    let (inside, to) = (Place::new(portal.position, Heading::NORTH), portal.name.replace("Portal to ", ""));
    let controls = Controls::towards(Heading::from_direction(offset), Gait::Fly(6.0));
    run_until(&mut engine, Input { controls, ..Input::default() }, |engine| engine.portals().len() == 2);
    run_until(&mut engine, Input::default(), |engine| engine.has_caught_up());
    assert_eq!(engine.parts.player.position().block(), atlas.find(&to).unwrap().cell.block());

    engine.teleport(inside);
    for _ in 0..600 {
        engine.frame(&Input::default()).unwrap();
    }
    assert_eq!(engine.portals().len(), 3);
    assert!(nearest(&engine, LiveKind::Portal).1.length() < 0.5);
}

#[test]
fn creatures_are_there_at_the_reveal_as_they_were_left_however_long_ago() {
    for seconds_away in [5, 40] {
        let (mut engine, atlas) = in_town();
        engine.frame(&Input { attack: true, ..Input::default() }).unwrap();
        let (id, left_at) = (engine.parts.link.target.unwrap(), engine.now());
        engine.teleport(atlas.find("Dungeon 1").unwrap());
        run_until(&mut engine, Input::default(), |engine| (engine.now() - left_at).as_secs() >= seconds_away);
        assert_eq!(engine.parts.live.get(id).is_some(), seconds_away < 25);

        engine.teleport(atlas.find("Town 1").unwrap());
        run_until(&mut engine, Input::default(), |engine| engine.parts.world.buckets.is_revealed());
        let (live, world) = (&engine.parts.live, &engine.parts.world);
        assert_eq!(live.target(&world.buckets, id).unwrap().health.left, 2);
        assert!(live.bodies_near(world, engine.parts.player.position(), 30.0).any(|body| body.id == id.0));
        assert_eq!(engine.close(), [""; 0]);
    }
}

#[test]
fn the_player_is_drawn_only_in_the_third_person() {
    let (mut engine, _) = in_town();
    let drawn = [Viewpoint::FirstPerson, Viewpoint::ThirdPerson].map(|viewpoint| {
        engine.frame(&Input { viewpoint, ..Input::default() }).unwrap();
        let feet = engine.parts.player.position().local;
        engine
            .parts
            .live
            .figures()
            .iter()
            .any(|figure| figure.transform.translation.truncate().distance(feet.truncate()) < 0.5)
    });
    assert_eq!(drawn, [false, true]);
}
