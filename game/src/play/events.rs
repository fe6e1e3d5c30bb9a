//! Decides whether an event is for the game or for the interface.

use super::{client::Client, session::EngineSession, status::UiCommand, window::Pointer};
use crate::settings::{Action, Key};
use glam::Vec2;
use winit::{
    event::{ElementState, KeyEvent, MouseButton, WindowEvent},
    keyboard::{self, KeyCode, NamedKey, PhysicalKey},
};

/// Whether the interface gets to see an event.
#[derive(PartialEq)]
enum Propagation {
    ToInterface,
    Stop,
}

impl Client {
    pub fn on_event(&mut self, event: &WindowEvent, session: Option<&mut EngineSession>) {
        match *event {
            WindowEvent::Occluded(is_occluded) => self.window.is_occluded = is_occluded,
            WindowEvent::CursorMoved { position, .. } => self.window.pointer_moved(position),
            WindowEvent::DroppedFile(ref path) => self.commands.push(UiCommand::OpenWorld(Some(path.clone()))),
            WindowEvent::Resized(_) => {
                let graphics = &mut self.user_files.settings.graphics;
                graphics.window = self.window.size_to_remember().unwrap_or(graphics.window);
            }
            WindowEvent::Focused(false) => {
                self.input.release_all();
                self.window.set_pointer(Pointer::Free);
            }
            _ => {}
        }
        let Some(session) = session else {
            self.window.set_pointer(Pointer::Free);
            return self.input.release_all();
        };
        let propagation = match event {
            // Synthetic presses are of keys that were down when the window gained focus, such as those of Alt+Tab.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.on_key(event, session),
            WindowEvent::MouseInput { state, button, .. } => self.on_button(*button, *state, session),
            WindowEvent::CursorMoved { .. } if self.window.pointer() != Pointer::Free => Propagation::Stop,
            _ => Propagation::ToInterface,
        };
        if propagation == Propagation::ToInterface {
            session.egui.on_event(self.window.raw(), event);
        }
    }

    pub fn on_mouse_motion(&mut self, (right, down): (f64, f64)) {
        if self.window.pointer() != Pointer::Free {
            self.input.look(Vec2::new(right as f32, down as f32));
        }
    }

    fn on_key(&mut self, event: &KeyEvent, session: &mut EngineSession) -> Propagation {
        let PhysicalKey::Code(code) = event.physical_key else { return Propagation::ToInterface };
        let (key, keys) = (Key::new(code), &mut self.user_files.settings.keys);
        let action = key.and_then(|key| keys.action(key));
        if event.state == ElementState::Released {
            action.into_iter().for_each(|action| self.input.release(action));
            return Propagation::ToInterface;
        }
        // Ignore repeats, or the key that opens a text box would be typed into it.
        if action.is_some_and(|action| self.input.is_held(action)) {
            return Propagation::Stop;
        }
        if self.interface.rebind(key, keys) {
            // A held key may now be bound to another action, so its release would miss the one that it pressed.
            self.input.release_all();
            return Propagation::Stop;
        }
        if code == KeyCode::Escape {
            return if event.repeat { Propagation::Stop } else { self.escape() };
        }
        let is_text = self.interface.is_typing(session.egui.context()) && !key.is_some_and(Key::is_function);
        match action {
            Some(action) if !is_text => {
                self.input.press(action);
                if !event.repeat {
                    self.on_action(action);
                }
                Propagation::Stop
            }
            _ => {
                let may_paste = code == KeyCode::KeyV
                    || matches!(&event.logical_key, keyboard::Key::Character(letter) if letter.eq_ignore_ascii_case("v"))
                    || matches!(event.logical_key, keyboard::Key::Named(NamedKey::Insert | NamedKey::Paste));
                if is_text && may_paste {
                    session.egui.set_pasted(self.window.pasted().unwrap_or_default());
                }
                Propagation::ToInterface
            }
        }
    }

    fn on_action(&mut self, action: Action) {
        match action {
            Action::MouseLook if self.window.pointer() == Pointer::Free => {
                self.interface.close_panel();
                self.window.set_pointer(Pointer::Captured);
            }
            Action::MouseLook => self.window.set_pointer(Pointer::Free),
            // Panels open at once, so that the letters typed before the next frame are not taken for actions.
            Action::Help | Action::GoTo | Action::Map | Action::Nearby | Action::Settings => {
                self.window.set_pointer(Pointer::Free);
                self.interface.toggle(action);
            }
            _ => self.commands.push(UiCommand::Act(action)),
        }
    }

    /// Frees the pointer, else closes the panel, else opens the settings.
    fn escape(&mut self) -> Propagation {
        match (self.window.pointer(), self.interface.open_panel()) {
            (Pointer::Free, open) => self.interface.toggle(open.unwrap_or(Action::Settings)),
            _ => self.window.set_pointer(Pointer::Free),
        }
        Propagation::Stop
    }

    fn on_button(&mut self, button: MouseButton, state: ElementState, session: &mut EngineSession) -> Propagation {
        let pointer = self.window.pointer();
        let is_for_world = pointer != Pointer::Free || !session.egui.covers(self.window.position());
        match (button, state, pointer) {
            (MouseButton::Right, ElementState::Released, Pointer::Dragging) => self.window.set_pointer(Pointer::Free),
            (MouseButton::Right, ElementState::Pressed, Pointer::Free) if is_for_world => {
                self.window.set_pointer(Pointer::Dragging);
            }
            (MouseButton::Left, ElementState::Pressed, _) if is_for_world => session.pick(self.window.aim()),
            _ => {}
        }
        if pointer == Pointer::Free || state == ElementState::Released {
            Propagation::ToInterface
        } else {
            Propagation::Stop
        }
    }
}
