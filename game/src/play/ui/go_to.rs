//! The go-to box, with the bookmarks and the world's named places.

use super::{
    UiModel, text_box,
    theme::{WARNING, faint, heading},
};
use crate::{
    play::status::{UiCommand, place_label},
    settings::Action,
};
use egui::{Align, Button, Layout, ScrollArea, TextEdit, Ui};

/// Ample for a pasted line of chat that holds a location.
const TEXT_CHARS_MAX: usize = 1000;

#[derive(Default)]
pub struct GoTo {
    text: String,
    error: Option<String>,
}

impl GoTo {
    pub fn show(&mut self, ui: &mut Ui, model: &mut UiModel) {
        let edit = TextEdit::singleline(&mut self.text).char_limit(TEXT_CHARS_MAX).desired_width(f32::INFINITY);
        let response = text_box::show(ui, "go to", edit.hint_text("A name, 42.1N, 33.6E, a landblock or /loc text"));
        if response.changed() {
            self.error = None;
        }
        let is_entered = text_box::is_entered(&response);

        let (text, is_standing) = (self.text.trim(), model.status.location.standing().is_some());
        ui.horizontal_wrapped(|ui| {
            if (ui.add_enabled(!text.is_empty(), Button::new("Go")).clicked() || is_entered) && !text.is_empty() {
                self.error = go(model, model.bookmarks.find(text).map_or(text, |bookmark| &bookmark.place));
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
        ScrollArea::vertical().show(ui, |ui| lists(ui, model, &text.to_lowercase(), &mut self.error));
    }
}

/// Portals to the place that `text` names, or returns why it names none.
fn go(model: &mut UiModel, text: &str) -> Option<String> {
    model
        .files
        .place(text)
        .map(|place| model.commands.push(UiCommand::Portal(place)))
        .err()
        .map(|error| error.to_string())
}

fn lists(ui: &mut Ui, model: &mut UiModel, filter: &str, error: &mut Option<String>) {
    let matches = |name: &str| name.to_lowercase().contains(filter);
    for (index, bookmark) in model.bookmarks.list.iter().filter(|bookmark| matches(&bookmark.name)).enumerate() {
        if index == 0 {
            heading(ui, "Bookmarks");
        }
        row(ui, |ui| {
            if ui.small_button("Remove").clicked() {
                model.commands.push(UiCommand::RemoveBookmark(bookmark.clone()));
            }
            let label = bookmark.coordinates().map_or_else(|| bookmark.place.clone(), |place| place_label(&place));
            if destination(ui, &bookmark.name, label) {
                *error = go(model, &bookmark.place);
            }
        });
    }
    for (index, named) in model.files.places().iter().filter(|named| matches(&named.name)).enumerate() {
        if index == 0 {
            heading(ui, "Places");
        }
        row(ui, |ui| {
            if destination(ui, &named.name, place_label(&named.place)) {
                model.commands.push(UiCommand::Portal(named.place));
            }
        });
    }
}

/// A row that is filled from the right, so that the name, added last, takes the remaining width.
fn row(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), content));
}

/// Returns whether it was clicked.
fn destination(ui: &mut Ui, name: &str, label: String) -> bool {
    let button = Button::selectable(false, name).right_text(faint(label)).truncate();
    ui.add(button.min_size([ui.available_width(), 0.0].into())).clicked()
}
