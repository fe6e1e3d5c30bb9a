//! The commands that need no engine.

pub mod bake;
pub mod compare;
pub mod demo_world;
pub mod inspect;
