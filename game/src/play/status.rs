//! All that the interface knows of the game, and all that it can ask of it.

use super::floor_plan::FloorPlan;
use crate::settings::{Action, Bookmark, RememberedLogin};
use crate::terminal::on_one_line;
use glam::Vec2;
use landfall_host::{CharacterChoice, Login, Sex};
use landfall_runtime::RadarMarker;
use landfall_space::{LiveKind, Place, Position, Radii};
use landfall_world::LiveId;
use std::{fmt::Display, path::PathBuf, sync::Arc};

const NAME_CHARS_MAX: usize = 60;
const SENTENCE_CHARS_MAX: usize = 600;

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
    /// For scenery, its kind.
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

/// Map coordinates, which there are none of indoors.
pub fn place_label(place: &Place) -> String {
    place.map().map_or_else(|| format!("Indoors in {}", place.cell.block()), |coordinates| coordinates.to_string())
}

/// A name from a host, cut to fit a label, with any control or direction character spelled out.
pub fn short_name(name: &str) -> String {
    on_one_line(&String::from_iter(name.chars().take(NAME_CHARS_MAX)))
}

/// An error's text with a capital and a full stop. It may quote a server, so it is cut and escaped as a name is.
pub fn sentence(error: impl Display) -> String {
    let text = error.to_string();
    let mut characters = text.trim_end_matches('.').chars().take(SENTENCE_CHARS_MAX);
    let capital = characters.next().into_iter().flat_map(char::to_uppercase);
    on_one_line(&String::from_iter(capital.chain(characters).chain(['.'])))
}
