//! What Landfall refuses to go past.

/// 1,089 fully populated landblocks, thirteen times the default.
pub const NEAR_RADIUS_MAX: u8 = 16;
/// Terrain for 9 km in every direction, four times the default.
pub const FAR_RADIUS_MAX: u8 = 48;
/// More than any frame has jobs to run at once.
pub const WORKERS_MAX: u16 = 256;
/// The largest texture that every desktop GPU can draw into.
pub const PIXELS_PER_SIDE_MAX: u32 = 8192;
/// Room for some twenty thousand steps of a route.
pub const FILE_BYTES_MAX: u64 = 1 << 20;
/// 46 hours of play. A run keeps one row for each frame.
pub const ROUTE_FRAMES_MAX: u64 = 10_000_000;
