//! What lives in a world. A server would have this in its database.

use std::sync::Arc;

use landfall_space::{Heading, ModelId, Place, Position};

#[derive(Clone, Default)]
pub struct Population {
    /// `None` if the world has nothing to draw the player with.
    pub player_model: Option<ModelId>,
    pub inhabitants: Vec<Inhabitant>,
}

/// A portal or a creature, and where it starts.
#[derive(Clone)]
pub struct Inhabitant {
    pub name: Arc<str>,
    pub model: ModelId,
    pub start: Position,
    pub heading: Heading,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Portal {
        to: Place,
    },
    Creature {
        /// The name and the model of an item in its hand.
        holds: Option<(Arc<str>, ModelId)>,
        home: Position,
        /// How many metres it wanders from home.
        range: f32,
        /// How many blows fell it.
        health: u32,
    },
}

impl Inhabitant {
    pub(super) fn full_health(&self) -> u32 {
        if let Role::Creature { health, .. } = self.role { health } else { 0 }
    }
}
