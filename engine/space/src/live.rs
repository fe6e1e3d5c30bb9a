//! The identity and the kind of a live object.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The identity of a live object, which the host gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LiveId(pub u32);

impl fmt::Display for LiveId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08X}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        }
    }
}
