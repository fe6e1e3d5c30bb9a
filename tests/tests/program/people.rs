//! The steps of a route that deal with people, and what a report says of them.

use landfall_tests::{Home, Outcome, column, demo_cache, peopled_world, route_text};
use serde_json::{Value, json};
use std::{collections::BTreeMap, process::Command};

const SETTLE: &str = "do = 'settle'";
const LIST: &str = "do = 'checkpoint', name = 'all', list = true";

fn run(home: &Home, steps: &[&str]) -> Command {
    let mut command = home.landfall(["run", "--near", "1", "--far", "2", "--replays", "1", "--out", "out"]);
    command.arg(home.write("route.toml", route_text(steps))).arg("--dats").arg(peopled_world());
    command
}

fn play(steps: &[&str], options: &[&str]) -> Value {
    let home = Home::new();
    Outcome::of(run(&home, steps).args(options)).expect(0);
    home.report()
}

/// The objects that are not held, by id, with their positions east and north of the corner of landblock A9B4.
fn standing(checkpoint: &Value) -> BTreeMap<&str, [f64; 2]> {
    let objects = checkpoint["live_objects"].as_array().unwrap().iter().filter(|object| object["holder"].is_null());
    let in_town = objects.filter(|object| object["cell"].as_str().unwrap().starts_with("A9B4"));
    in_town.map(|it| (it["id"].as_str().unwrap(), [0, 1].map(|axis| it["position"][axis].as_f64().unwrap()))).collect()
}

fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn a_crowd_arrives_whole_moves_in_its_disc_and_leaves_whatever_the_workers() {
    let crowd = "do = 'crowd', count = 200, radius = 15, ahead = 40";
    let steps =
        [SETTLE, LIST, crowd, SETTLE, LIST, "do = 'wait', seconds = 4", LIST, "do = 'crowd', count = 0", SETTLE, LIST];
    let [report, shared] = ["0", "2"].map(|workers| play(&steps, &["--workers", workers]));
    assert_eq!(report["state_hash"], shared["state_hash"]);

    let [before, arrived, later, after] = [0, 1, 2, 3].map(|point| &report["checkpoints"][point]);
    let count = |point: &Value, field: &str| point["live"][field].as_u64().unwrap();
    let others = count(before, "objects");
    assert_eq!([arrived, later, after].map(|point| count(point, "objects") - others), [200, 200, 0]);
    assert!(count(later, "animated") >= 200 && count(later, "drawn") >= 200, "{}", later["live"]);

    let (others, mut first, second) = (standing(before), standing(arrived), standing(later));
    first.retain(|id, _| !others.contains_key(id));
    assert!(first.keys().all(|id| distance(second[id], [97.0, 137.0]) < 16.0));
    let moved = first.iter().filter(|&(id, &start)| distance(start, second[id]) > 1.0).count();
    assert!(moved >= 50, "{moved} of {} moved", first.len());
}

#[test]
fn a_crowd_past_the_limit_or_without_its_records_is_refused() {
    for (step, cause) in [
        ("do = 'crowd', count = 16385", "16384"),
        ("do = 'crowd', count = 1, setup = '0x0200FFFF'", "0x0200FFFF"),
        ("do = 'crowd', count = 1, motions = '0x0900FFFF'", "0x0900FFFF"),
    ] {
        Outcome::of(&mut run(&Home::new(), &[step])).expect_refusal(&[cause]);
    }
}

#[test]
fn the_player_is_heard_and_whoever_is_used_answers() {
    let steps = [
        "do = 'crowd', count = 40, radius = 5, ahead = 10",
        SETTLE,
        "do = 'say', text = 'Hello \u{e9}'",
        "do = 'use', name = 'farmer'",
        "do = 'await', chat = 'Hello', seconds = 0",
        "do = 'await', chat = 'Good day', seconds = 0",
    ];
    let lines =
        json!([{ "speaker": "You", "text": "Hello \u{e9}" }, { "speaker": "Farmer", "text": "Good day to you." }]);
    assert_eq!(play(&steps, &[])["chat"], lines);
}

#[test]
fn a_line_is_awaited_only_once_and_a_missing_name_ends_the_run() {
    let (say, listen) = ("do = 'say', text = 'Echo'", "do = 'await', chat = 'Echo', seconds = 0.5");
    for (steps, cause) in
        [(&[say, listen, listen][..], "no line of chat"), (&["do = 'use', name = 'Nobody'"], "Nobody")]
    {
        let home = Home::new();
        Outcome::of(&mut run(&home, steps)).expect(1);
        assert!(home.report()["stopped"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_creature_that_is_struck_wounds_the_player() {
    let point = "do = 'checkpoint', name = 'here'";
    let steps = [SETTLE, point, "do = 'attack'", "do = 'await', chat = 'hits you', seconds = 20", point];
    let report = play(&steps, &[]);
    let vitals = column(&report["checkpoints"], "vitals");
    assert!(*vitals[0] == json!([100, 100, 100]) && vitals[1][0].as_u64().unwrap() < 100, "{vitals:?}");
    assert!(report["checkpoints"][0].get("live_objects").is_none());
}

#[test]
fn a_door_of_the_demo_bars_the_way_until_it_is_used_and_its_fair_is_full_at_the_reveal() {
    let route = "start = '0x7F7F0026 [107 122]'
        step = [
          { do = 'run', heading = 0, seconds = 0.5 },
          { do = 'checkpoint', name = 'shut' },
          { do = 'run', heading = 180, seconds = 0.15 },
          { do = 'use', name = 'Door' },
          { do = 'wait', seconds = 1 },
          { do = 'run', heading = 0, seconds = 0.5 },
          { do = 'checkpoint', name = 'open' },
          { do = 'teleport', to = 'Midsummer Fair' },
          { do = 'checkpoint', name = 'fair' },
        ]";
    let home = Home::new();
    let mut command = home.landfall(["run", "--demo", "--near", "1", "--far", "1", "--replays", "1", "--out", "out"]);
    Outcome::of(command.arg(home.write("route.toml", route)).arg("--cache").arg(demo_cache())).expect(0);
    let report = home.report();
    let [shut, open, fair] = [0, 1, 2].map(|point| &report["checkpoints"][point]);
    // The tower's wall stands at y = 126.
    assert!(
        shut["position"][1].as_f64().unwrap() < 126.0 && open["position"][1].as_f64().unwrap() > 127.0,
        "{shut} {open}"
    );
    assert!(fair["live"]["drawn"].as_u64().unwrap() > 1500, "{}", fair["live"]);
}
