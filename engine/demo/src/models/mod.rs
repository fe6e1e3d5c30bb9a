//! Everything that stands in the world, except buildings.

pub mod creatures;
mod door;
pub mod effects;
pub mod fairground;
pub mod flora;
pub mod furniture;
pub mod landmarks;
pub mod street;
mod trees;
pub mod waterside;

use landfall_space::ModelId;

use crate::kit::{Detail, Library, Material, Mesh};
use crate::math::Random;
use crate::paint::{building, rgb};

/// A nearly even colour.
pub fn plain(library: &mut Library, hex: u32) -> Material {
    library.matt(1.0, building::plain(rgb(hex), &mut Random::new(hex.into())))
}

/// Stores a thing of about a person's size, which is not drawn from afar.
pub fn small(library: &mut Library, mesh: &Mesh) -> ModelId {
    library.mesh(mesh, Detail::Within(130.0)).into()
}
