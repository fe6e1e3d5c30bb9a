//! The go-to box, with the bookmarks and the world's named places.

use super::{
    Screen,
    theme::{WARNING, faint, heading},
};
use crate::{
    play::status::{Command, whereabouts_text},
    settings::Action,
};
use egui::{Align, Button, Key, Layout, ScrollArea, TextEdit, Ui};
use landfall_space::Place;

/// Several times a line of chat that holds a location.
const TEXT_CHARS_MAX: usize = 1000;

#[derive(Default)]
pub struct GoTo {
    text: String,
    refusal: Option<String>,
}

impl GoTo {
    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let id = egui::Id::unique("go to");
        if ui.memory(|memory| memory.focused().is_none()) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let edit = TextEdit::singleline(&mut self.text).id(id).char_limit(TEXT_CHARS_MAX).desired_width(f32::INFINITY);
        let response = ui.add(edit.hint_text("A name, 42.1N, 33.6E, a landblock or /loc text"));
        if response.changed() {
            self.refusal = None;
        }
        let is_entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));

        let (text, is_standing) = (self.text.trim(), screen.status.whereabouts.standing().is_some());
        ui.horizontal_wrapped(|ui| {
            if (ui.add_enabled(!text.is_empty(), Button::new("Go")).clicked() || is_entered) && !text.is_empty() {
                let marked = screen.bookmarks.find(text).map(|bookmark| Ok(bookmark.place));
                match marked.unwrap_or_else(|| screen.files.place(text)) {
                    Ok(place) => screen.commands.push(Command::Portal(place)),
                    Err(error) => self.refusal = Some(error.to_string()),
                }
            }
            let bookmark = ui.add_enabled(is_standing, Button::new(Action::Bookmark.label()));
            if bookmark.on_hover_text("Under the name in the box, or else under its coordinates").clicked() {
                screen.commands.push(Command::AddBookmark(text.to_owned()));
            }
            if ui.add_enabled(is_standing, Button::new(Action::CopyLocation.label())).clicked() {
                screen.commands.push(Command::Act(Action::CopyLocation));
            }
        });
        if let Some(refusal) = &self.refusal {
            ui.colored_label(WARNING, refusal);
        }
        ScrollArea::vertical().show(ui, |ui| lists(ui, screen, &text.to_lowercase()));
    }
}

fn lists(ui: &mut Ui, screen: &mut Screen, filter: &str) {
    let matches = |name: &str| name.to_lowercase().contains(filter);
    for (index, bookmark) in screen.bookmarks.list.iter().filter(|bookmark| matches(&bookmark.name)).enumerate() {
        if index == 0 {
            heading(ui, "Bookmarks");
        }
        row(ui, |ui| {
            if ui.small_button("Remove").clicked() {
                screen.commands.push(Command::RemoveBookmark(bookmark.name.clone()));
            }
            destination(ui, &bookmark.name, bookmark.place, screen.commands);
        });
    }
    for (index, named) in screen.files.places().iter().filter(|named| matches(&named.name)).enumerate() {
        if index == 0 {
            heading(ui, "Places");
        }
        row(ui, |ui| destination(ui, &named.name, named.place, screen.commands));
    }
}

/// Filled from the right, so that the name takes what is left.
fn row(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), content));
}

fn destination(ui: &mut Ui, name: &str, place: Place, commands: &mut Vec<Command>) {
    let button = Button::selectable(false, name).right_text(faint(whereabouts_text(&place))).truncate();
    if ui.add(button.min_size([ui.available_width(), 0.0].into())).clicked() {
        commands.push(Command::Portal(place));
    }
}
