//! Fullscreen, with the test in the place of the window manager.

use super::display::{NO_HELP, TestDisplay};
use landfall_tests::eventually;
use x11rb::{
    connection::Connection,
    protocol::{
        Event,
        xproto::{AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask, PropMode},
    },
    wrapper::ConnectionExt as _,
};

#[test]
fn f11_leaves_a_fullscreen_that_the_desktop_began_and_alt_enter_returns() {
    let display = TestDisplay::new(NO_HELP);
    let client = display.play(&[]);
    client.arrival();
    let (desktop, screen) = x11rb::connect(Some(&display.name)).unwrap();
    let listening = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
    desktop.change_window_attributes(desktop.setup().roots[screen].root, &listening).unwrap();
    let [state, fullscreen] = ["_NET_WM_STATE", "_NET_WM_STATE_FULLSCREEN"]
        .map(|name| desktop.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom);
    let window = client.window.parse().unwrap();

    // A request's first number is 0 to leave a state, and 1 to enter it.
    for (states, key, request) in [(&[fullscreen][..], "key F11", 0), (&[], "key alt+Return", 1)] {
        desktop.change_property32(PropMode::REPLACE, window, state, AtomEnum::ATOM, states).unwrap().check().unwrap();
        client.input(key);
        eventually("the client asks for the other state", || {
            matches!(desktop.poll_for_event().unwrap(), Some(Event::ClientMessage(message))
                if message.type_ == state && message.data.as_data32()[..2] == [request, fullscreen])
        });
    }
    client.quit();
}
