//! How a command ends.

use std::fmt;

/// The process's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    /// A violation, a leak, a failed portal, or an error from the system.
    Failed = 1,
    BadInput = 2,
    Regression = 3,
    /// There was nothing to compare with, which is never a pass.
    Incomparable = 4,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Why a command stopped early. `?` makes any error a failure; [`OrBadInput`] makes it bad input instead.
#[derive(Debug)]
pub enum Error {
    BadInput(anyhow::Error),
    Failed(anyhow::Error),
}

impl Error {
    /// The message should name the file or word at fault, and the remedy.
    pub fn bad_input(message: impl fmt::Display) -> Self {
        Self::BadInput(anyhow::anyhow!("{message}"))
    }

    /// The first error of steps that were all tried. It logs the others.
    pub fn first_of(outcomes: impl IntoIterator<Item = Result<()>>) -> Result<()> {
        let mut errors = outcomes.into_iter().filter_map(Result::err);
        let first = errors.next();
        errors.for_each(|error| log::error!("{error}"));
        first.map_or(Ok(()), Err)
    }

    pub fn status(&self) -> Status {
        match self {
            Self::BadInput(_) => Status::BadInput,
            Self::Failed(_) => Status::Failed,
        }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::BadInput(error) | Self::Failed(error)) = self;
        write!(f, "{error:#}")
    }
}

pub trait OrBadInput<T> {
    fn or_bad_input(self) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> OrBadInput<T> for std::result::Result<T, E> {
    fn or_bad_input(self) -> Result<T> {
        self.map_err(|error| Error::BadInput(error.into()))
    }
}
