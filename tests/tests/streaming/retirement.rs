//! Receipts, fences, interruptions and faults.

use std::time::Duration;

use glam::Vec2;
use landfall_archive::Request;
use landfall_jobs::{Step, StepKind};
use landfall_space::Position;
use landfall_stream::{BuildFault, Outcome, StepFault, kinds, lanes};
use landfall_world::{Target, Tier};

use crate::client::*;

fn is_on_town(step: &Step) -> bool {
    step.subject == u32::from(TOWN.raw())
}

/// The steps on the town that did their work, less those that only look at its assets.
fn effects(client: &Client) -> Vec<(&'static StepKind, u32, u32)> {
    let did_work = |call: &&Call| {
        call.fault != Some(StepFault::Before)
            && ![&kinds::AWAIT_ASSETS, &kinds::REQUEST_PAGE, &kinds::GROW].contains(&call.kind)
    };
    let calls = client.trace.iter().filter(|call| call.block() == Some(TOWN)).filter(did_work);
    calls.map(|call| (call.kind, call.cursor, call.units)).collect()
}

fn there_and_away(mut client: Client) -> Client {
    client.visit(middle_of(TOWN));
    client.visit(middle_of(SEA));
    client
}

#[test]
fn load_reapply_demote_promote_unload_returns_every_owner_to_zero() {
    let mut client = Client::new(0, 1);
    client.faults.on_build(|_, _| Some(BuildFault::Duplicated(20)));
    client.visit(middle_of(TOWN));
    assert!(client.totals().iter().all(|total| *total > 0), "{:?}", client.totals());
    for (to, tier) in [(0xA6B4, Some(Tier::Far)), (0xA9B4, Some(Tier::Near)), (0x8080, None)] {
        client.walk_to(block(to));
        client.settle();
        assert_eq!(client.tier(TOWN), tier);
    }
    assert_eq!((client.totals(), client.diagnostics().archive_bytes()), ([0; 11], 0));
}

#[test]
fn after_a_fault_before_or_after_any_step_only_the_unfinished_suffix_resumes() {
    let clean = effects(&there_and_away(Client::new(0, 0)));
    for fault in [StepFault::Before, StepFault::After] {
        for &(kind, cursor, units) in
            clean.iter().filter(|(kind, ..)| ![&kinds::REQUEST_BLOCK, &kinds::DETACH].contains(kind))
        {
            let client = Client::new(0, 0);
            client.faults.on_step(move |step, attempt| {
                let is_it = is_on_town(step) && (step.kind, step.cursor, step.units) == (kind, cursor, units);
                (is_it && attempt < 2).then_some(fault)
            });
            let client = there_and_away(client);
            assert!(client.diagnostics().faults_injected() > 0);
            assert_eq!(effects(&client), clean, "{fault:?} {kind:?} at {cursor}");
        }
    }
}

/// Stops the town's publication before each of its steps in turn, and then does `interrupt`.
fn at_every_stage(start: impl Fn() -> Client, interrupt: impl Fn(&mut Client)) {
    for steps in 0.. {
        let mut client = start();
        let mut left = steps;
        client.faults.on_step(move |step, _| {
            let is_publishing = is_on_town(step) && !RETIREMENT.contains(&step.kind);
            let may_go_on = !is_publishing || step.kind == &kinds::ABANDON || left > 0;
            left -= i32::from(is_publishing && left > 0);
            (!may_go_on).then_some(StepFault::Before)
        });
        client.walk_to(TOWN);
        client.run_until(|client| client.diagnostics().faults_injected() > 0 || client.tier(TOWN) == Some(Tier::Near));
        if client.tier(TOWN) == Some(Tier::Near) {
            return assert!(steps > 18, "there are more stages than {steps}");
        }
        interrupt(&mut client);
    }
}

#[test]
fn a_teleport_at_any_stage_of_a_publication_releases_exactly_what_was_acquired() {
    let alone_at_sea = Client::at(SEA, 0, 0).totals();
    at_every_stage(
        || Client::at(SEA, 0, 0),
        |client| {
            client.visit(middle_of(SEA));
            assert_eq!(client.totals(), alone_at_sea);
        },
    );
}

#[test]
fn terrain_never_blinks_when_a_demotion_interrupts_a_promotion_at_any_stage() {
    let outskirts = block(0xA6B4);
    at_every_stage(
        || Client::at(outskirts, 0, 3),
        |client| {
            client.walk_to(outskirts);
            client.run_until(|client| {
                assert_eq!(client.tier(TOWN), Some(Tier::Far));
                client.backlog() == 0
            });
            client.settle();
        },
    );
}

#[test]
fn a_demotion_at_any_stage_of_a_first_load_ends_with_the_terrain_alone() {
    at_every_stage(
        || Client::at(SEA, 0, 3),
        |client| {
            client.walk_to(block(0xA6B4));
            client.run_to(&kinds::DETACH, TOWN);
            client.faults.stop();
            client.settle();
            assert_eq!(client.tier(TOWN), Some(Tier::Far));
        },
    );
}

#[test]
fn from_a_to_b_to_a_old_receipts_never_touch_the_new_a_and_stale_builds_publish_nothing() {
    let settled = Client::at(TOWN, 1, 2).totals();
    for seed in 0..10 {
        let (mut client, mut rng) = (Client::at(TOWN, 1, 2), fastrand::Rng::with_seed(seed));
        client.faults.on_build(move |_, _| Some(BuildFault::Late(rng.u32(3..20))));
        client.set_time_budget(Duration::from_micros(40));
        client.teleport(middle_of(SEA));
        client.run(3);
        assert!(client.diagnostics().retiring().len() > 0);
        client.visit(middle_of(TOWN));
        assert!(
            !client
                .trace
                .iter()
                .any(|call| call.kind == &kinds::ADOPT && call.block().is_some_and(|it| it.distance(SEA) < 3))
        );
        assert_eq!(client.totals(), settled);
    }
}

#[test]
fn a_receipt_that_fails_for_ever_is_named_fences_its_own_block_and_holds_up_no_other() {
    let mut client = Client::at(TOWN, 1, 1);
    client
        .faults
        .on_step(|step, _| (is_on_town(step) && step.kind == &kinds::RETIRE_LIGHTS).then_some(StepFault::Before));
    client.teleport(middle_of(SEA));
    client.run(120);
    assert_eq!(client.outcome(), Some(&Outcome::Revealed));
    assert_eq!(client.diagnostics().retiring().collect::<Vec<_>>(), [TOWN]);
    assert!(matches!(client.diagnostics().stuck(), [step] if is_on_town(step) && step.kind == &kinds::RETIRE_LIGHTS));

    client.clear_trace();
    client.teleport(middle_of(TOWN));
    client.run(60);
    client.set_radii(0, 2);
    client.run(120);
    assert_eq!((client.outcome(), client.tier(TOWN), client.world.buckets.held()), (Some(&Outcome::Pending), None, 23));
    let retries: Vec<_> = client.trace.iter().filter(|call| call.fault.is_some()).map(|call| call.lane).collect();
    assert_eq!(retries, [lanes::DESTINATION; 3], "it backs off to a second, in the lane of the reveal that it fences");

    client.faults.stop();
    client.settle();
    assert_eq!((client.outcome(), client.diagnostics().stuck()), (Some(&Outcome::Revealed), &[][..]));
}

#[test]
fn a_block_unloaded_while_its_demotion_retires_gets_a_second_receipt_after_the_first() {
    let mut client = Client::at(TOWN, 0, 1);
    client.faults.on_step(|step, _| (step.kind == &kinds::RETIRE_CELL_VISIBILITY).then_some(StepFault::Before));
    client.walk_to(block(0xA6B4));
    client.run_to(&kinds::RETIRE_CELL_VISIBILITY, TOWN);
    client.walk_to(SEA);
    client.run(20);
    assert_eq!(client.tier(TOWN), None);
    client.faults.stop();
    client.settle();
    let last = [
        &kinds::RETIRE_INTERIOR_SHELLS,
        &kinds::FREE_ARCHIVES,
        &kinds::RETIRE_TERRAIN,
        &kinds::RETIRE_PHYSICS,
        &kinds::FREE_ARCHIVES,
    ];
    assert!(client.steps_on(TOWN).ends_with(&last));
}

#[test]
fn retiring_a_block_leaves_what_its_neighbours_reach_across_the_seam() {
    let mut client = Client::at(TOWN, 1, 1);
    // A point in the town at which a sphere touches an object of a neighbour.
    let neighbour_at = |client: &Client, center| {
        let mut touched = Vec::new();
        client.world.sphere(center, 2.0, &mut touched);
        touched.into_iter().find_map(|target| match target {
            Target::Object { block, .. } if block != TOWN => Some(block),
            _ => None,
        })
    };
    let others = client.world.buckets.iter().filter(|bucket| bucket.block != TOWN);
    let boxes = others.flat_map(|bucket| {
        let statics = bucket.near.into_iter().flat_map(|near| near.colliders.statics.iter());
        statics.map(move |collider| collider.bounds.translate(bucket.offset_from(TOWN)))
    });
    let points = boxes.filter_map(|bounds| {
        let level = bounds.center().truncate().clamp(Vec2::splat(2.1), Vec2::splat(189.9));
        Position::outdoors(TOWN, level.extend(bounds.center().z))
    });
    let (point, neighbour) = points.into_iter().find_map(|point| Some((point, neighbour_at(&client, point)?))).unwrap();
    // Three blocks from the town, and so two from the neighbour.
    let away = |at: fn(landfall_space::BlockId) -> u8| 3 * (i32::from(at(neighbour)) - i32::from(at(TOWN)));
    client.set_radii(0, 0);
    client.walk_to(TOWN.offset(away(|it| it.x()), away(|it| it.y())).unwrap());
    client.settle();
    assert_eq!((client.tier(TOWN), client.tier(neighbour)), (None, Some(Tier::Near)));
    assert_eq!(neighbour_at(&client, point), Some(neighbour));
}

#[test]
fn published_is_not_ready_until_the_last_asset_is_uploaded() {
    let mut client = Client::at(block(0xA8B4), 0, 1);
    let last =
        *test_source::near(TOWN).unwrap().assets.iter().rfind(|id| client.world.assets.state(**id).is_none()).unwrap();
    client.faults.on_build(move |request, _| (request == Request::Asset(last)).then_some(BuildFault::Late(50)));
    client.walk_to(TOWN);
    client.run(50);
    assert!(client.steps_on(TOWN).contains(&&kinds::PUBLISH_BUCKET));
    assert_eq!(client.tier(TOWN), Some(Tier::Far));
    client.settle();
}

#[test]
fn a_plugin_that_panics_or_is_slow_is_isolated_and_still_balances() {
    let clean = there_and_away(Client::new(1, 1)).trace.clone();
    for plugin_fault in [PluginFault::Panics(100), PluginFault::Slow(100)] {
        let mut client = there_and_away(Client::with(settings(1, 1), test_source::TestSource, plugin_fault));
        assert!(client.plugins.get::<CountingPlugin>().is_none());
        assert!(client.trace == clean, "streaming takes the same steps");
        client.plugins.finish();
        assert!(matches!(client.plugin.counts(), [spawned, removed] if spawned >= 100 && removed == spawned));
    }
}

#[test]
fn two_hundred_teleports_return_to_the_same_plateau() {
    let mut settings = settings(1, 2);
    settings.idle_asset_bytes = 200 << 10;
    let mut client = Client::with(settings, test_source::TestSource, PluginFault::None);
    let stops = [middle_of(SEA), named("dungeon-start"), named("map-corner"), middle_of(TOWN)];
    let mut lap = || {
        stops.iter().for_each(|stop| client.visit(*stop));
        client.run(3);
        let gpu = landfall_world::Gpu::usage(&client.gpu);
        (client.totals(), client.diagnostics().archive_bytes(), client.world.assets.cpu_bytes(), gpu)
    };
    lap();
    let plateau = lap();
    (2..50).for_each(|_| assert_eq!(lap(), plateau));
}

#[test]
fn quitting_at_any_frame_leaks_nothing() {
    for frames in 0.. {
        let mut client = Client::at(block(0xA8B4), 1, 1);
        client.set_time_budget(Duration::from_micros(20));
        client.teleport(middle_of(block(0xAAB5)));
        client.run(frames);
        let is_last = client.backlog() == 0;
        drop(client);
        if is_last {
            return assert!(frames > 10);
        }
    }
}
