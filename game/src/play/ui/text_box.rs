//! A text box that has the keyboard for as long as it is open.

use egui::{Context, Event, Id, Key, RawInput, Response, TextEdit, Ui};

/// Shows `edit`, and gives it the focus unless the player has moved that to another widget.
pub fn show(ui: &mut Ui, name: &'static str, edit: TextEdit) -> Response {
    let id = Id::unique(name);
    if ui.is_enabled() && ui.memory(|memory| memory.focused().is_none()) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    ui.add(edit.id(id))
}

/// Whether Enter was pressed in the box that gave this response.
pub fn is_entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Keeps what is typed until the box can take it. egui only measures a new panel in its first frame, and drops the text
/// that arrives in a frame when nothing has the focus.
#[derive(Default)]
pub struct TypeAhead(Vec<Event>);

impl TypeAhead {
    /// Call it with each frame's input.
    pub fn filter(&mut self, input: &mut RawInput, context: &Context, has_text_box: bool) {
        if has_text_box && context.memory(|memory| memory.focused().is_none()) {
            let is_typed = |event: &mut Event| matches!(event, Event::Text(_) | Event::Paste(_) | Event::Key { .. });
            self.0.extend(input.events.extract_if(.., is_typed));
        } else {
            input.events.splice(..0, self.0.drain(..));
        }
    }
}
