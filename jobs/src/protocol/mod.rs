//! How threads share one frame. Every atomic operation that orders jobs is in this module, which reaches threads only
//! through `crate::sync`, so the loom models run this very code.
//!
//! ```text
//!  Declarations --> Edges --> Plan: priorities, counters, ready sets --> WorkerPool::run --> JobRunner: the jobs' code
//! ```
//!
//! # Why the `unsafe` in this crate is sound
//!
//! 1. **Jobs that conflict are ordered.** `Edges` has a path between any two jobs that use one resource, unless both
//!    only read it. A job that names a resource twice, once to write it, is refused when declared.
//! 2. **An edge is a happens-before.** A job starts only after its counter has reached zero (`Plan::release`), on the
//!    thread that saw that, or on one that took it from a `ReadySet`. Each hand-over is a release and an acquire.
//! 3. **A job is started once.** One thread sees its counter reach zero, and one thread clears its ready bit. A chunk
//!    is removed from its range by a compare-and-swap, so it too goes to one thread.
//! 4. **Nothing outlives the frame.** Workers reach the frame only while the `FrameSlot` counts them, and
//!    `WorkerPool::run` neither returns nor unwinds until the slot is closed and empty.
//! 5. **What is not `Send` stays on the caller.** Jobs pinned to the caller have their own ready set, which only the
//!    caller takes from, even when they are only to be dropped.
//!
//! So the references that a job receives, and its closure, are its own while it runs.

mod edges;
mod plan;
mod pool;
mod sleep;

pub(crate) use edges::{Declaration, Declarations, Edges, Kind, Placement};
pub(crate) use plan::{CALLER, CachePadded, Plan};
pub(crate) use pool::{Failed, JobRunner, ThreadContext, WorkerPool};
pub(crate) use sleep::Sleepers;
