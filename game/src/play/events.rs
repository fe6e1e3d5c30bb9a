//! Decides whether an event is for the game or for the interface.

use super::{client::Client, desktop::Pointer, session::Session, status::Command};
use crate::settings::{Action, Key};
use glam::Vec2;
use winit::{
    event::{ElementState, KeyEvent, MouseButton, WindowEvent},
    keyboard::{self, KeyCode, NamedKey, PhysicalKey},
};

/// Whether the interface gets to see an event.
#[derive(PartialEq)]
enum Passed {
    On,
    No,
}

impl Client {
    pub fn on_event(&mut self, event: &WindowEvent, session: Option<&mut Session>) {
        match *event {
            WindowEvent::Occluded(is_occluded) => self.desktop.is_occluded = is_occluded,
            WindowEvent::CursorMoved { position, .. } => self.desktop.pointer_moved(position),
            WindowEvent::DroppedFile(ref path) => self.commands.push(Command::OpenWorld(Some(path.clone()))),
            WindowEvent::Resized(_) => {
                let graphics = &mut self.memory.settings.graphics;
                graphics.window = self.desktop.size_to_remember().unwrap_or(graphics.window);
            }
            WindowEvent::Focused(false) => {
                self.input.release_all();
                self.desktop.set_pointer(Pointer::Free);
            }
            _ => {}
        }
        let Some(session) = session else {
            self.desktop.set_pointer(Pointer::Free);
            return self.input.release_all();
        };
        let passed = match event {
            // Keys that are down when the window gains focus belong to whatever switched to it.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.on_key(event, session),
            WindowEvent::MouseInput { state, button, .. } => self.on_button(*button, *state, session),
            WindowEvent::CursorMoved { .. } if self.desktop.pointer() != Pointer::Free => Passed::No,
            _ => Passed::On,
        };
        if passed == Passed::On {
            session.bridge.on_event(self.desktop.window(), event);
        }
    }

    pub fn on_mouse_motion(&mut self, (right, down): (f64, f64)) {
        if self.desktop.pointer() != Pointer::Free {
            self.input.look(Vec2::new(right as f32, down as f32));
        }
    }

    fn on_key(&mut self, event: &KeyEvent, session: &mut Session) -> Passed {
        let PhysicalKey::Code(code) = event.physical_key else { return Passed::On };
        let (key, keys) = (Key::new(code), &mut self.memory.settings.keys);
        let action = key.and_then(|key| keys.action(key));
        if event.state == ElementState::Released {
            action.into_iter().for_each(|action| self.input.release(action));
            return Passed::On;
        }
        // The key that opens the go-to box must not go on to fill it.
        if action.is_some_and(|action| self.input.is_held(action)) {
            return Passed::No;
        }
        if self.interface.rebind(key, keys) {
            // A key that is down would come up as another action.
            self.input.release_all();
            return Passed::No;
        }
        if code == KeyCode::Escape {
            return if event.repeat { Passed::No } else { self.escape() };
        }
        let is_text = self.interface.is_typing(session.bridge.context()) && !key.is_some_and(Key::is_function);
        match action {
            Some(action) if !is_text => {
                self.input.press(action);
                if !event.repeat {
                    self.on_action(action);
                }
                Passed::No
            }
            _ => {
                let may_paste = code == KeyCode::KeyV
                    || matches!(&event.logical_key, keyboard::Key::Character(letter) if letter.eq_ignore_ascii_case("v"))
                    || matches!(event.logical_key, keyboard::Key::Named(NamedKey::Insert | NamedKey::Paste));
                if is_text && may_paste {
                    session.bridge.set_pasted(self.desktop.pasted().unwrap_or_default());
                }
                Passed::On
            }
        }
    }

    fn on_action(&mut self, action: Action) {
        match action {
            Action::MouseLook if self.desktop.pointer() == Pointer::Free => {
                self.interface.close_panel();
                self.desktop.set_pointer(Pointer::Captured);
            }
            Action::MouseLook => self.desktop.set_pointer(Pointer::Free),
            // At once, so that the letters typed before the next frame are not taken for actions.
            Action::Help | Action::GoTo | Action::Map | Action::Nearby | Action::Settings => {
                self.desktop.set_pointer(Pointer::Free);
                self.interface.toggle(action);
            }
            _ => self.commands.push(Command::Act(action)),
        }
    }

    /// Frees the pointer, else closes the panel, else opens the settings.
    fn escape(&mut self) -> Passed {
        match (self.desktop.pointer(), self.interface.open_panel()) {
            (Pointer::Free, open) => self.interface.toggle(open.unwrap_or(Action::Settings)),
            _ => self.desktop.set_pointer(Pointer::Free),
        }
        Passed::No
    }

    fn on_button(&mut self, button: MouseButton, state: ElementState, session: &mut Session) -> Passed {
        let pointer = self.desktop.pointer();
        let is_for_world = pointer != Pointer::Free || !session.bridge.covers(self.desktop.position());
        match (button, state, pointer) {
            (MouseButton::Right, ElementState::Released, Pointer::Dragging) => self.desktop.set_pointer(Pointer::Free),
            (MouseButton::Right, ElementState::Pressed, Pointer::Free) if is_for_world => {
                self.desktop.set_pointer(Pointer::Dragging);
            }
            (MouseButton::Left, ElementState::Pressed, _) if is_for_world => session.pick(self.desktop.aim()),
            _ => {}
        }
        if pointer == Pointer::Free || state == ElementState::Released { Passed::On } else { Passed::No }
    }
}
