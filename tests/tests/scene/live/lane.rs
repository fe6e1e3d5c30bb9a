//! Creating, dressing, parking and destroying.

use landfall_archive::AssetKey;
use landfall_world::{Presence, SHOWN_MAX};

use super::*;
use crate::logger::logged;

fn outfit(number: u8) -> Option<Arc<Appearance>> {
    let colours = vec![ColourRange { palette: PaletteId(0x0400_02AE), offset: number, length: 1 }];
    Some(Arc::new(Appearance { base_palette: PaletteId(0x0400_007E), colours, ..Appearance::default() }))
}

#[test]
fn a_character_is_awaited_and_in_no_query_until_all_its_assets_are_loaded() {
    let mut scene = Scene::new(Files::peopled());
    scene.send([(SOMEONE, create(human(at(SEA, SPOT))))]);
    scene.take_steps();
    let pending: Vec<_> = std::iter::from_fn(|| scene.world.assets.take_changed()).collect();
    assert_eq!(pending.len(), 3, "its look, its motions and its sounds");
    for id in pending {
        scene.send([]);
        scene.take_steps();
        scene.tick(FRAME);
        assert!(scene.live.arriving().eq([SOMEONE]) && scene.live.get(SOMEONE).is_none() && scene.shown().is_empty());
        scene.fetch(id);
    }
    scene.settle();
    scene.tick(FRAME);
    assert_eq!((scene.live.arriving().count(), scene.shown().len(), scene.plugins.live_count()), (0, 1, 1));
}

#[test]
fn the_reveal_waits_neither_for_what_is_destroyed_nor_for_what_stands_elsewhere() {
    let mut scene = Scene::new(Files::peopled());
    scene.send([(SOMEONE, create(human(at(SEA, SPOT)))), (LiveId(2), create(human(at(TOWN, SPOT))))]);
    scene.take_steps();
    assert!(scene.live.arriving().eq([SOMEONE]));
    scene.send([(SOMEONE, ObjectEvent::Destroy)]);
    assert!(scene.live.arriving().next().is_none());
}

#[test]
fn a_character_keeps_its_look_and_goes_on_moving_until_the_new_look_is_loaded() {
    let mut scene = scene();
    let before = scene.shown()[0].look;
    scene.send([(SOMEONE, ObjectEvent::Dress(outfit(1))), (SOMEONE, move_to(at(SEA, SPOT + Vec3::X), true))]);
    scene.take_steps();
    scene.tick(FRAME);
    assert_eq!((scene.shown()[0].look, scene.shown()[0].origin.x), (before, SPOT.x + 1.0));
    scene.apply(SOMEONE, ObjectEvent::Dress(outfit(2)));
    scene.tick(FRAME);
    let after = scene.shown()[0].look;
    assert_eq!(scene.world.assets.look_request(after).unwrap().appearance, outfit(2).unwrap());
    assert_eq!([before, after].map(|look| scene.world.assets.pins(look)), [0, 1]);
}

#[test]
fn events_for_an_object_that_waits_keep_their_order_and_only_the_newest_counts() {
    let mut scene = Scene::new(Files::peopled());
    let places = (1..=1000).map(|step| move_to(at(SEA, SPOT + Vec3::X * step as f32 / 100.0), false));
    let others = [ObjectEvent::Health(0.7), ObjectEvent::Dress(outfit(3)), ObjectEvent::Health(0.4)];
    let events = [create(human(at(SEA, SPOT))), ObjectEvent::Destroy, create(human(at(SEA, Vec3::ZERO)))];
    scene.send(events.into_iter().chain(places).chain(others).map(|event| (SOMEONE, event)));
    assert_eq!(scene.live.backlog(), 1);
    scene.settle();
    scene.tick(FRAME);
    assert_eq!((scene.feet(SOMEONE).x, scene.live.get(SOMEONE).unwrap().health), (SPOT.x + 10.0, Some(0.4)));
    assert_eq!(scene.world.assets.look_request(scene.shown()[0].look).unwrap().appearance, outfit(3).unwrap());
}

#[test]
fn the_nearest_are_created_first() {
    let mut scene = scene();
    let place = |id: u32| at(SEA, SPOT + Vec3::Y * (id * 37 % 700) as f32 / 10.0);
    scene.send((2..702).map(|id| (LiveId(id), create(human(place(id))))));
    scene.settle();
    let distances: Vec<_> = scene.live.iter().map(|object| object.position.local.y).collect();
    assert!(distances.len() == 701 && distances.is_sorted());
}

#[test]
fn what_is_destroyed_leaves_every_query_before_its_memory_is_freed() {
    let mut scene = scene();
    scene.send([(SOMEONE, ObjectEvent::Destroy)]);
    scene.tick(FRAME);
    assert!(scene.live.get(SOMEONE).is_none() && scene.shown().is_empty() && scene.live.len() == 1);
    scene.settle();
    let motions = AssetKey::Motions(MotionTableId(0x0900_0001)).into();
    assert_eq!((scene.live.len(), scene.plugins.live_count(), scene.world.assets.pins(motions)), (0, 0, 0));
}

#[test]
fn a_parked_object_is_never_forgotten_and_comes_back_as_itself() {
    let mut scene = scene();
    scene.apply(SOMEONE, ObjectEvent::Health(0.5));
    let feet = scene.feet(SOMEONE);
    scene.retire(SEA);
    scene.live.park(SEA, 8);
    scene.run(40.0);
    scene.publish(SEA);
    scene.tick(FRAME);
    assert_eq!((scene.shown().len(), scene.live.parked_in(SEA)), (0, 1));
    scene.live.restore(SEA, 8);
    scene.tick(FRAME);
    let object = scene.live.get(SOMEONE).unwrap();
    assert_eq!((scene.shown().len(), object.health, object.position.local), (1, Some(0.5), feet));
}

#[test]
fn an_object_moves_between_buckets_and_is_parked_where_there_is_none() {
    let mut scene = scene();
    scene.publish(TOWN);
    let lists = [TOWN, BESIDE_TOWN, SEA].map(|to| {
        scene.apply(SOMEONE, move_to(at(to, SPOT), false));
        [scene.live.resident_in(SEA), scene.live.resident_in(TOWN), scene.live.parked_in(BESIDE_TOWN)]
    });
    assert_eq!(lists, [[0, 1, 0], [0, 0, 1], [1, 0, 0]]);
}

#[test]
fn an_object_whose_records_are_missing_is_known_and_holds_nothing_up() {
    let mut scene = Scene::new(Files::peopled());
    let mut still = human(at(SEA, SPOT));
    still.description.motions = MotionTableId(0x0900_7777);
    scene.apply(SOMEONE, create(still));
    scene.apply(LiveId(2), create(object(LiveKind::Thing, ModelId(0x0200_7777), at(SEA, SPOT))));
    scene.apply(SOMEONE, ObjectEvent::Move(perform(MotionCommand::RUN_FORWARD)));
    scene.run(0.5);
    assert_eq!((scene.live.standing(), scene.shown().len(), scene.feet(SOMEONE).y), (2, 1, SPOT.y));
}

#[test]
fn past_the_limit_the_farthest_are_not_shown_until_nearer_ones_leave() {
    let mut scene = Scene::new(Files::peopled());
    let count = SHOWN_MAX as u32 + 100;
    let place = |id: u32| at(SEA, SPOT + Vec3::Y * (id * 7919 % count) as f32 / 256.0);
    scene.send((0..count).map(|id| (LiveId(id), create(object(LiveKind::Thing, SWORD, place(id))))));
    scene.settle();
    logged();
    let farthest = |scene: &mut Scene| {
        scene.tick(FRAME);
        (scene.shown().len(), scene.shown().iter().map(|it| (it.origin.y - SPOT.y) * 256.0).fold(0.0, f32::max))
    };
    assert_eq!(farthest(&mut scene), (SHOWN_MAX, (SHOWN_MAX - 1) as f32));
    scene.apply(LiveId(0), ObjectEvent::Destroy);
    assert_eq!((farthest(&mut scene), scene.live.standing()), ((SHOWN_MAX, SHOWN_MAX as f32), u64::from(count) - 1));
    assert_eq!(logged(), ["more than 16384 live objects are about, so the farthest are not shown"]);
}

#[test]
fn a_host_that_creates_without_end_is_refused() {
    let (mut scene, event) = (Scene::new(Files::peopled()), create(object(LiveKind::Thing, SWORD, at(SEA, SPOT))));
    scene.send((0..70_000).map(|id| (LiveId(id), event.clone())));
    assert_eq!(scene.live.backlog(), 65_536);
}

#[test]
fn any_sequence_of_events_keeps_counts_pins_and_plugins_in_step() {
    let (mut scene, mut rng) = (Scene::new(Files::peopled()), fastrand::Rng::with_seed(5));
    // Pinned, so that they are built only once.
    scene.apply(LiveId(99), create(human(at(SEA, SPOT))));
    let odd = [0.0, 1.0, -3.0, 1e30, f32::NAN, f32::INFINITY];
    for _ in 0..6000 {
        let (id, other, block) = (LiveId(rng.u32(..12)), LiveId(rng.u32(..12)), rng.choice([SEA, TOWN]).unwrap());
        let (position, number) = (at(block, SPOT + Vec3::X * rng.f32() * 9.0), rng.choice(odd).unwrap());
        let (stance, pace) = (MotionCommand::NON_COMBAT, MotionCommand::RUN_FORWARD.at(number));
        let event = match rng.u8(..13) {
            0 | 1 => create(human(position)),
            2 => create(item(HUMAN, other, rng.u32(..4))),
            3 => create(object(LiveKind::Player, HUMAN, position)),
            4 => move_to(position, rng.bool()),
            5 => move_to(Position { local: Vec3::splat(number), ..position }, false),
            6 => ObjectEvent::Attach { holder: other, location: HoldingLocation(1), placement: PlacementId(1) },
            7 => ObjectEvent::Dress(outfit(rng.u8(..3))),
            8 => ObjectEvent::Launch { velocity: Vec3::splat(number), spin: Vec3::splat(number) },
            9 => {
                let (goal, target) = (position, Some(other));
                ObjectEvent::Move(Movement::GoTo {
                    stance,
                    goal,
                    target,
                    stop_distance: number,
                    pace,
                    final_heading: None,
                })
            }
            10 => ObjectEvent::Health(number),
            _ => ObjectEvent::Destroy,
        };
        scene.send([(id, event)]);
        match rng.u8(..8) {
            0 => scene.live.park(block, 2),
            1 => scene.live.restore(block, 2),
            2 => scene.settle(),
            3 | 4 => scene.live.step(&mut scene.world, &mut scene.plugins),
            _ => {}
        }
        scene.tick(FRAME * 4);
        let live = &scene.live;
        let standing = live.iter().filter(|object| matches!(object.presence, Presence::Resident | Presence::Parked));
        assert_eq!((live.standing(), scene.plugins.live_count()), (standing.count() as u64, live.len()));
        assert!(live.iter().filter(|object| object.presence == Presence::Player).count() <= 1);
        assert!(scene.shown().iter().all(|object| object.origin.is_finite() && object.rotation.is_normalized()));
    }
    scene.live.clear(&mut scene.world.assets, &mut scene.plugins);
    let motions = AssetKey::Motions(MotionTableId(0x0900_0001)).into();
    assert_eq!((scene.live.len(), scene.plugins.live_count(), scene.world.assets.pins(motions)), (0, 0, 0));
}
