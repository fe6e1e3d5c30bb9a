#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod background;
mod clock;
#[cfg_attr(not(target_os = "linux"), path = "cores_elsewhere.rs")]
mod cores;
mod full;
mod graph;
mod lane;
mod next_frame;
mod panic;
mod protocol;
mod scheduler;
mod sync;
pub mod telemetry;
mod threads;

pub use background::{Background, BackgroundOptions, BackgroundSpan, Cancel, Priority, Ticket, lower_thread_priority};
pub use bumpalo::{self, Bump};
pub use clock::{Clock, ClockKind, FRAME_TIME, real_time};
pub use full::Full;
pub use graph::{
    Access, Columns, Executor, ExecutorOptions, FrameReport, Graph, Job, JobId, JobSpan, Lend, LendRows, MappedChunks,
    Offsets, Outputs, Partitioned, Read, ReadOnly, Resource, Scratch, Sharing, Write, partitioned, read, scratch,
    write,
};
pub use lane::Lane;
pub use panic::JobPanic;
pub use scheduler::{
    Answer, Answers, Budget, Counted, Counter, Generation, LaneOptions, LaneUse, Limit, Moved, Next, Operation, Pacing,
    Retry, Scheduler, Step, StepKind, StepRecord,
};
