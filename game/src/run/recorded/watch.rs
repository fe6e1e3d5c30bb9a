//! The window of `replay --watch`. It takes no input, and has the size that the recording asks for.

use crate::{
    error::{Error, Result},
    play,
};
use anyhow::Context;
use glam::UVec2;
use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    error::OsError,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    platform::pump_events::{EventLoopExtPumpEvents, PumpStatus},
    window::{Window, WindowId},
};

/// A frame that followed a longer pause than this, as while the window was minimised, is shown sooner.
const PAUSE_MAX: Duration = Duration::from_secs(1);

pub(super) struct Screen {
    event_loop: EventLoop<()>,
    pub window: Arc<Window>,
    size: UVec2,
    shown_at: Instant,
}

impl Screen {
    pub fn open(size: UVec2) -> Result<Self> {
        let mut event_loop = play::connect_display()?.ok_or_else(|| Error::bad_input("--watch needs a display"))?;
        Ok(Self { window: open_window(&mut event_loop, size)?, event_loop, size, shown_at: Instant::now() })
    }

    /// The old one closes once nothing draws in it.
    pub fn replace_window(&mut self) -> Result<()> {
        open_window(&mut self.event_loop, self.size).map(|window| self.window = window)
    }

    /// Waits until a frame of this size is due, `elapsed` after the last. Returns false if the window was closed.
    pub fn await_frame(&mut self, size: UVec2, elapsed: Duration) -> bool {
        if std::mem::replace(&mut self.size, size) != size {
            let _ = self.window.request_inner_size(physical(size));
        }
        thread::sleep(elapsed.min(PAUSE_MAX).saturating_sub(self.shown_at.elapsed()));
        self.shown_at = Instant::now();
        matches!(self.event_loop.pump_app_events(Some(Duration::ZERO), &mut ExitOnClose), PumpStatus::Continue)
    }
}

fn open_window(event_loop: &mut EventLoop<()>, size: UVec2) -> Result<Arc<Window>> {
    let mut opening = Opening { size, window: None };
    loop {
        let status = event_loop.pump_app_events(Some(Duration::from_millis(10)), &mut opening);
        if opening.window.is_some() || matches!(status, PumpStatus::Exit(_)) {
            let window = opening.window.context("the display has closed")?;
            return Ok(Arc::new(window.context("the window cannot be opened")?));
        }
    }
}

fn physical(size: UVec2) -> PhysicalSize<u32> {
    size.max(UVec2::ONE).to_array().into()
}

/// winit makes a window only from within its event loop.
struct Opening {
    size: UVec2,
    window: Option<std::result::Result<Window, OsError>>,
}

impl ApplicationHandler for Opening {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let attributes = Window::default_attributes().with_title("Landfall replay").with_resizable(false);
        self.window.get_or_insert_with(|| event_loop.create_window(attributes.with_inner_size(physical(self.size))));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

struct ExitOnClose;

impl ApplicationHandler for ExitOnClose {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::CloseRequested {
            event_loop.exit();
        }
    }
}
