//! Takes the client from the login screen to a server's world, and back.

use super::{
    client::Client,
    game::{Mode, Server},
    notices::Notice,
    status::LoginCommand,
    text::sentence,
};
use crate::settings::{HistoryChange, RememberedLogin};
use landfall_host::Phase;
use std::{mem, time::SystemTime};

impl Client {
    /// Takes the connection's present state, and acts on what has changed. Call it every frame.
    pub fn follow_server(&mut self) {
        let Mode::Online(server) = &mut self.game.mode else { return };
        let before = mem::replace(&mut server.status, server.control.status());
        let Server { address, account, status, .. } = &**server;
        if let Some(refusal) = status.refusal.as_ref().filter(|_| status.refusal != before.refusal) {
            log::warn!("{refusal}");
        }
        if status.phase == Phase::Choosing && (before.phase != status.phase || before.characters != status.characters) {
            log::info!("Characters of {account}: {}", status.characters.len());
        }
        if status.phase == before.phase {
            return;
        }
        let is_pending = |phase: &Phase| matches!(phase, Phase::Connecting | Phase::CheckingFiles);
        if is_pending(&before.phase) && !is_pending(&status.phase) && !status.phase.is_over() {
            let used = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let login = RememberedLogin { server: address.to_string(), account: account.clone(), used };
            self.user_files.change_history(HistoryChange::LoggedIn(login), &self.writer);
            self.interface.login.logged_in();
        }
        match &status.phase {
            Phase::InWorld => {
                log::info!("{} is in the world of {}.", status.character.as_deref().unwrap_or(""), status.server_name)
            }
            Phase::Failed(failure) => {
                log::warn!("{failure}");
                self.interface.login.error = Some(sentence(failure));
            }
            _ => {}
        }
        let is_playing = matches!(status.phase, Phase::InWorld | Phase::LoggingOff);
        self.show_login(!is_playing);
    }

    /// Offline it opens or closes the login screen. In a server's world it logs the character off.
    pub fn log_in_or_off(&mut self) {
        match &self.game.mode {
            Mode::Offline { .. } => self.show_login(!self.interface.is_login_shown()),
            Mode::Online(server) if server.status.phase == Phase::InWorld => {
                self.interface.close_panel();
                self.notices.push(Notice::info("Logging off".into()));
                server.control.log_off();
            }
            Mode::Online(_) | Mode::AwaitingLogin => {}
        }
    }

    pub fn execute_login(&mut self, command: LoginCommand) {
        match (command, self.game.mode.server()) {
            (LoginCommand::LogIn(login, choice), _) => {
                self.remember_view();
                self.game.log_in(&login, choice);
                self.host_changed();
            }
            (LoginCommand::PlayOffline, _) if self.game.mode.is_offline() => self.show_login(false),
            (LoginCommand::PlayOffline, _) => {
                self.game.play_offline(self.user_files.first_view(&self.game.files));
                self.host_changed();
            }
            (LoginCommand::Forget(login), _) => {
                self.user_files.change_history(HistoryChange::Forget(login), &self.writer)
            }
            (LoginCommand::Enter(character), Some(server)) => server.control.enter(character),
            (LoginCommand::Create(name, sex), Some(server)) => server.control.create(&name, sex),
            (LoginCommand::Disconnect, Some(server)) => {
                server.control.disconnect();
                self.game.mode = Mode::AwaitingLogin;
            }
            (LoginCommand::Enter(_) | LoginCommand::Create(..) | LoginCommand::Disconnect, None) => {}
        }
    }

    pub fn show_login(&mut self, is_shown: bool) {
        if is_shown {
            self.window.free_pointer();
            self.input.stop();
        }
        self.interface.show_login(is_shown);
    }
}
