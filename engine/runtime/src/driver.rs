//! Makes each frame's input from a clock, a host and what the front end passes in.

use landfall_host::{Command, Connection};
use landfall_jobs::{Clock, ClockKind};
use landfall_render::Overlay;
use landfall_space::Place;

use crate::engine::{Engine, FrameError};
use crate::input::{FrameInput, Intent, Settings};
use crate::view::FrameStats;

/// Holds the clock and the host. It outlives an engine: given a new one, it carries on with the same game.
pub struct Driver {
    clock: Clock,
    host: Connection,
}

impl Driver {
    pub fn new(clock: ClockKind, host: Connection) -> Self {
        Self { clock: Clock::new(clock), host }
    }

    /// Asks the host for a teleport.
    pub fn teleport(&mut self, to: Place) {
        self.host.send(Command::Teleport(to));
    }

    /// Sends a command that does not pass through the frame, such as chat.
    pub fn send(&mut self, command: Command) {
        self.host.send(command);
    }

    pub fn connection(&self) -> &Connection {
        &self.host
    }

    /// Runs one frame of `engine`, with `overlay` drawing over the world, and passes its commands on to the host.
    pub fn frame(
        &mut self,
        engine: &mut Engine,
        intent: Intent,
        settings: Settings,
        overlay: impl FnOnce(Overlay<'_>),
    ) -> Result<FrameStats, FrameError> {
        let completions = match self.clock.kind() {
            ClockKind::Real => engine.poll_completions(),
            ClockKind::Virtual => engine.await_completions(),
        };
        let (now, elapsed) = (self.clock.tick(), self.clock.delta());
        let input = FrameInput { now, elapsed, intent, settings, host_events: self.host.receive(now), completions };
        let stats = engine.frame(&input, overlay)?;
        engine.view().commands().iter().for_each(|command| self.host.send(command.clone()));
        Ok(stats)
    }
}
