//! Live objects in their lane, and as blocks come and go under them.

use std::time::Duration;

use landfall_space::ObjectEvent;
use landfall_stream::{Outcome, kinds, lanes};
use landfall_world::{LiveId, LiveKind, Presence};

use crate::client::*;

fn presence(client: &Client, id: LiveId) -> Option<Presence> {
    client.live.get(id).map(|object| object.presence)
}

#[test]
fn a_creature_survives_a_demotion_is_parked_by_an_unload_and_comes_back_as_itself() {
    let mut client = Client::at(TOWN, 0, 1);
    let creature = client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    let player = client.spawn(2, LiveKind::Player, MODEL, TOWN);
    client.send(creature, ObjectEvent::Health(0.5));
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(presence(&client, creature), Some(Presence::Resident));
    client.visit(middle_of(SEA));
    client.run(30 * 60);
    assert_eq!([creature, player].map(|id| presence(&client, id)), [Presence::Parked, Presence::Player].map(Some));

    client.clear_trace();
    client.visit(middle_of(TOWN));
    assert!(client.steps_on(TOWN).contains(&&kinds::PUBLISH_LIVE_OBJECTS));
    assert_eq!(client.live.target(&client.world.buckets, creature).unwrap().health, Some(0.5));
}

#[test]
fn a_creature_that_changes_buckets_goes_with_the_new_one() {
    let (west, mut client) = (block(0xA8B4), Client::at(TOWN, 1, 1));
    let creature = client.spawn(1, LiveKind::Creature, MODEL, TOWN);
    client.settle();
    client.send(creature, move_to(west));
    client.set_radii(0, 0);
    client.walk_to(block(0xA6B4));
    client.settle();
    assert_eq!(client.tier(TOWN), None);
    assert!(client.live.target(&client.world.buckets, creature).is_some());
}

#[test]
fn a_crowd_comes_and_goes_within_the_budget_and_plugins_hear_of_it_only_in_steps() {
    let mut client = Client::at(SEA, 0, 0);
    let (assets, before) = (client.world.assets.held(), client.plugin.counts());
    client.set_time_budget(Duration::from_micros(500));
    for (side, kind) in [&kinds::CREATE_LIVE, &kinds::DESTROY_LIVE].into_iter().enumerate() {
        for id in 0..600 {
            let event = if side == 0 { dressed(LiveKind::Creature, MODEL, SEA, id) } else { ObjectEvent::Destroy };
            client.send(LiveId(id), event);
        }
        let mut heard = before[side];
        client.run_until(|client| {
            heard += client.calls().filter(|call| call.kind == kind).map(|call| u64::from(call.units)).sum::<u64>();
            assert_eq!(client.plugin.counts()[side], heard);
            client.backlog() == 0
        });
        assert_eq!((heard - before[side], client.live.len()), (600, [600, 0][side]));
    }
    assert!(client.world.assets.held() < assets + 20, "no look is kept");
}

#[test]
fn live_objects_keep_a_third_of_the_reserve_beside_a_destination_that_could_use_it_all() {
    let (budget, mut client) = (Duration::from_micros(400), Client::at(SEA.offset(-11, 0).unwrap(), 0, 10));
    let to = SEA.offset(11, 0).unwrap();
    client.set_time_budget(budget);
    client.teleport(middle_of(to));
    (0..500).for_each(|id| client.send(LiveId(id), dressed(LiveKind::Creature, MODEL, to, id)));
    for _ in 0..5 {
        client.tick();
        let [destination, live] =
            [lanes::DESTINATION, lanes::LIVE].map(|lane| client.diagnostics().lane_use(lane).charged);
        // The live lane may be short of its quarter by one step, which is a tenth of this budget.
        assert!(destination >= budget.mul_f32(0.45) && live >= budget.mul_f32(0.14), "{destination:?} {live:?}");
    }
    client.run_until(|client| client.outcome() == Some(&Outcome::Revealed));
    assert_eq!(client.live.present(&client.world.buckets).count(), 500);
}

#[test]
fn objects_whose_builds_keep_failing_hold_up_no_others() {
    use landfall_archive::{AssetKey, Request};
    let (mut client, broken) = (Client::at(SEA, 0, 0), landfall_space::ModelId(0x0200_0115));
    let is_broken = move |request| request == Request::Asset(AssetKey::Model(broken).into());
    client.faults.on_build(move |request, _| is_broken(request).then_some(landfall_stream::BuildFault::Fails));
    (0..600).for_each(|id| _ = client.spawn(id, LiveKind::Creature, broken, SEA));
    let last = client.spawn(600, LiveKind::Creature, MODEL, SEA);
    client.run_until(|client| client.live.get(last).is_some());
    assert_eq!(client.live.len(), 1);
}

#[test]
fn objects_that_keep_coming_do_not_hold_a_portal_shut() {
    let mut client = Client::new(0, 0);
    client.set_time_budget(Duration::from_micros(300));
    client.teleport(middle_of(SEA));
    let mut ids = 0..;
    // More come in each frame than the budget can create.
    while client.outcome() != Some(&Outcome::Revealed) {
        ids.by_ref().take(40).for_each(|id| _ = client.spawn(id, LiveKind::Creature, MODEL, SEA));
        client.tick();
        assert!(client.frame < 300);
    }
    assert!(client.live.backlog() > 0);
}
