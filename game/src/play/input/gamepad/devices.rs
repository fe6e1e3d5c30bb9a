//! Reads the gamepads that are plugged in, and says what each button does.

use super::{GamepadInput, Sticks};
use crate::settings::Action;
use gilrs::{Axis, Button, EventType, GamepadId, Gilrs, GilrsBuilder};
use glam::Vec2;
use std::panic;

/// gilrs calls the bumpers triggers, and the triggers `Trigger2`.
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
const WHEEL_NOTCHES_PER_PRESS: f64 = 2.0;

pub struct Gamepads {
    /// The gamepad library, or why it could not start.
    gilrs: Result<Gilrs, String>,
    /// The one that was used last. Only its sticks count.
    active: Option<GamepadId>,
}

impl Gamepads {
    pub fn open() -> Self {
        // Rumble would take a thread that wakes twenty times a second.
        let open = || GilrsBuilder::new().with_force_feedback(false).build().map_err(|error| error.to_string());
        // gilrs panics if it cannot start the thread that notices new gamepads.
        let gilrs = panic::catch_unwind(open).unwrap_or_else(|_| Err("no thread can be started".into()));
        Self { gilrs: gilrs.inspect_err(|cause| log::warn!("gamepads cannot be read: {cause}")), active: None }
    }

    /// Which gamepad is there, for the player to read.
    pub fn status(&self) -> String {
        match &self.gilrs {
            Ok(gilrs) => gilrs.gamepads().next().map_or("None is connected".into(), |(_, it)| it.name().into()),
            Err(cause) => format!("Gamepads cannot be read: {cause}"),
        }
    }

    pub fn poll(&mut self) -> GamepadInput {
        let mut input = GamepadInput::default();
        let Ok(gilrs) = &mut self.gilrs else { return input };
        let action = |button| BUTTONS.iter().find(|&&(known, _)| known == button).map(|&(_, action)| action);
        while let Some(event) = gilrs.next_event() {
            match event.event {
                EventType::ButtonPressed(Button::DPadUp, _) => input.wheel += WHEEL_NOTCHES_PER_PRESS,
                EventType::ButtonPressed(Button::DPadDown, _) => input.wheel -= WHEEL_NOTCHES_PER_PRESS,
                EventType::ButtonPressed(button, _) => input.buttons.extend(action(button).zip(Some(true))),
                EventType::ButtonReleased(button, _) => input.buttons.extend(action(button).zip(Some(false))),
                EventType::AxisChanged(..) => self.active = Some(event.id),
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
