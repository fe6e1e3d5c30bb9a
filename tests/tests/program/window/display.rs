//! The client on a private X server, with a keyboard and a mouse.

use landfall_space::Place;
use landfall_tests::{Home, Outcome, sample_world};
use serde_json::json;
use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

pub const SIZE: [usize; 2] = [480, 360];
/// Only a hang takes this long, even with software drawing on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(180);

/// Software drawing may manage one frame a second, at which the usual budget would make a portal last minutes.
const PROFILE: &str = "radii = { near = 1, far = 1 }\nbudget = { frame_us = 500000, upload_mib = 16, adopt_mib = 64 }";

/// A process that ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// An X server and a home folder.
pub struct TestDisplay {
    pub home: Home,
    name: String,
    _server: Process,
    /// Software drawing takes every core, so two clients at once would gain nothing.
    _lock: MutexGuard<'static, ()>,
}

impl TestDisplay {
    /// Starts an X server. `tables` is added to the client's settings.
    pub fn new(tables: &str) -> Self {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let (lock, home) = (ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner), Home::new());
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &format!("{}x{}x24", SIZE[0], SIZE[1]),
        ]);
        server.arg("-fbdir").arg(home.path()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Process(server.spawn().expect("Xvfb is installed, as tests/run sees to"));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().expect("Xvfb starts").unwrap();

        let display = Self { home, name: format!(":{number}"), _server: server, _lock: lock };
        fs::create_dir_all(display.config("")).unwrap();
        let settings = format!("[graphics]\nwindow = {SIZE:?}\nframe_cap = 20\nshadows = false\n{tables}");
        fs::write(display.config("settings.toml"), settings).unwrap();
        display
    }

    pub fn config(&self, name: &str) -> PathBuf {
        self.home.path().join("landfall/settings").join(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.landfall(["play", "--dats"]);
        command.arg(sample_world()).args(arguments).env("DISPLAY", &self.name);
        command.arg("--profile").arg(self.home.write("profile.toml", PROFILE));
        command
    }

    /// Starts the client in the sample world, and gives it the keyboard.
    pub fn play(&self, arguments: &[&str]) -> Client<'_> {
        self.start(&mut self.command(arguments))
    }

    /// As [`Self::play`], on a Vulkan driver that fails as the file `fault` says.
    pub fn play_on_faulty_driver(&self) -> Client<'_> {
        let source = self.home.write("driver.c", include_str!("faulty_driver.c"));
        let (library, fault) = (source.with_extension("so"), self.home.path().join("fault"));
        Outcome::of(Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source]).arg("-ldl"))
            .expect(0);
        let manifest =
            json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
        let manifest = self.home.write("driver.json", manifest.to_string());
        self.start(
            self.command(&[]).env("VK_ICD_FILENAMES", manifest).env("WGPU_BACKEND", "vulkan").env("FAULT", fault),
        )
    }

    fn start(&self, command: &mut Command) -> Client<'_> {
        let mut process = Process(command.stderr(Stdio::piped()).spawn().unwrap());
        let (sender, lines) = mpsc::channel();
        let log = BufReader::new(process.0.stderr.take().unwrap());
        thread::spawn(move || log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Client { display: self, process, lines, window: String::new() };
        client.wait_for("Drawing with");
        client.window = self.xdotool(&["search", "--name", "^Landfall$"]).trim().to_owned();
        client.window_command("windowfocus --sync");
        client
    }

    pub fn xdotool(&self, arguments: &[&str]) -> String {
        Outcome::of(Command::new("xdotool").args(arguments).env("DISPLAY", &self.name)).expect(0).stdout
    }

    /// What the screen shows, as blue, green and red.
    pub fn picture(&self) -> Vec<[u8; 3]> {
        let dump = fs::read(self.home.path().join("Xvfb_screen0")).unwrap();
        dump[dump.len() - 4 * SIZE[0] * SIZE[1]..].chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
    }

    /// Waits until at least this share of the screen looks unlike `before`.
    pub fn wait_for_change(&self, before: &[[u8; 3]], share: f32) {
        let differs = |(old, new): &(&[u8; 3], [u8; 3])| old.iter().zip(new).any(|(old, new)| old.abs_diff(*new) > 12);
        let changed = || before.iter().zip(self.picture()).filter(differs).count() as f32 / before.len() as f32;
        eventually("the picture changes", || changed() >= share);
    }
}

pub struct Client<'a> {
    display: &'a TestDisplay,
    process: Process,
    lines: mpsc::Receiver<String>,
    window: String,
}

impl Client<'_> {
    /// Reads the log up to a line that holds `text`, and returns the rest of that line.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        loop {
            let Ok(line) = self.lines.recv_timeout(TIMEOUT) else { panic!("the log never said `{text}`") };
            println!("{line}");
            if let Some((_, rest)) = line.split_once(text) {
                return rest.trim().to_owned();
            }
        }
    }

    #[track_caller]
    pub fn arrival(&self) -> Place {
        self.wait_for("Arrived at").parse().unwrap()
    }

    /// Runs xdotool's commands, such as `keydown w`.
    pub fn input(&self, commands: &str) {
        self.display.xdotool(&Vec::from_iter(commands.split(' ')));
    }

    pub fn window_command(&self, command: &str) {
        self.input(&format!("{command} {}", self.window));
    }

    pub fn resize(&self, width: usize, height: usize) {
        self.input(&format!("windowsize {} {width} {height}", self.window));
    }

    /// Copies the location, which takes a frame.
    #[track_caller]
    pub fn location(&self) -> Place {
        self.input("key l");
        self.wait_for("Copied").parse().unwrap()
    }

    /// Waits for at least `count` frames, by saving a trace in each. That key works while a text box is open too.
    pub fn pass_frames(&self, count: usize) {
        for _ in 0..count {
            self.input("key F4");
            self.wait_for("traces/trace-");
        }
    }

    /// Holds a key down until the player's place is as wanted.
    #[track_caller]
    pub fn hold_until(&self, key: &str, is_there: impl Fn(Place) -> bool) {
        self.input(&format!("keydown {key}"));
        eventually("the player gets there", || is_there(self.location()));
        self.input(&format!("keyup {key}"));
    }

    #[track_caller]
    pub fn quit(mut self) {
        self.input("key F10");
        eventually("the client ends", || self.process.0.try_wait().unwrap().is_some());
        let rest = Vec::from_iter(self.lines.iter()).join("\n");
        assert!(self.process.0.wait().unwrap().success() && !rest.contains("still held"), "{rest}");
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIMEOUT, "it never happened that {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
