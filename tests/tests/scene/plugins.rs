use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use glam::Vec3;
use landfall_space::ModelId;
use landfall_world::*;

use crate::fixtures::*;
use crate::live::{create, move_to, object};
use crate::logger::logged;

/// Keeps what it has been told of, and runs `on_call` with the number of each call.
struct TestPlugin {
    present: Arc<Mutex<Vec<Snapshot>>>,
    spawns: Arc<AtomicU32>,
    calls: u32,
    on_call: fn(u32),
}

impl Plugin for TestPlugin {
    fn name(&self) -> &str {
        "test plugin"
    }

    fn spawned(&mut self, object: &Snapshot) {
        self.present.lock().unwrap().push(object.clone());
        self.spawns.fetch_add(1, Relaxed);
        self.calls += 1;
        (self.on_call)(self.calls);
    }

    fn removed(&mut self, object: &Snapshot) {
        let mut present = self.present.lock().unwrap();
        let row = present.iter().rposition(|known| known == object).unwrap();
        present.remove(row);
        drop(present);
        self.calls += 1;
        (self.on_call)(self.calls);
    }
}

/// Takes a live object and 100 statics in and out of the world. Returns the logged cause of the test plugin's
/// isolation, if any, and the spawns that it got.
fn load_and_retire(on_call: fn(u32)) -> (Option<String>, u32) {
    replay(on_call, None).0
}

/// The same with recorded isolations, if any are `given`. It also returns those that happened.
fn replay(on_call: fn(u32), given: Option<&[Isolation]>) -> ((Option<String>, u32), Vec<Isolation>) {
    logged();
    let mut scene = Scene::empty(Files::new().with_placed(LAMP, 100));
    // The second plugin behaves well, and must not be affected by the first.
    let [(present, spawns), other] = [on_call, |_| ()].map(|on_call| {
        let plugin = TestPlugin { present: Arc::default(), spawns: Arc::default(), calls: 0, on_call };
        let seen = (Arc::clone(&plugin.present), Arc::clone(&plugin.spawns));
        scene.plugins.add(plugin);
        seen
    });
    given.into_iter().for_each(|given| scene.plugins.give_isolations(given));
    scene.apply(LiveId(1), create(object(LiveKind::Creature, LAMP.into(), at(SEA, SPOT))));
    scene.publish(SEA);
    assert_eq!((scene.plugins.held(SEA), scene.plugins.total()), (100, 100), "streaming's steps must not change");
    scene.retire(SEA);
    scene.live.clear(&mut scene.world.assets, &mut scene.plugins);
    scene.plugins.finish();

    assert_eq!((present.lock().unwrap().len(), other.0.lock().unwrap().len(), other.1.load(Relaxed)), (0, 0, 101));
    let prefix = "the plugin `test plugin` was isolated, because ";
    let cause = logged().iter().find_map(|line| Some(line.strip_prefix(prefix)?.to_owned()));
    ((cause, spawns.load(Relaxed)), scene.plugins.isolations().to_vec())
}

#[test]
fn a_plugin_gets_one_removal_for_each_spawn() {
    assert_eq!(load_and_retire(|_| ()), (None, 101));
}

#[test]
fn a_plugin_that_panics_is_named_and_isolated_and_still_balances() {
    assert_eq!(load_and_retire(|call| assert_ne!(call, 1)), (Some("it panicked".into()), 1));
    assert_eq!(load_and_retire(|call| assert!(call < 70)), (Some("it panicked".into()), 70));
    assert_eq!(load_and_retire(|call| assert_ne!(call, 150)), (Some("it panicked".into()), 101));
}

#[test]
fn a_slow_plugin_is_isolated_but_one_stall_is_forgiven() {
    assert_eq!(load_and_retire(|_| std::thread::sleep(Duration::from_millis(1))), (Some("it is too slow".into()), 9));
    assert_eq!(
        load_and_retire(|call| std::thread::sleep(Duration::from_millis(if call == 5 { 15 } else { 0 }))),
        (None, 101)
    );
}

#[test]
fn a_recording_decides_whether_a_plugin_is_slow_and_at_which_call() {
    let slow = |_| std::thread::sleep(Duration::from_millis(1));
    let (outcome, isolations) = replay(slow, None);
    assert_eq!(replay(|_| (), Some(&isolations)), (outcome, isolations));
    assert_eq!(replay(slow, Some(&[])), ((None, 101), Vec::new()));
}

#[test]
fn the_nearby_list_finds_by_name_kind_and_model_nearest_first() {
    let mut scene = Scene::empty(Files::new());
    scene.plugins.add(Nearby::naming([(ModelId(0x0200_0115), "Street lamp".into())].into()));
    let (near, from) = (scene.publish(TOWN), at(TOWN, Vec3::new(96.0, 96.0, 74.2)));
    scene.apply(LiveId(7), create(object(LiveKind::Creature, LAMP.into(), at(TOWN, Vec3::ZERO))));
    scene.apply(LiveId(7), move_to(at(TOWN, from.local + Vec3::X), true));
    let search = |scene: &Scene, query| {
        scene.plugins.get::<Nearby>().unwrap().search(query, from, &scene.world.buckets, &scene.live, 999)
    };

    let all = search(&scene, "");
    assert!(all.len() == near.objects.len() + 1 && all.is_sorted_by_key(|find| find.distance));
    assert_eq!(search(&scene, " BEAST  creature"), all[..1]);
    assert_eq!((all[0].distance, all[0].bearing.degrees()), (1.0, 90.0));
    assert_eq!(
        [search(&scene, "building").len(), search(&scene, "0x02000115").len(), search(&scene, "dragon").len()],
        [3, 1, 0]
    );
    assert_eq!(search(&scene, "street"), search(&scene, "0x02000115"));
    scene.world.buckets.detach_near(TOWN);
    assert_eq!(search(&scene, ""), []);
}
