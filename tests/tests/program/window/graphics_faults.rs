//! The graphics driver fails.

use super::display::{NO_HELP, SIZE, TestDisplay};
use landfall_tests::{Outcome, eventually};
use std::fs;

const TIMEOUT: i32 = 2;
const INITIALIZATION_FAILED: i32 = -3;
const DEVICE_LOST: i32 = -4;
const SURFACE_LOST: i32 = -1_000_000_000;
const OUT_OF_DATE: i32 = -1_000_001_004;

impl TestDisplay {
    fn begin_fault(&self, call: &str, result: i32) {
        self.home.write("fault", format!("{call} {result}"));
    }

    #[track_caller]
    fn wait_for_failures(&self, count: usize) {
        eventually("the driver fails", || self.home.read("fault").matches('.').count() >= count);
    }

    fn end_fault(&self) {
        fs::remove_file(self.home.path().join("fault")).unwrap();
    }

    /// The target's health in thirds, from the length of its bar. Zero if there is no target.
    fn target_health(&self) -> usize {
        let length = |row: &[[u8; 3]]| row.iter().filter(|&&pixel| pixel == [50, 60, 200]).count();
        (self.picture().chunks(SIZE[0]).map(length).max().unwrap() as f32 / 160.0 * 3.0).round() as usize
    }
}

#[test]
fn it_survives_a_surface_that_times_out_is_outdated_or_is_lost() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(display.on_faulty_driver().env("WGPU_BACKEND", "vulkan"));
    client.arrival();
    for result in [TIMEOUT, OUT_OF_DATE, SURFACE_LOST] {
        display.begin_fault("vkAcquireNextImageKHR", result);
        display.wait_for_failures(3);
        let frozen = display.picture();
        client.input("key p");
        client.arrival();
        assert!(display.picture() == frozen, "something was shown in spite of {result}");
        display.end_fault();
        display.wait_for_change(&frozen, 0.2);
    }
    client.quit();
}

#[test]
fn a_surface_that_is_lost_during_a_resize_is_replaced() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(display.on_faulty_driver().env("WGPU_BACKEND", "vulkan"));
    client.arrival();
    display.begin_fault("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", SURFACE_LOST);
    client.resize(SIZE[0] - 20, SIZE[1]);
    display.wait_for_failures(1);
    let frozen = display.picture();
    display.end_fault();
    client.input("key F1");
    display.wait_for_change(&frozen, 0.4);
    client.quit();
}

#[test]
fn a_device_that_is_lost_in_any_call_is_replaced() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(display.on_faulty_driver().env("WGPU_BACKEND", "vulkan"));
    let start = client.arrival();
    let calls = ["vkQueueSubmit", "vkQueuePresentKHR", "vkAcquireNextImageKHR", "vkGetSemaphoreCounterValue"];
    for call in calls.into_iter().chain(["vkCreateSwapchainKHR"]) {
        display.begin_fault(call, DEVICE_LOST);
        if !calls.contains(&call) {
            client.resize(SIZE[0] - 20, SIZE[1]);
        }
        display.wait_for_failures(1);
        display.end_fault();
        client.wait_for("the graphics device was lost");
        assert_eq!(client.arrival().cell, start.cell);
    }
    let before = display.picture();
    client.input("key F1");
    display.wait_for_change(&before, 0.4);
    client.quit();
}

#[test]
fn the_game_goes_on_where_it_was_on_a_new_device() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&["--at", "Town 1"]);
    // The town has two creatures, so one is struck a second time in three blows. It has three points of health.
    let is_wound_kept = (0..3).any(|restarts| {
        if restarts > 0 {
            client.input("key F9");
        }
        client.arrival();
        eventually("there is no target", || display.target_health() == 0);
        client.input("key e");
        eventually("the blow lands", || (1..3).contains(&display.target_health()));
        client.pass_frames(3);
        display.target_health() == 1
    });
    assert!(is_wound_kept);
    client.quit();
}

#[test]
fn a_backend_whose_device_does_not_open_or_does_not_work_gives_way_to_the_next() {
    for (call, result) in [
        ("vkCreateDevice", INITIALIZATION_FAILED),
        ("vkCreateSwapchainKHR", INITIALIZATION_FAILED),
        ("vkQueuePresentKHR", DEVICE_LOST),
    ] {
        let display = TestDisplay::new(NO_HELP);
        display.begin_fault(call, result);
        let (blank, client) = (display.picture(), display.start(&mut display.on_faulty_driver()));
        eventually("it draws with OpenGL", || display.log_file().contains("(gl)."));
        client.arrival();
        display.wait_for_change(&blank, 0.5);
        client.quit();
        assert!(display.home.read("fault").contains('.'));
    }
}

#[test]
fn with_no_adapter_it_says_what_to_install() {
    let display = TestDisplay::new("");
    // No such backend exists on Linux.
    let outcome = Outcome::of(display.command(&[]).env("WGPU_BACKEND", "metal")).expect(1);
    assert!(outcome.stderr.contains("mesa-vulkan-drivers") && !outcome.stderr.contains("panicked"), "{outcome:?}");
    Outcome::of(&mut display.command(&["--at", "Nowhere"])).expect_refusal(&["Nowhere"]);
}
