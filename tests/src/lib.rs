//! Whole-program tests and the seeded simulation.

mod fixtures;
mod playing;
mod program;
mod running;
pub mod server;
mod viewer;

pub use fixtures::{edited_world, peopled_world, repository, sample_place, sample_places, sample_world};
pub use playing::{column, route_text};
pub use program::{Home, Outcome, binary, demo_cache};
pub use running::{Running, eventually};
pub use viewer::{Capture, Named, Viewer, Zone};
