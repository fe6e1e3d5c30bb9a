//! Live objects, as hosts and the client both describe them.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::stored;
use crate::{Appearance, LiveId, LiveKind, ModelId, MotionTableId, Movement, Position, ScriptTableId, SoundTableId};

/// How an object takes part in the world. The bits are those that servers send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ObjectState(u32);

bitflags::bitflags! {
    impl ObjectState: u32 {
        /// It can be walked through.
        const ETHEREAL = 0x4;
        const NOT_DRAWN = 0x20;
        const GRAVITY = 0x400;
        const LIGHTS_ON = 0x800;
        /// It is in a portal: it is not drawn, and its animation stands still.
        const HIDDEN = 0x4000;
        /// It collides by its parts' shapes, in their present pose.
        const COLLIDES_BY_PARTS = 0x1_0000;
    }
}

/// A point on a holder's model at which things are held, such as the right hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct HoldingLocation(pub u32);

/// One of the still poses that a model has, such as lying on the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct PlacementId(pub u32);

/// Where an object is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Whereabouts {
    Standing {
        position: Position,
        rotation: Quat,
    },
    /// The holder may not be known yet.
    Held {
        holder: LiveId,
        location: HoldingLocation,
    },
}

/// A key of an object's script table, such as blood or a level gained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EffectRequest {
    pub number: u32,
    /// Chooses among the scripts for that number.
    pub intensity: f32,
}

/// What stays the same for all of an object's life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectDescription {
    pub kind: LiveKind,
    /// It may be a player's, and no frame depends on it, so it is never written to a file.
    #[serde(skip)]
    pub name: Arc<str>,
    pub model: ModelId,
    /// Zero means the model's own, for each of the three tables.
    pub motions: MotionTableId,
    pub sounds: SoundTableId,
    pub scripts: ScriptTableId,
    pub scale: f32,
    /// 0 is opaque.
    pub translucency: f32,
    pub is_attackable: bool,
    /// What plays when an animation asks for the default effect.
    pub default_effect: EffectRequest,
}

/// All that the client needs to know of a new object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewObject {
    pub description: ObjectDescription,
    #[serde(with = "stored::optional_shared")]
    pub appearance: Option<Arc<Appearance>>,
    pub whereabouts: Whereabouts,
    /// Its pose while no animation plays.
    pub placement: PlacementId,
    pub state: ObjectState,
    pub movement: Option<Movement>,
}

/// A change to one live object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectEvent {
    /// Replaces any object with the same id.
    Create(#[serde(with = "stored::shared")] Arc<NewObject>),
    /// Replaces all earlier changes to its look.
    Dress(#[serde(with = "stored::optional_shared")] Option<Arc<Appearance>>),
    /// Where the host has it. The client moves it there smoothly, unless `is_jump`. A held object is put down.
    Position {
        position: Position,
        rotation: Quat,
        is_jump: bool,
    },
    Move(Movement),
    /// It has jumped or been thrown. In metres and radians a second, along the world's axes.
    Launch {
        velocity: Vec3,
        spin: Vec3,
    },
    State(ObjectState),
    Attach {
        holder: LiveId,
        location: HoldingLocation,
        placement: PlacementId,
    },
    Effect(EffectRequest),
    /// `kind` is a key of its sound table.
    Sound {
        kind: u32,
        volume: f32,
    },
    /// The share of its health that is left, from 0 to 1.
    Health(f32),
    /// What it holds goes with it.
    Destroy,
}
