//! The client remembers where the player was, and shows them where they are.

use super::{
    display::{NO_HELP, TestDisplay},
    place,
};
use landfall_tests::eventually;

/// The colours of the floor plan's floors and stairs, as blue, green and red.
const FLOOR: [u8; 3] = [98, 68, 58];
const STAIRS: [u8; 3] = [58, 98, 118];

#[test]
fn the_client_resumes_at_the_last_place_and_view() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&["--at", "beside-missing-landblock"]);
    let start = client.arrival();
    client.input("key f");
    client.hold_until("space", |here| here.height > start.height.map(|height| height + 5.0));
    client.hold_until("Right", |here| (20.0..340.0).contains(&here.heading.turned(-start.heading.0).0));
    client.input("key Down");
    client.pass_frames(2);
    let left = client.location();
    client.quit();
    let pitch =
        || display.saved("history.toml").split_once("pitch = ").unwrap().1.split_once(',').unwrap().0.to_owned();
    let first_pitch = pitch();
    assert!(first_pitch.starts_with('-'), "{first_pitch}");

    let client = display.play(&[]);
    client.arrival();
    client.pass_frames(3);
    let back = client.location();
    assert!(back.position(0.0).local.distance(left.position(0.0).local) < 0.1, "{back} is not {left}");
    assert!(back.heading.forward().distance(left.heading.forward()) < 0.001 && back.cell == left.cell);
    // A move makes the client save the view that it really has.
    client.hold_until("d", |here| here.xy.distance(back.xy) > 0.5);
    client.quit();
    assert_eq!(pitch(), first_pitch);

    let client = display.play(&["--at", "town-square"]);
    assert_eq!(client.arrival().cell, place("town-square").cell);
    client.quit();
}

#[test]
fn the_map_in_a_dungeon_is_its_floor_plan_and_the_place_has_its_name() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(display.command(&["--at", "dungeon-start"]).env("LANDFALL_LOG", "landfall=debug"));
    assert_eq!(client.wait_for("Mapped"), "dungeon-start: 123 rooms, 2 levels");
    client.input("key b");
    assert_eq!(client.wait_for("Bookmarked as"), "dungeon-start");
    client.input("key m");
    eventually("the floor plan shows", || display.count(FLOOR) > 1000 && display.count(STAIRS) > 20);

    client.input("key g");
    client.input("type town-square");
    client.input("key Return");
    assert_eq!(client.arrival().cell, place("town-square").cell);
    client.input("key m");
    eventually("outdoors there is none", || display.count(FLOOR) < 100);
    client.quit();
}
