//! The account's characters: entering the world with one, and making a new one.

use super::{main_button, small_print, warning};
use crate::play::{
    game::Server,
    status::{LoginCommand, UiCommand},
    text::{sentence, short_name},
    ui::{
        text_box,
        theme::{GOLD, faint},
    },
};
use egui::{Align, Button, Key, Layout, RichText, TextEdit, Ui, vec2};
use landfall_host::{ServerStatus, Sex};
use landfall_space::LiveId;

const NAME_CHARS_MAX: usize = 32;
/// No server has as many slots. A broken one cannot make the list longer.
const SHOWN_MAX: usize = 64;

#[derive(Default)]
pub struct CharacterList {
    /// With none, or one that is not listed, the first is chosen.
    chosen: Option<LiveId>,
    /// While a new one is being described.
    new: Option<NewCharacter>,
}

struct NewCharacter {
    name: String,
    sex: Sex,
    /// How many the account had before it.
    count_before: usize,
}

impl CharacterList {
    pub fn has_text_box(&self) -> bool {
        self.new.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, server: &Server, commands: &mut Vec<UiCommand>) {
        let status = &server.status;
        if let Some(made) = self.new.take_if(|new| new.count_before != status.characters.len()) {
            let is_made = |name: &str| name.trim_start_matches('+').eq_ignore_ascii_case(made.name.trim());
            self.chosen = status.characters.iter().find(|character| is_made(&character.name)).map(|it| it.id);
        }
        if status.characters.is_empty() && self.new.is_none() {
            self.begin_new(status);
        }
        ui.label(RichText::new(short_name(&status.server_name)).size(20.0).color(GOLD));
        small_print(ui, &format!("{} on {}", server.account, server.address));
        ui.separator();
        status.refusal.iter().for_each(|refusal| warning(ui, &sentence(refusal)));

        let mut command = match &mut self.new {
            Some(new) => new.show(ui),
            None => self.list(ui, status),
        };
        ui.horizontal(|ui| {
            let has_room = status.characters.len() < status.slots as usize;
            if self.new.is_none() && ui.add_enabled(has_room, Button::new("New character")).clicked() {
                self.begin_new(status);
            } else if self.new.is_some() && !status.characters.is_empty() && ui.button("Back").clicked() {
                self.new = None;
            }
            if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.button("Disconnect")).inner.clicked() {
                command = Some(LoginCommand::Disconnect);
            }
        });
        commands.extend(command.map(UiCommand::Login));
    }

    fn begin_new(&mut self, status: &ServerStatus) {
        self.new = Some(NewCharacter { name: String::new(), sex: Sex::Female, count_before: status.characters.len() });
    }

    fn list(&mut self, ui: &mut Ui, status: &ServerStatus) -> Option<LoginCommand> {
        let characters = &status.characters[..status.characters.len().min(SHOWN_MAX)];
        let has_keyboard = ui.is_enabled() && ui.memory(|memory| memory.focused().is_none());
        let presses = |key| if has_keyboard { ui.input(|input| input.num_presses(key)) } else { 0 };
        let row = characters.iter().position(|character| Some(character.id) == self.chosen).unwrap_or(0);
        let row = (row + presses(Key::ArrowDown)).saturating_sub(presses(Key::ArrowUp)).min(characters.len() - 1);
        let (mut chosen, mut is_entered) = (&characters[row], presses(Key::Enter) > 0);
        for character in characters {
            let note = faint(if character.is_being_deleted { "being deleted" } else { "" });
            let button =
                Button::selectable(character.id == chosen.id, RichText::new(short_name(&character.name)).size(16.0));
            let response = ui.add(button.right_text(note).truncate().min_size(vec2(ui.available_width(), 28.0)));
            if response.clicked() {
                (chosen, is_entered) = (character, response.double_clicked());
            }
        }
        self.chosen = Some(chosen.id);
        is_entered |= main_button(ui, "Enter the world", !chosen.is_being_deleted).clicked();
        (is_entered && !chosen.is_being_deleted).then_some(LoginCommand::Enter(chosen.id))
    }
}

impl NewCharacter {
    fn show(&mut self, ui: &mut Ui) -> Option<LoginCommand> {
        ui.label(faint("Your new character's name"));
        let edit = TextEdit::singleline(&mut self.name).char_limit(NAME_CHARS_MAX).desired_width(f32::INFINITY);
        let is_entered = text_box::is_entered(&text_box::show(ui, "character name", edit.margin(5.0)));
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.sex, Sex::Female, "Female");
            ui.selectable_value(&mut self.sex, Sex::Male, "Male");
        });
        small_print(ui, "Landfall chooses the heritage, the looks and the skills of a fighter.");
        let name = self.name.trim();
        let is_asked = main_button(ui, "Create", !name.is_empty()).clicked() || is_entered && !name.is_empty();
        is_asked.then(|| LoginCommand::Create(name.to_owned(), self.sex))
    }
}
