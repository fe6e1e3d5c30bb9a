//! The client on a private X server, with a keyboard and a mouse.

use landfall_space::Place;
use landfall_tests::{Home, Outcome, Running, eventually, sample_world};
use serde_json::json;
use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
};

pub const SIZE: [usize; 2] = [480, 360];
/// Settings with which the help does not cover the world.
pub const NO_HELP: &str = "[interface]\nhelp_at_start = false";

/// Software drawing may manage one frame a second, at which the usual budget would make a portal last minutes.
const PROFILE: &str = "radii = { near = 1, far = 1 }\nbudget = { frame_us = 500000, upload_mib = 16, adopt_mib = 64 }";

/// An X server and a home folder.
pub struct TestDisplay {
    pub home: Home,
    pub name: String,
    server: Child,
    /// Software drawing takes every core, so two tests at once would gain nothing.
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
        let mut server = server.spawn().expect("Xvfb is installed, as tests/run sees to");
        let number = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().expect("Xvfb starts").unwrap();

        let display = Self { home, name: format!(":{number}"), server, _lock: lock };
        fs::create_dir_all(display.config("")).unwrap();
        let settings = format!("[graphics]\nwindow = {SIZE:?}\nframe_cap = 20\nshadows = false\n{tables}");
        fs::write(display.config("settings.toml"), settings).unwrap();
        display
    }

    pub fn config(&self, name: &str) -> PathBuf {
        self.home.path().join("landfall/settings").join(name)
    }

    /// A file of the settings folder, or nothing if there is none.
    pub fn saved(&self, name: &str) -> String {
        fs::read_to_string(self.config(name)).unwrap_or_default()
    }

    /// Runs another program on this display.
    pub fn run(&self, program: &str, arguments: &[&str]) {
        Outcome::of(Command::new(program).args(arguments).env("DISPLAY", &self.name)).expect(0);
    }

    /// Moves the pointer as a tablet or a remote desktop does: by reporting where it is.
    pub fn move_pointer_to(&self, x: i16, y: i16) {
        let program = self.compile("pointer.so", include_str!("absolute_pointer.c"));
        let mut command = Command::new("true");
        command.env("LD_PRELOAD", program).env("POINTER", format!("{x} {y}")).env("DISPLAY", &self.name);
        Outcome::of(&mut command).expect(0);
    }

    /// The client as a launcher starts it, with the sample world as the installed game.
    pub fn launched(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.landfall(arguments);
        command.env("LANDFALL_DATS", sample_world()).env("DISPLAY", &self.name).env_remove("PULSE_SERVER");
        command
    }

    /// The client in the sample world.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_in(&sample_world(), arguments)
    }

    pub fn command_in(&self, world: &Path, arguments: &[&str]) -> Command {
        let mut command = self.home.landfall(["play", "--dats"]);
        command.arg(world).args(arguments).env("DISPLAY", &self.name).env_remove("PULSE_SERVER");
        command.arg("--profile").arg(self.home.write("profile.toml", PROFILE));
        command
    }

    pub fn play(&self, arguments: &[&str]) -> Client {
        self.start(&mut self.command(arguments))
    }

    /// The client on a Vulkan driver that fails as the file `fault` says. OpenGL still works.
    pub fn on_faulty_driver(&self) -> Command {
        let library = self.compile("driver.so", include_str!("faulty_driver.c"));
        let manifest =
            json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
        let mut command = self.command(&[]);
        command.env("VK_ICD_FILENAMES", self.home.write("driver.json", manifest.to_string()));
        command.env("FAULT", self.home.path().join("fault"));
        command
    }

    /// The client on a system whose disk is slow, and which starts no thread while there is a file `no-threads`.
    pub fn on_faulty_system(&self) -> Command {
        let mut command = self.command(&[]);
        command.env("LD_PRELOAD", self.compile("system.so", include_str!("faulty_system.c")));
        command.env("NO_THREADS", self.home.path().join("no-threads"));
        command
    }

    /// Returns the path of the shared library. Once it is preloaded, a program that opens a library of that name gets it.
    pub fn compile(&self, name: &str, source: &str) -> PathBuf {
        let (source, library) = (self.home.write(&format!("{name}.c"), source), self.home.path().join(name));
        if !library.exists() {
            let options = ["-shared", "-fPIC", &format!("-Wl,-soname,{name}"), "-o"];
            Outcome::of(Command::new("cc").args(options).args([&library, &source]).arg("-ldl")).expect(0);
        }
        library
    }

    /// Starts a client, and gives it the keyboard.
    pub fn start(&self, command: &mut Command) -> Client {
        let process = Running::start(command);
        process.wait_for("Drawing with");
        let search = ["search", "--all", "--pid", &process.id().to_string(), "--name", "^Landfall$"];
        let window = xdotool(&self.name, &search).trim().to_owned();
        let client = Client { process, display: self.name.clone(), window };
        client.window_command("windowfocus --sync");
        client
    }

    pub fn stop_server(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }

    pub fn log_file(&self) -> String {
        self.home.read("landfall/logs/landfall.log")
    }

    /// What the screen shows, as blue, green and red.
    pub fn picture(&self) -> Vec<[u8; 3]> {
        let dump = fs::read(self.home.path().join("Xvfb_screen0")).unwrap();
        dump[dump.len() - 4 * SIZE[0] * SIZE[1]..].chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
    }

    /// How many pixels of the screen have this colour.
    pub fn count(&self, color: [u8; 3]) -> usize {
        self.picture().iter().filter(|pixel| pixel.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= 1)).count()
    }

    /// Waits until at least this share of the screen looks unlike `before`.
    pub fn wait_for_change(&self, before: &[[u8; 3]], share: f32) {
        let differs = |(old, new): &(&[u8; 3], [u8; 3])| old.iter().zip(new).any(|(old, new)| old.abs_diff(*new) > 12);
        let changed = || before.iter().zip(self.picture()).filter(differs).count() as f32 / before.len() as f32;
        eventually("the picture changes", || changed() >= share);
    }
}

impl Drop for TestDisplay {
    fn drop(&mut self) {
        self.stop_server();
    }
}

fn xdotool(display: &str, arguments: &[&str]) -> String {
    Outcome::of(Command::new("xdotool").args(arguments).env("DISPLAY", display)).expect(0).stdout
}

pub struct Client {
    pub process: Running,
    display: String,
    pub window: String,
}

impl Client {
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.process.wait_for(text)
    }

    #[track_caller]
    pub fn arrival(&self) -> Place {
        self.wait_for("Arrived at").parse().unwrap()
    }

    /// Runs xdotool's commands, such as `keydown w`.
    pub fn input(&self, commands: &str) {
        xdotool(&self.display, &Vec::from_iter(commands.split(' ')));
    }

    /// Clicks on a pixel of the interface, once that has been laid out.
    pub fn click_on(&self, [x, y]: [usize; 2]) {
        self.pass_frames(3);
        self.input(&format!("mousemove {x} {y}"));
        self.pass_frames(1);
        self.input("click 1");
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
    pub fn quit(self) {
        self.input("key F10");
        let rest = self.process.finish().expect(0).stderr;
        assert!(!rest.contains("still held"), "{rest}");
    }
}
