//! What a client and a host say to each other.

use std::sync::Arc;

use glam::Vec3;
use landfall_space::{Abilities, LiveId, ModelId, MotionTableId, ObjectEvent, Place, PlayerReport};
use serde::{Deserialize, Serialize};

/// Offline, a creature can be struck, and anything used, from this many metres.
pub const STRIKE_RANGE: f32 = 30.0;

/// From the client to the host.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// The client knows nothing of the world: it has just started, or has had to start again. The host answers with a
    /// teleport to where the player is, and creates every object anew.
    EnterWorld,
    /// Asks for a teleport.
    Teleport(Place),
    Attack(LiveId),
    /// The destination of the latest teleport has been revealed.
    Arrived,
    /// Sent in every frame, except during a teleport. The host passes on as much as it needs to.
    Moved(PlayerReport),
    /// The player has left the ground. `velocity` is to the right, forwards and upwards.
    Jump {
        power: f32,
        velocity: Vec3,
    },
    /// The player's target has changed.
    Select(Option<LiveId>),
    /// Opens a door, enters a portal or talks to someone.
    Use(LiveId),
    /// Chat, a tell or a command, as it was typed.
    Say(Arc<str>),
    /// Replaces the crowd. Only the local host has one.
    Crowd(Crowd),
}

/// From the host to the client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HostEvent {
    /// Sends the player somewhere. The first of these is the login.
    Teleport(Place),
    /// The player has come close to a portal that leads there.
    PortalNear(Place),
    /// The player's own body gets these too, but no echo of its own movement.
    Live(LiveId, ObjectEvent),
    /// Puts the player back, without a portal.
    Correction(Place),
    Abilities(Abilities),
    /// The world's clock in seconds, which the sky then follows.
    WorldTime(f64),
    Vitals(Vitals),
    Chat(ChatLine),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vital {
    pub now: u32,
    pub full: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vitals {
    pub health: Vital,
    pub stamina: Vital,
    pub mana: Vital,
}

/// Both texts come from other people, so escape them wherever they are shown. They are never written to a recording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatLine {
    pub kind: ChatKind,
    /// Empty if the host itself speaks.
    #[serde(skip)]
    pub speaker: Arc<str>,
    #[serde(skip)]
    pub text: Arc<str>,
}

impl ChatLine {
    /// The event for something that the host itself says.
    pub(crate) fn from_host(kind: ChatKind, text: String) -> HostEvent {
        HostEvent::Chat(Self { kind, speaker: "".into(), text: text.into() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChatKind {
    Speech,
    Tell,
    Emote,
    Combat,
    System,
}

/// A disc full of characters in front of the player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crowd {
    pub count: u32,
    /// In metres.
    pub radius: f32,
    /// From the player to the middle of the disc, in metres.
    pub ahead: f32,
    /// `None` is the world's own human, here and for `motions`.
    pub model: Option<ModelId>,
    pub motions: Option<MotionTableId>,
}
