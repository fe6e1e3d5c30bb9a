//! All that moves and sounds, from DAT records through the builder to figures and samples.

mod audio;
mod live;
mod particles;
mod plugins;
mod scripts;
mod sky;
mod stage;
mod walking;
