//! What the vector kernels share.

/// One bit for each of the sixteen lanes of a vector.
pub(crate) type PackMask = u16;
