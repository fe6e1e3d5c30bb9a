//! Streaming's use of the budget.

use std::time::Duration;

use landfall_jobs::Lane;
use landfall_space::BlockId;
use landfall_stream::{StepFault, kinds, lanes};
use landfall_world::{CopyTime, GpuKey};

use crate::client::*;

fn charged(client: &Client, lane: Lane) -> Duration {
    client.diagnostics().lane_use(lane).charged
}

#[test]
fn the_destination_has_its_reserve_inside_the_budget_and_retirement_keeps_its_floor() {
    let budget = Duration::from_micros(200);
    let mut client = Client::at(SEA.offset(-11, 0).unwrap(), 0, 10);
    client.set_time_budget(budget);
    client.teleport(middle_of(SEA.offset(11, 0).unwrap()));
    client.gpu.capacity = u64::MAX;
    // Both lanes have more work than the budget in each of these frames. A share is used to within one step.
    for _ in 0..8 {
        client.tick();
        let [destination, retire] = [lanes::DESTINATION, lanes::RETIRE].map(|lane| charged(&client, lane));
        assert!(destination >= budget.mul_f32(0.65) && retire >= budget.mul_f32(0.12), "{destination:?} {retire:?}");
    }
}

#[test]
fn a_flooded_lane_leaves_the_others_their_shares() {
    let budget = Duration::from_micros(100);
    let mut client = Client::at(TOWN, 0, 0);
    client.set_time_budget(budget * 20);
    client.set_radii(3, 20);
    client.walk_to(SEA);
    client.run_until(|client| client.diagnostics().lane_backlog(lanes::FAR) > 200);
    client.set_time_budget(budget);
    client.set_radii(20, 20);
    client.run(2);
    for _ in 0..10 {
        client.tick();
        // Each may be short of its share by one step, which is up to a fifth of this budget.
        assert!(
            charged(&client, lanes::NEAR) > budget.mul_f32(0.7) && charged(&client, lanes::FAR) > budget.mul_f32(0.03)
        );
    }
}

#[test]
fn when_travel_outruns_retirement_loading_waits_and_bytes_stay_bounded() {
    let mut client = Client::at(SEA.offset(-16, -16).unwrap(), 0, 6);
    let window = client.diagnostics().archive_bytes();
    client.faults.on_step(|step, _| (step.kind == &kinds::RETIRE_TERRAIN).then_some(StepFault::Before));
    let mut waited = 0;
    for stop in [(0, -16), (16, -16), (16, 0), (16, 16), (0, 16), (-16, 16), (-16, 0)] {
        client.walk_to(SEA.offset(stop.0, stop.1).unwrap());
        for _ in 0..8 {
            let is_behind = client.diagnostics().retiring().len() > 256;
            client.tick();
            assert!(!is_behind || charged(&client, lanes::NEAR) + charged(&client, lanes::FAR) == Duration::ZERO);
            waited += u32::from(is_behind);
        }
        assert!(client.diagnostics().archive_bytes() <= 3 * window);
    }
    assert!(waited > 30);
    client.faults.stop();
    client.settle();
}

#[test]
fn with_fences_minutes_late_in_mid_portal_the_tunnel_holds_and_memory_is_flat() {
    let mut client = Client::new(1, 2);
    client.gpu.latency = 2 * 60 * 60;
    client.teleport(middle_of(TOWN));
    client.run(60);
    let memory = |client: &Client| {
        (client.diagnostics().archive_bytes(), landfall_world::Gpu::usage(&client.gpu), client.trace.len())
    };
    let before = memory(&client);
    client.gpu.latency = 2;
    client.run(7000);
    assert_eq!((memory(&client), client.world.buckets.is_revealed()), (before, false));
    client.settle();
    assert!(client.world.buckets.is_revealed());
}

#[test]
fn the_tunnel_holds_until_a_late_page_has_been_made() {
    let mut client = Client::new(1, 2);
    (client.gpu.capacity, client.gpu.page_latency) = (64 << 10, 300);
    client.teleport(middle_of(TOWN));
    client.run(250);
    assert!(!client.world.buckets.is_revealed());
    let count = |kind| client.trace.iter().filter(|call| call.kind == kind).count();
    assert_eq!([&kinds::REQUEST_PAGE, &kinds::GROW].map(count), [1, 0]);
    client.gpu.page_latency = 1;
    client.settle();
    assert!(client.world.buckets.is_revealed());
}

#[test]
fn the_time_of_a_copy_is_added_to_its_own_step() {
    let mut client = Client::at(SEA, 0, 0);
    client.faults.on_step(|step, _| (step.defers && step.subject % 2 == 0).then_some(StepFault::Before));
    client.set_radii(0, 3);
    let copy_steps = |client: &Client| -> Vec<_> {
        client.diagnostics().steps().iter().filter(|record| record.step.defers).copied().collect()
    };
    client.run_until(|client| {
        let steps = copy_steps(client);
        steps.windows(2).any(|pair| pair[0].failed && !pair[1].failed)
    });
    let time = |subject: u32| Duration::from_micros(subject.into());
    let copies = copy_steps(&client).into_iter().filter(|record| !record.failed).map(|record| CopyTime {
        key: GpuKey::Terrain(BlockId::from_raw(record.step.subject as u16).unwrap()),
        time: time(record.step.subject),
    });
    client.streamer().report_copy_times(copies);
    for record in copy_steps(&client) {
        assert_eq!(record.deferred, if record.failed { Duration::ZERO } else { time(record.step.subject) });
    }
}
