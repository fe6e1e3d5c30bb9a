#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

#[cfg_attr(not(target_os = "linux"), path = "affinity_elsewhere.rs")]
mod affinity;
mod background;
mod clock;
mod graph;
mod lane;
mod panic;
mod pool;
mod protocol;
mod scheduler;
mod sync;
pub mod telemetry;

pub use background::{Background, BackgroundOptions, Cancel, Priority, Ticket};
pub use bumpalo::{self, Bump};
pub use clock::{Clock, ClockKind, FRAME_TIME, real_time};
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

/// A bounded queue had no room. Holds what was offered to it, so that nothing is lost.
#[derive(thiserror::Error)]
#[error("the queue is full")]
pub struct Full<T>(pub T);

impl<T> std::fmt::Debug for Full<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Full(..)")
    }
}
