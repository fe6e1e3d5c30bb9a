//! Keys, keyboard layouts and the mouse.

use super::display::{NO_HELP, SIZE, TestDisplay};
use landfall_space::Place;
use landfall_tests::eventually;

/// How far `here` is to the right of `start` and ahead of it, in metres.
pub fn moved(start: Place, here: Place) -> [f32; 2] {
    let (way, forward) = (here.xy - start.xy, start.heading.forward().truncate());
    [-way.dot(forward.perp()), way.dot(forward)]
}

/// From -180 to 180 degrees, to the right.
pub fn turned(start: Place, here: Place) -> f32 {
    (here.heading.0 - start.heading.0 + 540.0) % 360.0 - 180.0
}

#[test]
fn the_original_games_keys_step_with_z_and_x_and_turn_with_d() {
    let display = TestDisplay::new(&format!("{NO_HELP}\n[keys]\npreset = 'original'"));
    let client = display.play(&[]);
    let start = client.arrival();
    client.hold_until("x", |here| moved(start, here)[1] < -0.5);
    client.hold_until("z", |here| moved(start, here)[0] < -0.5);
    let stepped = client.location();
    assert!(turned(start, stepped).abs() < 0.01, "{stepped}");
    client.hold_until("d", |here| turned(start, here) > 10.0);
    client.quit();
}

#[test]
fn autorun_goes_on_with_no_key_down_until_a_step_back() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    let start = client.arrival();
    client.input("key q");
    eventually("the player runs by themselves", || moved(start, client.location())[1] > 2.0);
    // High up there is no wall, so only the end of autorun stops the player.
    client.input("key f");
    client.hold_until("space", |here| here.height > start.height.map(|height| height + 60.0));
    let aloft = client.location();
    eventually("the player flies on", || moved(aloft, client.location())[1] > 10.0);
    client.input("key s");
    eventually("the player stops", || client.location() == client.location());
    client.quit();
}

#[test]
fn bindings_take_modifiers_and_mouse_buttons_and_the_desktops_shortcuts_do_nothing() {
    let display = TestDisplay::new(&format!("{NO_HELP}\n[keys]\nviewpoint = 'Ctrl+V'\nperformance = 'MouseBack'"));
    let client = display.play(&[]);
    client.arrival();
    client.input("mousemove 240 150 key super+p ctrl+b v ctrl+v t click 8");
    client.location();
    client.input("click 5");
    client.quit();
    let (log, settings) = (display.log_file(), display.saved("settings.toml"));
    assert!(!log.contains("Portal to") && !log.contains("Bookmarked"), "{log}");
    assert!(settings.contains("third_person = true") && settings.contains("performance = true"), "{settings}");
    assert!(log.contains("Running") && settings.contains("always_run = true"), "{settings}");
    assert!(settings.contains("camera_distance = 5") || settings.contains("camera_distance = 6"), "{settings}");
}

#[test]
fn the_settings_bind_a_side_button_of_the_mouse() {
    const KEYS_TAB: [usize; 2] = [255, 61];
    const FORWARD: [usize; 2] = [275, 124];
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    client.arrival();
    client.input("key F2");
    client.click_on(KEYS_TAB);
    client.click_on(FORWARD);
    // Any key that would show that a frame has passed would now be bound.
    eventually("the button is bound", || {
        client.input("click 8");
        display.saved("settings.toml").contains("forward = \"MouseBack\"")
    });
    client.quit();
}

#[test]
fn a_french_keyboard_whose_caps_lock_is_escape_works_as_it_is_marked() {
    let display = TestDisplay::new("[keys]\ncopy_location = 'M'\nmap = 'L'");
    display.run("setxkbmap", &["fr", "-option", "caps:swapescape"]);
    let client = display.play(&[]);
    let start = client.arrival();
    // Key 66 is where Caps Lock was, 25 is marked Z, and 47 is marked M.
    client.input("key 66 keydown 25");
    eventually("Z walks forwards", || {
        client.input("key 47");
        moved(start, client.wait_for("Copied").parse().unwrap())[1] > 0.5
    });
    client.input("keyup 25");
    client.quit();
    assert!(display.saved("settings.toml").contains("help_at_start = false"));
}

#[test]
fn a_pointer_that_reports_positions_turns_the_view_by_how_far_it_moves() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    let start = client.arrival();
    let [x, y] = SIZE.map(|side| side as i16 / 2);
    display.move_pointer_to(x - 1, y);
    display.move_pointer_to(x, y);
    client.input("mousedown 3");
    client.pass_frames(1);
    display.move_pointer_to(x + 20, y);
    client.pass_frames(1);
    client.input("mouseup 3");
    let degrees = turned(start, client.location());
    assert!((1.0..5.0).contains(&degrees), "{degrees}");
    client.quit();
}
