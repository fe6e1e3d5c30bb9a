//! The gate's exit statuses and files. That unchanged code passes in time is for the gate itself to show.

use landfall_tests::{Home, Outcome, route_text, sample_world};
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
    for (option, cause) in [("--baseline=merged.json", "<<<<<<< ours"), ("--dats=no-world", "no-world")] {
        let home = Home::new();
        fs::create_dir_all(home.path().join("out/tour")).unwrap();
        for name in ["gate.md", "gate.json", "junit.xml", "tour/report.html", "tour/notes.txt"] {
            home.write(&format!("out/{name}"), "The gate passed.");
        }
        home.write("merged.json", "{\n<<<<<<< ours\n\"version\": 1}");
        Outcome::of(&mut home.landfall(["gate", "--out", "out", option])).expect_refusal(&[cause]);
        let page = home.read("out/gate.md");
        assert!(page.starts_with("## The gate failed") && page.contains(cause), "{page}");
        assert!(home.read("out/junit.xml").contains(r#"failures="1""#));
        assert!(home.read("out/gate.json").contains(r#""passed": false"#));
        assert!(!home.path().join("out/tour/report.html").exists() && home.path().join("out/tour/notes.txt").exists());
    }
}

/// A route of the user's own, in the sample world. Its budget is so ample that no step fails by chance.
fn own_gate(home: &Home, options: &[&str]) -> Outcome {
    let steps = ["do = 'settle'", "do = 'checkpoint', name = 'town'", "do = 'wait', seconds = 0.5"];
    home.write("my route.toml", format!("name = '../mine'\nrepeat = 2\n{}", route_text(&steps)));
    home.write("ample.toml", "budget = { frame_us = 1000000, step_ceiling_us = 1000000 }");
    let mut gate = home.landfall(["gate", "my route.toml", "--profile", "ample.toml", "--dats"]);
    Outcome::of(gate.arg(sample_world()).args(options))
}

#[test]
fn an_own_route_is_gated_against_an_own_baseline_and_every_failure_is_listed() {
    let home = Home::new();
    own_gate(&home, &["--update"]).expect_refusal(&["--baseline"]);
    own_gate(&home, &["--baseline", "ample.toml", "--update"]).expect_refusal(&["ample.toml is not a baseline"]);
    home.write("b.json", r#"{"version": 1, "routes": {"another": {"kept": 7}}}"#);
    let updated = own_gate(&home, &["--baseline", "b.json", "--update"]).expect(0).stdout;
    assert!(updated.contains("all jobs") && updated.contains("peak: gpu_bytes"), "{updated}");
    let mut baseline: Value = serde_json::from_str(&home.read("b.json")).unwrap();
    assert_eq!(baseline["routes"]["another"]["kept"], 7);

    // Without times, the verdict depends on nothing that the machine does.
    baseline.as_object_mut().unwrap().remove("varying").unwrap();
    home.write("b.json", baseline.to_string());
    own_gate(&home, &["--baseline", "b.json"]).expect(0);

    let figures = baseline["routes"]["../mine"].as_object_mut().unwrap();
    let held = figures.iter_mut().filter(|(name, _)| name.contains("held by") || name.ends_with(": objects"));
    assert_eq!(held.map(|(_, value)| *value = (2 * value.as_u64().unwrap() + 1).into()).count(), 24);
    home.write("b.json", baseline.to_string());
    let outcome = own_gate(&home, &["--baseline", "b.json", "--out", "out"]).expect(3);
    for text in [outcome.stdout, home.read("out/gate.md"), home.read("out/gate.json")] {
        assert_eq!(text.matches("%), past the limit of").count(), 24, "{text}");
        for words in ["visit 2 to checkpoint town: objects", "landfall run 'my route.toml' --dats", "b.json --update"] {
            assert!(text.contains(words), "`{words}` is not in: {text}");
        }
    }
    assert!(home.read("out/benchmark.json").contains("../mine: job encode"));
    assert!(home.path().join("out/___mine/report.html").exists() && !home.path().join("mine").exists());
}

#[test]
fn a_slowed_step_is_named_and_a_misspelt_one_is_refused() {
    let home = Home::new();
    home.write("b.json", r#"{"version": 1, "routes": {}}"#);
    own_gate(&home, &["--baseline", "b.json", "--slow", "rader=1"]).expect_refusal(&["`rader`", "radar"]);
    home.write("route.toml", route_text(&[]));
    let mut gate = home.landfall(["gate", "route.toml", "--baseline", "b.json", "--dats"]);
    gate.arg(sample_world()).args(["--slow", "radar=2000", "--slow", "publish_terrain=600"]);
    let text = Outcome::of(&mut gate).expect(3).stdout;
    for words in ["operation publish_terrain, block A9B4", "past the limit of 500 us", "--slow radar=2000"] {
        assert!(text.contains(words), "`{words}` is not in: {text}");
    }
}

#[test]
fn a_recording_fails_while_its_hitch_is_ours() {
    let home = Home::new();
    // The step is taken once, in the frame that completes the only landblock.
    let slow = ["--slow", "complete=200000"];
    home.write("one.toml", route_text(&[]));
    let mut run =
        home.landfall(["run", "one.toml", "--near", "0", "--far", "0", "--replays", "1", "--record", "a.rec"]);
    Outcome::of(run.args(slow).arg("--dats").arg(sample_world())).expect(0);
    let gate = |options: &[&str]| {
        Outcome::of(
            home.landfall(["gate", "a.rec", "--baseline", "b.json", "--dats"]).arg(sample_world()).args(options),
        )
    };
    gate(&["--update"]).expect(0);
    let text = gate(&slow).expect(3).stdout;
    for words in [
        "exact figures    passed",
        "here: ours, with",
        "operation complete, block A9B4",
        "landfall replay a.rec --dats",
    ] {
        assert!(text.contains(words), "`{words}` is not in: {text}");
    }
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
        let mut rest = output.stdout.strip_prefix(b"FRAMEREC\x04\0\0\0").expect("the header of version 4");
        let mut frames = 0;
        while let length @ 1.. = u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap()) {
            (rest, frames) = (&rest[length as usize..], frames + 1);
        }
        (frames, serde_json::from_slice::<Value>(rest).unwrap()["outcome"]["stopped"].is_string())
    };
    assert_eq!((play(frames), play(2)), ((frames, false), (3, true)));
}
