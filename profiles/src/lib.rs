//! Quality and budget presets, routes and world descriptions.

mod document;
pub mod limits;
mod profile;
mod route;
mod world;

pub use document::FileError;
pub use profile::{Budget, Profile, Quality, UnknownQuality};
pub use route::{Destination, Route, Seconds, Step};
pub use world::{CreatureGroup, FindError, Landmark, PortalSpawn, WorldDescription, find_place, name_key};
