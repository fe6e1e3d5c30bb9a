//! Each way in which a server turns a player away, or goes away itself, ends the run with its cause.

use super::{account, connect, enter, finish, hear, setup};
use landfall_protocol::{DatIteration, ServerMessage};
use landfall_tests::server::{Account, ServerSetup, TestServer};
use landfall_tests::{Home, Outcome};

#[track_caller]
fn expect_failure(outcome: Outcome, cause: &str) {
    let stderr = outcome.expect(1).stderr;
    assert!(stderr.contains(cause), "`{cause}` is not in: {stderr}");
}

#[track_caller]
fn expect_refusal(setup: ServerSetup, options: &[&str], cause: &str) {
    let (home, server) = (Home::new(), TestServer::start(setup));
    expect_failure(Outcome::of(connect(&home, &server, "Ann", &[hear("never")]).args(options)), cause);
}

fn with_account(account: Account) -> ServerSetup {
    ServerSetup { accounts: vec![account], ..setup() }
}

#[test]
fn a_wrong_password() {
    expect_refusal(with_account(Account::new("Ann", "another")), &[], "the password is wrong");
}

#[test]
fn a_ban() {
    expect_refusal(
        with_account(Account { is_banned: true, ..account("Ann") }),
        &[],
        "banned for another 2h: too much dancing",
    );
}

#[test]
fn an_account_in_use() {
    expect_refusal(with_account(Account { is_in_use: true, ..account("Ann") }), &[], "already in use");
}

#[test]
fn a_wrong_version() {
    expect_refusal(ServerSetup { version: "1803", ..setup() }, &[], "another version");
}

#[test]
fn older_and_newer_files() {
    for (iteration, cause) in [(DatIteration::portal(9999), "are older"), (DatIteration::cell(1), "newer")] {
        expect_refusal(ServerSetup { dat_iterations: vec![iteration], ..setup() }, &[], cause);
    }
}

#[test]
fn a_name_that_is_taken_or_unknown() {
    expect_refusal(setup(), &["--character", "Bo", "--create"], "that name is taken");
    expect_refusal(setup(), &["--character", "Cy"], "no character named Cy");
}

#[test]
fn a_second_login_throws_the_first_off_and_then_gets_in() {
    let (first, second, server) = (Home::new(), Home::new(), TestServer::start(setup()));
    let running = enter(&first, &server, &[hear("never")]);
    Outcome::of(&mut connect(&second, &server, "Ann", &[hear("Welcome")])).expect(0);
    expect_failure(finish(&first, running), "someone else has logged in");
}

#[test]
fn a_boot_in_the_world() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let running = enter(&home, &server, &[hear("never")]);
    server.send_to_all(ServerMessage::Booted { reason: Some(" because it is late".into()) });
    expect_failure(finish(&home, running), "because it is late");
}

#[test]
fn a_server_that_vanishes() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let running = enter(&home, &server, &[hear("never")]);
    server.vanish();
    expect_failure(finish(&home, running), "stopped answering");
}
