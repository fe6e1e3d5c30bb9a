//! The host: what stands where a game server would.
//!
//! The client knows a host only as [`Host`], which takes commands and gives events. The [`LocalHost`] runs in the
//! frame, and has from the [`Atlas`] what a server would have in its database.

mod atlas;
mod creature;
mod listed;
mod local;
mod survey;
#[cfg(test)]
mod tests;

use std::time::Duration;

use landfall_space::{Place, Position};
use landfall_world::{HostEvent, LiveId, World};

pub use atlas::Atlas;
pub use local::LocalHost;

/// What the client asks of a host. The answer, if there is one, comes as events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Teleport(Place),
    Attack(LiveId),
    /// The client has destroyed the object, so it has to be spawned again before it can be seen.
    Forget(LiveId),
}

pub trait Host: Send + Sync {
    fn send(&mut self, command: Command);

    /// A blow lands within this many metres.
    fn strike_range(&self) -> f32;

    /// Adds what has happened by `now` to `events`. `player` is `None` behind the tunnel. A host without a world of
    /// its own walks its creatures on the client's `world`.
    fn poll(&mut self, now: Duration, world: &World, player: Option<Position>, events: &mut Vec<HostEvent>);
}
