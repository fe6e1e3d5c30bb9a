//! Playing on a server, from the login screen on.

use super::display::{Client, NO_HELP, SIZE, TestDisplay};
use landfall_protocol::{ClientMessage, ServerMessage};
use landfall_tests::{
    eventually, peopled_world,
    server::{Account, ServerSetup, TestServer},
};

const PASSWORD: &str = "open-sesame";
/// The colour behind a refusal on the login screen, as blue, green and red.
const REFUSAL: [u8; 3] = [32, 30, 58];

fn server(accounts: Vec<Account>) -> TestServer {
    TestServer::start(ServerSetup { accounts, ..ServerSetup::default() })
}

impl Client {
    /// Types a line and presses Enter, once the screen has caught up with what came before.
    fn enter_line(&self, text: &str) {
        self.pass_frames(3);
        self.input(&format!("type {text}"));
        self.input("key Return");
    }
}

#[test]
fn a_player_logs_in_makes_a_character_chats_logs_off_and_enters_again() {
    let server = server(vec![Account::new("ann", PASSWORD), Account::new("bob", "other").with_character("Taken")]);
    let (display, address) = (TestDisplay::new(NO_HELP), server.address().to_string());
    let client = display.start(display.command(&[]).env("LANDFALL_LOG", "landfall=debug"));
    client.arrival();

    client.input("key F8");
    [&address, "ann", "wrong"].into_iter().for_each(|text| client.enter_line(text));
    client.wait_for("password");
    eventually("the refusal shows", || display.count(REFUSAL) > 1000);
    client.enter_line(PASSWORD);
    client.wait_for("Characters of ann: 0");
    client.enter_line("Taken");
    client.wait_for("that name is taken");
    eventually("the refusal shows", || display.count(REFUSAL) > 1000);
    client.enter_line("Not");
    client.wait_for("Characters of ann: 1");
    client.pass_frames(3);
    client.input("key Return");
    client.wait_for("TakenNot is in the world");
    let start = client.arrival();

    // As actions, these letters would fly, portal and bookmark.
    client.input("key Return");
    client.enter_line("flip-b");
    let is_said = |message: &ClientMessage| matches!(message, ClientMessage::Say { text } if text == "flip-b");
    eventually("the server hears it", || server.heard().iter().any(is_said));
    client.wait_for("Chat: TakenNot: flip-b");
    for key in ["f", "p", "g"] {
        client.input(&format!("key {key}"));
        client.wait_for("off on a server");
    }
    assert_eq!(client.location().cell, start.cell);

    client.input("key F8");
    client.wait_for("Characters of ann: 1");
    client.pass_frames(3);
    client.input("key Return");
    client.arrival();
    client.quit();

    let history = display.saved("history.toml");
    assert!(history.contains(&address) && history.contains("account = \"ann\""), "{history}");
    let kept = [history, display.saved("settings.toml"), display.log_file()];
    assert!(!kept.concat().contains(PASSWORD) && !display.log_file().contains("Bookmarked"));

    // The next login needs only the password.
    eventually("the server sees the client leave", || server.clients().is_empty());
    let client = display.play(&["--server", &address]);
    client.enter_line(PASSWORD);
    client.wait_for("Characters of ann: 1");
    client.quit();
}

#[test]
fn a_double_click_uses_a_door_and_so_does_r() {
    let accounts = vec![Account::new("ann", PASSWORD).with_character("Ann").with_character("Annabel the Longer")];
    let before_the_door = "0xA9B40016 [60 122 74.2] 1 0 0 0".parse().unwrap();
    let server = TestServer::start(ServerSetup { accounts, start: before_the_door, ..ServerSetup::default() });
    let (display, address) = (TestDisplay::new(NO_HELP), server.address().to_string());
    let mut command = display.command_in(&peopled_world(), &["--server", &address, "--account", "ann"]);
    let client = display.start(command.env("LANDFALL_PASSWORD", PASSWORD).env("LANDFALL_LOG", "landfall=debug"));
    client.wait_for("Characters of ann: 2");
    client.pass_frames(3);
    client.input("key Return");
    client.arrival();

    let uses = || server.heard().iter().filter(|message| matches!(message, ClientMessage::Use { .. })).count();
    client.input(&format!("mousemove {} {}", SIZE[0] / 2, SIZE[1] / 2 + 20));
    // Until the door has been created, a click meets nothing.
    eventually("a double click uses the door", || {
        client.input("click --repeat 2 --delay 1 1");
        client.pass_frames(2);
        uses() > 0
    });
    // Messages arrive in order, so after this one no earlier use is on its way.
    client.input("key Return");
    client.enter_line("open");
    client.wait_for("Chat: Ann: open");
    let by_clicks = uses();
    client.input("key r");
    eventually("R uses it", || uses() == by_clicks + 1);
    client.quit();
}

#[test]
fn a_launchers_flags_log_in_and_being_thrown_out_leads_to_the_login_screen() {
    let server = server(vec![Account::new("ann", PASSWORD).with_character("Ann")]);
    let (display, address) = (TestDisplay::new(NO_HELP), server.address().to_string());
    let client = display.start(&mut display.launched(&["-a", "ann", "-v", PASSWORD, "-h", &address, "-rodat", "off"]));
    client.wait_for("Characters of ann: 1");
    assert!(display.count(REFUSAL) < 1000);
    server.send_to_all(ServerMessage::Booted { reason: Some(" for a test".into()) });
    client.wait_for("the server closed the connection");
    eventually("the cause shows", || display.count(REFUSAL) > 1000);
    client.quit();
}
