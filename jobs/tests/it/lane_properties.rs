//! What holds for any seeded mix of operations, under the virtual clock.

use fastrand::Rng;
use landfall_jobs::{ClockKind, Generation, Scheduler};

use crate::support::*;

const SEEDS: u64 = 200;

/// Mostly ordinary, and now and then larger than a share or than the whole budget.
fn random_size(rng: &mut Rng) -> u32 {
    let limit = rng.choice([1, 30, 30, 250, 250, 250, 1500, 5000]).unwrap();
    rng.u32(..limit)
}

fn random_operation(rng: &mut Rng, id: u32, steps: u32) -> TestOperation {
    TestOperation { bytes: random_size(rng).into(), ..operation(id, steps, random_size(rng)) }
}

fn assert_within_budget_but_for_one_named_step(scheduler: &Scheduler<TestOperation>, seed: u64) {
    assert!(scheduler.steps().iter().filter(|record| record.alone).count() <= 1, "seed {seed}");
    let dimensions: [fn(&landfall_jobs::Step) -> u64; 2] = [|step| step.units.into(), |step| step.counted[BYTES]];
    for amount in dimensions {
        let total: u64 = scheduler.steps().iter().map(|record| amount(&record.step)).sum();
        assert!(
            total <= 2000 || scheduler.ran_alone().is_some_and(|alone| amount(&alone.step) == total),
            "seed {seed}"
        );
    }
}

/// Feeds the lanes at random for a while, and runs until they are empty. Returns what was fed, and what was done.
fn run_random_mix(seed: u64) -> (Vec<(usize, TestOperation)>, World) {
    let (mut rng, mut scheduler, mut world) = (Rng::with_seed(seed), scheduler(ClockKind::Virtual), World::default());
    let mut fed = Vec::new();
    while world.frame < 40 || !scheduler.is_idle() {
        assert!(world.frame < 5000, "seed {seed} never finishes");
        for _ in 0..if world.frame < 40 { rng.u8(..4) } else { 0 } {
            let (lane, steps) = (rng.usize(..4), rng.u32(..8));
            let mut operation = random_operation(&mut rng, fed.len() as u32, steps);
            if rng.u8(..4) == 0 {
                (operation.failures, operation.ready_from) = (rng.u32(..3), rng.u32(..60));
            }
            push(&mut scheduler, LANES[lane], operation);
            fed.push((lane, operation));
        }
        match rng.u8(..20) {
            0 => scheduler.reserve(URGENT, Generation(world.frame.into())),
            1 => scheduler.release(URGENT, Generation(world.frame.into())),
            _ => {}
        }
        frame(&mut scheduler, &mut world);
        assert_within_budget_but_for_one_named_step(&scheduler, seed);
    }
    (fed, world)
}

#[test]
fn every_step_is_done_once_in_order_and_within_the_budget() {
    for seed in 0..SEEDS {
        let (fed, world) = run_random_mix(seed);
        for (_, operation) in &fed {
            let cursors = world.done.iter().filter(|(id, _)| *id == operation.id).map(|&(_, cursor)| cursor);
            assert!(cursors.eq(0..operation.steps), "seed {seed}, {operation:?}");
        }
        assert_eq!(world.finished.len(), fed.len(), "seed {seed}");
        for lane in 0..4 {
            let never_waits = |&&(id, _): &&(u32, u32)| {
                let (own, operation) = fed[id as usize];
                own == lane && operation.failures == 0 && operation.ready_from == 0
            };
            assert!(world.done.iter().filter(never_waits).is_sorted(), "seed {seed}: lane {lane} is out of order");
        }
        assert_eq!(run_random_mix(seed).1.done, world.done, "seed {seed} does not replay");
    }
}

#[test]
fn a_flooded_lane_never_takes_the_share_of_another() {
    let shares = [1500, 300, 100, 100];
    for seed in 0..SEEDS {
        let (mut rng, mut scheduler, mut world) =
            (Rng::with_seed(seed), scheduler(ClockKind::Virtual), World::default());
        scheduler.reserve(URGENT, Generation(0));
        let operations = shares.map(|share| TestOperation {
            bytes: rng.u64(..=share),
            ..operation(0, u32::MAX, rng.u32(1..=share as u32))
        });
        LANES.into_iter().zip(operations).for_each(|(lane, operation)| push(&mut scheduler, lane, operation));
        for _ in 0..20 {
            frame(&mut scheduler, &mut world);
            for ((lane, operation), share) in LANES.into_iter().zip(operations).zip(shares) {
                assert!(
                    scheduler.used(lane).steps >= share / operation.bytes.max(operation.units.into()),
                    "seed {seed}, {lane:?}"
                );
            }
        }
    }
}

#[test]
fn no_lane_starves_whatever_the_size_of_its_steps() {
    // Eight frames of waiting, and then a turn for each of the other three lanes.
    const WAIT_MAX: u32 = 8 + 3;
    for seed in 0..SEEDS {
        let (mut rng, mut scheduler, mut world) =
            (Rng::with_seed(seed), scheduler(ClockKind::Virtual), World::default());
        if rng.bool() {
            scheduler.reserve(URGENT, Generation(0));
        }
        LANES.into_iter().for_each(|lane| push(&mut scheduler, lane, random_operation(&mut rng, 0, u32::MAX)));
        let mut waits = [0; 4];
        for _ in 0..60 {
            frame(&mut scheduler, &mut world);
            assert_within_budget_but_for_one_named_step(&scheduler, seed);
            for (wait, lane) in waits.iter_mut().zip(LANES) {
                *wait = if scheduler.used(lane).steps == 0 { *wait + 1 } else { 0 };
                assert!(*wait <= WAIT_MAX, "seed {seed}: {lane:?} starves");
            }
        }
    }
}
