//! Receipts, fences, interruptions and faults.

use std::time::Duration;

use glam::Vec2;
use landfall_archive::Request;
use landfall_jobs::Step;
use landfall_space::Position;
use landfall_stream::{BuildFault, Outcome, StepFault, lanes};
use landfall_world::{Target, Tier};

use crate::rig::*;

fn is_on_town(step: &Step) -> bool {
    step.subject == u32::from(TOWN.raw())
}

/// The steps on the town that did their work, less those that only look at its assets.
fn effects(rig: &Rig) -> Vec<(&'static str, u32, u32)> {
    let did_work =
        |call: &&Call| call.fault != Some(StepFault::Before) && !["await_assets", "grow"].contains(&call.name);
    let calls = rig.trace.iter().filter(|call| call.block() == Some(TOWN)).filter(did_work);
    calls.map(|call| (call.name, call.cursor, call.units)).collect()
}

fn there_and_away(mut rig: Rig) -> Rig {
    rig.visit(middle_of(TOWN));
    rig.visit(middle_of(SEA));
    rig
}

#[test]
fn load_reapply_demote_promote_unload_returns_every_owner_to_zero() {
    let mut rig = Rig::new(0, 1);
    rig.hazards.on_build(|_, _| Some(BuildFault::Duplicated(20)));
    rig.visit(middle_of(TOWN));
    assert!(rig.totals().iter().all(|total| *total > 0), "{:?}", rig.totals());
    for (to, tier) in [(0xA6B4, Some(Tier::Far)), (0xA9B4, Some(Tier::Near)), (0x8080, None)] {
        rig.walk_to(block(to));
        rig.settle();
        assert_eq!(rig.tier(TOWN), tier);
    }
    assert_eq!((rig.totals(), rig.diagnostics().archive_bytes()), ([0; 11], 0));
}

#[test]
fn after_a_fault_before_or_after_any_step_only_the_unfinished_suffix_resumes() {
    let clean = effects(&there_and_away(Rig::new(0, 0)));
    for fault in [StepFault::Before, StepFault::After] {
        for &(name, cursor, units) in clean.iter().filter(|(name, ..)| !["request_block", "detach"].contains(name)) {
            let rig = Rig::new(0, 0);
            rig.hazards.on_step(move |step, attempt| {
                let is_it = is_on_town(step) && (step.kind.name(), step.cursor, step.units) == (name, cursor, units);
                (is_it && attempt < 2).then_some(fault)
            });
            let rig = there_and_away(rig);
            assert!(rig.diagnostics().faults_injected() > 0);
            assert_eq!(effects(&rig), clean, "{fault:?} {name} at {cursor}");
        }
    }
}

/// Stops the town's publication before each of its steps in turn, and then does `interrupt`.
fn at_every_stage(start: impl Fn() -> Rig, interrupt: impl Fn(&mut Rig)) {
    for steps in 0.. {
        let mut rig = start();
        let mut left = steps;
        rig.hazards.on_step(move |step, _| {
            let is_publishing = is_on_town(step) && !step.kind.name().starts_with("retire");
            let may_go_on = !is_publishing || ["abandon", "free_archives"].contains(&step.kind.name()) || left > 0;
            left -= i32::from(is_publishing && left > 0);
            (!may_go_on).then_some(StepFault::Before)
        });
        rig.walk_to(TOWN);
        rig.run_until(|rig| rig.diagnostics().faults_injected() > 0 || rig.tier(TOWN) == Some(Tier::Near));
        if rig.tier(TOWN) == Some(Tier::Near) {
            return assert!(steps > 18, "there are more stages than {steps}");
        }
        interrupt(&mut rig);
    }
}

#[test]
fn a_teleport_at_any_stage_of_a_publication_releases_exactly_what_was_acquired() {
    let alone_at_sea = Rig::at(SEA, 0, 0).totals();
    at_every_stage(
        || Rig::at(SEA, 0, 0),
        |rig| {
            rig.visit(middle_of(SEA));
            assert_eq!(rig.totals(), alone_at_sea);
        },
    );
}

#[test]
fn terrain_never_blinks_when_a_demotion_interrupts_a_promotion_at_any_stage() {
    let outskirts = block(0xA6B4);
    at_every_stage(
        || Rig::at(outskirts, 0, 3),
        |rig| {
            rig.walk_to(outskirts);
            rig.run_until(|rig| {
                assert_eq!(rig.tier(TOWN), Some(Tier::Far));
                rig.backlog() == 0
            });
            rig.settle();
        },
    );
}

#[test]
fn a_demotion_at_any_stage_of_a_first_load_ends_with_the_terrain_alone() {
    at_every_stage(
        || Rig::at(SEA, 0, 3),
        |rig| {
            rig.walk_to(block(0xA6B4));
            rig.run_to("detach", TOWN);
            rig.hazards.stop();
            rig.settle();
            assert_eq!(rig.tier(TOWN), Some(Tier::Far));
        },
    );
}

#[test]
fn from_a_to_b_to_a_old_receipts_never_touch_the_new_a_and_stale_builds_publish_nothing() {
    let settled = Rig::at(TOWN, 1, 2).totals();
    for seed in 0..10 {
        let (mut rig, mut dice) = (Rig::at(TOWN, 1, 2), fastrand::Rng::with_seed(seed));
        rig.hazards.on_build(move |_, _| Some(BuildFault::Late(dice.u32(3..20))));
        rig.set_time_budget(Duration::from_micros(40));
        rig.teleport(middle_of(SEA));
        rig.run(3);
        assert!(rig.diagnostics().retiring().len() > 0);
        rig.visit(middle_of(TOWN));
        assert!(
            !rig.trace.iter().any(|call| call.name == "adopt" && call.block().is_some_and(|it| it.distance(SEA) < 3))
        );
        assert_eq!(rig.totals(), settled);
    }
}

#[test]
fn a_receipt_that_fails_for_ever_is_named_fences_its_own_block_and_holds_up_no_other() {
    let mut rig = Rig::at(TOWN, 1, 1);
    rig.hazards
        .on_step(|step, _| (is_on_town(step) && step.kind.name() == "retire_lights").then_some(StepFault::Before));
    rig.teleport(middle_of(SEA));
    rig.run(120);
    assert_eq!(rig.outcome(), Some(&Outcome::Revealed));
    assert_eq!(rig.diagnostics().retiring().collect::<Vec<_>>(), [TOWN]);
    assert!(matches!(rig.diagnostics().stuck(), [step] if is_on_town(step) && step.kind.name() == "retire_lights"));

    rig.forget();
    rig.teleport(middle_of(TOWN));
    rig.run(60);
    rig.set_radii(0, 2);
    rig.run(120);
    assert_eq!((rig.outcome(), rig.tier(TOWN), rig.world.buckets.held()), (Some(&Outcome::Pending), None, 23));
    let retries: Vec<_> = rig.trace.iter().filter(|call| call.fault.is_some()).map(|call| call.lane).collect();
    assert_eq!(retries, [lanes::DESTINATION; 3], "it backs off to a second, in the lane of the reveal that it fences");

    rig.hazards.stop();
    rig.settle();
    assert_eq!((rig.outcome(), rig.diagnostics().stuck()), (Some(&Outcome::Revealed), &[][..]));
}

#[test]
fn a_block_unloaded_while_its_demotion_retires_gets_a_second_receipt_after_the_first() {
    let mut rig = Rig::at(TOWN, 0, 1);
    rig.hazards.on_step(|step, _| (step.kind.name() == "retire_cell_visibility").then_some(StepFault::Before));
    rig.walk_to(block(0xA6B4));
    rig.run_to("retire_cell_visibility", TOWN);
    rig.walk_to(SEA);
    rig.run(20);
    assert_eq!(rig.tier(TOWN), None);
    rig.hazards.stop();
    rig.settle();
    let last = ["retire_interior_shells", "free_archives", "retire_terrain", "retire_physics", "free_archives"];
    assert!(rig.steps_on(TOWN).ends_with(&last));
}

#[test]
fn retiring_a_block_leaves_what_its_neighbours_reach_across_the_seam() {
    let mut rig = Rig::at(TOWN, 1, 1);
    // A point in the town at which a sphere touches an object of a neighbour.
    let neighbour_at = |rig: &Rig, center| {
        let mut touched = Vec::new();
        rig.world.sphere(center, 2.0, &mut touched);
        touched.into_iter().find_map(|target| match target {
            Target::Object { block, .. } if block != TOWN => Some(block),
            _ => None,
        })
    };
    let others = rig.world.buckets.iter().filter(|bucket| bucket.block != TOWN);
    let boxes = others.flat_map(|bucket| {
        let statics = bucket.near.into_iter().flat_map(|near| near.colliders.statics.iter());
        statics.map(move |collider| collider.bounds.translate(bucket.offset_from(TOWN)))
    });
    let points = boxes.filter_map(|bounds| {
        let level = bounds.center().truncate().clamp(Vec2::splat(2.1), Vec2::splat(189.9));
        Position::outdoors(TOWN, level.extend(bounds.center().z))
    });
    let (point, neighbour) = points.into_iter().find_map(|point| Some((point, neighbour_at(&rig, point)?))).unwrap();
    // Three blocks from the town, and so two from the neighbour.
    let away = |at: fn(landfall_space::BlockId) -> u8| 3 * (i32::from(at(neighbour)) - i32::from(at(TOWN)));
    rig.set_radii(0, 0);
    rig.walk_to(TOWN.offset(away(|it| it.x()), away(|it| it.y())).unwrap());
    rig.settle();
    assert_eq!((rig.tier(TOWN), rig.tier(neighbour)), (None, Some(Tier::Near)));
    assert_eq!(neighbour_at(&rig, point), Some(neighbour));
}

#[test]
fn published_is_not_ready_until_the_last_asset_is_uploaded() {
    let mut rig = Rig::at(block(0xA8B4), 0, 1);
    let last = *atlas::near(TOWN).unwrap().assets.iter().rfind(|id| rig.world.assets.state(**id).is_none()).unwrap();
    rig.hazards.on_build(move |request, _| (request == Request::Asset(last)).then_some(BuildFault::Late(50)));
    rig.walk_to(TOWN);
    rig.run(50);
    assert!(rig.steps_on(TOWN).contains(&"publish_bucket"));
    assert_eq!(rig.tier(TOWN), Some(Tier::Far));
    rig.settle();
}

#[test]
fn a_plugin_that_panics_or_is_slow_is_isolated_and_still_balances() {
    let clean = there_and_away(Rig::new(1, 1)).trace.clone();
    for vice in [Vice::Panics(100), Vice::Dawdles(100)] {
        let mut rig = there_and_away(Rig::with(settings(1, 1), atlas::Atlas, vice));
        assert!(rig.plugins.get::<Tally>().is_none());
        assert!(rig.trace == clean, "streaming takes the same steps");
        rig.plugins.finish();
        assert!(matches!(rig.tally.counts(), [spawned, removed] if spawned >= 100 && removed == spawned));
    }
}

#[test]
fn two_hundred_teleports_return_to_the_same_plateau() {
    let mut settings = settings(1, 2);
    settings.idle_asset_bytes = 200 << 10;
    let mut rig = Rig::with(settings, atlas::Atlas, Vice::None);
    let stops = [middle_of(SEA), named("dungeon-start"), named("map-corner"), middle_of(TOWN)];
    let mut lap = || {
        stops.iter().for_each(|stop| rig.visit(*stop));
        rig.run(3);
        let gpu = landfall_world::Gpu::usage(&rig.gpu);
        (rig.totals(), rig.diagnostics().archive_bytes(), rig.world.assets.cpu_bytes(), gpu)
    };
    lap();
    let plateau = lap();
    (2..50).for_each(|_| assert_eq!(lap(), plateau));
}

#[test]
fn quitting_at_any_frame_leaks_nothing() {
    for frames in 0.. {
        let mut rig = Rig::at(block(0xA8B4), 1, 1);
        rig.set_time_budget(Duration::from_micros(20));
        rig.teleport(middle_of(block(0xAAB5)));
        rig.run(frames);
        let is_last = rig.backlog() == 0;
        drop(rig);
        if is_last {
            return assert!(frames > 10);
        }
    }
}
