//! Sessions that go well.

use super::{connect, enter, finish, hear, say, setup, step};
use landfall_protocol::ClientMessage;
use landfall_tests::server::{Network, ServerSetup, TestServer};
use landfall_tests::{Home, Outcome, column, sample_place};
use serde_json::Value;

/// With whether creatures live there.
const DESTINATIONS: [(&str, bool); 7] = [
    ("dungeon-start", true),
    ("building-interior", false),
    ("beside-missing-landblock", false),
    ("town-square", true),
    ("map-corner", true),
    ("missing-setup-block", false),
    ("town-square", false),
];
const LAPS: usize = 3;

fn distance(a: &Value, b: &Value) -> f64 {
    (0..2).map(|axis| (a[axis].as_f64().unwrap() - b[axis].as_f64().unwrap()).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn three_laps_of_seven_destinations_with_a_tenth_lost_leave_memory_flat() {
    let mut steps = Vec::new();
    for (name, has_creatures) in DESTINATIONS.repeat(LAPS) {
        steps.push(step(&format!("'teleport', to = '{}'", sample_place(name))));
        steps.extend([
            say("Arrived"),
            hear("Arrived"),
            step("'settle'"),
            step(&format!("'checkpoint', name = '{name}'")),
        ]);
        if has_creatures {
            steps.extend([step("'attack'"), say("En garde"), hear("En garde")]);
        }
        steps.extend([step("'jump'"), step("'run', heading = 180, seconds = 0.2")]);
    }
    let (home, server) = (Home::new(), TestServer::start(ServerSetup { network: Network::lossy(1), ..setup() }));
    Outcome::of(&mut connect(&home, &server, "Ann", &steps)).expect(0);
    let report = home.report();

    assert_eq!(column(&report["portals"], "outcome"), ["revealed"; 1 + LAPS * DESTINATIONS.len()]);
    assert_eq!([&report["violations"], &report["leaks"]], [&Value::Array(Vec::new()); 2]);
    for count in ["resent", "requested", "dropped"] {
        assert!(report["network"][count].as_u64().unwrap() > 0, "{}", report["network"]);
    }
    let heard = server.heard();
    let count = |is_it: fn(&ClientMessage) -> bool| heard.iter().filter(|message| is_it(message)).count();
    assert_eq!(count(|message| *message == ClientMessage::LoginComplete), 1 + LAPS * DESTINATIONS.len());
    assert!(count(|message| matches!(message, ClientMessage::MoveToState { .. })) >= LAPS * DESTINATIONS.len());
    assert!(count(|message| matches!(message, ClientMessage::Jump { .. })) > 0);
    assert_eq!(count(|message| matches!(message, ClientMessage::LogOff { .. })), 1);
    let kills =
        column(&report["chat"], "text").into_iter().filter(|text| text.as_str().unwrap().starts_with("You kill"));
    assert!(kills.count() > 0, "{}", report["chat"]);

    let laps: Vec<_> = report["checkpoints"].as_array().unwrap().chunks(DESTINATIONS.len()).collect();
    for (first, last) in laps[0].iter().zip(laps[LAPS - 1]) {
        assert_eq!([&first["cell"], &first["owners"]], [&last["cell"], &last["owners"]], "{}", first["name"]);
    }
    for field in ["cpu_bytes", "gpu_bytes"] {
        let peaks: Vec<_> =
            laps.iter().map(|lap| lap.iter().map(|at| at[field].as_u64().unwrap()).max().unwrap()).collect();
        assert!(peaks[2] > 0 && peaks[2] <= peaks[0].max(peaks[1]) * 105 / 100, "{field} went {peaks:?}");
    }
}

#[test]
fn two_clients_see_and_hear_each_other() {
    let (ann, bo, server) = (Home::new(), Home::new(), TestServer::start(setup()));
    let look = [step("'settle'"), step("'checkpoint', name = 'look', list = true")];
    let watch = [hear("Over here"), step("'wait', seconds = 2")];
    let running = enter(&ann, &server, &[&watch[..], &look, &[say("/tell Bo, I see you"), hear("Goodbye")]].concat());
    let walk =
        [step("'run', heading = 180, seconds = 1"), step("'wait', seconds = 1"), say("Over here"), hear("I see you")];
    Outcome::of(&mut connect(&bo, &server, "Bo", &[&walk[..], &look, &[say("Goodbye")]].concat())).expect(0);
    finish(&ann, running).expect(0);

    let [ann, bo] = [ann.report(), bo.report()];
    for (watcher, other, name) in [(&ann, &bo, "Bo"), (&bo, &ann, "Ann")] {
        let listed = watcher["checkpoints"][0]["live_objects"].as_array().unwrap();
        let seen =
            listed.iter().find(|object| object["name"] == name).unwrap_or_else(|| panic!("no {name} in {listed:?}"));
        assert!(distance(&seen["position"], &other["checkpoints"][0]["position"]) < 1.0, "{seen}");
        assert!(column(&watcher["chat"], "speaker").contains(&&Value::from(name)));
    }
    assert!(distance(&ann["checkpoints"][0]["position"], &bo["checkpoints"][0]["position"]) > 2.0);
}

#[test]
fn a_new_account_makes_a_character_and_its_password_is_written_nowhere() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let mut command = connect(&home, &server, "Newcomer", &[hear("Welcome, Cy")]);
    let outcome =
        Outcome::of(command.args(["--character", "Cy", "--create"]).env("LANDFALL_LOG", "landfall=trace")).expect(0);
    let files = ["report.json", "report.html", "trace.json"].map(|name| home.read(&format!("out/{name}")));
    assert!(files.iter().chain([&outcome.stdout, &outcome.stderr]).all(|text| !text.contains(super::PASSWORD)));
}
