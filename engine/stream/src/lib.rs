//! Decides which landblocks are resident, and publishes and retires them within a budget.
//!
//! ```text
//!              wants               builds               in order
//! controller ---------> builds ---------> pipeline ---------------> publishers --+
//!     |                   ^  |                                                   +--> owners
//!     |                   |  +----------> loader (shared assets) ----------------+
//!     +---- detaches ---> ledger ------------------------------------------------+
//!     |
//!     +---- is ready ---> reveal
//! ```
//!
//! Everything that takes time is a task in a budget lane, and advances one step at a time. The rule behind all the
//! others is that releasing later never means running later: a block leaves the buckets in one step, and no query
//! sees it again, however long its owners take to let go.

mod admission;
mod archives;
mod builds;
mod chores;
mod controller;
mod diagnostics;
mod faults;
mod forecast;
pub mod kinds;
pub mod lanes;
mod ledger;
mod loader;
mod owners;
mod pipeline;
mod publishers;
mod reveal;
mod settings;
mod streamer;
mod task;
mod window;
mod work;

pub use controller::{BlockStatus, Progress};
pub use diagnostics::Diagnostics;
pub use faults::{BuildFault, Faults, SeededFaults, StepFault};
pub use ledger::Stage as RetireStage;
pub use owners::Owners;
pub use reveal::{Missing, Outcome, Readiness, Teleport, WAIT_CUE, WAIT_CUE_DELAY};
pub use settings::{Mode, Settings};
pub use streamer::{PlayerPose, Streamer};
