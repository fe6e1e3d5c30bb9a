//! The modelling kit: meshes, rooms and assemblies, and the library that turns them into records.

mod assembly;
mod bsp;
mod library;
mod mesh;
mod room;

pub use assembly::Assembly;
pub use library::{Detail, Finish, Library, Material, Part, colour};
pub use mesh::{Corner, Mesh, ring};
pub use room::{Interior, Room, RoomShape, Side};
