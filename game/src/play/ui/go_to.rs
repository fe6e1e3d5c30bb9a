//! The go-to box, with the bookmarks and the world's named places.

use super::{
    UiModel, text_box,
    theme::{GOLD, WARNING, faint},
};
use crate::{
    play::{status::UiCommand, text::place_label},
    settings::{Action, Bookmarks},
};
use egui::{Align, Button, Layout, ScrollArea, TextEdit, Ui, vec2};
use std::sync::Arc;

/// Ample for a pasted line of chat that holds a location.
const TEXT_CHARS_MAX: usize = 1000;
const ROW_HEIGHT: f32 = 20.0;

#[derive(Default)]
pub struct GoTo {
    text: String,
    error: Option<String>,
    /// Made again when the text or the bookmarks change.
    list: Option<List>,
}

/// The rows that match the text.
struct List {
    bookmarks: Arc<Bookmarks>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
enum Row {
    Heading(&'static str),
    /// Each with its index.
    Bookmark(usize),
    Place(usize),
}

impl GoTo {
    pub fn show(&mut self, ui: &mut Ui, model: &mut UiModel) {
        let edit = TextEdit::singleline(&mut self.text).char_limit(TEXT_CHARS_MAX).desired_width(f32::INFINITY);
        let response = text_box::show(ui, "go to", edit.hint_text("A name, 42.1N, 33.6E, a landblock or /loc text"));
        if response.changed() {
            (self.error, self.list) = (None, None);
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
        self.list.take_if(|list| !Arc::ptr_eq(&list.bookmarks, model.bookmarks));
        let list = self.list.get_or_insert_with(|| List::new(model, &text.to_lowercase()));
        show_rows(ui, &list.rows, |ui, row| row.show(ui, model, &mut self.error));
    }
}

/// There may be thousands of rows, so only those in view are laid out.
fn show_rows(ui: &mut Ui, rows: &[Row], mut show: impl FnMut(&mut Ui, Row)) {
    ScrollArea::vertical().show_rows(ui, ROW_HEIGHT, rows.len(), |ui, in_view| {
        for &row in &rows[in_view] {
            // It is filled from the right, so that the name, added last, takes the remaining width.
            let (size, layout) = (vec2(ui.available_width(), ROW_HEIGHT), Layout::right_to_left(Align::Center));
            ui.allocate_ui_with_layout(size, layout, |ui| show(ui, row));
        }
    });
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

impl List {
    fn new(model: &UiModel, filter: &str) -> Self {
        let matches = |name: &str| name.to_lowercase().contains(filter);
        let bookmarks = model.bookmarks.list.iter().enumerate().filter(|(_, bookmark)| matches(&bookmark.name));
        let places = model.files.places().iter().enumerate().filter(|(_, named)| matches(&named.name));
        let sections: [(_, Vec<_>); 2] = [
            ("Bookmarks", bookmarks.map(|(index, _)| Row::Bookmark(index)).collect()),
            ("Places", places.map(|(index, _)| Row::Place(index)).collect()),
        ];
        let sections = sections.into_iter().filter(|(_, rows)| !rows.is_empty());
        let rows = sections.flat_map(|(title, rows)| [Row::Heading(title)].into_iter().chain(rows)).collect();
        Self { bookmarks: Arc::clone(model.bookmarks), rows }
    }
}

impl Row {
    fn show(self, ui: &mut Ui, model: &mut UiModel, error: &mut Option<String>) {
        ui.set_height(ROW_HEIGHT);
        match self {
            Self::Heading(title) => {
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.colored_label(GOLD, title));
            }
            Self::Bookmark(index) => {
                let bookmark = &model.bookmarks.list[index];
                if ui.small_button("Remove").clicked() {
                    model.commands.push(UiCommand::RemoveBookmark(bookmark.clone()));
                }
                let label = bookmark.coordinates().map_or_else(|| bookmark.place.clone(), |place| place_label(&place));
                if destination(ui, &bookmark.name, label) {
                    *error = go(model, &bookmark.place);
                }
            }
            Self::Place(index) => {
                let named = &model.files.places()[index];
                if destination(ui, &named.name, place_label(&named.place)) {
                    model.commands.push(UiCommand::Portal(named.place));
                }
            }
        }
    }
}

/// Returns whether it was clicked.
fn destination(ui: &mut Ui, name: &str, label: String) -> bool {
    let button = Button::selectable(false, name).right_text(faint(label)).truncate();
    ui.add(button.min_size([ui.available_width(), 0.0].into())).clicked()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_rows_in_view_are_laid_out() {
        let (rows, mut count) = (Vec::from_iter((0..8000).map(Row::Bookmark)), 0);
        let output = egui::Context::default().run_ui(Default::default(), |ui| {
            ui.set_max_height(20.0 * ROW_HEIGHT);
            count = 0;
            show_rows(ui, &rows, |_, _| count += 1);
        });
        output.drop_without_applying_deltas();
        assert!((15..=22).contains(&count), "{count}");
    }
}
