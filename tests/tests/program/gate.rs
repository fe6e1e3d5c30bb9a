//! The gate's exit statuses and files. That unchanged code passes in time is for the gate itself to show.

use landfall_tests::{Home, Outcome, demo_cache, route_text};
use serde_json::Value;
use std::{
    io::{Read, Write},
    process::Stdio,
};

#[test]
fn a_missing_baseline_never_passes_and_a_damaged_one_is_refused() {
    let home = Home::new();
    let outcome =
        Outcome::of(&mut home.landfall(["gate", "--demo", "--baseline", "none.json", "--out", "out"])).expect(4);
    assert!(outcome.stdout.contains("none.json") && home.read("out/junit.xml").contains("<error "));
    home.write("cut.json", "{\"version\": 1, \"routes\": {");
    Outcome::of(&mut home.landfall(["gate", "--baseline", "cut.json"])).expect_refusal(&["cut.json", "--update"]);
    Outcome::of(&mut home.landfall(["gate", "--against", "cut.json"])).expect_refusal(&["cut.json", "not a build"]);
}

#[test]
fn a_slow_step_and_a_worse_figure_are_each_named_with_a_way_to_reproduce_them() {
    let home = Home::new();
    let gate = |options: &[&str]| {
        Outcome::of(home.landfall(["gate", "--baseline", "baseline.json", "--cache"]).arg(demo_cache()).args(options))
    };
    gate(&["--update"]).expect(0);
    let mut baseline: Value = serde_json::from_str(&home.read("baseline.json")).unwrap();
    let objects = &mut baseline["routes"]["tour"]["checkpoint login: objects"];
    *objects = (objects.as_u64().unwrap() + 1).into();
    home.write("baseline.json", baseline.to_string());

    let outcome = gate(&["--slow", "retire_building_registry=600", "--out", "out"]).expect(3);
    for text in [outcome.stdout, home.read("out/gate.md"), home.read("out/junit.xml")] {
        assert_eq!(text.matches("the baseline has").count(), if text.starts_with("<?xml") { 2 } else { 1 }, "{text}");
        for words in
            ["checkpoint login: objects", "past the limit of 500 us", "landfall run tour --demo --workers 0 --slow"]
        {
            assert!(text.contains(words), "`{words}` is not in: {text}");
        }
    }
    let report: Value = serde_json::from_str(&home.read("out/tour/report.json")).unwrap();
    assert!(report["overruns"].as_array().unwrap().iter().any(|step| step["op"] == "retire_building_registry"));
}

/// A later build races this one by these means, so they stay as they are.
#[test]
fn a_replay_plays_one_frame_for_each_turn_and_stops_when_the_turns_do() {
    let (home, route) = (Home::new(), route_text(&["do = 'wait', seconds = 1"]));
    Outcome::of(&mut home.run(&route)).expect(0);
    let play = |turns_max: u64, turn: u8| {
        let mut command = home.run(&route);
        command.args(["--journal", "."]).env("LANDFALL_TAKE_TURNS", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut replay = command.spawn().unwrap();
        let (mut go, mut done) = replay.stdin.take().zip(replay.stdout.take()).unwrap();
        let turns =
            (0..turns_max).take_while(|_| done.read_exact(&mut [0]).and_then(|()| go.write_all(&[turn])).is_ok());
        let turns = turns.count() as u64;
        drop(go);
        (turns, replay.wait().unwrap().code())
    };
    assert_eq!(play(u64::MAX, 0), (home.report()["frames"].as_u64().unwrap(), Some(0)));
    assert_eq!((play(2, 0), play(u64::MAX, 1)), ((2, Some(1)), (1, Some(0))));
}
