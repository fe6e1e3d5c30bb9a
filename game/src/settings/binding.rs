//! A key or a mouse button with its modifiers, and the name that it has in the settings.

use std::{fmt, str::FromStr};
use winit::{
    event::MouseButton,
    keyboard::{KeyCode, ModifiersState},
};

const MODIFIER_NAMES: [(ModifiersState, &str); 4] = [
    (ModifiersState::CONTROL, "Ctrl"),
    (ModifiersState::ALT, "Alt"),
    (ModifiersState::SHIFT, "Shift"),
    (ModifiersState::SUPER, "Super"),
];

/// Something to press. Escape and the left and right mouse buttons have fixed meanings, and are never bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    /// A key by its position, so that movement stays under the left hand on any layout.
    Key(KeyCode),
    Mouse(MouseButton),
}

impl Button {
    /// The letters come first, in order.
    #[rustfmt::skip]
    const KEYS: &[KeyCode] = {
        use KeyCode::*;
        &[
            KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM, KeyN, KeyO, KeyP, KeyQ, KeyR,
            KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ,
            Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9,
            F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, PrintScreen, ScrollLock, Pause,
            Backquote, Minus, Equal, BracketLeft, BracketRight, Backslash, IntlBackslash, Semicolon, Quote, Comma,
            Period, Slash, Space, Tab, Enter, Backspace, CapsLock,
            ShiftLeft, ShiftRight, ControlLeft, ControlRight, AltLeft, AltRight,
            ArrowUp, ArrowDown, ArrowLeft, ArrowRight, Insert, Delete, Home, End, PageUp, PageDown,
            NumLock, Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9,
            NumpadAdd, NumpadSubtract, NumpadMultiply, NumpadDivide, NumpadDecimal, NumpadEnter,
        ]
    };

    /// Every key that can be bound.
    pub fn keys() -> impl Iterator<Item = KeyCode> {
        Self::KEYS.iter().copied()
    }

    /// The key that a US keyboard marks with this capital.
    pub fn of_letter(letter: char) -> Option<Self> {
        ('A'..='Z').position(|capital| capital == letter).map(|index| Self::Key(Self::KEYS[index]))
    }

    pub fn can_be_bound(self) -> bool {
        match self {
            Self::Key(code) => Self::KEYS.contains(&code),
            Self::Mouse(button) => !matches!(button, MouseButton::Left | MouseButton::Right),
        }
    }

    /// Whether it is one of F1 to F12, which no text box has a use for.
    pub fn is_function_key(self) -> bool {
        matches!(self, Self::Key(code) if (KeyCode::F1..=KeyCode::F12).contains(&code))
    }

    /// The modifier that holding it turns on, if any.
    pub fn modifier(self) -> ModifiersState {
        match self {
            Self::Key(KeyCode::ShiftLeft | KeyCode::ShiftRight) => ModifiersState::SHIFT,
            Self::Key(KeyCode::ControlLeft | KeyCode::ControlRight) => ModifiersState::CONTROL,
            Self::Key(KeyCode::AltLeft | KeyCode::AltRight) => ModifiersState::ALT,
            Self::Key(KeyCode::SuperLeft | KeyCode::SuperRight) => ModifiersState::SUPER,
            _ => ModifiersState::empty(),
        }
    }

    /// Its name in the interface, such as `Left Shift` for the `ShiftLeft` of the settings file.
    pub fn label(self) -> String {
        let name = self.to_string();
        let sided = ["Left", "Right"].into_iter().find_map(|side| Some((side, name.strip_suffix(side)?)));
        if let Some((side, key)) = sided.filter(|_| !self.modifier().is_empty()) {
            return format!("{side} {key}");
        }
        let mut label = String::new();
        for letter in name.chars() {
            if !letter.is_lowercase() && label.ends_with(char::is_lowercase) {
                label.push(' ');
            }
            label.push(letter);
        }
        label
    }

    /// The button of that name or label, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace(' ', "");
        let number = name.to_ascii_lowercase().strip_prefix("mouse").and_then(|number| number.parse().ok());
        let mouse = [MouseButton::Middle, MouseButton::Back, MouseButton::Forward];
        let mouse = mouse.into_iter().chain(number.map(MouseButton::Other)).map(Self::Mouse);
        let is_named = |button: &Self| {
            [button.to_string(), button.label().replace(' ', "")].iter().any(|known| known.eq_ignore_ascii_case(&name))
        };
        Self::keys().map(Self::Key).chain(mouse).find(is_named)
    }
}

impl fmt::Display for Button {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Key(code) => {
                let code = format!("{code:?}");
                let short = ["Key", "Digit", "Arrow"].iter().find_map(|prefix| code.strip_prefix(prefix));
                f.write_str(short.unwrap_or(&code))
            }
            Self::Mouse(MouseButton::Other(number)) => write!(f, "Mouse{number}"),
            Self::Mouse(button) => write!(f, "Mouse{button:?}"),
        }
    }
}

/// Written as in `W`, `Ctrl+B` or `Shift+MouseBack`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub modifiers: ModifiersState,
    pub button: Button,
}

impl Binding {
    pub const fn key(code: KeyCode) -> Self {
        Self { modifiers: ModifiersState::empty(), button: Button::Key(code) }
    }

    /// `button`, pressed while `held` are on. A modifier key does not modify itself.
    pub fn new(held: ModifiersState, button: Button) -> Self {
        Self { modifiers: held - button.modifier(), button }
    }

    /// Its name, with `button` as the name of its button.
    pub fn name_with(self, button: impl fmt::Display) -> String {
        let held = MODIFIER_NAMES.iter().filter(|(modifier, _)| self.modifiers.contains(*modifier));
        format!("{}{button}", String::from_iter(held.flat_map(|(_, name)| [*name, "+"])))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name_with(self.button))
    }
}

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let modifier = |name: &str| {
            let name = if name.eq_ignore_ascii_case("Control") { "Ctrl" } else { name };
            MODIFIER_NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|&(modifier, _)| modifier)
        };
        let mut names = text.rsplit('+').map(str::trim);
        let (button, held) = (names.next().and_then(Button::named), names.map(modifier).collect::<Option<_>>());
        let binding = held.zip(button).map(|(held, button)| Self::new(held, button));
        binding.ok_or_else(|| format!("`{text}` is not a key such as W, 1, F5, Up, ShiftLeft, Ctrl+B or MouseBack"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_binding_is_read_back_from_its_name() {
        let mouse = [MouseButton::Middle, MouseButton::Back, MouseButton::Forward, MouseButton::Other(12)];
        for button in Button::keys().map(Button::Key).chain(mouse.map(Button::Mouse)) {
            for held in [ModifiersState::empty(), ModifiersState::ALT, ModifiersState::all()] {
                let binding = Binding::new(held, button);
                assert_eq!(binding.to_string().to_lowercase().parse(), Ok(binding));
                assert_eq!(binding.name_with(button.label()).parse(), Ok(binding));
            }
        }
        let labels =
            ["ShiftLeft", "Left", "PageUp", "Numpad0", "F10", "MouseBack"].map(|it| Button::named(it).unwrap().label());
        assert_eq!(labels, ["Left Shift", "Left", "Page Up", "Numpad 0", "F10", "Mouse Back"]);
        assert_eq!(" shift + Control + b".parse::<Binding>().unwrap().to_string(), "Ctrl+Shift+B");
        assert!(["", "Ctrl+", "Hyper+B", "MouseLeft", "Escape"].iter().all(|text| text.parse::<Binding>().is_err()));
    }
}
