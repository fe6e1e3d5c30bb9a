//! Live objects, as blocks come and go under them.

use std::time::Duration;

use landfall_space::Heading;
use landfall_stream::kinds;
use landfall_world::{LiveEvent, LiveId, LiveKind, Presence};

use crate::client::*;

const LIFETIME_FRAMES: u32 = 25 * 60;

fn presence(client: &Client, id: LiveId) -> Option<Presence> {
    client.live.get(id).map(|object| object.presence)
}

#[test]
fn a_creature_survives_a_demotion_is_parked_by_an_unload_and_comes_back_as_itself() {
    let mut client = Client::at(TOWN, 0, 1);
    let creature = client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    let player = client.spawn(2, LiveKind::Player, MODEL, TOWN);
    client.apply(LiveEvent::Struck { id: creature, health_left: 1 });
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(presence(&client, creature), Some(Presence::Resident));
    client.visit(middle_of(SEA));
    assert!(matches!(presence(&client, creature), Some(Presence::Parked { .. })));
    assert_eq!(presence(&client, player), Some(Presence::Carried));

    client.clear_trace();
    client.visit(middle_of(TOWN));
    assert!(client.steps_on(TOWN).contains(&&kinds::PUBLISH_LIVE_OBJECTS));
    client.run(LIFETIME_FRAMES + 1);
    assert_eq!(client.live.target(&client.world.buckets, creature).map(|object| object.health.left), Some(1));
}

#[test]
fn a_parked_creature_and_its_item_go_together_25_seconds_after_it_was_last_parked() {
    let mut client = Client::at(TOWN, 0, 0);
    let creature = client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    client.spawn(2, LiveKind::Item { holder: creature }, MODEL, TOWN);
    client.visit(middle_of(SEA));
    client.run(LIFETIME_FRAMES / 2);
    client.apply(LiveEvent::Move { id: creature, position: spot_in(DUNGEON), heading: Heading::NORTH });
    let moved_at = client.now();
    client.run_until(|client| client.live.len() < 2);
    assert_eq!(((client.now() - moved_at).as_millis(), client.live.len()), (Duration::from_secs(25).as_millis(), 0));
}

#[test]
fn a_creature_that_changes_buckets_goes_with_the_new_one() {
    let (west, mut client) = (block(0xA8B4), Client::at(TOWN, 1, 1));
    let creature = client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    client.apply(LiveEvent::Move { id: creature, position: spot_in(west), heading: Heading::NORTH });
    client.set_radii(0, 0);
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(client.tier(TOWN), None);
    assert_eq!(client.live.nearest_target(&client.world.buckets, spot_in(west), 5.0), Some(creature));
}
