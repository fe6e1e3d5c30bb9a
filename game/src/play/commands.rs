//! Carries out what the player has asked for, by a key or in the interface.

use super::{captures, client::Client, notices::Notice, recovery::Recovery, session::EngineSession, status::UiCommand};
use crate::{recording::Note, settings::Action};
use landfall_host::Command;
use landfall_jobs::real_time;
use landfall_runtime::TeleportRecord;
use std::mem;

impl Client {
    pub fn execute_commands(&mut self, session: &mut EngineSession) {
        mem::take(&mut self.commands).into_iter().for_each(|command| self.execute(command, session));
    }

    fn execute(&mut self, command: UiCommand, session: &mut EngineSession) {
        match command {
            UiCommand::Act(action) if self.check_allowed(action) => self.act(action, session),
            UiCommand::Act(_) => {}
            UiCommand::Login(command) => self.execute_login(command),
            UiCommand::Portal(_) if !self.game.mode.is_offline() => {}
            UiCommand::Portal(to) => {
                self.interface.close_panel();
                self.game.driver.teleport(to);
            }
            UiCommand::Say(text) => {
                self.interface.close_panel();
                if !text.trim().is_empty() {
                    self.game.driver.send(Command::Say(text.trim().into()));
                }
            }
            UiCommand::AddBookmark(name) => {
                let Some(place) = session.status.location.standing() else { return };
                let name = if name.is_empty() { session.status.place_name() } else { name };
                self.user_files.add_bookmark(name, place, &self.writer);
            }
            UiCommand::RemoveBookmark(bookmark) => self.user_files.remove_bookmark(bookmark, &self.writer),
            UiCommand::SetRadii(radii) => {
                self.game.profile.radii = radii;
                let graphics = &mut self.user_files.settings.graphics;
                (graphics.near, graphics.far) = (Some(radii.near), Some(radii.far));
            }
            UiCommand::OpenWorld(folder) => self.open_world(folder),
        }
    }

    /// Whether `action` can be done now. If a server forbids it, the player is told.
    pub fn check_allowed(&mut self, action: Action) -> bool {
        if self.interface.is_login_shown() {
            return action.needs_no_world();
        }
        let is_forbidden = action.is_offline_only() && !self.game.mode.is_offline();
        if is_forbidden && !action.is_movement() {
            self.notices.push(Notice::info("Flying and free portals are off on a server".into()));
        }
        !is_forbidden
    }

    fn act(&mut self, action: Action, session: &mut EngineSession) {
        let (settings, standing) = (&mut self.user_files.settings, session.status.location.standing());
        match action {
            Action::Fly => self.input.toggle_flight(),
            Action::Viewpoint => settings.interface.third_person ^= true,
            Action::Performance => settings.interface.performance ^= true,
            Action::Fullscreen => {
                settings.graphics.fullscreen = !self.window.is_fullscreen();
                self.window.set_fullscreen(settings.graphics.fullscreen);
            }
            Action::ToggleRun => {
                settings.interface.always_run ^= true;
                self.notices
                    .push(Notice::info(if settings.interface.always_run { "Running" } else { "Walking" }.into()));
            }
            Action::LogIn => self.log_in_or_off(),
            Action::Use => session.targeting.use_target(),
            Action::Help | Action::GoTo | Action::Map | Action::Nearby | Action::Settings | Action::Chat => {
                self.toggle_panel(action)
            }
            Action::NextPlace => self.portal_to_next_place(session),
            Action::WayBack => {
                session.status.way_back.into_iter().for_each(|to| self.execute(UiCommand::Portal(to), session))
            }
            Action::Bookmark => self.execute(UiCommand::AddBookmark(String::new()), session),
            Action::CopyLocation => {
                self.notices.extend(standing.map(|place| match self.window.clipboard.copy(&place.to_string()) {
                    Ok(()) => Notice::info(format!("Copied {place}")),
                    Err(error) => Notice::warning(format!("{place} cannot be copied: {error}")),
                }))
            }
            Action::Screenshot => {
                let picture = session.engine.screenshot();
                self.writer.run(move || captures::save_screenshot(&picture?));
            }
            Action::SaveTrace => {
                let (trace, environment) = self.capture(session, "saved by the player", real_time());
                Note::Saved.add_to(&mut session.engine);
                let recording = session.engine.snapshot();
                self.writer.run(move || captures::save_on_request(trace, &environment, recording));
            }
            // Destroying the device exercises the same recovery as a real loss.
            Action::RestartGraphics => {
                // It is no failure, and the best adapter gets another try.
                self.recovery = Recovery::default();
                session.destroy_device();
            }
            _ => {}
        }
    }

    pub fn toggle_panel(&mut self, action: Action) {
        // The chat box needs no pointer, so looking with the mouse goes on.
        if action != Action::Chat {
            self.window.free_pointer();
            self.read_keyboard_layout();
        }
        self.interface.toggle(action);
    }

    /// Goes to the named place that is listed after the one last portalled to.
    fn portal_to_next_place(&mut self, session: &mut EngineSession) {
        let places = self.game.files.places();
        let index_of = |portal: &TeleportRecord| places.iter().rposition(|named| named.place == portal.teleport.to);
        let last = session.engine.view().portals().iter().rev().find_map(index_of);
        let Some(named) = places.iter().cycle().nth(last.map_or(0, |last| last + 1)) else {
            return self.notices.push(Notice::warning("This world has no named places; try the map".into()));
        };
        self.notices.push(Notice::info(format!("Portal to {}", named.name)));
        self.execute(UiCommand::Portal(named.place), session);
    }
}
