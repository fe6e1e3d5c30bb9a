//! Requests, and what becomes of their results.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;

use landfall_archive::{
    Asset, AssetId, AssetKey, Blob, BlockRequest, Build, BuildError, BuildKind, Generation, Model, Product, Request,
    Source,
};
use landfall_jobs::{ClockKind, StepKind};
use landfall_space::ObjectEvent;
use landfall_space::{BlockId, WaveId};
use landfall_stream::{BuildFault, Missing, Outcome, Progress, kinds};
use landfall_world::{LiveKind, Tier};

use crate::client::test_source::{Scripted, TestSource};
use crate::client::*;

pub fn is_for(request: Request, block: BlockId) -> bool {
    matches!(request, Request::Block(request) if request.block == block)
}

fn count(client: &Client, kind: &StepKind, block: BlockId) -> usize {
    client.steps_on(block).into_iter().filter(|step| *step == kind).count()
}

#[test]
fn nothing_is_requested_until_the_origin_is_known_and_the_origin_may_be_zero() {
    let mut client = Client::new(0, 0);
    client.spawn(1, LiveKind::Player, MODEL, TOWN);
    client.run(10);
    assert_eq!(client.faults.script().attempts, []);
    client.visit(named("map-corner"));
    let corner = block(0);
    let request = BlockRequest {
        block: corner,
        kind: BuildKind::Near,
        generation: Generation(1),
        origin: corner,
        cells: landfall_archive::CellScope::FromOutdoors,
    };
    assert_eq!(client.requests(), [request]);
}

#[test]
fn a_result_that_carries_another_origin_is_refused_before_anything_is_published() {
    let attempts = AtomicU32::new(0);
    let source = Scripted(move |mut request, cancelled: &dyn Fn() -> bool| {
        if let Request::Block(request) = &mut request
            && attempts.fetch_add(1, SeqCst) == 0
        {
            request.origin = SEA;
        }
        TestSource.build(request, cancelled)
    });
    let mut client = Client::with(settings(0, 0), source, PluginFault::None);
    client.teleport(middle_of(TOWN));
    client.run_until(|client| client.requests().len() == 2);
    assert_eq!(client.steps_on(TOWN), [&kinds::REQUEST_BLOCK]);
    client.settle();
    assert_eq!(client.tier(TOWN), Some(Tier::Near));
}

#[test]
fn a_failed_or_panicking_build_publishes_nothing_and_is_retried_with_back_off() {
    let attempts = AtomicU32::new(0);
    let source = Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        match is_for(request, TOWN).then(|| attempts.fetch_add(1, SeqCst)) {
            Some(0) => std::panic::resume_unwind(Box::new("on purpose")),
            Some(1..4) => Err(BuildError::Failed("the disk hiccuped".to_owned())),
            _ => TestSource.build(request, cancelled),
        }
    });
    let mut client = Client::with(settings(0, 0), source, PluginFault::None);
    client.teleport(middle_of(TOWN));
    let frames = [1, 2, 3, 4, 5].map(|attempts| {
        client.run_until(|client| client.requests().len() == attempts);
        client.frame
    });
    assert_eq!(client.steps_on(TOWN), [&kinds::REQUEST_BLOCK]);
    assert!(frames.windows(2).map(|pair| pair[1] - pair[0]).is_sorted_by(|a, b| a < b), "{frames:?}");
    client.settle();
    assert_eq!(client.outcome(), Some(&Outcome::Revealed));
}

#[test]
fn a_far_block_that_fails_five_times_is_a_named_hole_and_a_near_one_fails_the_portal() {
    let neighbour = block(0xAAB4);
    let mut client = Client::new(0, 1);
    client.faults.on_build(move |request, _| is_for(request, neighbour).then_some(BuildFault::Fails));
    client.visit(middle_of(TOWN));
    let holes = client.diagnostics().blocks().filter(|(_, status)| status.terrain == Progress::Failed);
    assert_eq!(holes.map(|(block, _)| block).collect::<Vec<_>>(), [neighbour]);
    assert_eq!(client.requests().iter().filter(|request| request.block == neighbour).count(), 5);

    client.set_radii(1, 1);
    client.teleport(middle_of(TOWN));
    client.settle();
    assert_eq!(client.outcome(), Some(&Outcome::Failed(Missing::Build(neighbour, "an injected fault".to_owned()))));
}

#[test]
fn an_asset_that_cannot_be_built_fails_every_portal_that_needs_it_however_indirectly() {
    let mask = Client::at(SEA, 0, 0).world.assets.region().unwrap().masks[0];
    for broken in [AssetId::REGION, mask, AssetKey::Model(MODEL).into()] {
        let mut client = Client::new(0, 0);
        client.faults.on_build(move |request, _| (request == Request::Asset(broken)).then_some(BuildFault::Fails));
        client.spawn(1, LiveKind::Player, MODEL, SEA);
        for _ in 0..2 {
            client.teleport(middle_of(SEA));
            client.run_until(|client| client.outcome() != Some(&Outcome::Pending));
            assert!(matches!(client.outcome(), Some(Outcome::Failed(Missing::Asset(id, _))) if *id == broken));
        }
        client.faults.stop();
        client.visit(middle_of(SEA));
    }
}

#[test]
fn a_block_within_the_near_radius_of_a_walker_is_never_given_up() {
    let mut client = Client::at(block(0xA6B4), 1, 2);
    client.faults.on_build(|request, _| is_for(request, TOWN).then_some(BuildFault::Fails));
    for next in [0xA7B4, 0xA8B4] {
        client.walk_to(block(next));
        client.run(600);
    }
    assert_eq!(client.tier(TOWN), None);
    client.faults.stop();
    client.settle();
    assert_eq!(client.tier(TOWN), Some(Tier::Near));
}

#[test]
fn a_refused_block_fails_a_portal_at_once_and_keeps_its_terrain_for_a_walker() {
    let source = Scripted(|request, cancelled: &dyn Fn() -> bool| match request {
        Request::Block(BlockRequest { block: TOWN, kind: BuildKind::Near | BuildKind::Promote, .. }) => {
            Err(BuildError::Refused("too many lamps".to_owned()))
        }
        _ => TestSource.build(request, cancelled),
    });
    let attempts = |client: &Client| client.requests().iter().filter(|request| request.block == TOWN).count();
    let mut client = Client::with(settings(1, 2), source, PluginFault::None);
    client.teleport(middle_of(TOWN));
    client.run(3);
    assert_eq!(client.outcome(), Some(&Outcome::Failed(Missing::Build(TOWN, "too many lamps".to_owned()))));
    client.settle();
    assert_eq!(attempts(&client), 1);

    client.visit(middle_of(block(0xA7B4)));
    client.clear_trace();
    client.walk_to(block(0xA8B4));
    client.run(600);
    assert_eq!((attempts(&client), client.tier(TOWN), client.backlog()), (1, Some(Tier::Far), 0));
}

/// A source in which [`MODEL`] needs `count` waves that the files lack.
fn with_many_needs(count: u32) -> impl Source {
    let needs = (0..count).map(|number| AssetId::from(AssetKey::Wave(WaveId(0x0A10_0000 + number)))).collect();
    let model = Blob::new(&Asset::Model(Model { needs, ..Model::default() })).unwrap();
    Scripted(move |request, cancelled: &dyn Fn() -> bool| match request {
        Request::Asset(id) if id == AssetKey::Model(MODEL).into() => {
            Ok(Build { request, product: Product::Asset(model.clone()) })
        }
        _ => TestSource.build(request, cancelled),
    })
}

fn is_extra_wave(request: Request) -> bool {
    matches!(request, Request::Asset(id) if id.record() >> 20 == 0x0A1)
}

#[test]
fn no_step_pins_prioritizes_or_unpins_all_the_needs_of_a_large_model() {
    let mut client = Client::with(settings(0, 0), with_many_needs(1000), PluginFault::None);
    client.visit(middle_of(SEA));
    let assets_before = client.world.assets.held();
    client.faults.on_build(|request, _| is_extra_wave(request).then_some(BuildFault::Late(30)));
    let creature = client.spawn(1, LiveKind::Creature, MODEL, SEA);
    client.run(10);
    client.visit(middle_of(SEA));
    let wave = |number: u32| AssetId::from(AssetKey::Wave(WaveId(0x0A10_0000 + number)));
    let pinned = |client: &Client| (0..1000).map(|number| client.world.assets.pins(wave(number))).sum::<u32>();
    let pinning = client.trace.iter().filter(|call| call.kind == &kinds::PIN_NEEDS && call.subject == MODEL.0);
    let units: Vec<u32> = pinning.map(|call| call.units).collect();
    assert_eq!((units.iter().sum(), units.iter().max(), pinned(&client)), (2000, Some(&128), 1000));

    client.go_step_by_step();
    client.send(creature, ObjectEvent::Destroy);
    let mut before = 1000;
    client.run_until(|client| {
        assert!(before - pinned(client) <= 128);
        before = pinned(client);
        before == 0
    });
    assert_eq!(client.world.assets.held(), assets_before + 1000, "the model is gone, and its needs are idle");
}

#[test]
fn a_queue_that_is_full_of_failing_builds_holds_up_no_teleport_once_nobody_wants_them() {
    let mut client = Client::with(settings(0, 0), with_many_needs(2500), PluginFault::None);
    client.visit(middle_of(SEA));
    client.faults.on_build(|request, _| is_extra_wave(request).then_some(BuildFault::Fails));
    let creature = client.spawn(1, LiveKind::Creature, MODEL, SEA);
    client.run_until(|client| client.diagnostics().builds_in_flight() == 2048);
    client.send(creature, ObjectEvent::Destroy);
    client.visit(middle_of(SEA));
}

#[test]
fn a_build_that_nobody_wants_any_more_is_cancelled() {
    for by_teleport in [true, false] {
        let (tell, told) = mpsc::channel();
        let source = Scripted(move |request, cancelled: &dyn Fn() -> bool| {
            if is_for(request, TOWN) {
                tell.send("started").unwrap();
                while !cancelled() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                tell.send("cancelled").unwrap();
            }
            TestSource.build(request, cancelled)
        });
        let mut settings = settings(0, 0);
        settings.build_threads = 2;
        let mut client = Client::with(settings, source, PluginFault::None);
        client.visit(middle_of(SEA));
        client.walk_to(TOWN);
        client.tick();
        assert_eq!(told.recv(), Ok("started"));
        if by_teleport {
            _ = client.teleport(middle_of(SEA))
        } else {
            client.walk_to(SEA)
        }
        client.tick();
        assert_eq!(told.recv_timeout(Duration::from_secs(60)), Ok("cancelled"));
        client.settle();
        assert_eq!(count(&client, &kinds::ADOPT, TOWN), 0);
    }
}

#[test]
fn a_duplicate_reaches_no_publisher_so_nothing_stacks_and_no_script_restarts() {
    let mut client = Client::new(1, 2);
    client.faults.on_build(|_, _| Some(BuildFault::Duplicated(3)));
    client.visit(middle_of(TOWN));
    assert_eq!([count(&client, &kinds::ADOPT, TOWN), count(&client, &kinds::PUBLISH_STATIC_SCRIPTS, TOWN)], [1, 1]);
    assert_eq!(client.totals(), Client::at(TOWN, 1, 2).totals());
}

#[test]
fn a_promotion_that_arrives_before_its_base_publishes_whole_and_the_late_far_erases_nothing() {
    let mut client = Client::at(block(0xA7B4), 0, 1);
    let is_base = |request| matches!(request, Request::Block(BlockRequest { block: TOWN, kind: BuildKind::Far, .. }));
    client.faults.on_build(move |request, _| is_base(request).then_some(BuildFault::Late(60)));
    for block in [block(0xA8B4), TOWN] {
        client.walk_to(block);
        client.run(2);
    }
    client.run_to(&kinds::COMPLETE, TOWN);
    assert_eq!(client.diagnostics().builds_in_flight(), 1, "the base is still to come");
    client.clear_trace();
    client.settle();
    assert_eq!((client.steps_on(TOWN), client.tier(TOWN)), (vec![], Some(Tier::Near)));
}

#[test]
fn a_block_that_has_to_wait_holds_up_no_other_and_the_rest_keep_their_order() {
    let mut client = Client::new(0, 2);
    client.faults.on_build(|request, _| is_for(request, SEA).then_some(BuildFault::Late(30)));
    client.visit(middle_of(SEA));
    let order = |kind| client.trace.iter().filter(|call| call.kind == kind).filter_map(Call::block).collect::<Vec<_>>();
    let mut requested = order(&kinds::REQUEST_BLOCK);
    requested.rotate_left(1);
    assert_eq!(order(&kinds::PUBLISH_BUCKET), requested);
}

#[test]
fn a_block_asks_for_its_missing_assets_once_and_in_id_order() {
    let mut client = Client::at(SEA, 0, 0);
    let held: BTreeSet<_> = client.world.assets.region().unwrap().needs.iter().copied().collect();
    client.visit(middle_of(TOWN));
    let near = test_source::near(TOWN).unwrap();
    let wanted = near.assets.iter().filter(|id| !held.contains(id)).map(|id| (Request::Asset(*id), 0));
    assert_eq!(client.faults.script().attempts[1..], wanted.collect::<Vec<_>>());

    client.visit(middle_of(SEA));
    client.clear_trace();
    client.visit(middle_of(TOWN));
    let attempts = client.faults.script().attempts.clone();
    let is_model = |id: AssetId| matches!(id.key(), Some(AssetKey::Model(_)));
    assert!(
        attempts[1..].iter().all(|attempt| matches!(attempt.0, Request::Asset(id) if is_model(id))),
        "{attempts:?}"
    );
}

#[test]
fn with_the_background_full_of_slow_builds_frames_go_on_and_the_destination_overtakes() {
    let (open, gate) = mpsc::channel::<()>();
    let (gate, (tell, told)) = (std::sync::Mutex::new(gate), mpsc::channel());
    let source = Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        if let Request::Block(BlockRequest { block, kind, .. }) = request {
            tell.send(block).unwrap();
            if kind == BuildKind::Far && block.distance(SEA) > 1 {
                _ = gate.lock().unwrap().recv();
            }
        }
        TestSource.build(request, cancelled)
    });
    let mut settings = settings(0, 1);
    settings.clock = ClockKind::Real;
    let mut client = Client::with(settings, source, PluginFault::None);
    let run_until = |client: &mut Client, is_done: &dyn Fn(&mut Client) -> bool| {
        client.run_until(|client| {
            std::thread::sleep(Duration::from_millis(2));
            is_done(client)
        });
    };
    client.teleport(middle_of(SEA));
    run_until(&mut client, &|client| client.world.buckets.is_revealed());
    client.set_radii(0, 6);
    run_until(&mut client, &|client| client.diagnostics().builds_in_flight() == 13 * 13 - 9);
    assert!(told.iter().any(|block| block.distance(SEA) > 1), "one build blocks the only builder");
    client.run(100);

    client.set_radii(0, 0);
    client.teleport(middle_of(TOWN));
    run_until(&mut client, &|client| client.steps_on(TOWN).contains(&&kinds::REQUEST_BLOCK));
    drop(open);
    assert_eq!(told.recv(), Ok(TOWN));
    run_until(&mut client, &|client| client.world.buckets.is_revealed());
}

#[test]
fn a_finished_build_reaches_a_frame_only_through_its_list() {
    let mut client = Client::new(0, 0);
    client.teleport(middle_of(SEA));
    client.run(2);
    let finished = client.streamer().await_builds();
    (0..10).for_each(|_| client.tick_with(&[]));
    assert_eq!((finished.len(), client.steps_on(SEA)), (2, vec![&kinds::REQUEST_BLOCK]), "the block and the region");
    client.tick_with(&finished);
    assert!(client.steps_on(SEA).contains(&&kinds::PUBLISH_BUCKET));
}

#[test]
fn the_recorded_lists_of_finished_builds_repeat_a_run_step_for_step() {
    let [mut first, mut second] = [(); 2].map(|()| Client::new(1, 2));
    let mut recording = Vec::new();
    first.teleport(middle_of(TOWN));
    while !first.world.buckets.is_revealed() {
        std::thread::sleep(Duration::from_micros(200));
        recording.push(first.streamer().poll_builds());
        first.tick_with(recording.last().unwrap());
    }
    second.teleport(middle_of(TOWN));
    recording.iter().for_each(|finished| second.tick_with(finished));
    assert!(second.world.buckets.is_revealed() && first.trace == second.trace);
}
