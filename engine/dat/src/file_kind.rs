//! The files that make up a world.

use std::fmt;

/// One of the files of a world.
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

    pub(crate) const fn word(self) -> &'static str {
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
