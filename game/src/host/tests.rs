//! The host on the sample world.
