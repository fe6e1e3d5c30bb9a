//! However the client ends, what the player did is saved, and an error is seen.

use super::display::{Client, NO_HELP, TestDisplay};
use landfall_tests::Outcome;
use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

impl TestDisplay {
    fn bookmark_count(&self) -> usize {
        self.saved("bookmarks.toml").matches("[[bookmark]]").count()
    }

    /// Checks that the files hold what V, F3 and two presses of B did.
    #[track_caller]
    fn expect_changes(&self) {
        let settings = self.saved("settings.toml");
        assert!(settings.contains("third_person = true") && settings.contains("performance = true"), "{settings}");
        assert_eq!(self.bookmark_count(), 2);
    }
}

impl Client {
    /// Changes settings and adds bookmarks in two quick rounds, so that the second has yet to be saved.
    fn make_changes(&self) {
        self.arrival();
        for keys in ["key v b", "key F3 b"] {
            self.input(keys);
            self.location();
        }
    }
}

#[test]
fn a_signal_ends_the_client_with_everything_saved() {
    for signal in ["INT", "TERM"] {
        let display = TestDisplay::new(NO_HELP);
        let client = display.start(&mut display.on_faulty_system());
        client.arrival();
        // With no wait, so that the last keys are still unread when the signal comes.
        client.input("key --delay 0 v b F3 b");
        client.process.signal(signal);
        client.process.finish().expect(0);
        display.expect_changes();
    }
}

#[test]
fn a_bookmark_is_announced_only_once_it_is_in_the_file() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(&mut display.on_faulty_system());
    client.arrival();
    client.input("key b b");
    (0..2).for_each(|_| _ = client.wait_for("Bookmarked as"));
    client.process.signal("KILL");
    assert_eq!(client.process.finish().status, None);
    assert_eq!(display.bookmark_count(), 2);
}

#[test]
fn two_clients_keep_each_others_bookmarks_and_share_the_log() {
    let display = TestDisplay::new(NO_HELP);
    let clients = [(); 2].map(|()| display.start(&mut display.on_faulty_system()));
    clients.iter().for_each(|client| _ = client.arrival());
    for client in &clients {
        client.window_command("windowfocus --sync");
        client.input("key b b b b b b b b b b");
    }
    let ids = clients.map(|client| {
        let id = client.process.id();
        client.window_command("windowfocus --sync");
        client.quit();
        id
    });
    assert_eq!(display.bookmark_count(), 20);
    assert_eq!(ids.map(|id| display.log_file().matches(&format!("[{id}] Bookmarked as")).count()), [10, 10]);
}

#[test]
fn a_settings_folder_that_is_deleted_during_play_is_saved_again_whole() {
    let display = TestDisplay::new("[keys]\nfly = \"K\"");
    fs::write(display.config("bookmarks.toml"), "[[bookmark]]\nname = \"Home\"\nplace = \"A9B4\"").unwrap();
    let client = display.play(&[]);
    client.arrival();
    fs::remove_dir_all(display.config("")).unwrap();
    client.input("key v");
    client.quit();
    let settings = display.saved("settings.toml");
    assert!(settings.contains("third_person = true") && settings.contains("fly = \"K\""), "{settings}");
    assert!(display.saved("bookmarks.toml").contains("Home"));
}

#[test]
fn losing_the_x_server_is_an_error_with_everything_saved() {
    let mut display = TestDisplay::new(NO_HELP);
    let client = display.start(&mut display.on_faulty_system());
    client.make_changes();
    display.stop_server();
    let outcome = client.process.finish().expect(1);
    assert!(outcome.stderr.ends_with("error: the connection to the X server was lost"), "{outcome:?}");
    assert!(!outcome.stderr.contains("panicked"), "{outcome:?}");
    display.expect_changes();
}

#[test]
fn a_panic_in_the_event_loop_loses_nothing() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(&mut display.on_faulty_system());
    client.make_changes();
    // winit panics when it is asked for the size of a window that another program has destroyed. Now and then it hears
    // of that first, and the client closes as usual.
    client.window_command("windowclose");
    let outcome = client.process.finish();
    let has_panicked = outcome.stderr.contains("panicked");
    outcome.expect(i32::from(has_panicked));
    assert_eq!(display.log_file().contains("error: an internal error"), has_panicked);
    display.expect_changes();
}

#[test]
fn running_out_of_threads_loses_nothing() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.start(&mut display.on_faulty_system());
    client.make_changes();
    display.home.write("no-threads", "");
    client.input("key m");
    client.wait_for("cannot start a thread to paint the map");
    client.quit();
    display.expect_changes();

    let outcome = Outcome::of(&mut display.on_faulty_system()).expect(1);
    assert!(outcome.stderr.contains("cannot start") && !outcome.stderr.contains("panicked"), "{outcome:?}");
    assert!(display.log_file().contains("error: cannot start"));
}

#[test]
fn a_broken_x_library_is_an_error_that_names_its_package() {
    let display = TestDisplay::new("");
    for (library, package) in [
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libXcursor.so.1", "libxcursor1"),
        ("libX11.so.6", "libx11-6"),
    ] {
        let broken = display.home.write(library, "");
        let outcome = Outcome::of(
            display.command(&[]).env("LD_LIBRARY_PATH", display.home.path()).env("LANDFALL_LOG", "wgpu=warn"),
        )
        .expect(1);
        assert!(outcome.stderr.lines().count() == 1 && outcome.stderr.trim_end().ends_with(package), "{outcome:?}");
        fs::remove_file(broken).unwrap();
    }
}

#[test]
fn a_fatal_error_is_logged_and_is_shown_in_a_dialog_if_nobody_reads_it() {
    let display = TestDisplay::new("");
    let zenity = display.home.write("zenity", "#!/bin/sh\necho \"$@\" > \"$HOME/dialog\"");
    fs::set_permissions(zenity, Permissions::from_mode(0o755)).unwrap();
    let dialog = display.home.path().join("dialog");
    let shows_dialog = |prepare: &dyn Fn(&mut Command) -> &mut Command| {
        let mut command = display.command(&["--at", "Nowhere"]);
        command.env("PATH", display.home.path()).env_remove("CI").stderr(Stdio::null());
        Outcome::of(prepare(&mut command)).expect(2);
        dialog.exists()
    };
    assert!(!shows_dialog(&|command| command.stderr(Stdio::piped())));
    assert!(!shows_dialog(&|command| command.stderr(fs::File::create(display.home.path().join("errors")).unwrap())));
    assert!(!shows_dialog(&|command| command.env("CI", "true")));
    assert!(shows_dialog(&|command| command));

    let text = display.home.read("dialog");
    assert!(text.contains("Nowhere") && text.contains("logs/landfall.log"), "{text}");
    assert_eq!(display.log_file().matches("] error: ").count(), 4);
}
