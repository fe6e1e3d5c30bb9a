//! The go-to box, with the bookmarks and the world's named places.

use super::{
    UiModel,
    theme::{WARNING, faint, heading},
};
use crate::{
    play::status::{UiCommand, place_label},
    settings::Action,
};
use egui::{Align, Button, Key, Layout, ScrollArea, TextEdit, Ui};
use landfall_space::Place;

/// Ample for a pasted line of chat that holds a location.
const TEXT_CHARS_MAX: usize = 1000;

#[derive(Default)]
pub struct GoTo {
    text: String,
    error: Option<String>,
}

impl GoTo {
    pub fn show(&mut self, ui: &mut Ui, model: &mut UiModel) {
        let id = egui::Id::unique("go to");
        if ui.memory(|memory| memory.focused().is_none()) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let edit = TextEdit::singleline(&mut self.text).id(id).char_limit(TEXT_CHARS_MAX).desired_width(f32::INFINITY);
        let response = ui.add(edit.hint_text("A name, 42.1N, 33.6E, a landblock or /loc text"));
        if response.changed() {
            self.error = None;
        }
        let is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));

        let (text, is_standing) = (self.text.trim(), model.status.location.standing().is_some());
        ui.horizontal_wrapped(|ui| {
            if (ui.add_enabled(!text.is_empty(), Button::new("Go")).clicked() || is_entered) && !text.is_empty() {
                let marked = model.bookmarks.find(text).map(|bookmark| Ok(bookmark.place));
                match marked.unwrap_or_else(|| model.files.place(text)) {
                    Ok(place) => model.commands.push(UiCommand::Portal(place)),
                    Err(error) => self.error = Some(error.to_string()),
                }
            }
            let bookmark = ui.add_enabled(is_standing, Button::new(Action::Bookmark.label()));
            if bookmark.on_hover_text("Under the name in the box, or else under its coordinates").clicked() {
                model.commands.push(UiCommand::AddBookmark(text.to_owned()));
            }
            if ui.add_enabled(is_standing, Button::new(Action::CopyLocation.label())).clicked() {
                model.commands.push(UiCommand::Act(Action::CopyLocation));
            }
        });
        if let Some(error) = &self.error {
            ui.colored_label(WARNING, error);
        }
        ScrollArea::vertical().show(ui, |ui| lists(ui, model, &text.to_lowercase()));
    }
}

fn lists(ui: &mut Ui, model: &mut UiModel, filter: &str) {
    let matches = |name: &str| name.to_lowercase().contains(filter);
    for (index, bookmark) in model.bookmarks.list.iter().filter(|bookmark| matches(&bookmark.name)).enumerate() {
        if index == 0 {
            heading(ui, "Bookmarks");
        }
        row(ui, |ui| {
            if ui.small_button("Remove").clicked() {
                model.commands.push(UiCommand::RemoveBookmark(bookmark.name.clone()));
            }
            destination(ui, &bookmark.name, bookmark.place, model.commands);
        });
    }
    for (index, named) in model.files.places().iter().filter(|named| matches(&named.name)).enumerate() {
        if index == 0 {
            heading(ui, "Places");
        }
        row(ui, |ui| destination(ui, &named.name, named.place, model.commands));
    }
}

/// A row that is filled from the right, so that the name, added last, takes the remaining width.
fn row(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), content));
}

fn destination(ui: &mut Ui, name: &str, place: Place, commands: &mut Vec<UiCommand>) {
    let button = Button::selectable(false, name).right_text(faint(place_label(&place))).truncate();
    if ui.add(button.min_size([ui.available_width(), 0.0].into())).clicked() {
        commands.push(UiCommand::Portal(place));
    }
}
