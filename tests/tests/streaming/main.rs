//! The streaming contract, shown on the real owners under the virtual clock.
//!
//! Every test drives a [`client::Client`], whose checker asserts the whole contract after each frame and that nothing has
//! leaked at the end. A test's own assertions add what is particular to it.

mod builds;
mod client;
mod lanes;
mod live;
mod memory_cap;
mod portals;
mod region;
mod retirement;
mod simulation;
mod traces;
