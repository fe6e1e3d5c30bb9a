//! Landfall's WGSL. Each constant is a whole module: the shared files, followed by its own.
//!
//! Colours are display values throughout, as the game's art assumes. Positions are relative to the eye.

/// Parts, posed meshes, live objects, cells' walls and the sky's meshes.
pub const OBJECTS: &str = concat!(
    include_str!("view.wgsl"),
    include_str!("light.wgsl"),
    include_str!("indexed.wgsl"),
    include_str!("objects.wgsl")
);

/// The ground, blended from its layers.
pub const TERRAIN: &str = concat!(include_str!("view.wgsl"), include_str!("light.wgsl"), include_str!("terrain.wgsl"));

/// What has no mesh: the sky's colour, the marks of entrances, and the tunnel.
pub const SCREEN: &str = concat!(include_str!("view.wgsl"), include_str!("screen.wgsl"));
