//! What the client loads before it opens a window: the settings, the world and the place.

use super::{
    game::Game,
    notices::{Notice, Notices},
    user_files::UserFiles,
};
use crate::{
    cli::{EngineArguments, PlayArguments},
    error::Result,
    files::WorldFiles,
    folders,
};

/// It is prepared first, so that bad input is refused before a window appears.
pub struct Startup {
    pub game: Game,
    pub user_files: UserFiles,
    pub notices: Notices,
}

impl Startup {
    pub fn prepare(arguments: &PlayArguments) -> Result<Self> {
        let mut notices = Notices::default();
        let user_files = UserFiles::load(&folders::settings(), &mut notices);
        let mut profile = arguments.engine.profile()?;
        if let EngineArguments { quality: None, profile: None, near, far, .. } = arguments.engine {
            profile.radii = user_files.settings.graphics.radii()?.with(near, far)?;
        }
        let saved = user_files.settings.world.game_folder.as_deref();
        let (files, passed_over) = WorldFiles::open_to_play(&arguments.world, saved)?;
        notices.extend(passed_over.map(Notice::warning));
        let at = arguments.at.as_ref().map_or(Ok(files.data().login()), |text| files.place(text))?;
        let workers = arguments.engine.workers.map(usize::from);
        Ok(Self { game: Game::new(files, profile, workers, at), user_files, notices })
    }
}
