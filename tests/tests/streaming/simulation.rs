//! A seed picks a whole life for the client, and the rig's checker watches every frame of it.
//!
//! `LANDFALL_SEEDS=7..8 cargo test -p landfall-tests --test streaming simulation` replays seed 7.

use std::ops::Range;
use std::panic::catch_unwind;
use std::time::Duration;

use fastrand::Rng;
use landfall_space::{BlockId, CellId, Heading, ModelId, Place};
use landfall_stream::{BuildFault, Outcome, StepFault};
use landfall_world::{LiveEvent, LiveId, LiveKind};

use crate::rig::*;

const SEEDS: Range<u64> = 0..1500;

#[test]
fn the_contract_holds_in_every_frame_of_every_seed() {
    let seeds = std::env::var("LANDFALL_SEEDS").map_or(SEEDS, |text| {
        let (first, end) = text.split_once("..").expect("LANDFALL_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut frames, mut steps) = (0, 0);
    for seed in seeds.clone() {
        let Ok(trace) = catch_unwind(|| simulate(seed)) else {
            panic!("seed {seed} broke the contract. Replay it with LANDFALL_SEEDS={seed}..{}", seed + 1);
        };
        (frames, steps) = (frames + trace.last().map_or(0, |call| u64::from(call.frame)), steps + trace.len());
    }
    println!("seeds {seeds:?}: {frames} frames, {steps} steps");
}

#[test]
fn a_seed_replays_step_for_step() {
    let traces = [3, 3, 4].map(simulate);
    assert!(traces[0] == traces[1] && traces[0] != traces[2]);
}

fn simulate(seed: u64) -> Vec<Call> {
    let mut dice = Rng::with_seed(seed);
    let near = dice.u32(0..3);
    let mut settings = settings(near, near + dice.u32(0..3));
    settings.build_threads = dice.usize(1..3);
    settings.tunnel_minimum = Duration::from_millis(dice.u64(0..3) * 50);
    settings.idle_asset_bytes = dice.choice([0, 100 << 10, 128 << 20]).unwrap();
    let vice = if dice.u8(0..4) == 0 { Vice::Panics(dice.u64(1..3000)) } else { Vice::None };
    let mut rig = Rig::with(settings, atlas::Atlas, vice);
    inject_faults(&rig, &mut dice);

    rig.run(dice.u32(0..3));
    rig.teleport(destination(&mut dice));
    for _ in 0..dice.u32(1..30) {
        let pause = dice.choice([1, 2, 4, 16, 40]).unwrap();
        rig.run(dice.u32(0..=pause));
        act(&mut rig, &mut dice);
    }
    // The others quit here, with whatever is under way.
    if dice.u8(0..4) > 0 {
        rig.hazards.stop();
        rig.set_time_budget(Duration::from_millis(2));
        rig.settle();
        if rig.outcome() != Some(&Outcome::Revealed) {
            rig.visit(middle_of(TOWN));
        }
    }
    std::mem::take(&mut rig.trace)
}

fn inject_faults(rig: &Rig, dice: &mut Rng) {
    let (one_build_in, one_step_in) = (dice.choice([2, 8, 1000]).unwrap(), dice.choice([6, 60, 10_000]).unwrap());
    let (mut builds, mut steps) = (dice.fork(), dice.fork());
    let is_stubborn = dice.u8(0..4) == 0;
    rig.hazards.on_build(move |_, attempt| match builds.u32(0..3 * one_build_in) {
        _ if is_stubborn && attempt > 0 && builds.u8(0..3) > 0 => Some(BuildFault::Fails),
        0 => Some(BuildFault::Fails),
        1 => Some(BuildFault::Late(builds.u32(1..30))),
        2 => Some(BuildFault::Duplicated(builds.u32(1..30))),
        _ => None,
    });
    rig.hazards
        .on_step(move |_, _| [StepFault::Before, StepFault::After].get(steps.usize(0..2 * one_step_in)).copied());
}

fn around(block: BlockId, reach: i32, dice: &mut Rng) -> BlockId {
    block.offset(dice.i32(-reach..=reach), dice.i32(-reach..=reach)).unwrap_or(block)
}

fn destination(dice: &mut Rng) -> Place {
    let dungeon = named("dungeon-start");
    match dice.u8(0..16) {
        0 => named("building-interior"),
        1 => dungeon,
        2 => Place { cell: CellId::interior(around(DUNGEON, 1, dice), dungeon.cell.low()), ..dungeon },
        3 => Place { cell: CellId::interior(TOWN, 0x7777), ..dungeon },
        4 => named("map-corner"),
        5 => middle_of(around(SEA, 24, dice)),
        6 => middle_of(DUNGEON),
        _ => middle_of(around(TOWN, 2, dice)),
    }
}

fn act(rig: &mut Rig, dice: &mut Rng) {
    let here = rig.viewer.map_or(TOWN, |viewer| viewer.position.block());
    let (id, model) = (dice.u32(1..6), dice.choice([MODEL, ModelId(0x0200_0115), ModelId(0x0200_011A)]).unwrap());
    match dice.u8(0..20) {
        0..8 if rig.world.buckets.is_revealed() => {
            let reach = dice.choice([1, 1, 3, 5]).unwrap();
            rig.walk_to(around(if dice.u8(0..4) == 0 { TOWN } else { here }, reach, dice));
        }
        0..8 => rig.run(8),
        8..12 => _ = rig.teleport(destination(dice)),
        12 => {
            let near = dice.u32(0..3);
            rig.set_radii(near, near + dice.u32(0..3));
        }
        13 | 14 => {
            let time = Duration::from_nanos(dice.choice([1, 20_000, 200_000, 2_000_000, 1_000_000_000]).unwrap());
            let mut bytes = || dice.choice([4 << 10, 256 << 10, 8 << 20, 1 << 40]).unwrap();
            rig.streamer().set_budget(time, bytes(), bytes());
        }
        15 => rig.gpu.latency = dice.u64(1..12),
        16 => _ = rig.spawn(id, LiveKind::Creature, model, around(here, 2, dice)),
        17 => _ = rig.spawn(10 + id, LiveKind::Item { holder: LiveId(id) }, model, here),
        18 => {
            let position = spot_in(around(here, 3, dice));
            rig.tell(LiveEvent::Move { id: LiveId(id), position, heading: Heading::NORTH });
        }
        _ => rig.tell(LiveEvent::Despawn(LiveId(id))),
    }
}
