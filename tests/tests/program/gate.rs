//! The gate's exit statuses and files. That unchanged code passes in time is for the gate itself to show.

use landfall_tests::{Home, Outcome, demo_cache, route_text};
use serde_json::Value;
use std::fs::{self, File};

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
fn a_gate_that_aborts_replaces_an_earlier_verdict_with_the_cause() {
    for (option, cause) in [("--baseline=merged.json", "<<<<<<< ours"), ("--dats=world", "--dats")] {
        let home = Home::new();
        fs::create_dir_all(home.path().join("out/tour")).unwrap();
        for name in ["gate.md", "junit.xml", "tour/report.html", "tour/notes.txt"] {
            home.write(&format!("out/{name}"), "The gate passed.");
        }
        home.write("merged.json", "{\n<<<<<<< ours\n\"version\": 1}");
        Outcome::of(&mut home.landfall(["gate", "--out", "out", option])).expect_refusal(&[cause]);
        let page = home.read("out/gate.md");
        assert!(page.starts_with("## The gate failed") && page.contains(cause), "{page}");
        assert!(home.read("out/junit.xml").contains(r#"failures="1""#));
        assert!(!home.path().join("out/tour/report.html").exists() && home.path().join("out/tour/notes.txt").exists());
    }
}

#[test]
fn a_slow_step_and_a_worse_figure_are_each_named_with_a_way_to_reproduce_them() {
    let home = Home::new();
    let gate = |options: &[&str]| {
        Outcome::of(home.landfall(["gate", "--baseline", "baseline.json", "--cache"]).arg(demo_cache()).args(options))
    };
    gate(&["--update"]).expect(0);
    let mut baseline: Value = serde_json::from_str(&home.read("baseline.json")).unwrap();
    assert!(baseline["routes"]["heavy-frame"]["parallel: work_over_span_percent"].as_u64() > Some(100));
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

/// Later builds race this one by these means. A change to them needs a new version of the records.
#[test]
fn a_replay_in_a_race_plays_one_frame_for_each_turn_and_stops_when_the_turns_do() {
    let (home, route) = (Home::new(), route_text(&["do = 'wait', seconds = 1"]));
    let frames = home.play(&route, &[])["frames"].as_u64().unwrap() as usize;
    let play = |turns: usize| {
        let (empty_input, turns) = ([0; 8], vec![0; turns]);
        let input = File::open(home.write("turns", [&empty_input[..], &turns].concat())).unwrap();
        let output = home.run(&route).env("LANDFALL_REPLAY", "in-turns").stdin(input).output().unwrap();
        let mut rest = output.stdout.strip_prefix(b"FRAMEREC\x03\0\0\0").expect("the header of version 3");
        let mut frames = 0;
        while let length @ 1.. = u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap()) {
            (rest, frames) = (&rest[length as usize..], frames + 1);
        }
        (frames, serde_json::from_slice::<Value>(rest).unwrap()["outcome"]["stopped"].is_string())
    };
    assert_eq!((play(frames), play(2)), ((frames, false), (3, true)));
}
