//! Streaming's use of the budget.

use std::time::Duration;

use landfall_jobs::Lane;
use landfall_stream::{StepFault, lanes};

use crate::rig::*;

fn charged(rig: &Rig, lane: Lane) -> Duration {
    rig.diagnostics().lane_use(lane).charged
}

#[test]
fn the_destination_has_its_reserve_inside_the_budget_and_retirement_keeps_its_floor() {
    let budget = Duration::from_micros(200);
    let mut rig = Rig::at(SEA.offset(-11, 0).unwrap(), 0, 10);
    rig.set_time_budget(budget);
    rig.teleport(middle_of(SEA.offset(11, 0).unwrap()));
    rig.gpu.capacity = u64::MAX;
    // Both lanes have more work than the budget in each of these frames. A share is used to within one step.
    for _ in 0..8 {
        rig.tick();
        let [destination, retire] = [lanes::DESTINATION, lanes::RETIRE].map(|lane| charged(&rig, lane));
        assert!(destination >= budget.mul_f32(0.65) && retire >= budget.mul_f32(0.12), "{destination:?} {retire:?}");
    }
}

#[test]
fn a_flooded_lane_leaves_the_others_their_shares() {
    let budget = Duration::from_micros(100);
    let mut rig = Rig::at(TOWN, 0, 0);
    rig.set_time_budget(budget * 20);
    rig.set_radii(3, 20);
    rig.walk_to(SEA);
    rig.run_until(|rig| rig.diagnostics().lane_backlog(lanes::FAR) > 200);
    rig.set_time_budget(budget);
    rig.set_radii(20, 20);
    rig.run(2);
    for _ in 0..10 {
        rig.tick();
        assert!(charged(&rig, lanes::NEAR) > budget.mul_f32(0.8) && charged(&rig, lanes::FAR) > budget.mul_f32(0.03));
    }
}

#[test]
fn when_travel_outruns_retirement_loading_waits_and_bytes_stay_bounded() {
    let mut rig = Rig::at(SEA.offset(-16, -16).unwrap(), 0, 6);
    let window = rig.diagnostics().archive_bytes();
    rig.hazards.on_step(|step, _| (step.kind.name() == "retire_terrain").then_some(StepFault::Before));
    let mut waited = 0;
    for stop in [(0, -16), (16, -16), (16, 0), (16, 16), (0, 16), (-16, 16), (-16, 0)] {
        rig.walk_to(SEA.offset(stop.0, stop.1).unwrap());
        for _ in 0..8 {
            let is_behind = rig.diagnostics().retiring().len() > 256;
            rig.tick();
            assert!(!is_behind || charged(&rig, lanes::NEAR) + charged(&rig, lanes::FAR) == Duration::ZERO);
            waited += u32::from(is_behind);
        }
        assert!(rig.diagnostics().archive_bytes() <= 3 * window);
    }
    assert!(waited > 30);
    rig.hazards.stop();
    rig.settle();
}

#[test]
fn with_fences_minutes_late_in_mid_portal_the_tunnel_holds_and_memory_is_flat() {
    let mut rig = Rig::new(1, 2);
    rig.gpu.latency = 2 * 60 * 60;
    rig.teleport(middle_of(TOWN));
    rig.run(60);
    let memory = |rig: &Rig| (rig.diagnostics().archive_bytes(), landfall_world::Gpu::usage(&rig.gpu), rig.trace.len());
    let before = memory(&rig);
    rig.gpu.latency = 2;
    rig.run(7000);
    assert_eq!((memory(&rig), rig.world.buckets.is_revealed()), (before, false));
    rig.settle();
    assert!(rig.world.buckets.is_revealed());
}
