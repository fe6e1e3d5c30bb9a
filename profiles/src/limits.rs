//! Limits on input. Anything larger is refused.

/// No frame has this many jobs ready at once.
pub const WORKERS_MAX: u16 = 256;
/// The largest texture that every desktop GPU can draw into.
pub const PIXELS_PER_SIDE_MAX: u32 = 8192;
/// Room for some twenty thousand steps of a route.
pub const FILE_BYTES_MAX: u64 = 1 << 20;
/// 46 hours of play. A run keeps one row for each frame.
pub const ROUTE_FRAMES_MAX: u64 = 10_000_000;
/// A run keeps every checkpoint for its report.
pub const ROUTE_CHECKPOINTS_MAX: u64 = 100_000;
/// As many live objects as a client shows.
pub const CROWD_MAX: u32 = 16_384;
