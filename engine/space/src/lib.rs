//! Ids, positions and the text forms of a place.
//!
//! Axes are right-handed, with +X east, +Y north and +Z up, and lengths are metres. A position is always relative to
//! the south-west corner of some landblock: an `f32` that spanned the whole map would be no finer than 4 mm.

mod appearance;
mod bits;
mod bounds;
mod grid;
mod ids;
mod isometry;
mod live;
mod map;
mod motion;
mod object;
mod place;
mod place_text;
mod player;
mod radii;
mod stored;
pub mod terrain;

pub use appearance::{Appearance, ColourRange, PartSwap, TextureSwap};
pub use bits::set_bits;
pub use bounds::{Aabb, Plane, Sphere, squared};
pub use grid::{BLOCK_SIDE, BlockId, CELL_SIDE, CellId, Position, cell_index};
pub use ids::*;
pub use isometry::{Heading, Isometry};
pub use live::{LiveId, LiveKind};
pub use map::MapCoordinates;
pub use motion::{Action, CommandAtSpeed, MotionCommand, MotionKey, MotionUpdate, Movement};
pub use object::{
    EffectRequest, HoldingLocation, NewObject, ObjectDescription, ObjectEvent, ObjectState, PlacementId, Whereabouts,
};
pub use place::Place;
pub use place_text::PlaceError;
pub use player::{Abilities, GRAVITY, MovementKeys, PlayerReport, RUN_PACE, SIDESTEP_PACE, WALK_PACE};
pub use radii::{Radii, RadiiError};
