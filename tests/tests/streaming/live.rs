//! Live objects, as blocks come and go under them.

use std::time::Duration;

use landfall_space::Heading;
use landfall_world::{LiveEvent, LiveId, LiveKind, Residency};

use crate::rig::*;

const LIFETIME_FRAMES: u32 = 25 * 60;

fn residency(rig: &Rig, id: LiveId) -> Option<Residency> {
    rig.live.get(id).map(|object| object.residency)
}

#[test]
fn a_creature_survives_a_demotion_is_parked_by_an_unload_and_comes_back_as_itself() {
    let mut rig = Rig::at(TOWN, 0, 1);
    let creature = rig.spawn(1, LiveKind::Creature, MODEL, TOWN);
    let player = rig.spawn(2, LiveKind::Player, MODEL, TOWN);
    rig.tell(LiveEvent::Struck { id: creature, health_left: 1 });
    rig.walk_to(block(0xA6B4));
    rig.settle();
    assert_eq!(residency(&rig, creature), Some(Residency::Resident));
    rig.visit(middle_of(SEA));
    assert!(matches!(residency(&rig, creature), Some(Residency::Parked { .. })));
    assert_eq!(residency(&rig, player), Some(Residency::Carried));

    rig.forget();
    rig.visit(middle_of(TOWN));
    assert!(rig.steps_on(TOWN).contains(&"publish_live_objects"));
    rig.run(LIFETIME_FRAMES + 1);
    assert_eq!(rig.live.target(&rig.world.buckets, creature).map(|object| object.health.left), Some(1));
}

#[test]
fn a_parked_creature_and_its_item_go_together_25_seconds_after_it_was_last_parked() {
    let mut rig = Rig::at(TOWN, 0, 0);
    let creature = rig.spawn(1, LiveKind::Creature, MODEL, TOWN);
    rig.spawn(2, LiveKind::Item { holder: creature }, MODEL, TOWN);
    rig.visit(middle_of(SEA));
    rig.run(LIFETIME_FRAMES / 2);
    rig.tell(LiveEvent::Move { id: creature, position: spot_in(DUNGEON), heading: Heading::NORTH });
    let moved_at = rig.now();
    rig.run_until(|rig| rig.live.len() < 2);
    assert_eq!(((rig.now() - moved_at).as_millis(), rig.live.len()), (Duration::from_secs(25).as_millis(), 0));
}

#[test]
fn a_creature_that_changes_buckets_goes_with_the_new_one() {
    let (west, mut rig) = (block(0xA8B4), Rig::at(TOWN, 1, 1));
    let creature = rig.spawn(1, LiveKind::Creature, MODEL, TOWN);
    rig.tell(LiveEvent::Move { id: creature, position: spot_in(west), heading: Heading::NORTH });
    rig.set_radii(0, 0);
    rig.walk_to(block(0xA6B4));
    rig.settle();
    assert_eq!(rig.tier(TOWN), None);
    assert_eq!(rig.live.nearest_target(&rig.world.buckets, spot_in(west), 5.0), Some(creature));
}
