//! Quality and budget presets, routes, world descriptions, and the reader of text files.

pub mod limits;
mod numbers;
mod profile;
mod route;
mod text_file;
mod world;

pub use profile::{Budget, Profile, Quality, UnknownQuality};
pub use route::{Destination, Route, Seconds, Step};
pub use text_file::{FileError, TextFile};
pub use world::{CreatureGroup, FindError, Landmark, PortalSpawn, WorldDescription, find_place, name_key};
