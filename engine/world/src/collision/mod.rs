//! Collision queries: rays, spheres, picking, and the cell around a point.
//!
//! A query starts at a [`Position`], whose cell decides what the query can hit. Outdoors that is the terrain and the
//! outdoor objects of the blocks around. Indoors it is the cell's walls and the furniture. A query passes from one to
//! the other only through a portal. So terrain does not cut through a cellar, and a dungeon does not collide with the
//! terrain or another dungeon at the same coordinates.

mod cells;
mod grid;
mod layer;
mod limit;
mod placed;
mod ray;
mod surroundings;
mod terrain;
#[cfg(test)]
mod tests;
mod tree;

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use landfall_archive::AssetId;
use landfall_space::{BlockId, CellId, LiveId, Position};

pub(crate) use limit::TestLimit;
pub(crate) use placed::{Contact, PlacedCollider};
pub(crate) use surroundings::Surroundings;
pub(crate) use tree::LocalRay;

/// What a query has hit.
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
    Body(LiveId),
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
    /// The point that was hit, with its cell.
    pub at: Position,
    /// The normal of the surface, on the side that the ray came from.
    pub normal: Vec3,
}

/// The collision shape of a live object: an upright cylinder.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub id: LiveId,
    pub feet: Position,
    pub radius: f32,
    pub height: f32,
}

/// A part of a live object that collides by its shape, such as the leaf of a shut door.
#[derive(Clone, Copy, Debug)]
pub struct SolidPart {
    pub shape: AssetId,
    pub position: Position,
    pub rotation: Quat,
    pub scale: f32,
}

/// The live objects that block the player's way.
#[derive(Clone, Debug, Default)]
pub struct Obstacles {
    pub bodies: ArrayVec<Body, { Obstacles::BODIES_MAX }>,
    pub shapes: ArrayVec<SolidPart, { Obstacles::SHAPES_MAX }>,
    /// The parts of what has closed on the player. They stop only the camera.
    pub entered: ArrayVec<SolidPart, { Obstacles::SHAPES_MAX }>,
}

impl Obstacles {
    /// The most creatures that fit within the distance that the player can run in one frame.
    pub const BODIES_MAX: usize = 32;
    pub const SHAPES_MAX: usize = 16;
}
