//! The frame graph: declared anew each frame, and run with the result of declaration order.

mod access;
mod body;
mod declare;
mod executor;
mod jobs;
mod report;

pub use access::{Access, Lend, Read, ReadOnly, Resource, Scratch, Write, read, scratch, write};
pub use declare::{Graph, Job, JobId};
pub use executor::{Executor, ExecutorOptions, Sharing};
pub use jobs::JobSpan;
pub use report::FrameReport;

#[cfg(doctest)]
#[doc = include_str!("misuse.md")]
struct Misuse;
