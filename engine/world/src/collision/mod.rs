//! What is solid: who holds it, and the queries on it.
//!
//! A query starts at a [`Position`], and its cell decides what the query can meet. Outdoors that is the terrain and
//! the outdoor objects of the blocks around. Indoors it is the cell's walls and the furniture. A query gets from one to
//! another only through a portal, so the ground does not cut through a cellar, and a dungeon is not felt from the
//! meadow or the other dungeon that shares its space.

mod cells;
mod ground;
mod holdings;
mod layer;
mod pick;
mod placed;
mod ray;
mod surroundings;
#[cfg(test)]
mod tests;
mod tree;

use glam::Vec3;
use landfall_space::{BlockId, CellId, Position};

pub use holdings::Collision;
pub(crate) use placed::Contact;
pub(crate) use surroundings::Surroundings;
pub(crate) use tree::Beam;

/// What a query has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    Terrain(BlockId),
    /// The walls, floor or ceiling of a cell.
    Walls(CellId),
    /// A row of the block's `objects`.
    Object {
        block: BlockId,
        row: u32,
    },
    /// The `id` of a [`Body`].
    Body(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub from: Position,
    /// A unit vector.
    pub direction: Vec3,
    /// In metres.
    pub length: f32,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hit {
    pub target: Target,
    pub distance: f32,
    /// With the cell that the ray had got to.
    pub at: Position,
    /// Of the surface, on the side that the ray came from.
    pub normal: Vec3,
}

/// Something alive, as an upright cylinder.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub id: u32,
    pub feet: Position,
    pub radius: f32,
    pub height: f32,
}
