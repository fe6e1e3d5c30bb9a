//! What can be wrong with a file, and with one record in it.

use crate::FileKind;
use std::{fmt, io, path::PathBuf};

/// A file that cannot be used at all. The message gives its path, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}. {}", path.display(), problem.remedy())]
#[non_exhaustive]
pub struct FileError {
    pub path: PathBuf,
    pub problem: FileProblem,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileProblem {
    #[error("there is no such file or folder")]
    Missing,
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("the file is cut short, at {actual} of {expected} bytes")]
    Truncated { actual: u64, expected: u64 },
    #[error("at {0} bytes it is too short to be a DAT file")]
    TooShort(u64),
    #[error("it is not a DAT file")]
    NotADat,
    #[error("it is a {found} file, not the {wanted} file")]
    WrongKind { found: &'static str, wanted: FileKind },
    #[error("its directory is damaged: {0}")]
    Directory(Damage),
    #[error("another program is writing to it")]
    BeingWritten,
}

/// For a failure to read the header or the root of the directory.
impl From<Damage> for FileProblem {
    fn from(damage: Damage) -> Self {
        match damage {
            Damage::Io(kind) => Self::Unreadable(kind.into()),
            Damage::FileChanged => Self::BeingWritten,
            _ => Self::Directory(damage),
        }
    }
}

impl FileProblem {
    fn remedy(&self) -> &'static str {
        match self {
            Self::Missing => "Name the folder that holds the game's client_cell_1.dat and client_portal.dat.",
            Self::Unreadable(_) => "Check its permissions, and close any program that holds it locked.",
            Self::BeingWritten => "Try again when that has finished.",
            _ => "Copy it again from a complete installation of the game.",
        }
    }
}

/// One record that cannot be read. The rest of its file may be intact.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct RecordError {
    pub file: FileKind,
    pub id: u32,
    pub damage: Damage,
}

impl RecordError {
    /// Whether the fault lay in reading the file and not in its bytes, so that another try may succeed and nothing
    /// built without the record should be kept.
    pub fn is_transient(&self) -> bool {
        matches!(self.damage, Damage::Io(_) | Damage::FileChanged)
    }
}

/// It names the record only if the fault is the record's.
impl fmt::Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.file.name();
        match self.damage {
            Damage::FileChanged => {
                write!(f, "the game's files changed while they were open ({name}); start again to use the new ones")
            }
            Damage::Io(kind) => write!(f, "{name} cannot be read: {kind}"),
            damage => write!(f, "record {:08X} of {name} is unusable: {damage}", self.id),
        }
    }
}

/// Why some bytes are not a valid record, or why a record cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    #[error("reading the file failed: {0}")]
    Io(io::ErrorKind),
    #[error("the file changed while it was open")]
    FileChanged,
    #[error("its chain of blocks leaves the file")]
    BrokenChain,
    #[error("a directory node is overfull or part of a loop")]
    BrokenDirectory,
    #[error("it is or unpacks to more than 64 MiB")]
    TooLarge,
    #[error("its compressed data is corrupt")]
    BrokenCompression,
    #[error("it ends in the middle of a field")]
    EndsEarly,
    #[error("{0} bytes follow its last field")]
    TrailingBytes(usize),
    #[error("a count of {0} is more than it can hold")]
    Count(usize),
    #[error("a tree is more than 1,024 levels deep")]
    TreeTooDeep,
    #[error("{what} {value:#X} is unknown")]
    Unknown { what: &'static str, value: u32 },
    #[error("{0}")]
    Invalid(&'static str),
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        Self::Io(error.kind())
    }
}
