//! What a program that depends on the crate sees when it is compiled.

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = r#"
use landfall_jobs::{Executor, write};

fn main() {
    let (mut wind, mut positions) = (0.0, vec![0.0]);
    _ = Executor::new(0).run(|graph| {
        let (wind, positions) = (graph.resource(&mut wind), graph.resource(&mut positions));
        graph.job("alone", wind, |_| ());
        graph.job("in a tuple", (wind, write(positions)), |_| ());
        graph.for_chunks("column", positions, 1, (), |_, _, ()| ());
        graph.for_chunks("shared", write(positions), 1, wind, |_, _, _| ());
    });
}
"#;

#[test]
fn it_builds_without_tracy_and_says_when_read_or_write_is_forgotten() {
    let (jobs, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("dependent"));
    let package = "[workspace]\n[package]\nname = \"dependent\"\nedition = \"2024\"\n[dependencies]";
    let manifest = format!("{package}\nlandfall-jobs = {{ path = {jobs:?}, default-features = false }}\n");
    std::fs::create_dir_all(folder.join("src")).unwrap();
    std::fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(folder.join("src/main.rs"), PROGRAM).unwrap();
    std::fs::copy(jobs.join("../Cargo.lock"), folder.join("Cargo.lock")).unwrap();

    let arguments = ["check", "--offline", "--color", "never", "--target-dir", "target"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(&folder).output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let errors = Vec::from_iter(text.split("\nerror[").skip(1));
    for job in ["alone", "in a tuple", "column", "shared"] {
        let first = errors.iter().find(|error| error.contains(&format!("({job:?},")));
        assert!(first.is_some_and(|error| error.contains("wrap each resource in `read(..)`")), "{job}: {text}");
    }
    assert!(!text.contains("warning"), "{text}");
    assert!(!std::fs::read_to_string(folder.join("Cargo.lock")).unwrap().contains("tracy"));
}
