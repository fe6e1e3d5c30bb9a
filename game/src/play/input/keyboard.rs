//! Keyboard layouts: which key an event is of, and what is marked on each key.

use crate::settings::{Action, Binding, Button, Keys};
use rustc_hash::FxHashMap;
use winit::{
    event::KeyEvent,
    keyboard::{Key, KeyCode, KeyLocation, ModifiersState, NamedKey, PhysicalKey},
    platform::modifier_supplement::KeyEventExtModifierSupplement,
};

/// The key's position, unless the player has given it another key's job, as in making Caps Lock an Escape.
pub fn key_code(event: &KeyEvent) -> Option<KeyCode> {
    let side = |left, right| if event.location == KeyLocation::Right { right } else { left };
    Some(match (event.key_without_modifiers(), event.physical_key) {
        (Key::Named(NamedKey::Escape), _) => KeyCode::Escape,
        (Key::Named(NamedKey::CapsLock), _) => KeyCode::CapsLock,
        (Key::Named(NamedKey::Backspace), _) => KeyCode::Backspace,
        (Key::Named(NamedKey::Control), _) => side(KeyCode::ControlLeft, KeyCode::ControlRight),
        (Key::Named(NamedKey::Alt), _) => side(KeyCode::AltLeft, KeyCode::AltRight),
        (Key::Named(NamedKey::Super), _) => side(KeyCode::SuperLeft, KeyCode::SuperRight),
        (_, PhysicalKey::Code(code)) => code,
        (_, PhysicalKey::Unidentified(_)) => return None,
    })
}

/// What is marked on the keys that type a character.
///
/// Bindings are of positions. But a player looks for the map under the key marked M. So a key with nothing bound to it
/// also stands for the position that its letter has on a US keyboard, for every action but movement.
#[derive(Default)]
pub struct KeyboardLayout {
    marks: FxHashMap<KeyCode, char>,
}

impl KeyboardLayout {
    /// Notes that the key at `code` types `character`.
    pub fn set_mark(&mut self, code: KeyCode, character: char) {
        let name = Button::Key(code).to_string();
        // The digits of some layouts need Shift, and are still what those keys are known by.
        let is_digit = name.starts_with("Numpad") || name.starts_with(|first: char| first.is_ascii_digit());
        if !is_digit && !character.is_control() && !character.is_whitespace() {
            let mut capital = character.to_uppercase();
            self.marks.insert(code, if capital.len() == 1 { capital.next().unwrap_or(character) } else { character });
        }
    }

    /// Not every system can be asked for its layout, and the player may switch it, so each key that is pressed is noted.
    pub fn learn(&mut self, event: &KeyEvent) {
        if let (PhysicalKey::Code(code), Key::Character(text)) = (event.physical_key, event.key_without_modifiers()) {
            text.chars().take(1).for_each(|character| self.set_mark(code, character));
        }
    }

    /// What pressing `button` does.
    pub fn action(&self, keys: &Keys, held: ModifiersState, button: Button) -> Option<Action> {
        let by_letter = || keys.action(held, self.stands_for(keys, button)?).filter(|action| !action.is_movement());
        keys.action(held, button).or_else(by_letter)
    }

    /// What to press for `action`, as it is marked.
    pub fn label(&self, keys: &Keys, action: Action) -> String {
        let binding @ Binding { button, .. } = keys.binding(action);
        let Button::Key(code) = button else { return binding.name_with(button.label()) };
        let has_stand_in = |mark| {
            let is_moved = !action.is_movement() && button.to_string() != String::from(mark);
            is_moved && self.marks.keys().any(|&other| self.stands_for(keys, Button::Key(other)) == Some(button))
        };
        match self.marks.get(&code) {
            Some(&mark) if !has_stand_in(mark) => binding.name_with(mark),
            _ => binding.name_with(button.label()),
        }
    }

    fn stands_for(&self, keys: &Keys, button: Button) -> Option<Button> {
        let Button::Key(code) = button else { return None };
        let letter = self.marks.get(&code).filter(|_| !keys.is_bound(button))?;
        Button::of_letter(*letter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use KeyCode::*;

    #[test]
    fn on_a_french_keyboard_each_label_names_a_key_that_does_that_action() {
        let (mut layout, keys) = (KeyboardLayout::default(), Keys::default());
        let french = [(KeyW, 'z'), (KeyZ, 'w'), (KeyA, 'q'), (KeyQ, 'a'), (KeyM, ','), (Semicolon, 'm'), (Digit1, '&')];
        french.into_iter().for_each(|(code, character)| layout.set_mark(code, character));
        let labels = [Action::Forward, Action::Left, Action::Autorun, Action::Map].map(|it| layout.label(&keys, it));
        assert_eq!(labels, ["Z", "Q", "A", "M"]);
        let actions = [KeyW, Semicolon, KeyZ].map(|code| layout.action(&keys, Default::default(), Button::Key(code)));
        assert_eq!(actions, [Some(Action::Forward), Some(Action::Map), None]);

        let mut keys = keys;
        keys.bind(Action::Attack, Binding::key(Semicolon));
        keys.bind(Action::Use, Binding::key(Digit1));
        assert_eq!([Action::Attack, Action::Map, Action::Use].map(|it| layout.label(&keys, it)), ["M", ",", "1"]);
    }
}
