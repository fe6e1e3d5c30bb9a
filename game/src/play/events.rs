//! Decides whether an event is for the game or for the interface.

use super::{
    client::Client,
    input::{Source, key_code},
    session::EngineSession,
    status::UiCommand,
    window::Pointer,
};
use crate::settings::{Action, Binding, Button};
use glam::Vec2;
use winit::{
    event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{self, KeyCode, ModifiersState, NamedKey},
};

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 50.0;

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
            WindowEvent::ModifiersChanged(modifiers) => self.input.modifiers = modifiers.state(),
            WindowEvent::CursorEntered { .. } => self.input.mouse.on_pointer_entered(),
            WindowEvent::CursorMoved { position, .. } => {
                let (to, is_looking) = (Vec2::from_array(position.into()), self.window.pointer() != Pointer::Free);
                self.input.mouse.on_pointer_moved(to, self.window.last_size().as_vec2(), is_looking);
                self.window.pointer_moved(position);
            }
            WindowEvent::DroppedFile(ref path) => self.commands.push(UiCommand::OpenWorld(Some(path.clone()))),
            WindowEvent::Resized(size) => self.window.resized(size, &mut self.user_files.settings.graphics),
            WindowEvent::Focused(is_focused) => {
                self.window.is_focused = is_focused;
                if is_focused {
                    self.read_keyboard_layout();
                } else {
                    self.input.release_all();
                    self.window.free_pointer();
                }
            }
            _ => {}
        }
        let Some(session) = session else {
            self.window.free_pointer();
            return self.input.release_all();
        };
        let propagation = match event {
            // Synthetic presses are of keys that were down when the window gained focus, such as those of Alt+Tab.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => self.on_key(event, session),
            WindowEvent::MouseInput { state, button, .. } => self.on_mouse_button(*button, *state, session),
            WindowEvent::MouseWheel { delta, .. } if self.is_pointer_in_world(session) => {
                let notches = match *delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                };
                self.input.turn_wheel(notches, &mut self.user_files.settings.interface);
                Propagation::Stop
            }
            WindowEvent::CursorMoved { .. } if self.window.pointer() != Pointer::Free => Propagation::Stop,
            _ => Propagation::ToInterface,
        };
        if propagation == Propagation::ToInterface {
            session.egui.on_event(self.window.raw(), event);
        }
    }

    pub fn on_mouse_motion(&mut self, (right, down): (f64, f64)) {
        self.input.mouse.on_report(Vec2::new(right as f32, down as f32), self.window.pointer() != Pointer::Free);
    }

    /// Gamepads send no events to the window, so call it every frame. They are for whichever window has the focus.
    pub fn poll_gamepads(&mut self, session: &EngineSession) {
        let gamepad = Some(self.gamepads.poll()).filter(|_| self.window.is_focused).unwrap_or_default();
        let is_typing = self.is_typing(session);
        self.input.sticks = if is_typing { Default::default() } else { gamepad.sticks };
        if gamepad.wheel != 0.0 && !is_typing {
            self.input.turn_wheel(gamepad.wheel, &mut self.user_files.settings.interface);
        }
        for (action, is_down) in gamepad.buttons {
            if !is_down {
                self.input.release(Source::Gamepad(action))
            } else if !is_typing {
                self.press(Source::Gamepad(action), action)
            }
        }
    }

    pub fn read_keyboard_layout(&mut self) {
        self.window.key_characters().into_iter().for_each(|(code, character)| self.layout.set_mark(code, character));
    }

    fn on_key(&mut self, event: &KeyEvent, session: &mut EngineSession) -> Propagation {
        self.layout.learn(event);
        let Some(code) = key_code(event) else { return Propagation::ToInterface };
        let (button, is_typing) = (Button::Key(code), self.is_typing(session));
        if event.state == ElementState::Released {
            return self.release(button);
        }
        // Ignore repeats, or the key that opens a text box would be typed into it.
        if self.input.is_held(Source::Button(button)) || self.rebind(button, event.state) {
            return Propagation::Stop;
        }
        let is_enter = matches!(code, KeyCode::Enter | KeyCode::NumpadEnter);
        let action = self.action_of(button).filter(|_| !is_typing || button.is_function_key());
        match action {
            // A key that is still down from a text box or from another window may move the player, and does no more.
            Some(action) if event.repeat && (!action.is_movement() || action == Action::Autorun) => {}
            Some(action) => self.press(Source::Button(button), action),
            None if code == KeyCode::Escape && event.repeat => {}
            None if code == KeyCode::Escape => self.escape(),
            None if code == KeyCode::Tab && self.interface.has_lone_text_box() => {}
            None if is_enter && self.input.modifiers == ModifiersState::ALT => {
                self.press(Source::Button(button), Action::Fullscreen)
            }
            None => {
                let may_paste = code == KeyCode::KeyV
                    || matches!(&event.logical_key, keyboard::Key::Character(letter) if letter.eq_ignore_ascii_case("v"))
                    || matches!(event.logical_key, keyboard::Key::Named(NamedKey::Insert | NamedKey::Paste));
                if is_typing && may_paste {
                    session.egui.set_pasted(self.window.clipboard.pasted().unwrap_or_default());
                }
                return Propagation::ToInterface;
            }
        }
        Propagation::Stop
    }

    fn on_mouse_button(
        &mut self,
        button: MouseButton,
        state: ElementState,
        session: &mut EngineSession,
    ) -> Propagation {
        let pointer = self.window.pointer();
        if state == ElementState::Released {
            if (button, pointer) == (MouseButton::Right, Pointer::Dragging) {
                self.window.free_pointer();
            }
            return self.release(Button::Mouse(button));
        }
        match button {
            MouseButton::Left | MouseButton::Right if !self.is_pointer_in_world(session) => {}
            MouseButton::Left => session.targeting.click(session.engine.view(), self.window.aim()),
            MouseButton::Right if pointer == Pointer::Free => self.grab_pointer(Pointer::Dragging),
            MouseButton::Right => {}
            _ => {
                let button = Button::Mouse(button);
                if !self.rebind(button, state) && !self.is_typing(session) {
                    self.action_of(button).into_iter().for_each(|action| self.press(Source::Button(button), action));
                }
                return Propagation::Stop;
            }
        }
        if pointer == Pointer::Free { Propagation::ToInterface } else { Propagation::Stop }
    }

    fn is_typing(&self, session: &EngineSession) -> bool {
        self.interface.is_typing(session.egui.context())
    }

    fn is_pointer_in_world(&self, session: &EngineSession) -> bool {
        let is_covered = self.window.pointer() == Pointer::Free && session.egui.covers(self.window.position());
        !is_covered && !self.interface.is_login_shown()
    }

    fn grab_pointer(&mut self, pointer: Pointer) {
        self.window.grab_pointer(pointer, self.input.mouse.is_absolute());
    }

    fn action_of(&self, button: Button) -> Option<Action> {
        self.layout.action(&self.user_files.settings.keys, self.input.modifiers, button)
    }

    /// If the settings are waiting for a key, takes this one and returns true. One that cannot be bound ends the wait.
    ///
    /// A modifier may be the start of a combination, so it is bound by itself only when it is released.
    fn rebind(&mut self, button: Button, state: ElementState) -> bool {
        let Some(waiting) = self.interface.rebinding().filter(|waiting| waiting.is_some()) else { return false };
        if button.modifier().is_empty() == state.is_pressed()
            && let Some(action) = waiting.take().filter(|_| button.can_be_bound())
        {
            self.user_files.settings.keys.bind(action, Binding::new(self.input.modifiers, button));
        }
        true
    }

    fn release(&mut self, button: Button) -> Propagation {
        self.input.release(Source::Button(button));
        self.rebind(button, ElementState::Released);
        Propagation::ToInterface
    }

    fn press(&mut self, source: Source, action: Action) {
        if !self.check_allowed(action) {
            return;
        }
        self.input.press(source, action);
        match action {
            Action::MouseLook if self.window.pointer() == Pointer::Free => {
                self.interface.close_panel();
                self.grab_pointer(Pointer::Captured);
            }
            Action::MouseLook => self.window.free_pointer(),
            // Panels open at once, so that the letters typed before the next frame are not taken for actions.
            Action::Help | Action::GoTo | Action::Map | Action::Nearby | Action::Settings | Action::Chat => {
                self.toggle_panel(action)
            }
            _ => self.commands.push(UiCommand::Act(action)),
        }
    }

    /// Closes the chat box or an offline game's login screen, else frees the pointer, else closes the panel, else opens the settings.
    fn escape(&mut self) {
        match (self.window.pointer(), self.interface.open_panel()) {
            (_, None | Some(Action::Help)) if self.interface.is_login_shown() => self.log_in_or_off(),
            (_, Some(Action::Chat)) => self.interface.close_panel(),
            (Pointer::Free, open) => self.interface.toggle(open.unwrap_or(Action::Settings)),
            _ => self.window.free_pointer(),
        }
    }
}
