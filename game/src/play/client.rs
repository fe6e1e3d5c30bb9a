//! One frame of the client: the interface, its commands, the engine.

use super::{
    captures,
    file_writer::FileWriter,
    game::{Game, Mode},
    input::{Gamepads, Input, KeyboardLayout, Movement},
    notices::{Notice, Notices},
    pacing::{HIDDEN_INTERVAL, Pacer, UNSHOWN_INTERVAL, unfocused_interval},
    recovery::Recovery,
    session::{self, EngineSession},
    session_recording::SessionRecording,
    startup::Startup,
    status::UiCommand,
    ui::{UiModel, UiState},
    user_files::UserFiles,
    window::MainWindow,
};
use crate::{
    error::Result,
    files::WorldFiles,
    report::Environment,
    settings::{Action, LastView},
    slowdowns,
};
use glam::UVec2;
use landfall_jobs::real_time;
use landfall_measure::Trace;
use landfall_render::{Device, DeviceError};
use landfall_runtime::{FrameError, Intent};
use landfall_world::Aim;
use std::{
    path::PathBuf,
    thread::JoinHandle,
    time::{Duration, Instant},
};
use winit::event_loop::ActiveEventLoop;

/// How often the player's place is saved, besides on closing. A crash loses no more of their way than this.
const VIEW_SAVE_INTERVAL: Duration = Duration::from_secs(30);

/// What follows a frame.
pub enum AfterFrame {
    Continue,
    /// The world or the host has changed.
    Restart,
    /// The graphics device has failed, and a new one is needed.
    Recover(DeviceError),
    Quit,
}

pub struct Client {
    pub window: MainWindow,
    pub input: Input,
    pub layout: KeyboardLayout,
    pub gamepads: Gamepads,
    pub interface: UiState,
    pub user_files: UserFiles,
    pub writer: FileWriter,
    pub pacer: Pacer,
    /// From keys and from the interface, for the next frame.
    pub commands: Vec<UiCommand>,
    pub recovery: Recovery,
    pub notices: Notices,
    pub game: Game,
    next_view_save: Instant,
    /// The session is of an earlier world or host.
    is_session_stale: bool,
    /// The recording of that earlier world. It has its last frames only once the session is closed.
    pub old_recording: Option<SessionRecording>,
    /// A world that is being opened, with the folder to remember if it does. The demo takes seconds to generate.
    pub opening: Option<(Option<PathBuf>, JoinHandle<Result<WorldFiles>>)>,
}

impl Client {
    pub fn open(Startup { game, user_files, notices, login }: Startup, event_loop: &ActiveEventLoop) -> Result<Self> {
        let mut interface = UiState::new(login);
        interface.show_login(!game.mode.is_offline());
        if user_files.settings.interface.help_at_start {
            interface.toggle(Action::Help);
        }
        let mut client = Self {
            writer: FileWriter::start()?,
            window: MainWindow::open(event_loop, &user_files.settings.graphics)?,
            input: Input::resuming(&game.view),
            layout: KeyboardLayout::default(),
            gamepads: Gamepads::open(),
            interface,
            user_files,
            pacer: Pacer::new(Instant::now()),
            commands: Vec::new(),
            recovery: Recovery::default(),
            notices,
            game,
            next_view_save: Instant::now() + VIEW_SAVE_INTERVAL,
            is_session_stale: false,
            old_recording: None,
            opening: None,
        };
        client.read_keyboard_layout();
        Ok(client)
    }

    /// Call it when the game has a new host. This frame then ends the session.
    pub fn host_changed(&mut self) {
        self.interface.start_again();
        self.show_login(!self.game.mode.is_offline());
        (self.input, self.is_session_stale) = (Input::resuming(&self.game.view), true);
    }

    /// Saves where an offline player is, for the next time that they play this world.
    pub fn remember_view(&mut self) {
        self.next_view_save = Instant::now() + VIEW_SAVE_INTERVAL;
        if matches!(self.game.mode, Mode::Offline { has_arrived: true }) {
            self.user_files.remember_view(&self.game.files, self.game.view, &self.writer);
        }
    }

    pub fn start_session(&mut self) -> std::result::Result<EngineSession, DeviceError> {
        self.interface.drop_map();
        let device = Device::for_window(self.window.raw().clone(), self.recovery.avoided())?;
        self.recovery.session_started(device.adapter_key());
        Ok(EngineSession::start(device, &self.window, &self.game, &self.user_files.settings))
    }

    /// Schedules the next try at a device, or else gives up with `error`.
    pub fn prepare_restart(&mut self, error: &DeviceError) -> Result<()> {
        let pause = self.recovery.failed().ok_or_else(|| error.clone())?;
        self.notices.push(Notice::warning(format!("Restarting the graphics, because {error}")));
        self.pacer.begin(Instant::now());
        self.pacer.next_in(pause);
        Ok(())
    }

    pub fn frame(&mut self, session: &mut EngineSession) -> Result<AfterFrame> {
        let start = Instant::now();
        let (interval, is_hidden) = (self.pacer.begin(start), self.window.is_hidden());
        let began = real_time();
        self.follow_server();
        self.poll_gamepads(session);
        self.notices.extend(self.writer.notices());
        if !is_hidden {
            self.show_interface(session);
        }
        let is_asked =
            |action| self.commands.iter().any(|command| matches!(*command, UiCommand::Act(it) if it == action));
        let (is_quitting, attack) = (is_asked(Action::Quit), is_asked(Action::Attack));
        self.execute_commands(session);
        if is_quitting {
            return Ok(AfterFrame::Quit);
        }
        self.take_opened_world();
        if std::mem::take(&mut self.is_session_stale) {
            return Ok(AfterFrame::Restart);
        }

        let settings = &mut self.user_files.settings;
        settings.interface.help_at_start &= self.interface.open_panel() == Some(Action::Help);
        session.egui.context().set_zoom_factor(settings.interface.scale as f32);
        let size = if is_hidden { UVec2::ZERO } else { self.window.size() };
        let mut engine_settings = session::engine_settings(settings, size, self.game.profile.radii);
        if self.interface.is_login_shown() {
            engine_settings.volume = 0.0;
        }
        let mut controls = self.input.take_controls(interval, self.game.view.pitch as f32, &settings.interface);
        // A new engine's player looks level, and can be turned only once the world has been revealed.
        let is_arriving = !session.has_arrived && session.status.location.standing().is_some();
        if is_arriving {
            (controls.pitch, session.has_arrived) = (Aim::To(self.game.view.pitch as f32), true);
        }
        let intent = Intent { controls, attack, ..Intent::default() };
        let cap = settings.graphics.frame_cap.map_or(Duration::ZERO, |cap| Duration::from_secs(1) / cap);

        let is_shown = match session.frame(&mut self.game.driver, intent, engine_settings, began, interval) {
            Ok(is_shown) => is_shown,
            Err(FrameError::Device(error)) => return Ok(AfterFrame::Recover(error)),
            Err(error) => return Err(error.into()),
        };
        if session.engine.view().stats().frames == 1 {
            slowdowns::check(&self.game.slow, session.engine.view())?;
        }
        self.follow_player(session);
        if is_shown && session.status.location.standing().is_some() {
            self.recovery.world_shown();
        }
        if is_shown && let Some(length) = session.mark_hitch(began) {
            let (trace, environment) = self.capture(session, &format!("hitch of {} ms", length.as_millis()), began);
            let recording = session.engine.snapshot();
            self.writer.run(move || captures::save_hitch(length, trace, &environment, recording));
        }
        self.user_files.save_if_due(&self.writer);
        self.pacer.next_in(match (is_hidden, self.window.is_focused, is_shown) {
            (true, _, _) => HIDDEN_INTERVAL,
            (false, false, _) => unfocused_interval(start.elapsed()).max(cap),
            (false, true, false) => UNSHOWN_INTERVAL.max(cap),
            (false, true, true) => cap,
        });
        Ok(AfterFrame::Continue)
    }

    /// Keeps what depends on where the frame has left the player.
    fn follow_player(&mut self, session: &mut EngineSession) {
        let (game, status) = (&mut self.game, &mut session.status);
        let standing = status.location.standing();
        status.floor_plan =
            standing.and_then(|here| game.floor_planner.plan_at(here, game.files.dats(), game.files.places()));
        self.input.is_autorunning &= standing.is_some();
        if let Some(place) = standing {
            let pitch =
                if session.has_arrived { session.engine.view().player().pitch().into() } else { game.view.pitch };
            game.view = LastView { place, pitch, flying: self.input.movement == Movement::Flying };
            if let Mode::Offline { has_arrived } = &mut game.mode {
                *has_arrived = true;
            }
        }
        if Instant::now() >= self.next_view_save {
            self.remember_view();
        }
    }

    /// Waits for every file to be written, and saves what has changed.
    pub fn finish_writing(&mut self) -> Result<()> {
        self.remember_view();
        self.writer.finish();
        Ok(self.user_files.save_on_closing()?)
    }

    /// The last seconds, with `reason` and the player's place marked `at` a moment.
    pub fn capture(&self, session: &mut EngineSession, reason: &str, at: Duration) -> (Trace, Environment) {
        session.monitor.flight.mark(format!("{reason} at {}", session.status.location.place()), at);
        let environment = Environment::new(&self.game.files, session.engine.view(), self.window.size().into());
        (session.monitor.flight.trace(), environment)
    }

    fn show_interface(&mut self, session: &mut EngineSession) {
        let UserFiles { settings, bookmarks, history, .. } = &mut self.user_files;
        let was_fullscreen = settings.graphics.fullscreen;
        if settings.interface.performance {
            session.monitor.observe(session.engine.view().streaming());
        }
        let engine = session.engine.view();
        let names = if settings.interface.names && engine.is_tunnel_gone() { session.names() } else { Vec::new() };
        let mut model = UiModel {
            status: &session.status,
            names: &names,
            monitor: &session.monitor,
            files: &self.game.files,
            connection: self.game.driver.connection(),
            input: &self.input,
            layout: &self.layout,
            gamepads: &self.gamepads,
            pointer: self.window.pointer(),
            mode: &self.game.mode,
            history,
            bookmarks,
            search: &|query, count| session::search(engine, query, count),
            settings,
            notices: &mut self.notices,
            commands: &mut self.commands,
        };
        self.interface.drop_stale_focus(session.egui.context());
        let has_text_box = self.interface.has_text_box(self.game.mode.server().map(|server| &server.status.phase));
        let show = |context: &egui::Context| self.interface.show(context, &mut model);
        if let Some(text) = session.egui.run(self.window.raw(), has_text_box, show) {
            self.window.clipboard.copy(&text).ok();
        }
        if self.user_files.settings.graphics.fullscreen != was_fullscreen {
            self.window.set_fullscreen(!was_fullscreen);
        }
    }
}
