use std::time::Duration;

use glam::Vec3;
use landfall_archive::{AssetId, AssetKey};
use landfall_space::{Heading, Position};
use landfall_world::test_world::posed;
use landfall_world::*;

use crate::fixtures::*;

const CREATURE: LiveId = LiveId(1);
const ITEM: LiveId = LiveId(2);
/// The lamp has a holding location.
const MODEL: AssetId = AssetId::new(AssetKey::Model(landfall_space::ModelId(LAMP.0)));

pub fn spawn(id: LiveId, kind: LiveKind, position: Position) -> LiveEvent {
    let health = if kind == LiveKind::Creature { Health { left: 2, full: 2 } } else { Health::default() };
    let name = format!("Beast {}", id.0).into();
    LiveEvent::Spawn(Spawn { id, kind, name, model: LAMP.into(), position, heading: Heading::NORTH, health })
}

/// A creature with an item, at the spot in the sea. Their model is not loaded yet.
fn scene() -> Scene {
    let mut scene = Scene::new(Files::new());
    scene.apply(spawn(CREATURE, LiveKind::Creature, at(SEA, SPOT)));
    scene.apply(spawn(ITEM, LiveKind::Item { holder: CREATURE }, at(SEA, SPOT)));
    scene
}

/// Whether the creature is drawn, ticked, on the radar, a target, and solid.
fn queries(scene: &mut Scene) -> [bool; 5] {
    scene.tick(FRAME);
    let Scene { live, animation, world, camera, .. } = &*scene;
    [
        !posed(animation).is_empty(),
        !animation.ticked().is_empty(),
        live.around(&world.buckets, camera.eye, 50.0).count() > 0,
        live.nearest_target(&world.buckets, camera.eye, 50.0).is_some(),
        live.bodies_near(world, camera.eye, 50.0).count() > 0,
    ]
}

fn expire_at(scene: &mut Scene, seconds: f32) -> Vec<LiveId> {
    scene.live.expire(Duration::from_secs_f32(seconds), &mut scene.world.assets, &mut scene.plugins).to_vec()
}

#[test]
fn an_object_is_awaited_and_not_drawn_until_its_model_is_ready() {
    let mut scene = scene();
    assert_eq!((scene.live.awaited(SEA, &scene.world.assets), scene.live.awaited(TOWN, &scene.world.assets)), (2, 0));
    assert_eq!(queries(&mut scene), [false, true, true, true, false]);
    scene.fetch(MODEL);
    assert_eq!((scene.live.awaited(SEA, &scene.world.assets), queries(&mut scene)), (0, [true; 5]));
}

#[test]
fn the_reveal_stops_waiting_for_an_object_that_despawns() {
    let mut scene = scene();
    scene.apply(LiveEvent::Despawn(CREATURE));
    assert_eq!((scene.live.awaited(SEA, &scene.world.assets), scene.world.assets.pins(MODEL)), (0, 0));
}

#[test]
fn an_object_survives_demotion_but_is_in_no_query_without_its_block() {
    let mut scene = scene();
    scene.fetch(MODEL);
    scene.world.buckets.detach_near(SEA);
    assert_eq!((queries(&mut scene), scene.live.resident_in(SEA)), ([false; 5], 1));
    assert_eq!(expire_at(&mut scene, 1000.0), []);
    scene.publish(SEA);
    assert_eq!(queries(&mut scene), [true; 5]);
    scene.begin_portal();
    assert_eq!(queries(&mut scene), [false; 5]);
    scene.world.buckets.reveal();
    assert_eq!(queries(&mut scene), [false; 5]);
}

#[test]
fn a_parked_object_comes_back_as_itself_and_its_deadline_is_cancelled() {
    let mut scene = scene();
    scene.fetch(MODEL);
    scene.apply(LiveEvent::Struck { id: CREATURE, health_left: 1 });
    scene.retire(SEA);
    scene.live.park(SEA, 8, Duration::ZERO);
    scene.publish(SEA);
    assert_eq!((queries(&mut scene), scene.live.parked_in(SEA)), ([false; 5], 1));
    scene.live.restore(SEA, 8);
    assert_eq!((expire_at(&mut scene, 1000.0), queries(&mut scene)), (vec![], [true; 5]));
    let creature = scene.live.get(CREATURE).unwrap();
    assert_eq!((creature.health.left, creature.holds, creature.position), (1, Some(ITEM), at(SEA, SPOT)));
}

#[test]
fn a_parked_object_is_destroyed_after_25_seconds_and_parking_again_replaces_the_deadline() {
    let mut scene = scene();
    scene.live.park(SEA, 1, Duration::ZERO);
    scene.live.restore(SEA, 1);
    scene.live.park(SEA, 1, Duration::from_secs(10));
    assert_eq!([34.9, 35.0, 35.1].map(|seconds| expire_at(&mut scene, seconds)), [vec![], vec![CREATURE], vec![]]);
    assert_eq!((scene.live.len(), scene.plugins.live_count(), scene.world.assets.pins(MODEL)), (0, 0, 0));
}

#[test]
fn an_object_moves_between_buckets_and_is_parked_where_there_is_none() {
    let mut scene = scene();
    scene.publish(TOWN);
    let lists = [TOWN, BESIDE_TOWN, SEA].map(|to| {
        scene.apply(LiveEvent::Move { id: CREATURE, position: at(to, SPOT), heading: Heading::NORTH });
        [scene.live.resident_in(SEA), scene.live.resident_in(TOWN), scene.live.parked_in(BESIDE_TOWN)]
    });
    assert_eq!(lists, [[0, 1, 0], [0, 0, 1], [1, 0, 0]]);
}

#[test]
fn a_held_item_is_drawn_in_the_grip_and_falls_with_its_holder() {
    let mut scene = scene();
    scene.fetch(MODEL);
    scene.tick(FRAME);
    let meshes = posed(&scene.animation);
    let (body, item) = meshes.split_at(meshes.len() / 2);
    let reach = item[0].transform.translation.distance(body[0].transform.translation);
    assert!((0.1..5.0).contains(&reach), "{reach}");
    scene.apply(LiveEvent::Struck { id: CREATURE, health_left: 0 });
    scene.run(1.0);
    assert_eq!(queries(&mut scene), [true, true, true, false, false]);
    assert!(posed(&scene.animation).iter().all(|mesh| mesh.transform.z_axis.z.abs() < 0.01));
}

#[test]
fn any_sequence_of_events_keeps_lists_pins_and_plugins_in_step() {
    let (mut scene, mut rng) = (Scene::new(Files::new()), fastrand::Rng::with_seed(5));
    scene.load(MODEL);
    for _ in 0..20_000 {
        let (id, other, block) = (LiveId(rng.u32(..12)), LiveId(rng.u32(..12)), rng.choice([SEA, TOWN]).unwrap());
        let position = at(block, SPOT);
        match rng.u8(..9) {
            0 | 1 => scene.apply(spawn(id, LiveKind::Creature, position)),
            2 => scene.apply(spawn(id, LiveKind::Item { holder: other }, position)),
            3 => scene.apply(spawn(id, LiveKind::Player, position)),
            4 => scene.apply(LiveEvent::Move { id, position, heading: Heading::NORTH }),
            5 => scene.apply(LiveEvent::Despawn(id)),
            6 => scene.live.park(block, 2, scene.now),
            7 => scene.live.restore(block, 2),
            _ => drop(scene.live.expire(scene.now, &mut scene.world.assets, &mut scene.plugins)),
        }
        scene.tick(Duration::from_secs(1));
        let live = &scene.live;
        let listed: u32 = [SEA, TOWN].map(|block| live.resident_in(block) + live.parked_in(block)).iter().sum();
        assert_eq!(listed as usize, live.iter().filter(|object| object.kind == LiveKind::Creature).count());
        assert_eq!([scene.world.assets.pins(MODEL) as usize - 1, scene.plugins.live_count()], [live.len(); 2]);
        for object in live.iter() {
            assert!(
                object.holds.is_none_or(|item| live.get(item).unwrap().kind == LiveKind::Item { holder: object.id })
            );
            assert!(
                !matches!(object.kind, LiveKind::Item { holder } if live.get(holder).unwrap().holds != Some(object.id))
            );
        }
    }
    scene.live.clear(&mut scene.world.assets, &mut scene.plugins);
    assert_eq!((scene.live.len(), scene.world.assets.pins(MODEL)), (0, 1));
}

#[test]
fn a_host_that_spawns_without_end_is_refused_at_the_limit() {
    let mut scene = Scene::new(Files::new());
    (0..3000).for_each(|id| scene.apply(spawn(LiveId(id), LiveKind::Portal, at(SEA, Vec3::ZERO))));
    assert_eq!((scene.live.len(), scene.world.assets.pins(MODEL)), (2048, 2048));
}
