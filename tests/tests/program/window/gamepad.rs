//! A gamepad, from the kernel's events through gilrs to the player.

use super::{
    controls::{moved, turned},
    display::{Client, NO_HELP, TestDisplay},
};
use landfall_tests::eventually;
use std::{fs::File, io::Write};

/// An event's type and code, from `linux/input-event-codes.h`.
type Control = [u16; 2];
const LEFT_STICK_DOWN: Control = [3, 0x01];
const RIGHT_STICK_RIGHT: Control = [3, 0x03];
const PAD_RIGHT: Control = [3, 0x10];
const PAD_DOWN: Control = [3, 0x11];
const A: Control = [1, 0x130];
const Y: Control = [1, 0x134];
const RIGHT_STICK_PRESS: Control = [1, 0x13E];
const STICK_MAX: i32 = 32767;

struct Gamepad(File);

impl Gamepad {
    /// Starts a client that has one.
    fn plugged_in(display: &TestDisplay) -> (Self, Client) {
        let device = display.home.path().join("gamepad");
        display.run("mkfifo", &[device.to_str().unwrap()]);
        let library = display.compile("libudev.so.1", include_str!("gamepad.c"));
        let mut command = display.command(&[]);
        // gilrs passes over a device with "js" in its path, which a temporary folder's name may have.
        command.current_dir(display.home.path()).env("GAMEPAD", "gamepad").env("LD_PRELOAD", library);
        (Self(File::options().read(true).write(true).open(&device).unwrap()), display.start(&mut command))
    }

    fn set(&self, [kind, code]: Control, value: i32) {
        let time = [0; 2 * size_of::<usize>()];
        let event = [&time[..], &kind.to_ne_bytes(), &code.to_ne_bytes(), &value.to_ne_bytes()].concat();
        (&self.0).write_all(&event).unwrap();
    }

    fn tap(&self, control: Control) {
        self.set(control, 1);
        self.set(control, 0);
    }
}

#[test]
fn a_steam_decks_gamepad_walks_turns_flies_zooms_and_portals() {
    let display = TestDisplay::new(NO_HELP);
    let (gamepad, client) = Gamepad::plugged_in(&display);
    let start = client.arrival();
    gamepad.set(LEFT_STICK_DOWN, -STICK_MAX);
    eventually("the player goes forwards", || moved(start, client.location())[1] > 1.0);
    gamepad.set(LEFT_STICK_DOWN, 0);
    gamepad.set(RIGHT_STICK_RIGHT, STICK_MAX / 4);
    eventually("the view turns", || turned(start, client.location()).abs() > 1.0);
    gamepad.set(RIGHT_STICK_RIGHT, 0);
    assert!(turned(start, client.location()) > 0.0, "it turns to the right");

    gamepad.tap(Y);
    client.pass_frames(2);
    gamepad.tap(PAD_DOWN);
    client.pass_frames(2);
    gamepad.tap(RIGHT_STICK_PRESS);
    gamepad.set(A, 1);
    eventually("the flier rises", || client.location().height > start.height.map(|height| height + 20.0));
    gamepad.set(A, 0);
    gamepad.tap(PAD_RIGHT);
    client.wait_for("Portal to");
    client.quit();
    let settings = display.saved("settings.toml");
    assert!(settings.contains("third_person = true") && settings.contains("camera_distance = 6.25"), "{settings}");
}

#[test]
fn the_client_plays_on_a_system_without_libudev() {
    let display = TestDisplay::new(NO_HELP);
    let empty_library = display.home.write("libudev.so.1", "");
    let client = display.start(display.command(&[]).env("LD_LIBRARY_PATH", empty_library.parent().unwrap()));
    client.arrival();
    client.quit();
    assert!(display.log_file().contains("gamepads cannot be read"));
}

#[test]
fn an_open_text_box_keeps_the_keyboard_and_no_button_acts() {
    let display = TestDisplay::new(&format!("{NO_HELP}\n[keys]\nperformance = 'MouseBack'"));
    let (gamepad, client) = Gamepad::plugged_in(&display);
    client.arrival();
    client.input("key g");
    client.pass_frames(3);
    gamepad.tap(Y);
    gamepad.tap(PAD_DOWN);
    client.input("click 8 key Tab");
    client.pass_frames(3);
    client.input("type dungeon-start");
    client.input("key Return");
    assert!(client.arrival().cell.is_indoors());
    client.quit();
    let settings = display.saved("settings.toml");
    assert!(!settings.contains("third_person = true") && !settings.contains("performance = true"), "{settings}");
}
