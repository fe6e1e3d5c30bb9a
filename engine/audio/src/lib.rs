//! The sound of the world.
