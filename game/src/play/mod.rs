//! The client's window.
//!
//! ```text
//! winit -> App -> Client --- controls, commands ---> EngineSession -> Engine
//!                   |                                     |
//!                   +-- UiState <------ GameStatus -------+
//! ```
//!
//! An [`EngineSession`] holds everything that depends on the graphics device or on the world. When either changes, the
//! session is replaced and the world loads again while the portal tunnel is shown. The [`Client`] outlives sessions and
//! owns the host, so the game carries on unchanged on a new device.
//!
//! Every way out, be it the quit key, a signal, an error or a panic, ends in [`Running::close`] or [`Running::abandon`].
//! Both save first.

mod captures;
mod client;
mod commands;
mod display;
mod events;
mod file_writer;
mod floor_plan;
mod floor_planner;
mod game;
mod input;
mod logging_in;
mod map_image;
mod notices;
mod opening_worlds;
mod pacing;
mod performance_monitor;
mod recovery;
mod session;
mod session_recording;
mod startup;
mod status;
mod targeting;
mod text;
mod ui;
mod user_files;
mod window;

use crate::{
    cli::PlayArguments,
    error::{Error, Result, Status},
    fatal, stop,
};
use anyhow::Context;
use client::{AfterFrame, Client};
pub use display::connect as connect_display;
use session::EngineSession;
use session_recording::SessionRecording;
use startup::Startup;
use std::{mem, time::Instant};
use winit::{
    application::ApplicationHandler,
    event::{DeviceEvent, DeviceId, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow},
    platform::run_on_demand::EventLoopExtRunOnDemand,
    window::WindowId,
};

pub fn play(arguments: &PlayArguments) -> Result<Status> {
    let Some(mut event_loop) = display::connect()? else { return crate::run::tour_without_display(arguments) };
    let _tracy = arguments.engine.tracy.then(crate::tracy::listen).transpose()?;
    let mut app =
        App { startup: Some(Startup::prepare(arguments)?), running: None, is_stopping: false, outcome: Ok(()) };
    // Unlike `run_app`, this only borrows the event loop, so a panic unwinds without touching the window system.
    let ran =
        fatal::catch_panic(|| event_loop.run_app_on_demand(&mut app).context("the display failed").map_err(Into::into));
    let saved = app.running.take().map_or(Ok(()), Running::abandon);
    // A lost display makes other things fail, and is then their cause.
    let outcome = display::check_connection().map_err(Into::into).and(app.outcome).and(ran);
    let outcome = Error::first_of([outcome, saved]);
    if outcome.is_err() {
        mem::forget(event_loop);
    }
    outcome.map(|()| Status::Success)
}

struct App {
    /// Kept here until the event loop allows a window to be opened.
    startup: Option<Startup>,
    running: Option<Running>,
    /// A request to stop has been seen, and the events that were waiting by then are being read.
    is_stopping: bool,
    outcome: Result<()>,
}

struct Running {
    /// `None` while there is no device.
    session: Option<EngineSession>,
    client: Client,
    /// Whether the recordings of the worlds that the player has left are complete.
    old_recording_result: Result<()>,
}

impl Running {
    fn start(startup: Startup, event_loop: &ActiveEventLoop) -> Result<Self> {
        let workers = startup.game.workers;
        let mut client = Client::open(startup, event_loop)?;
        let session = client.start_session()?;
        crate::workers::check(workers, session.engine.view().workers())?;
        Ok(Self { session: Some(session), client, old_recording_result: Ok(()) })
    }

    fn frame(&mut self) -> Result<AfterFrame> {
        let next = match &mut self.session {
            Some(session) => self.client.frame(session)?,
            None => {
                let started = self.client.start_session().map(|session| self.session = Some(session));
                started.map_or_else(AfterFrame::Recover, |()| AfterFrame::Continue)
            }
        };
        if let AfterFrame::Recover(error) = &next {
            self.client.prepare_restart(error)?;
        }
        // Direct3D makes no new device while anything still holds the one that was lost.
        let ended = self.session.take_if(|_| matches!(next, AfterFrame::Recover(_) | AfterFrame::Restart));
        ended.into_iter().for_each(EngineSession::close);
        if let Some(Err(error)) = self.client.old_recording.take().map(SessionRecording::finish) {
            self.old_recording_result = Err(error);
        }
        Ok(next)
    }

    fn close(mut self) -> Result<()> {
        let saved = self.client.finish_writing();
        self.session.into_iter().for_each(EngineSession::close);
        Error::first_of([
            saved,
            self.old_recording_result,
            self.client.game.recording.take().map_or(Ok(()), SessionRecording::finish),
        ])
    }

    /// For after a panic or the loss of the display. Closing the window or the device could then panic again or hang,
    /// so they are left for the system to free.
    fn abandon(mut self) -> Result<()> {
        let saved = self.client.finish_writing();
        mem::forget((self.session, self.client.window));
        saved
    }
}

impl App {
    fn frame(&mut self, event_loop: &ActiveEventLoop) {
        match self.running.as_mut().filter(|_| !event_loop.exiting()).map(Running::frame) {
            Some(Ok(AfterFrame::Quit)) => event_loop.exit(),
            Some(Err(error)) => self.fail(event_loop, error),
            _ => {}
        }
    }

    /// What the player has done since the last frame, such as adding a bookmark, still counts.
    fn quit(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(Running { session: Some(session), client, .. }) = &mut self.running {
            client.execute_commands(session);
        }
        event_loop.exit();
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, error: Error) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.startup.take().map(|startup| Running::start(startup, event_loop)) {
            Some(Ok(running)) => self.running = Some(running),
            Some(Err(error)) => self.fail(event_loop, error),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.running) {
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, _) => self.quit(event_loop),
            (WindowEvent::RedrawRequested, _) => self.frame(event_loop),
            (event, Some(running)) => running.client.on_event(&event, running.session.as_mut()),
            (_, None) => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta }, Some(running)) = (event, &mut self.running) {
            running.client.on_mouse_motion(delta);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.is_stopping || display::check_connection().is_err() {
            return self.quit(event_loop);
        }
        if stop::is_requested() {
            // Keys that were pressed before the request, during the last frame, have yet to be read.
            self.is_stopping = true;
            return event_loop.set_control_flow(ControlFlow::Poll);
        }
        let Some(Running { client, .. }) = &self.running else { return };
        let (now, due) = (Instant::now(), client.pacer.due());
        if now < due {
            event_loop.set_control_flow(ControlFlow::WaitUntil(due));
        } else if client.window.is_hidden() {
            // A hidden window is never asked to redraw.
            event_loop.set_control_flow(ControlFlow::Poll);
            self.frame(event_loop);
        } else {
            // A compositor may hold the redraw back for as long as it likes.
            event_loop.set_control_flow(ControlFlow::WaitUntil(now + pacing::HIDDEN_INTERVAL));
            client.window.raw().request_redraw();
        }
    }

    /// On macOS the process may end as soon as this returns.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(running) = self.running.take_if(|_| display::check_connection().is_ok()) {
            self.outcome = Error::first_of([mem::replace(&mut self.outcome, Ok(())), running.close()]);
        }
    }
}
