//! Gamepads, through gilrs.
//!
//! On Linux gilrs links libudev, without which the program could neither be built nor start. So there it comes only with
//! the `gamepad` feature.

use super::Sticks;
use crate::settings::Action;

/// What a gamepad has done since the last frame.
#[derive(Default)]
pub struct GamepadInput {
    pub sticks: Sticks,
    /// In order, each with whether its button is now down.
    pub buttons: Vec<(Action, bool)>,
    /// In notches of the wheel, which the pad's up and down stand for.
    pub wheel: f64,
}

pub use backend::Gamepads;

#[cfg(any(feature = "gamepad", not(target_os = "linux")))]
mod backend {
    use super::*;
    use gilrs::{Axis, Button, EventType, GamepadId, Gilrs};
    use glam::Vec2;

    const BUTTONS: [(Button, Action); 13] = [
        (Button::South, Action::Jump),
        (Button::West, Action::Attack),
        (Button::East, Action::Use),
        (Button::North, Action::Viewpoint),
        (Button::LeftThumb, Action::Autorun),
        (Button::RightThumb, Action::Fly),
        (Button::LeftTrigger, Action::Descend),
        (Button::RightTrigger, Action::Run),
        (Button::RightTrigger2, Action::Attack),
        (Button::DPadRight, Action::NextPlace),
        (Button::DPadLeft, Action::WayBack),
        (Button::Select, Action::Map),
        (Button::Start, Action::Help),
    ];

    pub struct Gamepads {
        gilrs: Option<Gilrs>,
        /// The one that was used last.
        active: Option<GamepadId>,
    }

    impl Gamepads {
        pub fn open() -> Self {
            let gilrs = Gilrs::new().inspect_err(|error| log::warn!("gamepads cannot be read: {error}"));
            Self { gilrs: gilrs.ok(), active: None }
        }

        /// Which gamepad is there, for the player to read.
        pub fn status(&self) -> String {
            let Some(gilrs) = &self.gilrs else { return "Gamepads cannot be read; the log says why".into() };
            gilrs.gamepads().next().map_or("None is connected".into(), |(_, gamepad)| gamepad.name().into())
        }

        pub fn poll(&mut self) -> GamepadInput {
            let mut input = GamepadInput::default();
            let Some(gilrs) = &mut self.gilrs else { return input };
            let action = |button| BUTTONS.iter().find(|&&(known, _)| known == button).map(|&(_, action)| action);
            while let Some(event) = gilrs.next_event() {
                self.active = Some(event.id);
                match event.event {
                    EventType::ButtonPressed(Button::DPadUp, _) => input.wheel += 2.0,
                    EventType::ButtonPressed(Button::DPadDown, _) => input.wheel -= 2.0,
                    EventType::ButtonPressed(button, _) => input.buttons.extend(action(button).zip(Some(true))),
                    EventType::ButtonReleased(button, _) => input.buttons.extend(action(button).zip(Some(false))),
                    EventType::Disconnected => input.buttons.extend(BUTTONS.map(|(_, action)| (action, false))),
                    _ => {}
                }
            }
            if let Some(gamepad) = self.active.and_then(|id| gilrs.connected_gamepad(id)) {
                let stick = |x, y| Vec2::new(gamepad.value(x), gamepad.value(y));
                input.sticks = Sticks {
                    left: stick(Axis::LeftStickX, Axis::LeftStickY),
                    right: stick(Axis::RightStickX, Axis::RightStickY),
                };
            }
            input
        }
    }
}

#[cfg(not(any(feature = "gamepad", not(target_os = "linux"))))]
mod backend {
    use super::*;

    pub struct Gamepads;

    impl Gamepads {
        pub fn open() -> Self {
            Self
        }

        pub fn status(&self) -> String {
            "This build reads none. Take the -gamepad release, or build with --features gamepad".into()
        }

        pub fn poll(&mut self) -> GamepadInput {
            GamepadInput::default()
        }
    }
}
