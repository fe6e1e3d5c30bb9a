//! Damaged tables and animations, and commands that make no sense.

use landfall_dat::records::{Clip, Motion};
use landfall_dat::{Key, Packing};
use landfall_space::{AnimationId, Isometry, MotionCommand as Command};

use crate::rules::*;
use crate::*;

#[test]
fn a_clip_whose_animation_is_missing_is_named_and_left_out() {
    let lost = Clip { animation: AnimationId(0x0300_0002), low: 0, high: -1, rate: 30.0 };
    let link = Motion { clips: vec![lost, at_rate(20.0).clips[0]], ..Motion::default() };
    let walk = Motion { clips: vec![lost], velocity: Some(Vec3::Y), ..Motion::default() };
    let cycles = [(Command::READY, at_rate(10.0)), (Command::WALK_FORWARD, walk)];
    let mut body = body_with(&table_of(&cycles, &[(Command::READY, Command::WALK_FORWARD, link)]), &ten_poses());
    assert_eq!(body.table().warnings, ["Animation 03000002 is missing from the files; it is left out"]);
    body.player().perform(Command::WALK_FORWARD.at(1.0));
    assert_eq!(body.rates(), [20.0]);

    // The link does not loop in place of the cycle.
    body.advance(3.2);
    assert_eq!((drawn_x(&body), body.travelled), (9.0, Travel::NONE));
    body.player().stop(Command::WALK_FORWARD);
    assert_eq!((drawn_x(&body), body.rates()), (0.0, vec![10.0]));
}

#[test]
fn a_damaged_animation_or_rate_is_named_and_its_object_stands_still() {
    let mut nowhere = ten_poses();
    nowhere.poses[3].frames[0] = Isometry::at(Vec3::NAN);
    let cases = [(10.0, nowhere, "Animation 03000001"), (f32::NAN, ten_poses(), "MotionTable 09000001")];
    for (rate, animation, name) in cases {
        let cycle = Motion { velocity: Some(Vec3::Y), ..at_rate(rate) };
        let mut body = body_with(&table_of(&[(Command::READY, cycle)], &[]), &animation);
        body.advance(1.0);
        assert_eq!((body.playhead.pose(body.table()), body.travelled), (None, Travel::NONE));
        assert!(body.table().warnings[0].starts_with(&format!("{name} is damaged")), "{:?}", body.table().warnings);
    }
}

#[test]
fn a_link_that_would_never_end_is_skipped() {
    let cycles = [(Command::READY, at_rate(10.0)), (Command::ON, at_rate(11.0))];
    let mut body = body_with(&table_of(&cycles, &[(Command::READY, Command::ON, at_rate(0.0))]), &ten_poses());
    body.player().perform(Command::ON.at(1.0));
    assert_eq!(body.rates(), [11.0]);
}

#[test]
fn mutated_records_and_wild_commands_leave_every_number_finite() {
    memory_cap::apply();
    let mut rng = fastrand::Rng::with_seed(16);
    let mut mutated = |mut bytes: Vec<u8>, reach: usize| {
        let at = rng.usize(1..bytes.len().min(reach) / 4) * 4;
        let floats = [f32::NAN, f32::INFINITY, 60_000.0, -60_000.0, 1e-30, 0.02].map(f32::to_bits);
        let word = [0, u32::MAX, rng.u32(..), rng.u32(..40), Command::TURN_RIGHT.0, rng.choice(floats).unwrap()];
        bytes[at..at + 4].copy_from_slice(&rng.choice(word).unwrap().to_le_bytes());
        bytes
    };
    let (mut portal, tables) = (DatWriter::new(FileKind::Portal), (0x0900_0100..0x0900_0200).map(MotionTableId));
    for id in (0x0300_0001..=0x0300_0026).map(AnimationId) {
        let bytes = id.encode(&PEOPLED.get(id).unwrap().unwrap()).unwrap();
        portal.insert_bytes(id.0, if id.0 % 3 == 0 { mutated(bytes, 600) } else { bytes }, Packing::Plain).unwrap();
    }
    let intact = HUMAN.encode(&PEOPLED.get(HUMAN).unwrap().unwrap()).unwrap();
    for id in tables.clone() {
        let bytes = (0..3).fold(intact.clone(), |bytes, _| mutated(bytes, usize::MAX));
        portal.insert_bytes(id.0, bytes, Packing::Plain).unwrap();
    }
    let (builder, _folder) = builder_of(&portal);
    let built: Vec<_> = tables.filter_map(|id| build(&builder, AssetKey::Motions(id))).collect();
    assert!((50..250).contains(&built.len()), "{} of 256 tables were built", built.len());
    built.into_iter().for_each(|asset| play_wildly(Body::new(asset), &mut rng));
}

fn play_wildly(mut body: Body, rng: &mut fastrand::Rng) {
    let known = [0x3C, 0x3D, 0x3E, 3, 5, 6, 7, 0x0D, 0x0E, 0x0F, 0x11, 0x12, 0x13, 0x15, 0x5B, 0x62, 0x87];
    let numbers = [1.0, 1.0, 1.0, -1.0, 0.016, 0.3, 0.0, 1e-9, 3e38, f32::NEG_INFINITY, f32::NAN];
    for _ in 0..300 {
        let known = Command::from_low_half(rng.choice(known).unwrap()).unwrap();
        let command = if rng.u8(..8) == 0 { Command(known.0 | rng.u32(..) << 28) } else { known };
        let number = rng.choice(numbers).unwrap();
        match rng.u8(..10) {
            0 => body.player().set_falling(rng.bool()),
            1 => _ = body.player().stop(command),
            2..7 => _ = body.player().perform(command.at(number)),
            _ => body.advance(number),
        }
        let drawn = body.travelled.then(body.playhead.lead(body.table()));
        assert!(drawn.by.is_finite() && drawn.turn.is_finite(), "{drawn:?}");
        if let Some(pose) = body.playhead.pose(body.table()) {
            let mut parts = (0..).map_while(|part| pose.part(&body.table().frames, part));
            assert!(parts.all(|(rotation, origin)| rotation.is_finite() && origin.is_finite()), "{pose:?}");
        }
    }
}
