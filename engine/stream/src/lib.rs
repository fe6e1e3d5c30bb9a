//! Decides which landblocks are resident, and publishes and retires them within a budget.
//!
//! ```text
//!                   requests            results
//!            +------------------> builds ---------+--> publish (landblocks) ---+
//!            |                                    +--> loader (shared assets) -+--> owners
//! controller +--- detaches -------------------------> retire ------------------+
//!            |
//!            +--- says what is ready ---> reveal
//! ```
//!
//! Everything that takes time is a task in a budget lane, and advances one step at a time. A block leaves the world's
//! buckets in a single step, and from then on no query sees it, however many frames its owners take to release it.

mod archives;
mod builds;
mod controller;
mod diagnostics;
mod faults;
pub mod kinds;
mod lane_item;
pub mod lanes;
mod loader;
mod memory_cap;
mod owners;
mod prefetch;
mod publish;
mod recurring;
mod retire;
mod reveal;
mod settings;
mod state;
mod streamer;
mod task;
mod waits;
mod window;
mod work;

pub use builds::BuildId;
pub use controller::{BlockStatus, Progress};
pub use diagnostics::Diagnostics;
pub use faults::{BuildFault, Faults, SeededFaults, StepFault};
pub use owners::Owners;
pub use retire::RetireStage;
pub use reveal::{Missing, Outcome, Readiness, Teleport, WAIT_MESSAGE, WAIT_MESSAGE_DELAY};
pub use settings::{Mode, Settings};
pub use streamer::{PlayerPose, Streamer};
pub use waits::Wait;
