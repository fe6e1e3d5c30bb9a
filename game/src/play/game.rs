//! The game in one world. It outlives the engine, which is replaced whenever the graphics device is.

use crate::files::WorldFiles;
use landfall_host::Connection;
use landfall_jobs::ClockKind;
use landfall_profiles::Profile;
use landfall_runtime::Driver;
use landfall_space::Place;

/// What a new engine session starts from.
pub struct Game {
    pub files: WorldFiles,
    pub profile: Profile,
    pub workers: Option<usize>,
    /// Where the player last stood, or was going.
    pub at: Place,
    /// The host and the clock, which go on from one session to the next.
    pub driver: Driver,
}

impl Game {
    /// Starts a game in the world of `files`.
    pub fn new(files: WorldFiles, profile: Profile, workers: Option<usize>, at: Place) -> Self {
        let host = Connection::new(files.local_host(at, &files.source(&profile)));
        Self { files, profile, workers, at, driver: Driver::new(ClockKind::Real, host) }
    }
}
