//! Live objects, as hosts and the client both describe them.

use std::fmt;
use std::sync::Arc;

use crate::{Heading, ModelId, Position};

/// The identity of a live object, which the host gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LiveId(pub u32);

impl fmt::Display for LiveId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08X}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LiveKind {
    /// The player's own body, which belongs to no landblock, so it stays when landblocks are unloaded.
    Player,
    /// Someone else who plays.
    OtherPlayer,
    /// A monster or one of the townsfolk.
    Creature,
    Portal,
    Door,
    /// Anything else, such as a sword, a chest or a lifestone.
    Thing,
    /// It goes wherever its holder goes.
    Item {
        holder: LiveId,
    },
}

impl LiveKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Player => "player",
            Self::OtherPlayer => "other player",
            Self::Creature => "creature",
            Self::Door => "door",
            Self::Thing => "item",
            Self::Portal => "portal",
            Self::Item { .. } => "item",
        }
    }
}

/// How many more hits an object can take, and how many it could at first. Both are zero if it cannot be attacked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Health {
    pub left: u32,
    pub full: u32,
}

/// All that the client needs to know of a new object.
#[derive(Clone, Debug, PartialEq)]
pub struct Spawn {
    pub id: LiveId,
    pub kind: LiveKind,
    pub name: Arc<str>,
    pub model: ModelId,
    pub position: Position,
    pub heading: Heading,
    pub health: Health,
}

/// A change to one live object.
#[derive(Clone, Debug, PartialEq)]
pub enum LiveEvent {
    /// Replaces any object with the same id.
    Spawn(Spawn),
    Move {
        id: LiveId,
        position: Position,
        heading: Heading,
    },
    /// With no health left, the object falls.
    Struck {
        id: LiveId,
        health_left: u32,
    },
    Despawn(LiveId),
}
