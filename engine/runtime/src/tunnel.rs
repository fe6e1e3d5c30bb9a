//! How much of the view the portal's tunnel covers.

use std::time::Duration;

use landfall_render::Tunnel;

/// The tunnel appears at once when a teleport begins, and takes this long to fade after the reveal.
const FADE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct TunnelFade {
    revealed_for: Duration,
}

impl TunnelFade {
    pub fn tick(&mut self, is_revealed: bool, elapsed: Duration) {
        self.revealed_for = if is_revealed { (self.revealed_for + elapsed).min(FADE) } else { Duration::ZERO };
    }

    pub fn at(&self, time: Duration) -> Tunnel {
        Tunnel { time, opacity: 1.0 - self.revealed_for.div_duration_f32(FADE) }
    }

    /// Whether the world shows with no trace of the tunnel.
    pub fn is_gone(&self) -> bool {
        self.revealed_for == FADE
    }
}
