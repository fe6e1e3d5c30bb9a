//! One frame of the client: the interface, its commands, the engine.

use super::{
    captures,
    file_writer::FileWriter,
    game::Game,
    input::Input,
    notices::{Notice, Notices},
    pacing::{HIDDEN_INTERVAL, Pacer, UNSHOWN_INTERVAL},
    recovery::Recovery,
    session::{self, EngineSession},
    startup::Startup,
    status::{UiCommand, place_label},
    ui::{UiModel, UiState},
    user_files::UserFiles,
    window::MainWindow,
};
use crate::{cli::WorldArguments, error::Result, files::WorldFiles, report::Environment, settings::Action};
use glam::UVec2;
use landfall_jobs::real_time;
use landfall_measure::Trace;
use landfall_render::{Device, DeviceError};
use landfall_runtime::{FrameError, Intent, TeleportRecord};
use std::{
    mem,
    path::PathBuf,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use winit::event_loop::ActiveEventLoop;

/// What follows a frame.
pub enum AfterFrame {
    Continue,
    /// Another world has been opened.
    Restart,
    /// The graphics device has failed, and a new one is needed.
    Recover(DeviceError),
    Quit,
}

pub struct Client {
    pub window: MainWindow,
    pub input: Input,
    pub interface: UiState,
    pub user_files: UserFiles,
    pub writer: FileWriter,
    pub pacer: Pacer,
    /// From keys and from the interface, for the next frame.
    pub commands: Vec<UiCommand>,
    recovery: Recovery,
    notices: Notices,
    game: Game,
    /// A world that is being opened, with the folder to remember if it does. The demo takes seconds to generate.
    opening: Option<(Option<PathBuf>, JoinHandle<Result<WorldFiles>>)>,
}

impl Client {
    pub fn open(Startup { game, user_files, notices }: Startup, event_loop: &ActiveEventLoop) -> Result<Self> {
        let mut interface = UiState::default();
        if user_files.settings.interface.help_at_start {
            interface.toggle(Action::Help);
        }
        Ok(Self {
            writer: FileWriter::start()?,
            window: MainWindow::open(event_loop, &user_files.settings.graphics)?,
            input: Input::default(),
            interface,
            user_files,
            pacer: Pacer::new(Instant::now()),
            commands: Vec::new(),
            recovery: Recovery::default(),
            notices,
            game,
            opening: None,
        })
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
        let (interval, is_hidden) = (self.pacer.begin(Instant::now()), self.window.is_hidden());
        let began = real_time();
        let was_fullscreen = self.user_files.settings.graphics.fullscreen;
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
        if self.take_opened_world() {
            return Ok(AfterFrame::Restart);
        }

        let settings = &mut self.user_files.settings;
        settings.interface.help_at_start &= self.interface.open_panel() == Some(Action::Help);
        if settings.graphics.fullscreen != was_fullscreen {
            self.window.set_fullscreen(settings.graphics.fullscreen);
        }
        session.egui.context().set_zoom_factor(settings.interface.scale as f32);
        let size = if is_hidden { UVec2::ZERO } else { self.window.size() };
        let engine_settings = session::engine_settings(settings, size, self.game.profile.radii);
        let controls = self.input.take_controls(interval, session.engine.view().player().pitch(), &settings.interface);
        let intent = Intent { controls, attack, ..Intent::default() };
        let cap = settings.graphics.frame_cap.map_or(Duration::ZERO, |cap| Duration::from_secs(1) / cap);

        let is_shown = match session.frame(&mut self.game.driver, intent, engine_settings, began, interval) {
            Ok(is_shown) => is_shown,
            Err(FrameError::Device(error)) => return Ok(AfterFrame::Recover(error)),
            Err(error) => return Err(error.into()),
        };
        self.game.at = session.status.location.place();
        if is_shown && session.status.location.standing().is_some() {
            self.recovery.world_shown();
        }
        if is_shown && let Some(length) = session.hitch(began) {
            let (trace, environment) = self.capture(session, &format!("hitch of {} ms", length.as_millis()), began);
            self.writer.run(move || captures::save_hitch(length, trace, &environment));
        }
        self.user_files.save_if_due(&self.writer);
        self.pacer.next_in(match (is_hidden, is_shown) {
            (true, _) => HIDDEN_INTERVAL,
            (false, false) => UNSHOWN_INTERVAL.max(cap),
            (false, true) => cap,
        });
        Ok(AfterFrame::Continue)
    }

    /// Waits for every file to be written, and saves what has changed.
    pub fn finish_writing(&mut self) -> Result<()> {
        self.writer.finish();
        Ok(self.user_files.save_on_closing()?)
    }

    /// The last seconds, with `reason` and the player's place marked `at` a moment.
    fn capture(&self, session: &mut EngineSession, reason: &str, at: Duration) -> (Trace, Environment) {
        session.recorder.flight.mark(format!("{reason} at {}", session.status.location.place()), at);
        let environment = Environment::new(&self.game.files, session.engine.view(), self.window.size().into());
        (session.recorder.flight.trace(), environment)
    }

    fn show_interface(&mut self, session: &mut EngineSession) {
        let UserFiles { settings, bookmarks, .. } = &mut self.user_files;
        if settings.interface.performance {
            session.recorder.observe(session.engine.view().streaming());
        }
        let engine = session.engine.view();
        let mut model = UiModel {
            status: &session.status,
            recorder: &session.recorder,
            files: &self.game.files,
            movement: self.input.movement,
            pointer: self.window.pointer(),
            bookmarks,
            search: &|query, count| session::search(engine, query, count),
            settings,
            notices: &mut self.notices,
            commands: &mut self.commands,
        };
        let has_text_box = self.interface.has_text_box();
        let show = |context: &egui::Context| self.interface.show(context, &mut model);
        if let Some(text) = session.egui.run(self.window.raw(), has_text_box, show) {
            self.window.copy(&text).ok();
        }
    }

    pub fn execute_commands(&mut self, session: &mut EngineSession) {
        mem::take(&mut self.commands).into_iter().for_each(|command| self.execute(command, session));
    }

    fn execute(&mut self, command: UiCommand, session: &mut EngineSession) {
        match command {
            UiCommand::Act(action) => self.act(action, session),
            UiCommand::Portal(to) => {
                self.interface.close_panel();
                self.game.driver.teleport(to);
            }
            UiCommand::AddBookmark(name) => {
                let Some(place) = session.status.location.standing() else { return };
                let name = if name.is_empty() { place_label(&place) } else { name };
                self.user_files.add_bookmark(name, place, &self.writer);
            }
            UiCommand::RemoveBookmark(bookmark) => self.user_files.remove_bookmark(bookmark, &self.writer),
            UiCommand::SetRadii(radii) => {
                self.game.profile.radii = radii;
                let graphics = &mut self.user_files.settings.graphics;
                (graphics.near, graphics.far) = (Some(radii.near), Some(radii.far));
            }
            UiCommand::OpenWorld(folder) if self.opening.is_none() => {
                let cache = Some(self.game.files.cache_folder().to_owned());
                let arguments = WorldArguments { dats: folder.clone(), demo: false, cache };
                match thread::Builder::new().spawn(move || WorldFiles::open_installed(&arguments, None)) {
                    Ok(thread) => self.opening = Some((folder, thread)),
                    Err(error) => {
                        self.notices.push(Notice::warning(format!("cannot start a thread to open the world: {error}")))
                    }
                }
            }
            UiCommand::OpenWorld(_) => {}
        }
    }

    fn act(&mut self, action: Action, session: &mut EngineSession) {
        let (settings, standing) = (&mut self.user_files.settings, session.status.location.standing());
        match action {
            Action::Fly => self.input.toggle_flight(),
            Action::Viewpoint => settings.interface.third_person ^= true,
            Action::Performance => settings.interface.performance ^= true,
            Action::Fullscreen => settings.graphics.fullscreen ^= true,
            Action::Help | Action::GoTo | Action::Map | Action::Nearby | Action::Settings => {
                self.interface.toggle(action)
            }
            Action::NextPlace => self.portal_to_next_place(session),
            Action::WayBack => {
                session.status.way_back.into_iter().for_each(|to| self.execute(UiCommand::Portal(to), session))
            }
            Action::Bookmark => self.execute(UiCommand::AddBookmark(String::new()), session),
            Action::CopyLocation => {
                self.notices.extend(standing.map(|place| match self.window.copy(&place.to_string()) {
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
                self.writer.run(move || captures::save_trace(trace, &environment));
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

    /// Switches to the world that was being opened, if it is ready, and says whether it did. If it cannot be opened, the
    /// present world and the saved folder stay as they are.
    fn take_opened_world(&mut self) -> bool {
        let Some((folder, thread)) = self.opening.take_if(|(_, thread)| thread.is_finished()) else { return false };
        match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(files) => {
                match folder.map(|_| files.dats().folder()) {
                    Some(folder) if folder.to_str().is_none() => {
                        self.notices
                            .push(Notice::warning("This folder's name is not UTF-8, so it is not saved".into()));
                    }
                    folder => self.user_files.settings.world.game_folder = folder.map(PathBuf::from),
                }
                self.interface.close_panel();
                let at = files.data().login();
                self.game = Game::new(files, self.game.profile, self.game.workers, at);
                true
            }
            Err(error) => {
                self.notices.push(Notice::warning(error.to_string()));
                false
            }
        }
    }
}
