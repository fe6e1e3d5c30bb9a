//! Sets of vector lanes.

/// One bit for each lane of a pack.
pub(crate) type Lanes = u16;
