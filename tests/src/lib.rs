//! Whole-program tests and the seeded simulation.

mod fixtures;
mod program;

pub use fixtures::{edited_world, repository, sample_place, sample_places, sample_world};
pub use program::{Home, Outcome, binary, demo_cache};
