//! One live object.

use std::sync::Arc;
use std::time::Duration;

use landfall_space::{Heading, Health, LiveId, LiveKind, ModelId, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Presence {
    Resident,
    /// It is destroyed unless its landblock returns by the deadline.
    Parked {
        deadline: Duration,
    },
    /// On no landblock's list: the player, and held items.
    Carried,
}

#[non_exhaustive]
pub struct LiveObject {
    pub id: LiveId,
    pub kind: LiveKind,
    pub name: Arc<str>,
    pub model: ModelId,
    pub position: Position,
    pub heading: Heading,
    pub health: Health,
    pub presence: Presence,
    /// The item that it holds.
    pub holds: Option<LiveId>,
    /// How many objects were spawned before it.
    pub(super) spawn_number: u64,
}

impl LiveObject {
    /// Whether it can be targeted, struck and bumped into.
    pub fn is_alive(&self) -> bool {
        self.health.left > 0
    }
}
