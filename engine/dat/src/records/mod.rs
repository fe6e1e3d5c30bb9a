//! Every record as a plain struct.
//!
//! A record does not hold its own id. Flags that only say whether a field is present are set from that field when the
//! record is written, so a generator may leave them empty.

mod bsp;
mod cell;
mod effect;
mod geometry;
mod model;
mod motion;
mod region;
mod sound;
mod table;
mod texture;

pub use {bsp::*, cell::*, effect::*, geometry::*, model::*, motion::*, region::*, sound::*, table::Table, texture::*};
