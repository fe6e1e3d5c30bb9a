//! One live object, of whatever role.

use std::time::Duration;

use landfall_space::{LiveId, Position};

use super::body;
use super::character::Character;
use super::context::Context;
use super::door::Door;
use super::population::{Inhabitant, Role};
use super::portal::Portal;

pub(super) struct Object {
    pub inhabitant: Inhabitant,
    pub behaviour: Behaviour,
    /// When it next acts by itself.
    pub acts_at: Option<Duration>,
}

pub(super) enum Behaviour {
    Portal(Portal),
    Door(Door),
    Character(Character),
}

impl Object {
    pub fn new(id: LiveId, inhabitant: Inhabitant) -> Self {
        let behaviour = match inhabitant.role {
            Role::Portal { to } => Behaviour::Portal(Portal::new(to)),
            Role::Door => Behaviour::Door(Door::Shut),
            Role::Creature { .. } | Role::Person { .. } => Behaviour::Character(Character::new(id, &inhabitant)),
        };
        Self { inhabitant, behaviour, acts_at: None }
    }
}

impl Behaviour {
    /// Tells the client of the object.
    pub fn create(&mut self, context: &mut Context) {
        let object = match self {
            Self::Portal(_) => Portal::describe(context),
            Self::Door(door) => door.describe(context),
            Self::Character(character) => return character.create(context),
        };
        body::create(context.id, object, context.inhabitant.equipment, context.events);
    }

    /// The player has come. Returns when the object first acts.
    pub fn wake(&mut self, now: Duration) -> Option<Duration> {
        match self {
            Self::Portal(portal) => {
                *portal = Portal::new(portal.to);
                None
            }
            Self::Door(door) => (*door != Door::Shut).then_some(now),
            Self::Character(character) => Some(character.first_act(now)),
        }
    }

    /// Returns when it acts again.
    pub fn act(&mut self, context: &mut Context) -> Option<Duration> {
        match self {
            Self::Portal(_) => None,
            Self::Door(door) => door.act(context),
            Self::Character(character) => character.act(context),
        }
    }

    pub fn position(&self, context: &mut Context) -> Position {
        if let Self::Character(character) = self { character.position(context) } else { context.inhabitant.start }
    }
}
