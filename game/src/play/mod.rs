//! The client's window.
//!
//! ```text
//! winit -> App -> Client --- controls, commands ---> Session -> Engine
//!                   |                                   |
//!                   +-- Interface <---- snapshots ------+
//! ```
//!
//! A [`Session`] is all that lives on one graphics device in one world. When either changes, the session is replaced
//! and the world loads again, behind the tunnel. The [`Client`] outlasts it and keeps the host, so a new device finds
//! the game as it was.

mod atlas;
mod captures;
mod client;
mod desktop;
mod errands;
mod events;
mod input;
mod launch;
mod memory;
mod notices;
mod pacing;
mod recorder;
mod session;
mod status;
mod ui;

use crate::{
    cli::PlayArguments,
    error::{Result, Status},
};
use client::{Client, Next};
use landfall_jobs::telemetry;
use launch::Launch;
use log::Level;
use session::Session;
use std::{
    env, mem,
    time::{Duration, Instant},
};
use winit::{
    application::ApplicationHandler,
    event::{DeviceEvent, DeviceId, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

/// A driver that has been reset may take some seconds to offer a device again.
const RESTART_INTERVAL: Duration = Duration::from_secs(1);
/// So many failures in a row are no passing fault.
const RESTARTS_MAX: u32 = 10;
/// A session that lasts this long ends a row of failures.
const STEADY_AFTER: Duration = Duration::from_secs(30);

pub fn play(arguments: &PlayArguments) -> Result<Status> {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().filter_map(env::var_os).any(|name| !name.is_empty());
    let level = if has_display { Level::Warn } else { Level::Debug };
    let Ok(event_loop) = EventLoop::new().inspect_err(|error| log::log!(level, "the display cannot be used: {error}"))
    else {
        return crate::run::tour_without_display(arguments);
    };
    if arguments.engine.tracy {
        telemetry::start();
    }
    let mut app = App { launch: Some(Launch::prepare(arguments)?), running: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome.map(|()| Status::Success)
}

struct App {
    /// Until the event loop allows a window.
    launch: Option<Launch>,
    running: Option<Running>,
    outcome: Result<()>,
}

struct Running {
    /// `None` while there is no device.
    session: Option<Session>,
    client: Client,
    failures: u32,
    started: Instant,
}

impl Running {
    fn start(launch: Launch, event_loop: &ActiveEventLoop) -> Result<Self> {
        let mut client = Client::open(launch, event_loop)?;
        Ok(Self { session: Some(client.start_session()?), client, failures: 0, started: Instant::now() })
    }

    fn frame(&mut self) -> Result<Next> {
        let next = match &mut self.session {
            Some(session) => self.client.frame(session)?,
            None => {
                self.started = Instant::now();
                let started = self.client.start_session().map(|session| self.session = Some(session));
                started.map_or_else(Next::Recover, |()| Next::Frame)
            }
        };
        if let Next::Recover(error) = &next {
            let was_asked_for = mem::take(&mut self.client.has_dropped_device);
            self.failures = if self.started.elapsed() < STEADY_AFTER && !was_asked_for { self.failures + 1 } else { 1 };
            if self.failures > RESTARTS_MAX {
                return Err(error.clone().into());
            }
            self.client.pause_for_device(error, if self.failures == 1 { Duration::ZERO } else { RESTART_INTERVAL });
        }
        // Direct3D makes no new device while anything still holds the one that was lost.
        self.session.take_if(|_| matches!(next, Next::Recover(_) | Next::Restart)).into_iter().for_each(Session::close);
        Ok(next)
    }
}

impl App {
    fn frame(&mut self, event_loop: &ActiveEventLoop) {
        match self.running.as_mut().filter(|_| !event_loop.exiting()).map(Running::frame) {
            Some(Ok(Next::Quit)) => self.stop(event_loop, Ok(())),
            Some(Err(error)) => self.stop(event_loop, Err(error)),
            _ => {}
        }
    }

    fn stop(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = outcome;
        event_loop.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| Running::start(launch, event_loop)) {
            Some(Ok(running)) => self.running = Some(running),
            Some(Err(error)) => self.stop(event_loop, Err(error)),
            None => {}
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.running) {
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, _) => event_loop.exit(),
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
        let Some(Running { client, .. }) = &self.running else { return };
        let (now, due) = (Instant::now(), client.pacer.due());
        if now < due {
            event_loop.set_control_flow(ControlFlow::WaitUntil(due));
        } else if client.desktop.is_hidden() {
            // A hidden window is never asked to redraw.
            event_loop.set_control_flow(ControlFlow::Poll);
            self.frame(event_loop);
        } else {
            // A compositor may hold the redraw back for as long as it likes.
            event_loop.set_control_flow(ControlFlow::WaitUntil(now + pacing::HIDDEN_INTERVAL));
            client.desktop.window().request_redraw();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(Running { session, mut client, .. }) = self.running.take() {
            client.memory.save_now(&client.errands);
            session.into_iter().for_each(Session::close);
        }
    }
}
