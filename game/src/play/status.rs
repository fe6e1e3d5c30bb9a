//! All that the interface knows of the game, and all that it can ask of it.

use super::{floor_plan::FloorPlan, text::place_label};
use crate::settings::{Action, Bookmark, RememberedLogin};
use glam::Vec2;
use landfall_host::{CharacterChoice, Login, Sex};
use landfall_runtime::RadarMarker;
use landfall_space::{LiveKind, Place, Position, Radii};
use landfall_world::LiveId;
use std::{path::PathBuf, sync::Arc};

/// A copy of what the interface shows, made after each frame.
pub struct GameStatus {
    pub location: Location,
    /// Where the last portal was taken from, or else the world's default login place.
    pub way_back: Option<Place>,
    pub markers: Vec<RadarMarker>,
    pub target: Option<Target>,
    /// Of the building or dungeon that the player is in.
    pub floor_plan: Option<Arc<FloorPlan>>,
    pub radii: Radii,
    /// From 0 up to 24.
    pub hour: f64,
    pub adapter: String,
    pub sound: landfall_audio::Status,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    At(Place),
    InPortal {
        to: Place,
        is_slow: bool,
    },
    /// The portal cannot finish.
    PortalFailed {
        to: Place,
        missing: String,
    },
}

/// A name over a head.
pub struct NameLabel {
    pub id: LiveId,
    pub kind: LiveKind,
    pub name: String,
    pub head: Position,
    /// Where the last frame showed the head, from -1 to 1 rightwards and upwards.
    pub on_screen: Vec2,
    pub distance: f32,
}

/// What the player has clicked on, or is fighting.
pub struct Target {
    /// `None` for scenery.
    pub id: Option<LiveId>,
    /// For scenery that has none, its kind.
    pub name: String,
    /// Its kind, unless that is its name, and its model's id.
    pub detail: String,
    pub distance: f32,
    /// From 0 to 1, once the host has said.
    pub health: Option<f32>,
}

#[derive(Clone, Debug)]
pub enum UiCommand {
    /// As if the action's key had been tapped.
    Act(Action),
    Portal(Place),
    /// What was typed in the chat box, which closes.
    Say(String),
    AddBookmark(String),
    RemoveBookmark(Bookmark),
    SetRadii(Radii),
    /// With no folder, the world that the client finds by itself.
    OpenWorld(Option<PathBuf>),
    Login(LoginCommand),
}

/// From the login screen.
#[derive(Clone, Debug)]
pub enum LoginCommand {
    LogIn(Login, Option<CharacterChoice>),
    PlayOffline,
    Forget(RememberedLogin),
    Enter(LiveId),
    Create(String, Sex),
    Disconnect,
}

impl GameStatus {
    /// Map coordinates, or indoors the place's name.
    pub fn place_name(&self) -> String {
        self.floor_plan.as_ref().map_or_else(|| place_label(&self.location.place()), |plan| plan.name.clone())
    }
}

impl Location {
    /// Where the player stands, or `None` in a portal.
    pub fn standing(&self) -> Option<Place> {
        if let Self::At(place) = self { Some(*place) } else { None }
    }

    /// Where the player is, or is going.
    pub fn place(&self) -> Place {
        let (Self::At(place) | Self::InPortal { to: place, .. } | Self::PortalFailed { to: place, .. }) = self;
        *place
    }
}
