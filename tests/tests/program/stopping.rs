//! A signal ends a run or a gate in an orderly way, and nothing outlives it.

use landfall_tests::{Home, Outcome, Running, demo_cache, eventually, route_text};
use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

/// With a temporary folder of its own.
fn start(home: &Home, command: &mut Command) -> Running {
    fs::create_dir(home.path().join("tmp")).unwrap();
    Running::start(command.env("TMPDIR", home.path().join("tmp")).stdout(Stdio::null()))
}

/// The state and the parent of a process that exists.
fn state_and_parent(process: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

fn wait_for_replay(program: &Running) -> u32 {
    let is_replay = |&process: &u32| state_and_parent(process).is_some_and(|(_, parent)| parent == program.id());
    let processes =
        || fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut replay = None;
    eventually("a replay starts", || {
        replay = processes().find(is_replay);
        replay.is_some()
    });
    replay.unwrap()
}

fn has_ended(process: u32) -> bool {
    state_and_parent(process).is_none_or(|(state, _)| state == "Z")
}

fn stop(program: Running, signal: &str) -> Outcome {
    program.signal(signal);
    program.finish()
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).map_or(0, Iterator::count)
}

#[test]
fn ctrl_c_leaves_a_report_of_the_frames_so_far() {
    let home = Home::new();
    let program = start(&home, home.run(&route_text(&["do = 'wait', seconds = 600"])).args(["--clock", "real"]));
    eventually("it plays", || count_files(&home.path().join("cache")) > 0);
    stop(program, "INT").expect(1);
    assert!(home.read("out/report.html").contains("did not finish"));
    let report = home.report();
    assert!(report["stopped"].is_string() && report["interrupted"] == true && report["leaks"] == serde_json::json!([]));
    assert_eq!(home.read("out/frames.csv").lines().count() - 1, report["frames"]);
    assert_eq!((count_files(&home.path().join("out")), count_files(&home.path().join("tmp"))), (5, 0));
}

#[test]
fn term_ends_the_replay_too_and_reports_those_before_it() {
    let home = Home::new();
    let program = start(&home, home.run(&route_text(&[])).args(["--replays", "1000"]));
    let replay = wait_for_replay(&program);
    stop(program, "TERM").expect(1);
    assert!(has_ended(replay) && count_files(&home.path().join("tmp")) == 0);
    assert!(home.report()["stopped"].as_str().unwrap().contains(&format!("after replay {}", home.report()["replays"])));
}

#[test]
fn a_replay_that_crashes_fails_the_run_whether_or_not_it_was_asked_for() {
    for options in [["--replays", "1000"], ["--slow", "publish_terrain=600"]] {
        let home = Home::new();
        let program = start(&home, home.run_with_default_replays(&route_text(&[])).args(options));
        Outcome::of(Command::new("sh").args(["-c", &format!("kill -KILL {}", wait_for_replay(&program))])).expect(0);
        program.finish().expect(1);
        assert!(home.report()["violations"][0].as_str().unwrap().starts_with("in replay"), "{options:?}");
    }
}

#[test]
fn a_run_that_ends_early_leaves_no_shot_of_an_earlier_one() {
    let (home, route) = (Home::new(), route_text(&["do = 'wait', seconds = 600", "do = 'shot', name = 'late'"]));
    fs::create_dir(home.path().join("out")).unwrap();
    home.write("out/late.png", "old");
    let program = start(&home, home.run(&route).args(["--clock", "real", "--size", "64x64"]));
    eventually("it plays", || count_files(&home.path().join("cache")) > 0);
    stop(program, "INT").expect(1);
    assert!(home.path().join("out/report.json").exists() && !home.path().join("out/late.png").exists());
}

#[test]
fn a_gate_that_is_stopped_or_killed_leaves_no_pass_and_no_replay() {
    for (signal, cause) in [("TERM", "stopped on request"), ("KILL", "killed")] {
        let home = Home::new();
        home.write("baseline.json", r#"{"version": 1, "routes": {}}"#);
        // Played to its end, this replay would take many minutes.
        let mut gate =
            home.landfall(["gate", "--baseline", "baseline.json", "--out", "out", "--slow", "upload_asset=100000"]);
        let program = start(&home, gate.arg("--cache").arg(demo_cache()));
        let replay = wait_for_replay(&program);
        assert_ne!(stop(program, signal).status, Some(0));
        eventually("the replay ends", || has_ended(replay));
        assert!(home.read("out/gate.md").contains(cause) && home.read("out/junit.xml").contains(r#"failures="1""#));
        assert_eq!(count_files(&home.path().join("tmp")), 0);
    }
}
