//! The frame graph: declared anew each frame, and run with the result of declaration order.

mod access;
mod body;
mod columns;
mod declare;
mod estimates;
mod executor;
mod jobs;
mod report;
mod sharing;

pub use access::{Access, Lend, Read, ReadOnly, Resource, Scratch, Write, read, scratch, write};
pub use columns::{Columns, LendRows, Offsets, Outputs, Partitioned, partitioned};
pub use declare::{Graph, Job, JobId, MappedChunks};
pub use executor::{Executor, ExecutorOptions};
pub use jobs::JobSpan;
pub use report::FrameReport;
pub use sharing::Sharing;

#[cfg(doctest)]
#[doc = include_str!("misuse.md")]
struct Misuse;
