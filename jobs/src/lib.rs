#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

#[cfg_attr(not(target_os = "linux"), path = "affinity_elsewhere.rs")]
mod affinity;
mod background;
mod clock;
mod full;
mod graph;
mod lane;
mod panic;
mod protocol;
mod scheduler;
mod sync;
pub mod telemetry;
mod threads;

pub use background::{Background, BackgroundOptions, Cancel, Priority, Ticket};
pub use bumpalo::{self, Bump};
pub use clock::{Clock, ClockKind, FRAME_TIME, real_time};
pub use full::Full;
pub use graph::{
    Access, Executor, ExecutorOptions, FrameReport, Graph, Job, JobId, JobSpan, Lend, Read, ReadOnly, Resource,
    Scratch, Sharing, Write, read, scratch, write,
};
pub use lane::Lane;
pub use panic::JobPanic;
pub use scheduler::{
    Budget, Counted, Counter, Generation, LaneOptions, LaneUse, Moved, Next, Operation, Pacing, Retry, Scheduler, Step,
    StepKind, StepRecord,
};
