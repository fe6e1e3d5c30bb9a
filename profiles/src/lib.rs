//! Quality and budget presets, routes, world descriptions, and the reader of text files.

mod body;
pub mod limits;
mod names;
mod numbers;
mod profile;
mod record_id;
mod route;
mod text_file;
mod world;

pub use body::{BodyDescription, Dye};
pub use names::{FindError, NamedPlace, find_place, fold, name_key, with_distinct_names};
pub use profile::{Budget, Profile, Quality, UnknownQuality};
pub use record_id::RecordId;
pub use route::{CrowdStep, Destination, Route, Seconds, Step};
pub use text_file::{FileError, TextFile, printable, summarize};
pub use world::{Activity, CreatureGroup, Doors, Held, PeopleGroup, PortalSpawn, WorldDescription};
