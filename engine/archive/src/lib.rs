//! Built landblocks and assets as rkyv archives, and their cache on disk.
//!
//! A build is read in place, with no deserializing. Its columns hold plain data in the layout that the frame reads.
//! The background thread that makes a [`Blob`] does all the checking, and the frame only follows a pointer.
//!
//! Every position in a landblock's archives is relative to that landblock's south-west corner.

mod asset;
mod asset_id;
mod blob;
mod cache;
mod cells;
mod collision;
mod column;
mod geometry;
mod landblock;
mod look;
mod model;
mod motion;
mod region;
mod script;
mod sky;
mod source;
mod spheres;
mod tables;
mod terrain;
mod texture;
mod tree;

pub use asset::*;
pub use asset_id::*;
pub use blob::*;
pub use cache::*;
pub use cells::*;
pub use collision::*;
pub use column::*;
pub use geometry::*;
pub use landblock::*;
pub use look::*;
pub use model::*;
pub use motion::*;
pub use region::*;
pub use script::*;
pub use sky::*;
pub use source::*;
pub use spheres::*;
pub use tables::*;
pub use terrain::*;
pub use texture::*;
pub use tree::*;
