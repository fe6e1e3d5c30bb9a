//! For a build without the `gamepad` feature.

use super::GamepadInput;

pub struct Gamepads;

impl Gamepads {
    pub fn open() -> Self {
        Self
    }

    pub fn status(&self) -> String {
        "This program was built without the gamepad feature".into()
    }

    pub fn poll(&mut self) -> GamepadInput {
        GamepadInput::default()
    }
}
