//! What the client settles before it opens a window: the settings, the world and the place.

use super::{
    memory::Memory,
    notices::{Notice, Notices},
};
use crate::{
    cli::{EngineArguments, PlayArguments},
    error::Result,
    files::{self, Files},
    settings::Store,
};
use landfall_dat::Dats;
use landfall_profiles::Profile;
use landfall_space::Place;

/// All that can be found wanting before a window is opened.
pub struct Launch {
    pub visit: Visit,
    pub memory: Memory,
    pub notices: Notices,
}

/// What the next session starts from.
pub struct Visit {
    pub files: Files,
    pub profile: Profile,
    pub workers: Option<usize>,
    pub at: Place,
}

impl Launch {
    pub fn prepare(arguments: &PlayArguments) -> Result<Self> {
        let mut notices = Notices::default();
        let memory = Memory::load(Store::of_user(), &mut notices);
        let mut profile = arguments.engine.profile()?;
        if let EngineArguments { quality: None, profile: None, near, far, .. } = arguments.engine {
            profile.radii = memory.settings.graphics.radii()?.with(near, far)?;
        }
        let saved = memory.settings.world.game_folder.as_deref();
        let files = match Files::open_installed(&arguments.world, saved) {
            // Without a window the player could not reach the setting that names another folder.
            Err(error) if !files::is_named(&arguments.world) => {
                notices.push(Notice::warning(format!("{error} Until then, this is the demo world.")));
                Files::open(&arguments.world)?
            }
            opened => opened?,
        };
        if let Some(saved) = saved.filter(|saved| !files::is_named(&arguments.world) && !Dats::exist_at(saved)) {
            notices.push(Notice::info(format!("The game is no longer in {}, so this is {files}.", saved.display())));
        }
        let at = arguments.at.as_ref().map_or(Ok(files.atlas().login()), |text| files.place(text))?;
        let workers = arguments.engine.workers.map(usize::from);
        Ok(Self { visit: Visit { files, profile, workers, at }, memory, notices })
    }
}
