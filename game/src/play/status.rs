//! All that the interface knows of the game, and all that it can ask of it.

use crate::settings::{Action, Bookmark};
use landfall_runtime::RadarMarker;
use landfall_space::{Place, Radii};
use landfall_world::LiveId;
use std::path::PathBuf;

/// A copy of what the interface shows, made after each frame.
pub struct GameStatus {
    pub location: Location,
    /// Where the last portal was taken from, or else the world's default login place.
    pub way_back: Option<Place>,
    pub markers: Vec<RadarMarker>,
    pub target: Option<Target>,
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

/// What the player has clicked on, or is fighting.
pub struct Target {
    /// `None` for scenery.
    pub id: Option<LiveId>,
    pub name: String,
    pub distance: f32,
    /// From 0 to 1, if it can be struck.
    pub health: Option<f32>,
}

#[derive(Clone, Debug)]
pub enum UiCommand {
    /// As if the action's key had been tapped.
    Act(Action),
    Portal(Place),
    AddBookmark(String),
    RemoveBookmark(Bookmark),
    SetRadii(Radii),
    /// With no folder, the world that the client finds by itself.
    OpenWorld(Option<PathBuf>),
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

/// Map coordinates, or indoors the cell.
pub fn place_label(place: &Place) -> String {
    place.map().map_or_else(|| format!("Indoors, {}", place.cell), |coordinates| coordinates.to_string())
}
