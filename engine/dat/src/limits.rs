//! The limits past which a record counts as damaged.

/// The most that a record may hold, stored or unpacked. A 4,096 by 4,096 image of four bytes a pixel is this size.
pub const RECORD_BYTES_MAX: usize = 64 << 20;
/// The most levels in a record's BSP tree. The deepest known in the game's files has 63.
pub const TREE_DEPTH_MAX: usize = 1024;
