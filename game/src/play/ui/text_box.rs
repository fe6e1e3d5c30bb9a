//! A text box that has the keyboard for as long as it is open.

use egui::{Context, Event, Id, Key, RawInput, Response, TextEdit, Ui};

/// Shows `edit`, and gives it the focus unless the player has moved that to another widget.
pub fn show(ui: &mut Ui, name: &'static str, edit: TextEdit) -> Response {
    let id = Id::unique(name);
    // An Enter is for the box that has just let go of the focus.
    let is_free = ui.memory(|memory| memory.focused().is_none()) && !ui.input(|input| input.key_pressed(Key::Enter));
    if ui.is_enabled() && is_free {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    ui.add(edit.id(id))
}

/// Whether Enter was pressed in the box that gave this response.
pub fn is_entered(response: &Response) -> bool {
    response.lost_focus() && response.ctx.input(|input| input.key_pressed(Key::Enter))
}

/// Keeps what is typed until the right box can take it.
///
/// egui only measures a new panel in its first frame, and drops the text that arrives in a frame when nothing has the
/// focus. And when Enter or Tab moves the focus, both boxes get all of that frame's text, which may be a password. So each
/// of those keys gets a frame to itself.
#[derive(Default)]
pub struct TypeAhead(Vec<Event>);

impl TypeAhead {
    /// Call it with each frame's input.
    pub fn filter(&mut self, input: &mut RawInput, context: &Context, has_text_box: bool) {
        let is_typed = |event: &mut Event| {
            matches!(event, Event::Text(_) | Event::Paste(_) | Event::Copy | Event::Cut | Event::Key { .. })
        };
        self.0.extend(input.events.extract_if(.., is_typed));
        let moves_focus = |event: &Event| matches!(event, Event::Key { key: Key::Enter | Key::Tab, pressed: true, .. });
        let count = match (has_text_box, context.memory(|memory| memory.focused())) {
            (true, None) => 0,
            (true, Some(_)) => self.0.iter().position(moves_focus).map_or(self.0.len(), |first| first.max(1)),
            (false, _) => self.0.len(),
        };
        input.events.splice(..0, self.0.drain(..count));
    }
}
