//! What the window keeps of a hitch, without being asked.

use super::display::{NO_HELP, TestDisplay};
use landfall_tests::{Outcome, column, sample_world};

#[test]
fn every_hitch_is_marked_and_the_first_after_the_login_is_saved() {
    let display = TestDisplay::new(NO_HELP);
    // This makes a hitch of every frame, on any machine.
    let client = display.play(&["--slow", "radar=35000", "--workers", "0"]);
    client.wait_for("A frame took");
    client.quit();

    let home = &display.home;
    let mut replay = home.landfall(["replay", "landfall/recordings/hitch.rec", "--replays", "1", "--out", "out"]);
    Outcome::of(replay.arg("--dats").arg(sample_world())).expect(0);
    let report = home.report();
    assert_eq!(column(&report["portals"], "outcome"), ["revealed"]);
    // A frame that was not shown is not marked.
    assert!(report["recording"]["hitch_count"].as_u64() > Some(2), "{}", report["recording"]);
    assert!(home.read("landfall/traces/hitch-1.json").contains("\"recording\""));
}

#[test]
fn a_slowdown_of_nothing_is_refused() {
    let display = TestDisplay::new(NO_HELP);
    Outcome::of(&mut display.command(&["--slow", "radr=1"])).expect_refusal(&["nothing is called `radr`"]);
}
