//! Against a PulseAudio server of the test's own, whose only device is a null sink that the test listens to.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use glam::Vec2;
use landfall_archive::{Asset, Blob, Column, Plain, Wave};

use crate::backend::SampleStream;
use crate::device::DeviceThread;
use crate::mixer::{Mixer, MixerHandle, Start};

const RATE: u32 = SampleStream::DEFAULT_RATE;
const HERTZ: usize = 400;
const GAIN: Vec2 = Vec2::new(0.8, 0.2);
/// With no rewinds, a null sink that is idle still answers a new stream within 50 ms.
const SINK: [&str; 5] = ["module-null-sink", "sink_name=speaker", "format=float32le", "rate=48000", "norewinds=1"];

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn socket(folder: &Path) -> PathBuf {
    folder.join("socket")
}

/// One of PulseAudio's programs, which can see nothing of the user's own server or settings.
fn program(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(name);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("HOME", folder).env("XDG_RUNTIME_DIR", folder).env("PULSE_SERVER", socket(folder));
    command
}

fn start_server(folder: &Path) -> Process {
    let listen = format!("module-native-protocol-unix auth-anonymous=1 socket={}", socket(folder).display());
    let mut command = program("pulseaudio", folder);
    command.args([
        "-n",
        "--exit-idle-time=60",
        "--use-pid-file=no",
        "--disable-shm",
        "-L",
        &SINK.join(" "),
        "-L",
        &listen,
    ]);
    Process(command.stderr(Stdio::null()).spawn().expect("the packages pulseaudio and pulseaudio-utils are installed"))
}

fn control(folder: &Path, arguments: &[&str]) {
    assert!(program("pactl", folder).args(arguments).output().unwrap().status.success(), "{arguments:?}");
}

/// Plays a sine at half of full scale, for longer than any test listens.
fn play_tone(mixer: &MixerHandle) {
    let period = RATE as usize / HERTZ;
    let sample = |index: usize| {
        (glam::Vec2::from_angle(std::f32::consts::TAU * index as f32 / period as f32).y * 16_384.0) as i16
    };
    let wave =
        Wave { sample_rate: Plain(RATE), samples: Column(Vec::from_iter((0..period).map(sample)).repeat(300 * HERTZ)) };
    mixer.set(0, 1, GAIN);
    assert!(mixer.start(Start { voice: 0, serial: 1, wave: Blob::new(&Asset::Wave(wave)).unwrap() }));
}

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Listens to the sink for a tenth of a second with the tone's pitch, and its level in each ear. A busy machine may
/// leave gaps in the sound, so any tenth will do.
#[track_caller]
fn assert_tone_is_heard(folder: &Path) {
    let mut command = program("parec", folder);
    command.args([
        "--device=speaker.monitor",
        "--format=float32ne",
        "--rate=48000",
        "--channels=2",
        "--latency-msec=20",
    ]);
    let mut recording = Process(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut frames = vec![[0.0_f32; 2]; RATE as usize / 10];
    let mut heard = Vec::new();
    let is_heard = (0..100).any(|_| {
        recording.0.stdout.as_mut().unwrap().read_exact(bytemuck::cast_slice_mut(&mut frames)).unwrap();
        let pairs = frames.iter().zip(frames.iter().cycle().skip(1));
        let cycles = pairs.filter(|([left, _], [next, _])| *left < 0.0 && *next >= 0.0).count();
        let peaks = frames.iter().fold(Vec2::ZERO, |peaks, &frame| peaks.max(frame.into()));
        heard.push((cycles, peaks));
        cycles == HERTZ / 10 && peaks.abs_diff_eq(GAIN / 2.0, 0.005)
    });
    assert!(is_heard, "the cycles and the peaks of each tenth were {heard:?}");
}

#[test]
fn sound_comes_with_the_server_and_returns_after_losing_the_device_or_the_server() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), socket(folder.path()));
    let (mixer, handle) = Mixer::new();
    let play = move |samples: &_, state: &_| super::play_through(&path, samples, state);
    let device = DeviceThread::spawn(SampleStream::new(mixer), play).unwrap();
    play_tone(&handle);
    let comes_on = || {
        wait_until(|| device.is_playing());
        assert_tone_is_heard(folder);
    };

    let server = start_server(folder);
    comes_on();

    control(folder, &["unload-module", SINK[0]]);
    wait_until(|| !device.is_playing());
    control(folder, &[&["load-module"], &SINK[..]].concat());
    comes_on();

    drop(server);
    wait_until(|| !device.is_playing());
    let _server = start_server(folder);
    comes_on();

    drop(device);
    wait_until(|| program("pactl", folder).args(["list", "short", "sink-inputs"]).output().unwrap().stdout.is_empty());
}

#[test]
fn only_sockets_on_this_machine_are_tried_and_the_named_one_first() {
    let tried = |server: &str| {
        let variables = [("PULSE_SERVER", server), ("PULSE_RUNTIME_PATH", "/pulse"), ("XDG_RUNTIME_DIR", "/run")];
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Vec::from_iter(super::sockets(variable).map(|socket| socket.display().to_string()))
    };
    assert_eq!(tried("unix:/mine"), ["/mine", "/pulse/native", "/run/pulse/native"]);
    assert_eq!(tried("tcp:localhost"), ["/pulse/native", "/run/pulse/native"]);
}
