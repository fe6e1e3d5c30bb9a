//! What lives in a world. A server would have this in its database.

use std::sync::Arc;

use landfall_space::{
    Heading, ModelId, MotionTableId, Place, Position, RUN_PACE, ScriptTableId, SoundTableId, WALK_PACE,
};

use super::wardrobe::Wardrobe;

#[derive(Clone, Default)]
pub struct Population {
    /// The body of the player, and of those in a crowd. `None` if the world has nothing to draw a person with.
    pub player: Option<Arc<Body>>,
    pub player_equipment: Equipment,
    pub inhabitants: Vec<Inhabitant>,
}

/// What objects of one kind look, move and sound like.
#[derive(Clone, Default)]
pub struct Body {
    pub model: ModelId,
    /// Zero means the model's own, for each of the three tables.
    pub motions: MotionTableId,
    pub sounds: SoundTableId,
    pub scripts: ScriptTableId,
    /// `None` if no animation moves it, so that only positions can.
    pub paces: Option<Paces>,
    pub wardrobe: Wardrobe,
}

/// How fast a body's animations move it at speed 1, in metres a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paces {
    pub walk: f32,
    pub run: f32,
}

impl Paces {
    pub const HUMAN: Self = Self { walk: WALK_PACE, run: RUN_PACE };
}

/// What a character holds in its right hand and on its left arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Equipment {
    pub weapon: Option<ModelId>,
    pub shield: Option<ModelId>,
}

/// A live object, and where it starts.
#[derive(Clone)]
pub struct Inhabitant {
    pub name: Arc<str>,
    pub body: Arc<Body>,
    pub equipment: Equipment,
    pub start: Position,
    pub heading: Heading,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Portal {
        to: Place,
    },
    Door,
    /// It wanders until it is struck, and then fights back.
    Creature {
        territory: Territory,
        /// How many blows fell it.
        health: u32,
    },
    /// Someone who cannot be attacked.
    Person {
        pastime: Pastime,
        /// What they answer when used, in turn.
        sayings: Arc<[Arc<str>]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pastime {
    /// Walks about, with long rests.
    Stroll(Territory),
    /// Walks, runs and gestures, with short rests.
    Mingle(Territory),
    /// Stands, and gestures now and then.
    Stand,
    /// Stands, and cheers, claps and waves.
    Cheer,
    Dance,
    /// Throws blows at whoever is in front, and hurts nobody.
    Spar,
}

/// The disc that a character keeps to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Territory {
    pub centre: Position,
    /// In metres.
    pub radius: f32,
}
