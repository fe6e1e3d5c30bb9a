use std::time::Duration;

use glam::Vec3;
use landfall_archive::{AssetId, AssetKey};
use landfall_space::{Heading, Position};
use landfall_world::*;

use crate::stage::*;

const BEAST: LiveId = LiveId(1);
const CLUB: LiveId = LiveId(2);
/// The lamp has a holding location.
const MODEL: AssetId = AssetId::new(AssetKey::Model(landfall_space::ModelId(LAMP.0)));

pub fn spawn(id: LiveId, kind: LiveKind, position: Position) -> LiveEvent {
    let health = if kind == LiveKind::Creature { Health { left: 2, full: 2 } } else { Health::default() };
    let name = format!("Beast {}", id.0).into();
    LiveEvent::Spawn(Spawn { id, kind, name, model: LAMP.into(), position, heading: Heading::NORTH, health })
}

/// A creature with an item, at the spot in the sea. Their model is not loaded yet.
fn stage() -> Stage {
    let mut stage = Stage::new(Files::new());
    stage.apply(spawn(BEAST, LiveKind::Creature, at(SEA, SPOT)));
    stage.apply(spawn(CLUB, LiveKind::Item { holder: BEAST }, at(SEA, SPOT)));
    stage
}

/// Whether the creature is drawn, ticked, on the radar, a target, and solid.
fn senses(stage: &mut Stage) -> [bool; 5] {
    stage.tick(FRAME);
    let Stage { live, world, camera, .. } = &*stage;
    [
        !live.meshes().is_empty(),
        !live.ticked().is_empty(),
        live.around(&world.buckets, camera.eye, 50.0).count() > 0,
        live.nearest_target(&world.buckets, camera.eye, 50.0).is_some(),
        live.bodies_near(world, camera.eye, 50.0).count() > 0,
    ]
}

fn expire_at(stage: &mut Stage, seconds: f32) -> Vec<LiveId> {
    stage.live.expire(Duration::from_secs_f32(seconds), &mut stage.world.assets, &mut stage.plugins).to_vec()
}

#[test]
fn an_object_is_awaited_and_not_drawn_until_its_model_is_ready() {
    let mut stage = stage();
    assert_eq!((stage.live.awaited(SEA, &stage.world.assets), stage.live.awaited(TOWN, &stage.world.assets)), (2, 0));
    assert_eq!(senses(&mut stage), [false, true, true, true, false]);
    stage.fetch(MODEL);
    assert_eq!((stage.live.awaited(SEA, &stage.world.assets), senses(&mut stage)), (0, [true; 5]));
}

#[test]
fn the_reveal_stops_waiting_for_an_object_that_despawns() {
    let mut stage = stage();
    stage.apply(LiveEvent::Despawn(BEAST));
    assert_eq!((stage.live.awaited(SEA, &stage.world.assets), stage.world.assets.pins(MODEL)), (0, 0));
}

#[test]
fn an_object_survives_demotion_but_is_not_sensed_without_its_block() {
    let mut stage = stage();
    stage.fetch(MODEL);
    stage.world.buckets.detach_near(SEA);
    assert_eq!((senses(&mut stage), stage.live.resident_in(SEA)), ([false; 5], 1));
    assert_eq!(expire_at(&mut stage, 1000.0), []);
    stage.publish(SEA);
    assert_eq!(senses(&mut stage), [true; 5]);
    stage.begin_portal();
    assert_eq!(senses(&mut stage), [false; 5]);
    stage.world.buckets.reveal();
    assert_eq!(senses(&mut stage), [false; 5]);
}

#[test]
fn a_parked_object_comes_back_as_itself_and_its_deadline_is_cancelled() {
    let mut stage = stage();
    stage.fetch(MODEL);
    stage.apply(LiveEvent::Struck { id: BEAST, health_left: 1 });
    stage.retire(SEA);
    stage.live.park(SEA, 8, Duration::ZERO);
    stage.publish(SEA);
    assert_eq!((senses(&mut stage), stage.live.parked_in(SEA)), ([false; 5], 1));
    stage.live.restore(SEA, 8);
    assert_eq!((expire_at(&mut stage, 1000.0), senses(&mut stage)), (vec![], [true; 5]));
    let beast = stage.live.get(BEAST).unwrap();
    assert_eq!((beast.health.left, beast.holds, beast.position), (1, Some(CLUB), at(SEA, SPOT)));
}

#[test]
fn a_parked_object_is_destroyed_after_25_seconds_and_parking_again_replaces_the_deadline() {
    let mut stage = stage();
    stage.live.park(SEA, 1, Duration::ZERO);
    stage.live.restore(SEA, 1);
    stage.live.park(SEA, 1, Duration::from_secs(10));
    assert_eq!([34.9, 35.0, 35.1].map(|seconds| expire_at(&mut stage, seconds)), [vec![], vec![BEAST], vec![]]);
    assert_eq!((stage.live.len(), stage.plugins.live_count(), stage.world.assets.pins(MODEL)), (0, 0, 0));
}

#[test]
fn an_object_moves_between_buckets_and_is_parked_where_there_is_none() {
    let mut stage = stage();
    stage.publish(TOWN);
    let lists = [TOWN, BESIDE_TOWN, SEA].map(|to| {
        stage.apply(LiveEvent::Move { id: BEAST, position: at(to, SPOT), heading: Heading::NORTH });
        [stage.live.resident_in(SEA), stage.live.resident_in(TOWN), stage.live.parked_in(BESIDE_TOWN)]
    });
    assert_eq!(lists, [[0, 1, 0], [0, 0, 1], [1, 0, 0]]);
}

#[test]
fn a_held_item_is_drawn_in_the_grip_and_falls_with_its_holder() {
    let mut stage = stage();
    stage.fetch(MODEL);
    stage.tick(FRAME);
    let (body, item) = stage.live.meshes().split_at(stage.live.meshes().len() / 2);
    let reach = item[0].transform.translation.distance(body[0].transform.translation);
    assert!((0.1..5.0).contains(&reach), "{reach}");
    stage.apply(LiveEvent::Struck { id: BEAST, health_left: 0 });
    stage.run(1.0);
    assert_eq!(senses(&mut stage), [true, true, true, false, false]);
    assert!(stage.live.meshes().iter().all(|figure| figure.transform.z_axis.z.abs() < 0.01));
}

#[test]
fn any_sequence_of_events_keeps_lists_pins_and_plugins_in_step() {
    let (mut stage, mut dice) = (Stage::new(Files::new()), fastrand::Rng::with_seed(5));
    stage.load(MODEL);
    for _ in 0..20_000 {
        let (id, other, block) = (LiveId(dice.u32(..12)), LiveId(dice.u32(..12)), dice.choice([SEA, TOWN]).unwrap());
        let position = at(block, SPOT);
        match dice.u8(..9) {
            0 | 1 => stage.apply(spawn(id, LiveKind::Creature, position)),
            2 => stage.apply(spawn(id, LiveKind::Item { holder: other }, position)),
            3 => stage.apply(spawn(id, LiveKind::Player, position)),
            4 => stage.apply(LiveEvent::Move { id, position, heading: Heading::NORTH }),
            5 => stage.apply(LiveEvent::Despawn(id)),
            6 => stage.live.park(block, 2, stage.now),
            7 => stage.live.restore(block, 2),
            _ => drop(stage.live.expire(stage.now, &mut stage.world.assets, &mut stage.plugins)),
        }
        stage.tick(Duration::from_secs(1));
        let live = &stage.live;
        let listed: u32 = [SEA, TOWN].map(|block| live.resident_in(block) + live.parked_in(block)).iter().sum();
        assert_eq!(listed as usize, live.iter().filter(|object| object.kind == LiveKind::Creature).count());
        assert_eq!([stage.world.assets.pins(MODEL) as usize - 1, stage.plugins.live_count()], [live.len(); 2]);
        for object in live.iter() {
            assert!(
                object.holds.is_none_or(|item| live.get(item).unwrap().kind == LiveKind::Item { holder: object.id })
            );
            assert!(
                !matches!(object.kind, LiveKind::Item { holder } if live.get(holder).unwrap().holds != Some(object.id))
            );
        }
    }
    stage.live.clear(&mut stage.world.assets, &mut stage.plugins);
    assert_eq!((stage.live.len(), stage.world.assets.pins(MODEL)), (0, 1));
}

#[test]
fn a_host_that_spawns_without_end_is_refused_at_the_limit() {
    let mut stage = Stage::new(Files::new());
    (0..3000).for_each(|id| stage.apply(spawn(LiveId(id), LiveKind::Portal, at(SEA, Vec3::ZERO))));
    assert_eq!((stage.live.len(), stage.world.assets.pins(MODEL)), (2048, 2048));
}
