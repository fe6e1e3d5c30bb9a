//! What the client settles before it opens a window: the settings, the world and the place.

use super::{
    memory::Memory,
    notices::{Notice, Notices},
};
use crate::{
    cli::{EngineArguments, PlayArguments},
    error::Result,
    files::Files,
    settings::Store,
};
use landfall_host::{Connection, LocalHost};
use landfall_jobs::ClockKind;
use landfall_profiles::Profile;
use landfall_runtime::Driver;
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
    /// The host and the clock, which go on from one session to the next.
    pub driver: Driver,
}

impl Visit {
    /// Starts a game in the world of `files`.
    pub fn new(files: Files, profile: Profile, workers: Option<usize>, at: Place) -> Self {
        let host = Connection::new(LocalHost::new(files.data().population(), at));
        Self { files, profile, workers, at, driver: Driver::new(ClockKind::Real, host) }
    }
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
        let (files, passed_over) = Files::open_to_play(&arguments.world, saved)?;
        notices.extend(passed_over.map(Notice::warning));
        let at = arguments.at.as_ref().map_or(Ok(files.data().login()), |text| files.place(text))?;
        let workers = arguments.engine.workers.map(usize::from);
        Ok(Self { visit: Visit::new(files, profile, workers, at), memory, notices })
    }
}
