//! The modelling kit: meshes, rooms and assemblies, and the library that turns them into records.

mod assembly;
mod bsp;
mod library;
mod material;
mod mesh;
mod motions;
mod room;

pub use assembly::Assembly;
pub use library::{Detail, Library, Part, SurfaceKind, colour};
pub use material::Material;
pub use mesh::{Corner, Mesh, ring};
pub use motions::{MotionTableBuilder, Take};
pub use room::{Interior, Room, RoomShape, Side};
