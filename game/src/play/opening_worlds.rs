//! Opens other game files while the player goes on playing, and then switches to them.

use super::{client::Client, game::Game, notices::Notice, session_recording::SessionRecording};
use crate::{cli::WorldArguments, files::WorldFiles};
use std::{path::PathBuf, thread};

impl Client {
    /// Begins to open the world in `folder`, unless one is being opened already.
    pub fn open_world(&mut self, folder: Option<PathBuf>) {
        if self.game.mode.server().is_some_and(|it| !it.status.phase.is_over()) {
            return self.notices.push(Notice::warning("Disconnect from the server before you open other files".into()));
        }
        if self.opening.is_some() {
            return;
        }
        let cache = Some(self.game.files.cache_folder().to_owned());
        let arguments = WorldArguments { dats: folder.clone(), demo: false, cache };
        match thread::Builder::new().spawn(move || WorldFiles::open_installed(&arguments, None)) {
            Ok(thread) => self.opening = Some((folder, thread)),
            Err(error) => {
                self.notices.push(Notice::warning(format!("cannot start a thread to open the world: {error}")))
            }
        }
    }

    /// Switches to the world that was being opened, if it is ready. If it cannot be opened, the present world and the
    /// saved folder stay as they are.
    pub fn take_opened_world(&mut self) {
        let Some((folder, thread)) = self.opening.take_if(|(_, thread)| thread.is_finished()) else { return };
        match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(files) => {
                match folder.map(|_| files.dats().folder()) {
                    Some(folder) if folder.to_str().is_none() => {
                        self.notices
                            .push(Notice::warning("This folder's name is not UTF-8, so it is not saved".into()));
                    }
                    folder => self.user_files.settings.world.game_folder = folder.map(PathBuf::from),
                }
                self.remember_view();
                self.old_recording = self.game.recording.take();
                let recording = SessionRecording::start(&files);
                self.game = Game::new(files, self.game.profile, self.game.workers, self.game.slow.clone(), recording);
                if !self.interface.is_login_shown() {
                    self.game.play_offline(self.user_files.first_view(&self.game.files));
                }
                self.host_changed();
            }
            Err(error) => self.notices.push(Notice::warning(error.to_string())),
        }
    }
}
