//! The program against the test server, on loopback and on the real clock.
//!
//! Messages keep their order, so a route that has heard its own words come back has had all that the server sent before.

mod broken_server;
#[cfg(target_os = "linux")]
mod prompt;
mod refusals;
mod sessions;

use landfall_protocol::ClientMessage;
use landfall_tests::server::{Account, ServerSetup, TestServer};
use landfall_tests::{Home, Outcome, Running, eventually, peopled_world, route_text};
use std::{fs::File, process::Command};

const PASSWORD: &str = "open-sesame";

fn account(name: &str) -> Account {
    Account::new(name, PASSWORD).with_character(name)
}

/// With the accounts and characters Ann and Bo.
fn setup() -> ServerSetup {
    ServerSetup { accounts: vec![account("Ann"), account("Bo")], ..ServerSetup::default() }
}

/// `landfall run` on the account `name`. Each step is what stands between a pair of braces.
fn connect(home: &Home, server: &TestServer, name: &str, steps: &[impl AsRef<str>]) -> Command {
    let route = route_text(&Vec::from_iter(steps.iter().map(AsRef::as_ref)));
    let mut command =
        home.landfall(["run", "--near", "1", "--far", "2", "--workers", "0", "--cache", "cache", "--out", "out"]);
    command.arg(home.write("route.toml", route)).arg("--dats").arg(peopled_world());
    command.args(["--server", &server.address().to_string(), "--account", name]).env("LANDFALL_PASSWORD", PASSWORD);
    command
}

/// Starts Ann on a route, and returns once she is in the world.
fn enter(home: &Home, server: &TestServer, steps: &[impl AsRef<str>]) -> Running {
    let summary = File::create(home.path().join("summary")).unwrap();
    let running = Running::start(connect(home, server, "Ann", steps).stdout(summary));
    eventually("Ann arrives", || server.heard().contains(&ClientMessage::LoginComplete));
    running
}

/// Waits for the end of a route that [`enter`] has started.
fn finish(home: &Home, running: Running) -> Outcome {
    let outcome = running.finish();
    Outcome { stdout: home.read("summary"), ..outcome }
}

fn say(text: &str) -> String {
    format!("do = 'say', text = '{text}'")
}

fn hear(text: &str) -> String {
    format!("do = 'await', chat = '{text}', seconds = 170")
}

fn step(text: &str) -> String {
    format!("do = {text}")
}
