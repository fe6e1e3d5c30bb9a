//! Runs the built program as a user would.

use crate::repository;
use serde_json::Value;
use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::LazyLock,
};
use tempfile::TempDir;

/// The `landfall` program. Cargo brings it up to date first, unless `LANDFALL_BINARY` names one to test.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| env::var_os("LANDFALL_BINARY").map_or_else(build, Into::into));
    &BINARY
}

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args(["build", "-p", "landfall", "--message-format=json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Cargo describes this package to its tests in these, and a build script that watches one would run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    let built = Outcome::of(&mut cargo).expect(0);
    let mut messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).expect("cargo built a program")
}

/// A cache folder that already holds the demo world, for `--demo --cache`. All tests share it, since generating the
/// world takes seconds, and it is emptied whenever the program has been rebuilt.
pub fn demo_cache() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = env::current_exe().unwrap().with_file_name("landfall-demo-cache");
        let stamp = folder.join("made-by");
        let program = format!("{:?} {:?}", binary(), fs::metadata(binary()).unwrap().modified().unwrap());
        if !fs::read_to_string(&stamp).is_ok_and(|maker| maker == program) {
            if folder.exists() {
                fs::remove_dir_all(&folder).unwrap();
            }
            Outcome::of(Home::new().landfall(["inspect", "place", "A9B4", "--demo", "--cache"]).arg(&folder)).expect(0);
            fs::write(stamp, program).unwrap();
        }
        folder
    });
    &FOLDER
}

/// A home folder that one test has to itself.
pub struct Home(TempDir);

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder can be made"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file here, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The program, set to run in this folder with no display and none of the user's settings.
    pub fn landfall(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(binary());
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("XDG_") || text.starts_with("LANDFALL_") || text.ends_with("DISPLAY") {
                command.env_remove(&name);
            }
        }
        command.env("HOME", self.path()).env("XDG_RUNTIME_DIR", self.path());
        // Windows takes its folders from the registry, whatever `HOME` says.
        command.env("LANDFALL_HOME", self.path().join("landfall"));
        command.current_dir(self.path()).stdin(Stdio::null()).args(arguments);
        command
    }
}

/// A finished program's exit status and output.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}")).into()
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "standard output:\n{}\nstandard error:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the input was refused with a message that holds each of `words`.
    #[track_caller]
    pub fn expect_refusal(self, words: &[&str]) {
        let refused = self.expect(2);
        for word in words {
            assert!(refused.stderr.contains(word), "`{word}` is not in: {}", refused.stderr);
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in: {}", self.stdout))
    }
}
