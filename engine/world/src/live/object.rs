//! One live object.

use std::sync::Arc;
use std::time::Duration;

use landfall_space::{Heading, Health, LiveId, LiveKind, ModelId, Position};

use crate::scripts::ScriptState;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Residency {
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
    pub residency: Residency,
    /// The item that it holds.
    pub holds: Option<LiveId>,
    pub(super) animation: AnimationState,
}

impl LiveObject {
    /// Whether it can be targeted, struck and bumped into.
    pub fn is_alive(&self) -> bool {
        self.health.left > 0
    }
}

/// The state that affects only how an object looks and sounds.
pub(super) struct AnimationState {
    pub state: ScriptState,
    pub struck_at: f64,
    /// Its position at its last tick, and the time of the last tick at which that had changed.
    pub last_position: Position,
    pub moved_at: f64,
    /// Seconds into its animation, which for a walker runs only while it walks.
    pub played: f64,
}

impl AnimationState {
    pub fn new(id: LiveId, last_position: Position, now: f64) -> Self {
        let state = ScriptState::new(u64::from(id.0) | 1 << 63, now - 2.0);
        Self { state, struck_at: f64::NEG_INFINITY, last_position, moved_at: f64::NEG_INFINITY, played: 0.0 }
    }
}
