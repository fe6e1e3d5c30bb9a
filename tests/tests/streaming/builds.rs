//! Requests, and what becomes of their results.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;

use landfall_archive::{AssetId, AssetKey, BlockRequest, BuildError, BuildKind, Generation, Request, Source};
use landfall_jobs::ClockKind;
use landfall_space::BlockId;
use landfall_stream::{BuildFault, Missing, Outcome, Progress};
use landfall_world::{LiveKind, Tier};

use crate::rig::atlas::{Atlas, Scripted};
use crate::rig::*;

pub fn is_for(request: Request, block: BlockId) -> bool {
    matches!(request, Request::Block(request) if request.block == block)
}

fn count(rig: &Rig, name: &str, block: BlockId) -> usize {
    rig.steps_on(block).into_iter().filter(|step| *step == name).count()
}

#[test]
fn nothing_is_requested_until_the_origin_is_known_and_the_origin_may_be_zero() {
    let mut rig = Rig::new(0, 0);
    rig.spawn(1, LiveKind::Player, MODEL, TOWN);
    rig.run(10);
    assert_eq!(rig.hazards.script().launches, []);
    rig.visit(named("map-corner"));
    let corner = block(0);
    let request = BlockRequest { block: corner, kind: BuildKind::Near, generation: Generation(1), origin: corner };
    assert_eq!(rig.requests(), [request]);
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
        Atlas.build(request, cancelled)
    });
    let mut rig = Rig::with(settings(0, 0), source, Vice::None);
    rig.teleport(middle_of(TOWN));
    rig.run_until(|rig| rig.requests().len() == 2);
    assert_eq!(rig.steps_on(TOWN), ["request_block"]);
    rig.settle();
    assert_eq!(rig.tier(TOWN), Some(Tier::Near));
}

#[test]
fn a_failed_or_panicking_build_publishes_nothing_and_is_retried_with_back_off() {
    let attempts = AtomicU32::new(0);
    let source = Scripted(move |request, cancelled: &dyn Fn() -> bool| {
        match is_for(request, TOWN).then(|| attempts.fetch_add(1, SeqCst)) {
            Some(0) => std::panic::resume_unwind(Box::new("on purpose")),
            Some(1..4) => Err(BuildError::Failed("the disk hiccuped".to_owned())),
            _ => Atlas.build(request, cancelled),
        }
    });
    let mut rig = Rig::with(settings(0, 0), source, Vice::None);
    rig.teleport(middle_of(TOWN));
    let frames = [1, 2, 3, 4, 5].map(|attempts| {
        rig.run_until(|rig| rig.requests().len() == attempts);
        rig.frame
    });
    assert_eq!(rig.steps_on(TOWN), ["request_block"]);
    assert!(frames.windows(2).map(|pair| pair[1] - pair[0]).is_sorted_by(|a, b| a < b), "{frames:?}");
    rig.settle();
    assert_eq!(rig.outcome(), Some(&Outcome::Revealed));
}

#[test]
fn a_far_block_that_fails_five_times_is_a_named_hole_and_a_near_one_fails_the_portal() {
    let neighbour = block(0xAAB4);
    let mut rig = Rig::new(0, 1);
    rig.hazards.on_build(move |request, _| is_for(request, neighbour).then_some(BuildFault::Fails));
    rig.visit(middle_of(TOWN));
    let holes = rig.diagnostics().blocks().filter(|(_, status)| status.terrain == Progress::Failed);
    assert_eq!(holes.map(|(block, _)| block).collect::<Vec<_>>(), [neighbour]);
    assert_eq!(rig.requests().iter().filter(|request| request.block == neighbour).count(), 5);

    rig.set_radii(1, 1);
    rig.teleport(middle_of(TOWN));
    rig.settle();
    assert_eq!(rig.outcome(), Some(&Outcome::Failed(Missing::Build(neighbour, "an injected fault".to_owned()))));
}

#[test]
fn an_asset_that_cannot_be_built_fails_every_portal_that_needs_it_however_indirectly() {
    let mask = Rig::at(SEA, 0, 0).world.assets.region().unwrap().masks[0];
    for broken in [AssetId::REGION, mask, AssetKey::Model(MODEL).into()] {
        let mut rig = Rig::new(0, 0);
        rig.hazards.on_build(move |request, _| (request == Request::Asset(broken)).then_some(BuildFault::Fails));
        rig.spawn(1, LiveKind::Player, MODEL, SEA);
        for _ in 0..2 {
            rig.teleport(middle_of(SEA));
            rig.run_until(|rig| rig.outcome() != Some(&Outcome::Pending));
            assert!(matches!(rig.outcome(), Some(Outcome::Failed(Missing::Asset(id, _))) if *id == broken));
        }
        rig.hazards.stop();
        rig.visit(middle_of(SEA));
    }
}

#[test]
fn a_block_within_the_near_radius_of_a_walker_is_never_given_up() {
    let mut rig = Rig::at(block(0xA6B4), 1, 2);
    rig.hazards.on_build(|request, _| is_for(request, TOWN).then_some(BuildFault::Fails));
    for next in [0xA7B4, 0xA8B4] {
        rig.walk_to(block(next));
        rig.run(600);
    }
    assert_eq!(rig.tier(TOWN), None);
    rig.hazards.stop();
    rig.settle();
    assert_eq!(rig.tier(TOWN), Some(Tier::Near));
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
            Atlas.build(request, cancelled)
        });
        let mut settings = settings(0, 0);
        settings.build_threads = 2;
        let mut rig = Rig::with(settings, source, Vice::None);
        rig.visit(middle_of(SEA));
        rig.walk_to(TOWN);
        rig.tick();
        assert_eq!(told.recv(), Ok("started"));
        if by_teleport {
            _ = rig.teleport(middle_of(SEA))
        } else {
            rig.walk_to(SEA)
        }
        rig.tick();
        assert_eq!(told.recv_timeout(Duration::from_secs(60)), Ok("cancelled"));
        rig.settle();
        assert_eq!(count(&rig, "adopt", TOWN), 0);
    }
}

#[test]
fn a_duplicate_reaches_no_publisher_so_nothing_stacks_and_no_script_restarts() {
    let mut rig = Rig::new(1, 2);
    rig.hazards.on_build(|_, _| Some(BuildFault::Duplicated(3)));
    rig.visit(middle_of(TOWN));
    assert_eq!([count(&rig, "adopt", TOWN), count(&rig, "publish_static_scripts", TOWN)], [1, 1]);
    assert_eq!(rig.totals(), Rig::at(TOWN, 1, 2).totals());
}

#[test]
fn a_promotion_that_arrives_before_its_base_publishes_whole_and_the_late_far_erases_nothing() {
    let mut rig = Rig::at(block(0xA7B4), 0, 1);
    let is_base = |request| matches!(request, Request::Block(BlockRequest { block: TOWN, kind: BuildKind::Far, .. }));
    rig.hazards.on_build(move |request, _| is_base(request).then_some(BuildFault::Late(60)));
    for block in [block(0xA8B4), TOWN] {
        rig.walk_to(block);
        rig.run(2);
    }
    rig.run_to("complete", TOWN);
    assert_eq!(rig.diagnostics().builds_in_flight(), 1, "the base is still to come");
    rig.forget();
    rig.settle();
    assert_eq!((rig.steps_on(TOWN), rig.tier(TOWN)), (vec![], Some(Tier::Near)));
}

#[test]
fn a_block_that_has_to_wait_holds_up_no_other_and_the_rest_keep_their_order() {
    let mut rig = Rig::new(0, 2);
    rig.hazards.on_build(|request, _| is_for(request, SEA).then_some(BuildFault::Late(30)));
    rig.visit(middle_of(SEA));
    let order = |name| rig.trace.iter().filter(|call| call.name == name).filter_map(Call::block).collect::<Vec<_>>();
    let mut requested = order("request_block");
    requested.rotate_left(1);
    assert_eq!(order("publish_bucket"), requested);
}

#[test]
fn a_block_asks_for_its_missing_assets_once_and_in_id_order() {
    let mut rig = Rig::at(SEA, 0, 0);
    let held: BTreeSet<_> = rig.world.assets.region().unwrap().needs.iter().copied().collect();
    rig.visit(middle_of(TOWN));
    let near = atlas::near(TOWN).unwrap();
    let wanted = near.assets.iter().filter(|id| !held.contains(id)).map(|id| (Request::Asset(*id), 0));
    assert_eq!(rig.hazards.script().launches[1..], wanted.collect::<Vec<_>>());

    rig.visit(middle_of(SEA));
    rig.forget();
    rig.visit(middle_of(TOWN));
    let launches = rig.hazards.script().launches.clone();
    let is_model = |id: AssetId| matches!(id.key(), Some(AssetKey::Model(_)));
    assert!(launches[1..].iter().all(|launch| matches!(launch.0, Request::Asset(id) if is_model(id))), "{launches:?}");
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
        Atlas.build(request, cancelled)
    });
    let mut settings = settings(0, 1);
    settings.clock = ClockKind::Real;
    let mut rig = Rig::with(settings, source, Vice::None);
    let run_until = |rig: &mut Rig, is_done: &dyn Fn(&mut Rig) -> bool| {
        rig.run_until(|rig| {
            std::thread::sleep(Duration::from_millis(2));
            is_done(rig)
        });
    };
    rig.teleport(middle_of(SEA));
    run_until(&mut rig, &|rig| rig.world.buckets.is_revealed());
    rig.set_radii(0, 6);
    run_until(&mut rig, &|rig| rig.diagnostics().builds_in_flight() == 13 * 13 - 9);
    assert!(told.iter().any(|block| block.distance(SEA) > 1), "one build blocks the only builder");
    rig.run(100);

    rig.set_radii(0, 0);
    rig.teleport(middle_of(TOWN));
    run_until(&mut rig, &|rig| rig.steps_on(TOWN).contains(&"request_block"));
    drop(open);
    assert_eq!(told.recv(), Ok(TOWN));
    run_until(&mut rig, &|rig| rig.world.buckets.is_revealed());
}
