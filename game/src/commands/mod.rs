//! The commands that need no engine.

pub mod bake;
pub mod demo_world;
pub mod inspect;
