//! The container: a header, then blocks of one size, linked into chains.
//!
//! ```text
//! header ──root──▶ [link|node ...]──▶[link|... node]      a B-tree of ids, each node a chain
//!                        │ entry
//!                        └─▶ [link|record ...]──▶[0|... record|junk]
//! ```
//!
//! Chains are usually contiguous, but need not be.

mod chain;
mod directory;
mod file;
mod header;
mod snapshot;
mod writer;

pub use directory::{Entry, Listing};
pub use file::DatFile;
pub use writer::{DatWriter, Packing};
