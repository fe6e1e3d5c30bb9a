//! Help, version, usage errors and limits.

use landfall_tests::{Home, Outcome, sample_world};

#[test]
fn every_command_has_examples_in_its_help() {
    for command in ["", "play", "run", "gate", "bake", "inspect", "inspect dats", "inspect place", "demo-world"] {
        let help = Outcome::of(Home::new().landfall(command.split_whitespace()).arg("--help")).expect(0).stdout;
        let examples = help.split_once("Example").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("  landfall {command}")), "no example of `{command}` in: {help}");
    }
}

#[test]
fn the_version_names_the_tracy_viewer() {
    let viewer = format!("Tracy {} viewer", landfall_jobs::telemetry::VIEWER_VERSION.trim_end_matches(".x"));
    assert!(Outcome::of(&mut Home::new().landfall(["--version"])).expect(0).stdout.contains(&viewer));
}

#[test]
fn an_option_past_its_limit_is_refused_with_the_limit() {
    for (option, value, limit) in [
        ("--near", "17", "16"),
        ("--far", "5000", "48"),
        ("--workers", "257", "256"),
        ("--size", "8193x100", "8192"),
        ("--size", "0x0", "8192"),
        ("--quality", "best", "ultra"),
        ("--slow", "retire=nan", "microseconds"),
    ] {
        Outcome::of(&mut Home::new().landfall(["run", "tour", option, value])).expect_refusal(&[value, limit]);
    }
}

#[test]
fn a_command_refuses_the_options_that_it_has_no_use_for() {
    for command in ["gate --near 2", "demo-world w --dats d", "demo-world w --cache c", "bake --json"] {
        let option = command.split(' ').find(|word| word.starts_with("--")).unwrap();
        Outcome::of(&mut Home::new().landfall(command.split(' '))).expect_refusal(&[option]);
    }
}

#[test]
fn the_options_of_inspect_go_before_or_after_its_subject() {
    let (home, world) = (Home::new(), sample_world());
    let before = Outcome::of(home.landfall(["inspect", "--json", "--dats"]).arg(&world).args(["place", "town-square"]));
    let after = Outcome::of(home.landfall(["inspect", "place", "town-square", "--json", "--dats"]).arg(&world));
    assert_eq!(before.expect(0).json(), after.expect(0).json());
}

#[test]
fn the_demo_world_is_never_written_over_a_players_files() {
    let home = Home::new();
    home.write("client_portal.dat", "precious");
    Outcome::of(&mut home.landfall(["demo-world", "."])).expect_refusal(&["client_portal.dat", "empty folder"]);
    assert_eq!(home.read("client_portal.dat"), "precious");
}

#[test]
fn with_no_display_a_place_is_still_checked() {
    let home = Home::new();
    let mut play = home.landfall(["play", "--at", "Nowhere", "--dats"]);
    Outcome::of(play.arg(sample_world())).expect_refusal(&["Nowhere"]);
}

#[cfg(unix)]
#[test]
fn every_replay_gets_a_profile_that_came_through_a_pipe() {
    use std::io::Write;
    let (home, (reader, mut writer)) = (Home::new(), std::io::pipe().unwrap());
    // With this budget a replay that had the default one would perform its steps in other frames.
    writer.write_all(b"budget = { frame_us = 1234 }").unwrap();
    drop(writer);
    let mut run = home.run(&landfall_tests::route_text(&[]));
    Outcome::of(run.args(["--replays", "2", "--profile", "/dev/stdin"]).stdin(reader)).expect(0);
    assert_eq!((&home.report()["budget_us"], &home.report()["replays"]), (&1234.into(), &2.into()));
}

#[test]
fn control_and_direction_characters_from_a_file_reach_the_terminal_as_text() {
    let home = Home::new();
    for name in ["client_cell_1.dat", "client_portal.dat"] {
        std::fs::copy(sample_world().join(name), home.path().join(name)).unwrap();
    }
    let name = r"Red\u001b[31m\u009b\u202eTown";
    home.write("places.json", format!(r#"[{{"name": "{name}", "loc": "A9B4"}}]"#));
    home.write("route.toml", format!("name = \"{name}\"\nstart = \"Red\""));
    let refusal = Outcome::of(&mut home.landfall(["inspect", "place", "zzz", "--dats", "."])).expect(2).stderr;
    let summary =
        Outcome::of(&mut home.landfall("run route.toml --dats . --near 0 --far 0".split(' '))).expect(0).stdout;
    for text in [refusal, summary] {
        assert!(text.contains(name) && !text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text:?}");
    }
}
