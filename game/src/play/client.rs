//! One frame of the client: the interface, its commands, the engine.

use super::{
    captures,
    desktop::Desktop,
    errands::Errands,
    input::Input,
    launch::{Launch, Visit},
    memory::Memory,
    notices::{Notice, Notices},
    pacing::{HIDDEN_INTERVAL, Pacer, UNSHOWN_INTERVAL},
    session::{self, Session},
    status::{Command, whereabouts_text},
    ui::{Interface, Screen},
};
use crate::{cli::WorldArguments, error::Result, files::Files, settings::Action};
use glam::UVec2;
use landfall_jobs::real_time;
use landfall_render::DeviceError;
use landfall_runtime::{FrameError, Intent, Portal};
use std::{
    mem,
    path::PathBuf,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use winit::event_loop::ActiveEventLoop;

/// What follows a frame.
pub enum Next {
    Frame,
    /// Another world has been opened.
    Restart,
    Recover(DeviceError),
    Quit,
}

pub struct Client {
    pub desktop: Desktop,
    pub input: Input,
    pub interface: Interface,
    pub memory: Memory,
    pub errands: Errands,
    pub pacer: Pacer,
    /// From keys and from the interface, for the next frame.
    pub commands: Vec<Command>,
    /// The player asked for the loss that is coming.
    pub has_dropped_device: bool,
    notices: Notices,
    visit: Visit,
    /// A world that is being opened, with the folder to remember if it does. The demo takes seconds to generate.
    opening: Option<(Option<PathBuf>, JoinHandle<Result<Files>>)>,
}

impl Client {
    pub fn open(Launch { visit, memory, notices }: Launch, event_loop: &ActiveEventLoop) -> Result<Self> {
        let mut interface = Interface::default();
        if memory.settings.interface.help_at_start {
            interface.toggle(Action::Help);
        }
        Ok(Self {
            desktop: Desktop::open(event_loop, &memory.settings.graphics)?,
            input: Input::default(),
            interface,
            memory,
            errands: Errands::start(),
            pacer: Pacer::new(Instant::now()),
            commands: Vec::new(),
            has_dropped_device: false,
            notices,
            visit,
            opening: None,
        })
    }

    pub fn start_session(&mut self) -> std::result::Result<Session, DeviceError> {
        self.interface.forget_map();
        Session::start(&self.desktop, &self.visit, &self.memory.settings)
    }

    pub fn pause_for_device(&mut self, error: &DeviceError, pause: Duration) {
        self.notices.push(Notice::warning(format!("Restarting the graphics, because {error}")));
        self.pacer.begin(Instant::now());
        self.pacer.next_in(pause);
    }

    pub fn frame(&mut self, session: &mut Session) -> Result<Next> {
        let (interval, is_hidden) = (self.pacer.begin(Instant::now()), self.desktop.is_hidden());
        let began = real_time();
        let was_fullscreen = self.memory.settings.graphics.fullscreen;
        self.notices.extend(self.errands.notices());
        if !is_hidden {
            self.show_interface(session);
        }
        let mut intent = Intent::default();
        for command in mem::take(&mut self.commands) {
            match command {
                Command::Act(Action::Quit) => return Ok(Next::Quit),
                Command::Act(Action::Attack) => intent.attack = true,
                command => self.execute(command, session),
            }
        }
        if self.take_opened_world() {
            return Ok(Next::Restart);
        }

        let settings = &mut self.memory.settings;
        settings.interface.help_at_start &= self.interface.open_panel() == Some(Action::Help);
        if settings.graphics.fullscreen != was_fullscreen {
            self.desktop.set_fullscreen(settings.graphics.fullscreen);
        }
        session.bridge.context().set_zoom_factor(settings.interface.scale as f32);
        let size = if is_hidden { UVec2::ZERO } else { self.desktop.size() };
        let engine_settings = session::engine_settings(settings, size, self.visit.profile.radii);
        intent.controls =
            self.input.take_controls(interval, session.engine.view().player().pitch(), &settings.interface);
        let cap = settings.graphics.frame_cap.map_or(Duration::ZERO, |cap| Duration::from_secs(1) / cap);

        let is_shown = match session.frame(&mut self.visit.driver, intent, engine_settings, began, interval) {
            Ok(is_shown) => is_shown,
            Err(FrameError::Device(error)) => return Ok(Next::Recover(error)),
            Err(error) => return Err(error.into()),
        };
        self.visit.at = session.status.whereabouts.place();
        if is_shown && let Some(length) = session.hitch(began) {
            let events = session.recorder.trace();
            self.errands.run(move || captures::save_hitch(length, events));
        }
        self.memory.save_if_due(&self.errands);
        self.pacer.next_in(match (is_hidden, is_shown) {
            (true, _) => HIDDEN_INTERVAL,
            (false, false) => UNSHOWN_INTERVAL.max(cap),
            (false, true) => cap,
        });
        Ok(Next::Frame)
    }

    fn show_interface(&mut self, session: &mut Session) {
        let Memory { settings, bookmarks, .. } = &mut self.memory;
        if settings.interface.performance {
            session.recorder.observe(session.engine.view().streaming());
        }
        let engine = session.engine.view();
        let mut screen = Screen {
            status: &session.status,
            recorder: &session.recorder,
            files: &self.visit.files,
            travel: self.input.travel,
            pointer: self.desktop.pointer(),
            bookmarks,
            search: &|query, count| session::search(engine, query, count),
            settings,
            notices: &mut self.notices,
            commands: &mut self.commands,
        };
        let show = |context: &egui::Context| self.interface.show(context, &mut screen);
        if let Some(text) = session.bridge.run(self.desktop.window(), engine.device(), show) {
            self.desktop.copy(&text).ok();
        }
    }

    fn execute(&mut self, command: Command, session: &mut Session) {
        match command {
            Command::Act(action) => self.act(action, session),
            Command::Portal(to) => {
                self.interface.close_panel();
                self.visit.driver.teleport(to);
            }
            Command::AddBookmark(name) => {
                let Some(place) = session.status.whereabouts.standing() else { return };
                let name = if name.is_empty() { whereabouts_text(&place) } else { name };
                let name = self.memory.bookmarks.add(&name, place);
                self.notices.push(Notice::info(format!("Bookmarked as {name}")));
            }
            Command::RemoveBookmark(name) => self.memory.bookmarks.remove(&name),
            Command::SetRadii(radii) => {
                self.visit.profile.radii = radii;
                let graphics = &mut self.memory.settings.graphics;
                (graphics.near, graphics.far) = (Some(radii.near), Some(radii.far));
            }
            Command::OpenWorld(folder) if self.opening.is_none() => {
                let cache = Some(self.visit.files.cache_folder().to_owned());
                let arguments = WorldArguments { dats: folder.clone(), demo: false, cache };
                self.opening = Some((folder, thread::spawn(move || Files::open_installed(&arguments, None))));
            }
            Command::OpenWorld(_) => {}
        }
    }

    fn act(&mut self, action: Action, session: &mut Session) {
        let (settings, standing) = (&mut self.memory.settings, session.status.whereabouts.standing());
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
                session.status.way_back.into_iter().for_each(|to| self.execute(Command::Portal(to), session))
            }
            Action::Bookmark => self.execute(Command::AddBookmark(String::new()), session),
            Action::CopyLocation => {
                self.notices.extend(standing.map(|place| match self.desktop.copy(&place.to_string()) {
                    Ok(()) => Notice::info(format!("Copied {place}")),
                    Err(error) => Notice::warning(format!("{place} cannot be copied: {error}")),
                }))
            }
            Action::Screenshot => {
                let picture = session.engine.screenshot();
                self.errands.run(move || captures::save_screenshot(&picture?));
            }
            Action::SaveTrace => {
                let events = session.recorder.trace();
                self.errands.run(move || captures::save_trace(events));
            }
            // The way back from this is the one that a real loss takes.
            Action::RestartGraphics => {
                self.has_dropped_device = true;
                session.engine.view().device().raw().destroy();
            }
            _ => {}
        }
    }

    /// The one after the named place that was last portalled to.
    fn portal_to_next_place(&mut self, session: &mut Session) {
        let places = self.visit.files.places();
        let index_of = |portal: &Portal| places.iter().rposition(|named| named.place == portal.teleport.to);
        let last = session.engine.view().portals().iter().rev().find_map(index_of);
        let Some(named) = places.iter().cycle().nth(last.map_or(0, |last| last + 1)) else {
            return self.notices.push(Notice::warning("This world has no named places; try the map".into()));
        };
        self.notices.push(Notice::info(format!("Portal to {}", named.name)));
        self.execute(Command::Portal(named.place), session);
    }

    /// A world that does not open leaves the present one, and the saved folder, as they are.
    fn take_opened_world(&mut self) -> bool {
        let Some((folder, thread)) = self.opening.take_if(|(_, thread)| thread.is_finished()) else { return false };
        match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(files) => {
                match folder.map(|_| files.dats().folder()) {
                    Some(folder) if folder.to_str().is_none() => {
                        self.notices
                            .push(Notice::warning("This folder's name is not UTF-8, so it is not saved".into()));
                    }
                    folder => self.memory.settings.world.game_folder = folder.map(PathBuf::from),
                }
                self.interface.close_panel();
                let at = files.data().login();
                self.visit = Visit::new(files, self.visit.profile, self.visit.workers, at);
                true
            }
            Err(error) => {
                self.notices.push(Notice::warning(error.to_string()));
                false
            }
        }
    }
}
