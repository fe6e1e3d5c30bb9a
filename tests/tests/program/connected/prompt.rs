//! The password prompt, on a terminal that `script` provides.

use super::setup;
use landfall_tests::{Home, binary, server::TestServer};
use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

/// Says when the prompt has turned the echo off, and shows the terminal's modes once the program has ended.
const SHELL_SCRIPT: &str = r#"
    trap : INT
    (until stty -a </dev/tty | grep -qw -e -echo; do sleep 0.05; done; echo hidden) &
    "$PROGRAM" run tour --server "$SERVER" --account Ann
    stty -a
"#;

#[test]
fn ctrl_c_leaves_the_echo_on() {
    let (home, server) = (Home::new(), TestServer::start(setup()));
    let mut command = Command::new("script");
    command.args(["-qc", SHELL_SCRIPT, "/dev/null"]).env("SHELL", "/bin/sh").env("PROGRAM", binary());
    command.env("SERVER", server.address().to_string()).env("LANDFALL_HOME", home.path()).current_dir(home.path());
    let mut script =
        command.env_remove("LANDFALL_PASSWORD").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(script.stdout.take().unwrap()).lines().map_while(Result::ok);
    let was_hidden = lines.any(|line| line.contains("hidden"));
    script.stdin.as_mut().unwrap().write_all(b"\x03").ok();
    let modes = Vec::from_iter(lines).join(" ");
    script.wait().unwrap();
    assert!(was_hidden && modes.contains(" echo "), "{modes}");
}
