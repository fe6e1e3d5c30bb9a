//! The game in one world. It outlives the engine, which is replaced whenever the graphics device is.

use super::{floor_planner::FloorPlanner, session_recording::SessionRecording};
use crate::{cli::Slowdown, connect, files::WorldFiles, settings::LastView};
use landfall_host::{
    CharacterChoice, Command, Connection, Host, HostEvent, Login, ServerAddress, ServerControl, ServerStatus,
};
use landfall_jobs::ClockKind;
use landfall_profiles::Profile;
use landfall_runtime::Driver;
use std::time::Duration;

/// What a new engine session starts from. A change of host needs a new session.
pub struct Game {
    pub files: WorldFiles,
    pub profile: Profile,
    pub workers: Option<usize>,
    pub slow: Vec<Slowdown>,
    /// Where the player last stood, and how they looked at the world. At first, where they are to begin.
    pub view: LastView,
    pub floor_planner: FloorPlanner,
    pub mode: Mode,
    /// The host and the clock, which go on from one session to the next.
    pub driver: Driver,
    pub recording: Option<SessionRecording>,
}

/// Who the host is.
pub enum Mode {
    /// There is none until the player has filled in the login screen.
    AwaitingLogin,
    Offline {
        /// Until then the view is not worth saving: its place may not exist.
        has_arrived: bool,
    },
    Online(Box<Server>),
}

pub struct Server {
    pub address: ServerAddress,
    pub account: String,
    pub control: ServerControl,
    /// As it was at the start of this frame.
    pub status: ServerStatus,
}

impl Mode {
    pub fn is_offline(&self) -> bool {
        matches!(self, Self::Offline { .. })
    }

    pub fn server(&self) -> Option<&Server> {
        if let Self::Online(server) = self { Some(server) } else { None }
    }
}

struct NoHost;

impl Host for NoHost {
    fn update(&mut self, _: Duration, _: &[Command], _: &mut Vec<HostEvent>) {}
}

impl Game {
    /// A game in the world of `files`, with no host yet.
    pub fn new(
        files: WorldFiles,
        profile: Profile,
        workers: Option<usize>,
        slow: Vec<Slowdown>,
        recording: Option<SessionRecording>,
    ) -> Self {
        let (view, driver) =
            (LastView::at(files.data().login()), Driver::new(ClockKind::Real, Connection::new(NoHost)));
        Self {
            files,
            profile,
            workers,
            slow,
            view,
            floor_planner: FloorPlanner::default(),
            mode: Mode::AwaitingLogin,
            driver,
            recording,
        }
    }

    pub fn play_offline(&mut self, view: LastView) {
        let host = Connection::new(self.files.local_host(view.place, &self.files.source(&self.profile)));
        (self.driver, self.view) = (Driver::new(ClockKind::Real, host), view);
        self.mode = Mode::Offline { has_arrived: false };
    }

    /// With a `choice`, that character enters the world without the list being shown.
    pub fn log_in(&mut self, login: &Login, choice: Option<CharacterChoice>) {
        let (host, control) = connect::start(login, choice, &self.files, self.files.source(&self.profile));
        (self.driver, self.view) = (Driver::new(ClockKind::Real, host), LastView::at(self.view.place));
        let (address, account) = (login.server.clone(), login.account.clone());
        self.mode = Mode::Online(Box::new(Server { address, account, control, status: ServerStatus::default() }));
    }
}
