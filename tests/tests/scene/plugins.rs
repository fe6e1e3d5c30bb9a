use std::sync::{Arc, Mutex};
use std::time::Duration;

use glam::Vec3;
use landfall_world::*;

use crate::live::spawn;
use crate::stage::*;

/// Keeps what it has been told of, and runs `mischief` with the number of each call.
struct Witness {
    present: Arc<Mutex<Vec<Snapshot>>>,
    calls: u32,
    mischief: fn(u32),
}

impl Plugin for Witness {
    fn name(&self) -> &str {
        "witness"
    }

    fn spawned(&mut self, object: &Snapshot) {
        self.present.lock().unwrap().push(object.clone());
        self.calls += 1;
        (self.mischief)(self.calls);
    }

    fn removed(&mut self, object: &Snapshot) {
        let mut present = self.present.lock().unwrap();
        let row = present.iter().rposition(|known| known == object).unwrap();
        present.remove(row);
        drop(present);
        self.calls += 1;
        (self.mischief)(self.calls);
    }
}

/// Takes a live object and 100 statics in and out of the world, and says what became of the witness.
fn visit(mischief: fn(u32)) -> (Option<Isolation>, u64) {
    let (mut stage, present) = (Stage::empty(Files::new().with_placed(LAMP, 100)), Arc::<Mutex<Vec<_>>>::default());
    stage.plugins.add(Witness { present: Arc::clone(&present), calls: 0, mischief });
    stage.plugins.add(Nearby::default());
    stage.apply(spawn(LiveId(1), LiveKind::Creature, at(SEA, SPOT)));
    stage.publish(SEA);
    assert_eq!((stage.plugins.held(SEA), stage.plugins.total()), (100, 100), "streaming's steps must not change");
    stage.retire(SEA);
    stage.live.clear(&mut stage.world.assets, &mut stage.plugins);
    stage.plugins.finish();

    let [witness, nearby] = Vec::from_iter(stage.plugins.reports())[..] else { panic!() };
    assert_eq!((nearby.isolation, nearby.spawns, nearby.removals), (None, 101, 101));
    assert_eq!((witness.name, witness.removals, present.lock().unwrap().len()), ("witness", witness.spawns, 0));
    assert_eq!(stage.plugins.get::<Witness>().is_none(), witness.isolation.is_some());
    (witness.isolation, witness.spawns)
}

#[test]
fn a_plugin_gets_one_removal_for_each_spawn() {
    assert_eq!(visit(|_| ()), (None, 101));
}

#[test]
fn a_plugin_that_panics_is_named_and_isolated_and_still_balances() {
    assert_eq!(visit(|call| assert_ne!(call, 1)), (Some(Isolation::Panicked), 1));
    assert_eq!(visit(|call| assert!(call < 70)), (Some(Isolation::Panicked), 70));
    assert_eq!(visit(|call| assert_ne!(call, 150)), (Some(Isolation::Panicked), 101));
}

#[test]
fn a_slow_plugin_is_isolated_but_one_stall_is_forgiven() {
    assert_eq!(visit(|_| std::thread::sleep(Duration::from_millis(1))), (Some(Isolation::Slow), 9));
    assert_eq!(visit(|call| std::thread::sleep(Duration::from_millis(if call == 5 { 15 } else { 0 }))), (None, 101));
}

#[test]
fn the_nearby_list_finds_by_name_kind_and_model_nearest_first() {
    let mut stage = Stage::empty(Files::new());
    stage.plugins.add(Nearby::default());
    let (near, from) = (stage.publish(TOWN), at(TOWN, Vec3::new(96.0, 96.0, 74.2)));
    stage.apply(spawn(LiveId(7), LiveKind::Creature, at(TOWN, Vec3::ZERO)));
    stage.apply(LiveEvent::Move {
        id: LiveId(7),
        position: at(TOWN, from.local + Vec3::X),
        heading: Default::default(),
    });
    let search = |stage: &Stage, query| {
        stage.plugins.get::<Nearby>().unwrap().search(query, from, &stage.world.buckets, &stage.live, 999)
    };

    let all = search(&stage, "");
    assert!(all.len() == near.objects.len() + 1 && all.is_sorted_by_key(|find| find.distance));
    assert_eq!(search(&stage, " BEAST  creature"), all[..1]);
    assert_eq!((all[0].distance, all[0].bearing.degrees()), (1.0, 90.0));
    assert_eq!(
        [search(&stage, "building").len(), search(&stage, "0x02000115").len(), search(&stage, "dragon").len()],
        [3, 1, 0]
    );
    stage.world.buckets.detach_near(TOWN);
    assert_eq!(search(&stage, ""), []);
}
