//! A seed picks every action and fault of a run, and the checker tests the contract after each frame.
//!
//! `LANDFALL_SEEDS=7..8 cargo test -p landfall-tests --test streaming simulation` replays seed 7.

use std::ops::Range;
use std::panic::catch_unwind;
use std::time::Duration;

use fastrand::Rng;
use landfall_space::{BlockId, CellId, HoldingLocation, ModelId, ObjectEvent, Place, PlacementId};
use landfall_stream::{BuildFault, Outcome, StepFault};
use landfall_world::{LiveId, LiveKind};

use crate::client::*;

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
    let mut rng = Rng::with_seed(seed);
    let near = rng.u32(0..3);
    let mut settings = settings(near, near + rng.u32(0..3));
    settings.build_threads = rng.usize(1..3);
    settings.tunnel_minimum = Duration::from_millis(rng.u64(0..3) * 50);
    settings.idle_asset_bytes = rng.choice([0, 100 << 10, 128 << 20]).unwrap();
    let plugin_fault = if rng.u8(0..4) == 0 { PluginFault::Panics(rng.u64(1..3000)) } else { PluginFault::None };
    let mut client = Client::with(settings, test_source::TestSource, plugin_fault);
    inject_faults(&client, &mut rng);

    client.run(rng.u32(0..3));
    client.teleport(destination(&mut rng));
    for _ in 0..rng.u32(1..30) {
        let pause = rng.choice([1, 2, 4, 16, 40]).unwrap();
        client.run(rng.u32(0..=pause));
        act(&mut client, &mut rng);
    }
    // The others quit here, with whatever is under way.
    if rng.u8(0..4) > 0 {
        client.faults.stop();
        client.set_time_budget(Duration::from_millis(2));
        client.settle();
        if client.outcome() != Some(&Outcome::Revealed) {
            client.visit(middle_of(TOWN));
        }
    }
    std::mem::take(&mut client.trace)
}

fn inject_faults(client: &Client, rng: &mut Rng) {
    let (one_build_in, one_step_in) = (rng.choice([2, 8, 1000]).unwrap(), rng.choice([6, 60, 10_000]).unwrap());
    let (mut builds, mut steps) = (rng.fork(), rng.fork());
    let fails_repeatedly = rng.u8(0..4) == 0;
    client.faults.on_build(move |_, attempt| match builds.u32(0..3 * one_build_in) {
        _ if fails_repeatedly && attempt > 0 && builds.u8(0..3) > 0 => Some(BuildFault::Fails),
        0 => Some(BuildFault::Fails),
        1 => Some(BuildFault::Late(builds.u32(1..30))),
        2 => Some(BuildFault::Duplicated(builds.u32(1..30))),
        _ => None,
    });
    client
        .faults
        .on_step(move |_, _| [StepFault::Before, StepFault::After].get(steps.usize(0..2 * one_step_in)).copied());
}

fn around(block: BlockId, reach: i32, rng: &mut Rng) -> BlockId {
    block.offset(rng.i32(-reach..=reach), rng.i32(-reach..=reach)).unwrap_or(block)
}

fn destination(rng: &mut Rng) -> Place {
    let dungeon = named("dungeon-start");
    match rng.u8(0..16) {
        0 => named("building-interior"),
        1 => dungeon,
        2 => Place { cell: CellId::interior(around(DUNGEON, 1, rng), dungeon.cell.low()), ..dungeon },
        3 => Place { cell: CellId::interior(TOWN, 0x7777), ..dungeon },
        4 => named("map-corner"),
        5 => middle_of(around(SEA, 24, rng)),
        6 => middle_of(DUNGEON),
        _ => middle_of(around(TOWN, 2, rng)),
    }
}

fn act(client: &mut Client, rng: &mut Rng) {
    let here = client.player.map_or(TOWN, |player| player.position.block());
    match rng.u8(0..22) {
        0..8 if client.world.buckets.is_revealed() => {
            let reach = rng.choice([1, 1, 3, 5]).unwrap();
            client.walk_to(around(if rng.u8(0..4) == 0 { TOWN } else { here }, reach, rng));
        }
        0..8 => client.run(8),
        8..12 => _ = client.teleport(destination(rng)),
        12 => {
            let near = rng.u32(0..3);
            client.set_radii(near, near + rng.u32(0..3));
        }
        13 | 14 => {
            let time = Duration::from_nanos(rng.choice([1, 20_000, 200_000, 2_000_000, 1_000_000_000]).unwrap());
            let mut bytes = || rng.choice([4 << 10, 256 << 10, 8 << 20, 1 << 40]).unwrap();
            client.streamer().set_budget(time, bytes(), bytes());
        }
        15 => client.gpu.latency = rng.u64(1..12),
        _ => (0..rng.choice([1, 1, 4, 30]).unwrap()).for_each(|_| tell_of_an_object(client, here, rng)),
    }
}

/// There are few ids, so that events often concern an object that is queued, loading, held or just destroyed.
fn tell_of_an_object(client: &mut Client, here: BlockId, rng: &mut Rng) {
    let (id, holder) = (LiveId(rng.u32(1..12)), LiveId(rng.u32(1..12)));
    let model = rng.choice([MODEL, ModelId(0x0200_0115), ModelId(0x0200_011A), ModelId(0x0200_7777)]).unwrap();
    let event = match rng.u8(0..10) {
        0..4 => dressed(LiveKind::Creature, model, around(here, 1, rng), rng.u32(0..4)),
        4 => ObjectEvent::Dress(outfit(rng.u32(0..4))),
        5 => ObjectEvent::Attach { holder, location: HoldingLocation(1), placement: PlacementId(0) },
        6 => move_to(around(here, 3, rng)),
        7 => ObjectEvent::Health(rng.f32()),
        _ => ObjectEvent::Destroy,
    };
    client.send(id, event);
}
