//! Generates the demo world as DAT files: a whole map of coasts, mountains, forests, towns and dungeons.
//!
//! Everything in it is computed, and a seed gives the same bytes on every platform and any number of cores.
//!
//! ```no_run
//! let progress = |done: f32| eprintln!("{:.0}%", done * 100.0);
//! landfall_demo::generate("demo-world".as_ref(), landfall_demo::Seed::DEFAULT, &progress)?.write()?;
//! # Ok::<(), landfall_demo::WriteError>(())
//! ```

mod cells;
mod dungeon;
mod fair;
mod folder;
mod kit;
mod land;
mod layout;
mod math;
mod models;
mod monuments;
mod noise;
mod paint;
mod people;
mod region;
mod sky;
mod sound;
mod town;
mod world;

pub use folder::{Generated, WriteError, generate, remove};
pub use world::Seed;

/// Changes whenever the bytes that a seed gives do, so it can name a folder in which they are kept.
pub const VERSION: u32 = 6;
