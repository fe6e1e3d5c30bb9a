//! The server, the account and the password.

use super::{main_button, small_print, warning};
use crate::{
    cli::ServerArguments,
    play::{
        status::{LoginCommand, UiCommand},
        text::{sentence, short_name},
        ui::{UiModel, text_box, theme::faint},
    },
    settings::{Action, History},
};
use egui::{Align, Button, Id, Layout, RichText, TextEdit, Ui};
use landfall_host::{CharacterChoice, Login, Password, ServerAddress};

const FIELD_CHARS_MAX: usize = 255;
const REMEMBERED_SHOWN_MAX: usize = 6;
const FIELDS: [&str; 3] = ["Server", "Account", "Password"];

pub struct LoginForm {
    server: String,
    account: String,
    password: String,
    /// The character that the command line names, and the account that it names with it. It serves one login.
    pub(super) choice: Option<(String, CharacterChoice)>,
}

impl LoginForm {
    /// Filled in from the command line, and then from the latest login that agrees with it.
    pub fn new(arguments: &ServerArguments, history: &History) -> Self {
        let server = arguments.server.as_ref().map(ServerAddress::to_string);
        let latest = history.logins.iter().find(|login| server.as_ref().is_none_or(|server| *server == login.server));
        Self {
            account: arguments.account.clone().or(latest.map(|login| login.account.clone())).unwrap_or_default(),
            server: server.or(latest.map(|login| login.server.clone())).unwrap_or_default(),
            password: String::new(),
            choice: arguments.account.clone().zip(arguments.choice()),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, model: &mut UiModel, error: &mut Option<String>) {
        error.iter().for_each(|error| warning(ui, error));
        self.remembered(ui, model);
        // The password comes last, and has the keyboard when nothing is left to fill in.
        let first_empty = [&self.server, &self.account].iter().position(|text| text.trim().is_empty()).unwrap_or(2);
        let mut is_entered = false;
        for (index, text) in [&mut self.server, &mut self.account, &mut self.password].into_iter().enumerate() {
            ui.label(faint(FIELDS[index]));
            let edit = TextEdit::singleline(text).char_limit(FIELD_CHARS_MAX).desired_width(f32::INFINITY).margin(5.0);
            let edit = edit.password(index == 2).hint_text(["play.example.org:9000", "", ""][index]);
            let response = match index == first_empty {
                true => text_box::show(ui, FIELDS[index], edit),
                false => ui.add(edit.id(Id::unique(FIELDS[index]))),
            };
            is_entered |= text_box::is_entered(&response);
        }
        let is_complete = [&self.server, &self.account, &self.password].iter().all(|text| !text.is_empty());
        if main_button(ui, "Log in", true).clicked() || is_entered && is_complete {
            let choice = self.choice.clone().filter(|(account, _)| *account == self.account).map(|(_, choice)| choice);
            let command = self.login().map(|login| UiCommand::Login(LoginCommand::LogIn(login, choice)));
            *error = command.map(|command| model.commands.push(command)).err();
            // It is kept nowhere, and a wrong one is typed again from its start.
            self.password.clear();
        }
        ui.horizontal(|ui| {
            model
                .commands
                .extend(ui.button("Play offline").clicked().then_some(UiCommand::Login(LoginCommand::PlayOffline)));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for action in [Action::Quit, Action::Settings] {
                    model.commands.extend(ui.button(action.label()).clicked().then_some(UiCommand::Act(action)));
                }
            });
        });
        small_print(
            ui,
            "The game sends passwords unencrypted, so use one that you use nowhere else. Landfall never stores it. \
             Most servers make an account for a name that is new to them.",
        );
        if model.files.is_demo() {
            small_print(
                ui,
                "A server needs the game's own files, and this is the demo world. Choose them in the settings.",
            );
        }
    }

    fn login(&self) -> Result<Login, String> {
        let server = self.server.trim().parse::<ServerAddress>().map_err(sentence)?;
        Login::new(server, &self.account, Password::new(self.password.clone())).map_err(sentence)
    }

    fn remembered(&mut self, ui: &mut Ui, model: &mut UiModel) {
        for login in model.history.logins.iter().take(REMEMBERED_SHOWN_MAX) {
            let is_chosen = (&login.server, &login.account) == (&self.server, &self.account);
            let row = |ui: &mut Ui| {
                if ui.small_button("Forget").clicked() {
                    model.commands.push(UiCommand::Login(LoginCommand::Forget(login.clone())));
                }
                let button = Button::selectable(is_chosen, short_name(&login.account)).truncate();
                let button = button.right_text(RichText::new(short_name(&login.server)).small());
                ui.add(button.min_size([ui.available_width(), 0.0].into())).clicked()
            };
            if ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner).inner {
                (self.server, self.account, self.password) =
                    (login.server.clone(), login.account.clone(), String::new());
            }
        }
        if !model.history.logins.is_empty() {
            ui.separator();
        }
    }
}
