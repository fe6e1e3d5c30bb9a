//! What keys do, and which key does what.

use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};
use winit::keyboard::KeyCode;

macro_rules! actions {
    ($($action:ident: $key:ident, $label:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Action { $($action,)* }

        impl Action {
            pub const ALL: &[Self] = &[$(Self::$action,)*];

            pub fn label(self) -> &'static str {
                match self { $(Self::$action => $label,)* }
            }

            fn default_key(self) -> Key {
                match self { $(Self::$action => Key(KeyCode::$key),)* }
            }
        }
    };
}

actions! {
    Forward: KeyW, "Forward";
    Back: KeyS, "Back";
    Left: KeyA, "Step left";
    Right: KeyD, "Step right";
    TurnLeft: ArrowLeft, "Turn left";
    TurnRight: ArrowRight, "Turn right";
    LookUp: ArrowUp, "Look up";
    LookDown: ArrowDown, "Look down";
    Run: ShiftLeft, "Run, or fly faster";
    Jump: Space, "Jump, or rise";
    Descend: KeyC, "Descend";
    Fly: KeyF, "Fly or walk";
    Viewpoint: KeyV, "First or third person";
    MouseLook: Tab, "Look with the mouse";
    Attack: KeyE, "Attack";
    NextPlace: KeyP, "Portal to the next place";
    WayBack: Backspace, "Portal back";
    GoTo: KeyG, "Go to";
    Map: KeyM, "Map";
    Nearby: KeyN, "Nearby";
    Bookmark: KeyB, "Bookmark this place";
    CopyLocation: KeyL, "Copy my location";
    Help: F1, "Help";
    Settings: F2, "Settings";
    Performance: F3, "Performance";
    SaveTrace: F4, "Save a trace";
    RestartGraphics: F9, "Restart the graphics";
    Quit: F10, "Quit";
    Fullscreen: F11, "Fullscreen";
    Screenshot: F12, "Screenshot";
}

/// A key by its position, so that movement stays under the left hand on any layout. Escape is never one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key(KeyCode);

impl Key {
    #[rustfmt::skip]
    const CODES: &[KeyCode] = {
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
            Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9,
            NumpadAdd, NumpadSubtract, NumpadMultiply, NumpadDivide, NumpadDecimal, NumpadEnter,
        ]
    };

    /// `None` for a key that cannot be bound.
    pub fn new(code: KeyCode) -> Option<Self> {
        Self::CODES.contains(&code).then_some(Self(code))
    }

    /// Whether it is one of F1 to F12, which no text box has a use for.
    pub fn is_function(self) -> bool {
        (KeyCode::F1..=KeyCode::F12).contains(&self.0)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let code = format!("{:?}", self.0);
        f.write_str(["Key", "Digit", "Arrow"].iter().find_map(|prefix| code.strip_prefix(prefix)).unwrap_or(&code))
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = Self::CODES.iter().copied().map(Self).find(|key| key.to_string().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| format!("`{name}` is not a key such as W, 1, F5, Space, Up or ShiftLeft"))
    }
}

/// Every action has a key, and no two have the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<Action, Key>")]
pub struct Keys(BTreeMap<Action, Key>);

impl Keys {
    pub fn key(&self, action: Action) -> Key {
        self.0[&action]
    }

    pub fn action(&self, key: Key) -> Option<Action> {
        self.0.iter().find(|&(_, &bound)| bound == key).map(|(&action, _)| action)
    }

    /// An action that had the key gets this action's old one.
    pub fn bind(&mut self, action: Action, key: Key) {
        if let Some(other) = self.action(key) {
            self.0.insert(other, self.key(action));
        }
        self.0.insert(action, key);
    }
}

impl Default for Keys {
    fn default() -> Self {
        Self(Action::ALL.iter().map(|&action| (action, action.default_key())).collect())
    }
}

impl TryFrom<BTreeMap<Action, Key>> for Keys {
    type Error = String;

    fn try_from(given: BTreeMap<Action, Key>) -> Result<Self, String> {
        let mut keys = Self::default();
        given.iter().for_each(|(&action, &key)| keys.bind(action, key));
        match given.iter().find(|&(&action, &key)| keys.key(action) != key) {
            Some((_, key)) => Err(format!("two actions have the key {key}")),
            None => Ok(keys),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_read_back_from_its_name() {
        for key in Key::CODES.iter().copied().map(Key) {
            assert_eq!(Key::try_from(key.to_string().to_lowercase()), Ok(key));
        }
    }

    #[test]
    fn taking_another_actions_key_swaps_the_two() {
        let mut keys = Keys::default();
        keys.bind(Action::Forward, Key(KeyCode::KeyM));
        assert_eq!([keys.key(Action::Forward), keys.key(Action::Map)], [Key(KeyCode::KeyM), Key(KeyCode::KeyW)]);
        assert!(Action::ALL.iter().all(|&action| keys.action(keys.key(action)) == Some(action)));
    }
}
