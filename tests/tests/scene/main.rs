//! All that moves and sounds, from DAT records through the builder to posed meshes and samples.

mod audio;
mod fixtures;
mod live;
mod logger;
mod particles;
mod plugins;
mod scripts;
mod sky;
mod walking;
