//! What a client and a host say to each other.

use glam::Vec2;
use landfall_space::{BlockId, Heading, LiveEvent, LiveId, Place, Position};

/// A blow lands on a creature within this many metres.
pub const STRIKE_RANGE: f32 = 30.0;

/// From the client to the host.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// The client knows nothing of the world: it has just started, or has had to start again. The host answers with a
    /// teleport to where the player is, and spawns every object anew.
    EnterWorld,
    /// Asks for a teleport.
    Teleport(Place),
    /// Where the player stands. It is not sent during a teleport.
    PlayerAt(Place),
    Attack(LiveId),
    /// This landblock is now fully loaded. After a teleport, no landblock counts as loaded.
    BlockLoaded(BlockId),
    BlockUnloaded(BlockId),
    /// Where an [`HostEvent::Stand`] or an [`HostEvent::Walk`] has left the object.
    ObjectAt {
        id: LiveId,
        position: Position,
    },
    /// The client has destroyed the object, so it has to be spawned again before it can be seen.
    Forget(LiveId),
}

/// From the host to the client.
#[derive(Clone, Debug, PartialEq)]
pub enum HostEvent {
    /// Sends the player somewhere. The first of these is the login.
    Teleport(Place),
    /// The player has come close to a portal that leads there.
    PortalNear(Place),
    Object(LiveEvent),
    /// Puts an object on the floor below it, clear of anything solid. Only the client has the collision shapes.
    Stand(LiveId),
    /// Turns an object and walks it some metres east and north, unless something solid is in the way.
    Walk {
        id: LiveId,
        heading: Heading,
        by: Vec2,
    },
}
