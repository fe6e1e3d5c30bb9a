//! Commands, and the player's speeds.

use landfall_space::{Abilities, MotionCommand, MotionKey, RUN_PACE};

#[test]
fn a_low_half_gives_its_whole_command() {
    let stances = [0x8000_003C, 0x8000_003D, 0x8000_0049, 0x8000_013B, 0x8000_013C];
    let states = [0x4100_0003, 0x4500_0006, 0x4400_0007, 0x4000_000C, 0x6500_0010, 0x4100_0014, 0x4000_0039];
    let actions = [0x1000_0051, 0x1000_0078, 0x1300_004C, 0x1300_0087, 0x1000_011E, 0x1000_0153];
    for whole in stances.into_iter().chain(states).chain(actions) {
        assert_eq!(MotionCommand::from_low_half(whole as u16), Some(MotionCommand(whole)));
    }
    // Nothing, a key of the game's interface, and a number past the last.
    assert_eq!([0, 0xB8, 0xFFFF].map(MotionCommand::from_low_half), [None; 3]);
    assert_eq!(MotionKey::new(MotionCommand::NON_COMBAT, MotionCommand::READY), MotionKey(0x003D_0003));
}

#[test]
fn skills_and_load_give_the_games_speeds() {
    let runs =
        [(0, 0.0, 4.0), (110, 0.0, 7.9032), (300, 0.0, 10.6), (300, 1.5, 7.3), (300, 9.0, 4.0), (800, 0.0, 18.0)];
    for (run_skill, load, expected) in runs {
        let speed = Abilities { run_skill, jump_skill: 0, load }.run_speed() * RUN_PACE;
        assert!((speed - expected).abs() < 1e-3, "{run_skill} {load}: {speed}");
    }
    let jumps = [(100, 0.1, 0.0, 2.6192), (100, 1.0, 0.0, 5.6622), (400, 1.0, 0.0, 10.1667), (400, 0.5, 1.5, 5.0833)];
    for (jump_skill, power, load, expected) in jumps {
        let speed = Abilities { run_skill: 0, jump_skill, load }.jump_speed(power);
        assert!((speed - expected).abs() < 1e-3, "{jump_skill} {power} {load}: {speed}");
    }
    assert!((Abilities::OFFLINE.jump_speed(1.0) - 5.0).abs() < 0.01);
}
