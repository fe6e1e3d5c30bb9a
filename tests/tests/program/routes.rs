//! What each step of a route does, and how a run ends.

use landfall_tests::{Home, Outcome, column, route_text, sample_world};
use serde_json::{Value, json};
use std::process::Stdio;

const CHECKPOINT: &str = "do = 'checkpoint', name = 'here'";
const SETTLE: &str = "do = 'settle'";

/// From the corner of the map, in metres.
fn position(checkpoint: &Value) -> [f64; 3] {
    let cell = u32::from_str_radix(checkpoint["cell"].as_str().unwrap(), 16).unwrap();
    let corner = [cell >> 24, cell >> 16 & 0xFF, 0].map(|blocks| f64::from(blocks) * 192.0);
    [0, 1, 2].map(|axis| corner[axis] + checkpoint["position"][axis].as_f64().unwrap())
}

#[test]
fn waiting_jumping_running_and_flying_take_their_time_and_move_the_player() {
    let steps = [
        CHECKPOINT,
        "do = 'wait', seconds = 0.5",
        CHECKPOINT,
        "do = 'jump'",
        "do = 'wait', seconds = 0.2",
        CHECKPOINT,
        "do = 'wait', seconds = 2",
        "do = 'run', heading = 180, seconds = 0.25",
        CHECKPOINT,
        "do = 'fly', heading = 90, speed = 100, seconds = 2",
        CHECKPOINT,
        "do = 'wait', seconds = 1",
        CHECKPOINT,
    ];
    let report = Home::new().play(&route_text(&steps), &[]);
    let points = report["checkpoints"].as_array().unwrap();
    assert_eq!(points[1]["frame"].as_u64().unwrap() - points[0]["frame"].as_u64().unwrap(), 30);
    let [start, waited, jumped, ran, flew, hovered] = [0, 1, 2, 3, 4, 5].map(|point| position(&points[point]));
    assert!((0..3).all(|axis| (waited[axis] - start[axis]).abs() < 0.01), "{start:?} to {waited:?}");
    assert!(jumped[2] > start[2] + 0.3, "{start:?} to {jumped:?}");
    assert!(ran[1] < start[1] - 1.0 && (ran[0] - start[0]).abs() < 0.1, "{start:?} to {ran:?}");
    assert!((flew[0] - ran[0] - 200.0).abs() < 4.0 && (flew[2] - ran[2]).abs() < 0.1, "{ran:?} to {flew:?}");
    assert!((hovered[2] - flew[2]).abs() < 0.01, "{flew:?} to {hovered:?}");
}

#[test]
fn a_turn_changes_the_view_and_a_whole_one_brings_it_back() {
    let half = "do = 'turn', degrees = 180, seconds = 0.25";
    let report = Home::new().play(&route_text(&[SETTLE, CHECKPOINT, half, CHECKPOINT, half, CHECKPOINT]), &[]);
    let drawn: Vec<_> = column(&report["checkpoints"], "drawn").iter().map(|count| count.as_u64().unwrap()).collect();
    assert!(drawn[0].abs_diff(drawn[2]) < drawn[0].abs_diff(drawn[1]), "{drawn:?}");
}

#[test]
fn quality_changes_the_radii_while_playing() {
    let steps = [CHECKPOINT, "do = 'quality', to = 'low'", SETTLE, CHECKPOINT];
    let report = Home::new().play(&route_text(&steps), &[]);
    let near = column(&report["checkpoints"], "near_blocks");
    assert!(*near[0] == 9 && near[1].as_u64().unwrap() > 16, "{near:?}");
}

#[test]
fn a_settled_frame_allocates_nothing_after_the_view_has_grown() {
    let home = Home::new();
    let steps =
        ["do = 'settle'", "do = 'quality', to = 'low'", "do = 'settle'", "do = 'turn', degrees = 360, seconds = 1"];
    Outcome::of(&mut home.run(&route_text(&steps))).expect(0);
    assert_eq!(home.report()["allocations"]["settled_max"], 0);
}

#[test]
fn laps_repeat_the_steps_and_a_portal_that_is_not_waited_for_is_superseded() {
    let steps =
        ["do = 'teleport', to = 'map-corner', wait = false", "do = 'teleport', to = 'dungeon-start'", CHECKPOINT];
    let report = Home::new().play(&format!("repeat = 2\n{}", route_text(&steps)), &[]);
    let outcomes = ["revealed", "superseded", "revealed", "superseded", "revealed"];
    assert_eq!(column(&report["portals"], "outcome"), outcomes);
    assert_eq!(column(&report["checkpoints"], "cell"), ["01D90100"; 2]);
}

#[test]
fn a_route_that_ends_in_a_tunnel_waits_for_its_outcome() {
    let report = Home::new().play(&route_text(&["do = 'teleport', to = 'map-corner', wait = false"]), &[]);
    assert_eq!(column(&report["portals"], "outcome"), ["revealed"; 2]);
}

#[test]
fn a_portal_that_fails_ends_the_run_with_what_is_missing() {
    for (to, wait, missing) in
        [("0x01D97777 [0 0 0]", true, "01D97777"), ("5555", true, "5555"), ("5555", false, "5555")]
    {
        let (home, teleport) = (Home::new(), format!("do = 'teleport', to = '{to}', wait = {wait}"));
        let outcome = Outcome::of(&mut home.run(&route_text(&[&teleport, SETTLE, CHECKPOINT]))).expect(1);
        assert!(outcome.stdout.contains("failed") && outcome.stdout.contains(missing), "{}", outcome.stdout);
        let report = home.report();
        assert_eq!(column(&report["portals"], "outcome"), ["revealed", "failed"]);
        assert!(report["portals"][1]["missing"].to_string().contains(missing));
        assert_eq!((&report["checkpoints"], &report["leaks"]), (&json!([]), &json!([])));
    }
}

#[test]
fn the_real_clock_does_not_run_ahead_of_sixty_frames_a_second() {
    let (home, started) = (Home::new(), std::time::Instant::now());
    let report = home.play(&route_text(&["do = 'wait', seconds = 1"]), &["--clock", "real"]);
    assert_eq!(report["clock"], "real");
    assert!(started.elapsed().as_secs_f64() * 60.0 >= report["frames"].as_f64().unwrap() - 1.0);
}

#[test]
fn bad_routes_and_options_are_refused_before_anything_is_played() {
    let home = Home::new();
    let refused = |route: &str, options: &[&str], words: &[&str]| {
        Outcome::of(home.run(route).args(options)).expect_refusal(words);
    };
    let empty = route_text(&[]);
    refused(&route_text(&[SETTLE, "do = 'teleprot'"]), &[], &["route.toml, line 4", "teleprot"]);
    refused(&route_text(&[SETTLE, "do = 'teleport', to = 'Atlantis'"]), &[], &["route.toml, line 4", "Atlantis"]);
    refused(&route_text(&["do = 'teleport', to = '150N, 20E'"]), &[], &["line 3", "off the map"]);
    refused(&route_text(&["do = 'wait', seconds = 1e12"]), &[], &["10 million frames"]);
    refused(&route_text(&["do = 'shot', name = 'view'"]), &["--gpu", "none"], &["--gpu none"]);
    refused(&format!("{empty}#{}", " ".repeat(1 << 20)), &[], &["1 MiB"]);
    refused(&empty, &["--clock", "real", "--replays", "2"], &["--replays", "virtual"]);
    refused(&empty, &["--slow", "retire_light=5"], &["retire_light", "retire_lights"]);
    refused(&empty, &["--profile", "none.toml"], &["none.toml"]);
    home.write("mine.toml", "[budget]\nframe_ms = 2");
    refused(&empty, &["--profile", "mine.toml", "--replays", "2"], &["mine.toml, line 2", "frame_ms"]);
    assert!(!home.path().join("out/report.json").exists());

    Outcome::of(&mut home.landfall(["run", "tuor"])).expect_refusal(&["tuor", "portal-storm"]);
    Outcome::of(&mut home.landfall(["run", "tour", "--out", "mine.toml"])).expect_refusal(&["mine.toml"]);
}

#[test]
fn a_shot_finds_an_adapter_by_itself() {
    let home = Home::new();
    let report = home.play(&route_text(&["do = 'shot', name = 'view'"]), &["--size", "32x18", "--replays", "2"]);
    assert!(report["gpu"] != "none" && report["replays"] == 2, "{}", report["gpu"]);
    assert!(std::fs::read(home.path().join("out/view.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn at_replaces_the_start_in_every_replay() {
    let report = Home::new().play(&route_text(&[CHECKPOINT]), &["--at", "dungeon-start", "--replays", "2"]);
    assert_eq!(column(&report["checkpoints"], "cell"), ["01D90100"]);
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let home = Home::new();
    let mut program = home.run(&route_text(&[])).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((program.stdout.take(), program.stderr.take()));
    assert_eq!(program.wait().unwrap().code(), Some(0));
}

#[test]
fn a_built_in_route_visits_the_places_of_a_world_that_lacks_its_own() {
    let home = Home::new();
    let mut tour = home.landfall(["run", "tour", "--near", "1", "--far", "2", "--cache", "cache", "--out", "out"]);
    Outcome::of(tour.args(["--replays", "1"]).arg("--dats").arg(sample_world())).expect(0);
    let report = home.report();
    let visited = column(&report["portals"], "to");
    assert!(["town-square", "dungeon-start", "map-corner"].iter().all(|place| visited.iter().any(|to| *to == place)));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_it_says_so_and_tours_the_demo_world() {
    let home = Home::new();
    let outcome =
        Outcome::of(home.landfall(["--near", "1", "--far", "2", "--cache"]).arg(landfall_tests::demo_cache()))
            .expect(0);
    assert!(outcome.stderr.contains("display"), "{}", outcome.stderr);
    assert!(outcome.stdout.starts_with("tour: ") && outcome.stdout.contains("8 revealed"), "{}", outcome.stdout);
}

#[test]
fn a_route_saved_as_utf_16_reads_the_same() {
    let (home, text) = (Home::new(), route_text(&["do = 'settle'"]));
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [plain, wide] = [text.into_bytes(), wide].map(|bytes| {
        let mut command = home.landfall(["run", "--near", "0", "--far", "0", "--out", ".", "--dats"]);
        Outcome::of(command.arg(sample_world()).arg(home.write("route.toml", bytes))).expect(0);
        serde_json::from_str::<Value>(&home.read("report.json")).unwrap()["state_hash"].clone()
    });
    assert!(plain.is_string() && plain == wide);
}

#[test]
fn flying_over_a_missing_landblock_in_the_frame_of_a_reveal_breaks_no_rule() {
    let steps = [
        "do = 'teleport', to = '0xA8B60001 [1 10]', wait = false",
        "do = 'fly', heading = 270, speed = 300, seconds = 1",
    ];
    assert_eq!(Home::new().play(&route_text(&steps), &[])["violations"], json!([]));
}
