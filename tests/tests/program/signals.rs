//! Signals to the commands that write no report.

use landfall_tests::{Home, Running, binary, demo_cache, eventually, sample_world};
use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[track_caller]
fn stop(program: Running, signal: &str) {
    program.signal(signal);
    let outcome = program.finish().expect(1);
    assert!(outcome.stderr.contains("stopped on request") && !outcome.stderr.contains("warning"), "{outcome:?}");
}

#[test]
fn generating_the_demo_stops_and_leaves_no_part_of_it() {
    let home = Home::new();
    let program = Running::start(&mut home.landfall(["demo-world", "world"]));
    eventually("it begins", || home.path().join("world").exists());
    stop(program, "INT");
    assert_eq!(files_in(home.path()), [] as [PathBuf; 0]);

    let program = Running::start(&mut home.landfall(["inspect", "place", "A9B4", "--cache", "cache"]));
    program.wait_for("Generating the demo world");
    stop(program, "TERM");
    assert_eq!(files_in(home.path()), [home.path().join("cache/demo.lock")]);
}

#[test]
fn a_bake_stops_and_leaves_only_whole_archives() {
    let (home, mut demo) = (Home::new(), files_in(demo_cache()).into_iter());
    let dats = demo.find(|path| path.ends_with("client_portal.dat")).unwrap();
    let program = Running::start(home.landfall(["bake", "--cache", "cache", "--dats"]).arg(dats));
    eventually("it begins", || files_in(home.path()).len() > 5);
    stop(program, "TERM");
    let files = files_in(home.path());
    assert!(files.iter().all(|path| path.extension().is_none_or(|extension| extension != "part")), "{files:?}");
}

/// Starts a bake that is stuck in reading its profile from a pipe. Returns it with the pipe's other end.
fn stuck_bake(home: &Home, mut command: Command) -> (Running, File) {
    let pipe = home.path().join("profile.toml");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    command.args(["bake", "--around", "A9B4", "--profile"]).arg(&pipe).arg("--dats").arg(sample_world());
    let program = Running::start(command.arg("--cache").arg(home.path().join("cache")).stdout(Stdio::null()));
    // Opening waits for the reader, which by then has set up its signals.
    (program, File::create(pipe).unwrap())
}

#[test]
fn a_second_signal_ends_a_program_that_is_stuck() {
    let home = Home::new();
    let (program, _pipe) = stuck_bake(&home, Command::new(binary()));
    program.signal("TERM");
    thread::sleep(Duration::from_secs(1));
    program.signal("TERM");
    assert_eq!(program.finish().status, None);
}

#[test]
fn a_hang_up_is_ignored_under_nohup() {
    let (home, mut nohup) = (Home::new(), Command::new("nohup"));
    nohup.arg(binary());
    let (program, mut pipe) = stuck_bake(&home, nohup);
    program.signal("HUP");
    pipe.write_all(b"radii = { near = 0, far = 0 }").unwrap();
    drop(pipe);
    program.finish().expect(0);
}
