//! Why records could not be kept, read or combined.

use std::{env, io, process::ExitStatus};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot keep the frames of a replay in the temporary folder {folder}: {0}", folder = env::temp_dir().display())]
    Storage(io::Error),
    #[error("it writes no frame records of version {expected}, so it is an older build or another program")]
    NoRecords { expected: u32 },
    #[error("its frame records are of version {found}, and this build reads version {expected}")]
    Version { found: u32, expected: u32 },
    #[error("its frame records cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("two replays did different work in frame {frame}, so the run is not deterministic")]
    DifferentWork { frame: usize },
    #[error("cannot start a replay: {0}")]
    Start(io::Error),
    /// With all that it wrote to standard error.
    #[error("a replay ended with {status}. {messages}")]
    Exit { status: ExitStatus, messages: String },
}
