//! The real window, under Xvfb, driven by keys and mouse.

mod connected;
mod controls;
mod display;
mod fullscreen;
mod gamepad;
mod graphics_faults;
mod hitches;
mod places;
mod stopping;

use display::{NO_HELP, SIZE, TestDisplay};
use landfall_space::Place;
use landfall_tests::{Home, Outcome, Running, column, eventually, sample_place, sample_places, sample_world};
use std::{fs, io::BufReader};

/// Where that tab of the settings is on the screen.
const WORLD_TAB: [usize; 2] = [120, 61];

fn place(name: &str) -> Place {
    sample_place(name).parse().unwrap()
}

#[test]
fn a_player_walks_looks_flies_and_portals() {
    let display = TestDisplay::new("");
    let client = display.play(&[]);
    let start = client.arrival();
    assert_eq!(start.cell, place("town-square").cell);
    client.pass_frames(8);
    let with_help = display.picture();
    client.input("key Escape");
    display.wait_for_change(&with_help, 0.4);

    let before = display.picture();
    client.hold_until("w", |here| (here.xy - start.xy).dot(start.heading.forward().truncate()) > 5.0);
    display.wait_for_change(&before, 0.05);

    client.input("mousemove 240 200 mousedown 3");
    client.pass_frames(1);
    client.input("mousemove_relative 100 0 mouseup 3");
    eventually("the view turns right", || (5.0..90.0).contains(&client.location().heading.turned(-start.heading.0).0));

    let ground = client.location().height.unwrap();
    client.input("key f");
    client.hold_until("space", |here| here.height.unwrap() > ground + 10.0);
    client.input("key f");
    eventually("the flier lands", || client.location().height.unwrap() < ground + 1.0);

    let (left, before) = (client.location(), display.picture());
    client.input("key p");
    assert_eq!(client.arrival().cell, sample_places()[1].1.parse::<Place>().unwrap().cell);
    client.pass_frames(8);
    display.wait_for_change(&before, 0.4);
    client.input("key BackSpace");
    assert!(client.arrival().xy.distance(left.xy) < 0.5);
    client.quit();
}

#[test]
fn the_go_to_box_takes_names_and_pasted_places_and_a_failed_portal_has_a_way_back() {
    let display = TestDisplay::new("");
    let client = display.play(&[]);
    let start = client.arrival();
    let go_to = |keys: &str| {
        client.input("key g");
        client.input(keys);
        client.input("key Return");
    };
    client.location();
    go_to("type Dungeon-st");
    assert_eq!(client.arrival().cell, place("dungeon-start").cell);
    go_to("type A7B6");
    assert_eq!(client.wait_for("the portal failed:"), "this world has no landblock A7B6");
    client.input("key BackSpace");
    assert_eq!(client.arrival().cell, place("dungeon-start").cell);
    go_to("key ctrl+v");
    assert_eq!(client.arrival().cell, start.cell);

    client.input("key m");
    client.pass_frames(3);
    client.input(&format!("mousemove {} {}", SIZE[0] / 2 - 69, SIZE[1] / 2 + 50));
    client.pass_frames(1);
    client.input("click 1");
    let block = client.arrival().cell.block();
    assert!(block.x() < 0x4E && block.y() < 0x5E, "{block} is not in the sea to the south-west");
    client.quit();
}

#[test]
fn f4_saves_a_recording_that_replays_across_a_lost_device() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    let start = client.arrival();
    client.hold_until("w", |here| here.xy.distance(start.xy) > 1.0);
    client.input("key F9");
    client.arrival();
    client.input("key F4");
    let recording = client.wait_for("Recorded in ");
    client.quit();

    let home = Home::new();
    Outcome::of(home.landfall(["replay", &recording, "--replays", "1", "--out", "out", "--dats"]).arg(sample_world()))
        .expect(0);
    let report = home.report();
    assert_eq!(column(&report["portals"], "outcome"), ["revealed"; 2]);
    assert_eq!(report["recording"]["saved_at"][0].as_u64().map(|frame| frame + 1), report["frames"].as_u64());

    let blank = display.picture();
    let watched = Running::start(display.launched(&["replay", &recording, "--watch", "--dats"]).arg(sample_world()));
    display.wait_for_change(&blank, 0.5);
    watched.finish().expect(0);
}

#[test]
fn a_named_recording_keeps_its_last_frames_when_another_world_is_opened() {
    let (display, home) = (TestDisplay::new(NO_HELP), Home::new());
    let recording = home.path().join("named.rec");
    let client = display.play(&["--record", recording.to_str().unwrap()]);
    client.arrival();
    client.input("key F2");
    client.click_on(WORLD_TAB);
    client.pass_frames(2);
    client.input(&format!("type {}", sample_world().display()));
    // F4 writes all that has been recorded. The few frames after it are written only as the world is left.
    client.pass_frames(1);
    client.input("key Return");
    client.arrival();
    client.quit();

    Outcome::of(home.landfall(["replay", "named.rec", "--replays", "1", "--out", "out", "--dats"]).arg(sample_world()))
        .expect(0);
    let report = home.report();
    let last_saved = report["recording"]["saved_at"].as_array().unwrap().last().unwrap().as_u64().unwrap();
    assert!(report["frames"].as_u64().unwrap() > last_saved + 1);
}

#[test]
fn settings_bookmarks_and_captures_are_kept() {
    let display = TestDisplay::new("[keys]\nbookmark = \"K\"");
    fs::write(display.config("bookmarks.toml"), "[[bookmark").unwrap();
    let client = display.play(&["--at", "dungeon-start"]);
    client.arrival();
    client.input("key Escape v k F12");
    let screenshot = fs::File::open(client.wait_for("Saved ")).unwrap();
    let header = png::Decoder::new(BufReader::new(screenshot)).read_info().unwrap().info().size();
    assert_eq!(header, (SIZE[0] as u32, SIZE[1] as u32));
    client.input("key F4");
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(client.wait_for("Saved ")).unwrap()).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == "job"));
    assert!(trace["traceEvents"].as_array().unwrap().iter().any(|event| event["name"] == "interface"));
    client.quit();

    let read = |name| fs::read_to_string(display.config(name)).unwrap();
    let settings = read("settings.toml");
    for line in ["third_person = true", "help_at_start = false", "bookmark = \"K\""] {
        assert!(settings.contains(line), "`{line}` is not in: {settings}");
    }
    assert!(read("bookmarks.toml").contains("place = \"0x01D90100"));
    assert!(read("bookmarks.toml").starts_with("[[bookmark\n"), "the invalid line is kept");
}

#[test]
fn it_survives_resizes_hiding_and_a_lost_device() {
    let display = TestDisplay::new("[interface]\nperformance = true");
    let client = display.play(&[]);
    client.arrival();
    for panel in ["m", "n", "F2", "g", "F1"] {
        client.input(&format!("key {panel}"));
        for (width, height) in [(1, 1), (300, 2), (2, 300)] {
            client.resize(width, height);
            client.pass_frames(2);
        }
    }
    let mut random = fastrand::Rng::with_seed(9);
    (0..60).for_each(|_| client.resize(random.usize(1..600), random.usize(1..400)));
    client.resize(SIZE[0], SIZE[1]);

    client.input("key p");
    client.wait_for("Portal to");
    client.window_command("windowunmap --sync");
    let arrived = client.arrival();
    let blank = display.picture();
    client.window_command("windowmap --sync");
    client.window_command("windowfocus --sync");
    display.wait_for_change(&blank, 0.5);

    client.input("key F9");
    client.wait_for("the graphics device was lost");
    assert_eq!(client.arrival().cell, arrived.cell);
    client.pass_frames(8);
    let before = display.picture();
    client.hold_until("Right", |here| (60.0..300.0).contains(&here.heading.turned(-arrived.heading.0).0));
    display.wait_for_change(&before, 0.05);
    client.quit();
}

#[test]
fn an_open_text_box_has_the_keyboard_from_the_first_key() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    let start = client.arrival();
    // As actions, these letters would portal, copy the location and add a bookmark.
    client.input("key --delay 0 n p o r t a l Return b");
    client.pass_frames(3);
    client.input("key Escape F2");
    client.click_on(WORLD_TAB);
    client.pass_frames(2);
    client.input("key --delay 0 slash p l b Return");
    client.wait_for("/plb");
    client.input("key Escape");
    assert_eq!(client.location().cell, start.cell);

    // The chat box has the keyboard, and gives it to the next box with no frame between.
    client.input("key Return");
    client.pass_frames(3);
    client.input("key --delay 0 Escape g d u n g e o n minus s Return");
    assert_eq!(client.arrival().cell, place("dungeon-start").cell);
    client.quit();
    let log = display.log_file();
    assert_eq!(["Portal to", "Copied", "Bookmarked"].map(|text| log.matches(text).count()), [0, 1, 0], "{log}");
}
