//! How threads share one frame. Every atomic operation of the graph is in this module, which reaches threads only
//! through `crate::sync`, so the loom models run this very code.
//!
//! ```text
//!  Outline  --link-->  Plan: edges, counters, ready sets  --Crew::run-->  Work: the jobs themselves
//! ```
//!
//! # Why the `unsafe` in this crate is sound
//!
//! 1. **Jobs that conflict are ordered.** `Edges::link` puts a path between any two jobs that use one resource,
//!    unless both only read it. A job that names a resource twice, once to write it, is refused when declared.
//! 2. **An edge is a happens-before.** A job starts only after its counter has reached zero (`Plan::release`), on the
//!    thread that saw that, or on one that took it from a `ReadySet`. Each hand-over is a release and an acquire.
//! 3. **A job is started once.** One thread sees its counter reach zero, and one thread clears its ready bit. A
//!    chunk's number comes from a `fetch_add`, so chunks are disjoint too.
//! 4. **Nothing outlives the frame.** Workers reach the frame only while they are counted inside the `Gate`, and
//!    `Crew::run` neither returns nor unwinds until the gate is closed and empty.
//! 5. **What cannot be sent stays home.** Jobs pinned to the caller have their own ready set, which only the caller
//!    takes from, even when they are only to be dropped.
//!
//! So the references that a job receives, and its closure, are its own while it runs.

mod crew;
mod gate;
mod outline;
mod plan;
mod ready;
mod sleep;

pub(crate) use crew::{CALLER, Crew, Failed, Seat, Work};
pub(crate) use outline::{Edges, Outline, Placement, Word};
pub(crate) use plan::Plan;
pub(crate) use sleep::Sleepers;
