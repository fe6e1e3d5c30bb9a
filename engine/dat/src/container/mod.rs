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
mod writer;

pub use directory::{Entry, Listing};
pub use file::DatFile;
pub use writer::{DatWriter, Packing};

use std::fmt;

/// The record that lists a file's patches. It has this id in every file.
pub(crate) const ITERATION_ID: u32 = 0xFFFF_0001;

/// The header's fields follow some free text and a journal, neither of which a reader needs.
const HEADER_OFFSET: usize = 0x140;
const HEADER_END: usize = 0x190;
const MAGIC: u32 = 0x5442;
/// The subset that tells the high-resolution file from the portal file.
const HIGHRES_SUBSET: u32 = u32::from_le_bytes(*b"HiFi");
/// Each block opens with the offset of the next.
const LINK_BYTES: usize = 4;

plain! {
    pub struct Header {
        pub magic: u32,
        pub block_size: u32,
        pub file_size: u32,
        pub data_set: u32,
        pub subset: u32,
        pub first_free: u32,
        pub last_free: u32,
        pub free_count: u32,
        pub root: u32,
    }
}

/// The files that make up a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// Terrain, placed objects and rooms.
    Cell,
    /// Everything that landblocks share.
    Portal,
    /// Larger images. A world need not have it.
    Highres,
}

impl FileKind {
    /// The file's name in the game's folder.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cell => "client_cell_1.dat",
            Self::Portal => "client_portal.dat",
            Self::Highres => "client_highres.dat",
        }
    }

    const fn word(self) -> &'static str {
        match self {
            Self::Cell => "cell",
            Self::Portal => "portal",
            Self::Highres => "high-resolution",
        }
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.word())
    }
}
