//! The settings of a [`Streamer`](crate::Streamer).

use std::time::Duration;

use landfall_jobs::ClockKind;
use landfall_space::Radii;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Budgeted,
    /// For comparison: blocks are built and freed inside the frame, with no budget.
    Sync,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Decides what a step is charged: its real duration, or what a fixed model says.
    pub clock: ClockKind,
    pub mode: Mode,
    pub radii: Radii,
    pub build_threads: usize,
    /// For all lanes together, in one frame.
    pub time: Duration,
    pub uploaded_bytes: u64,
    pub adopted_bytes: u64,
    pub step_ceiling: Duration,
    /// The share of the destination and of live objects while a reveal is pending. At other times live objects keep a
    /// third of it. With the three floors it makes at most 100.
    pub reserve_percent: u8,
    pub retire_percent: u8,
    pub near_percent: u8,
    pub far_percent: u8,
    /// Assets that nothing pins are kept up to this size.
    pub idle_asset_bytes: u64,
    /// The tunnel lasts at least this long, so that a quick portal does not flash.
    pub tunnel_minimum: Duration,
}

impl Settings {
    pub fn new(clock: ClockKind, radii: Radii) -> Self {
        Self {
            clock,
            mode: Mode::Budgeted,
            radii,
            build_threads: 1,
            time: Duration::from_millis(2),
            uploaded_bytes: 8 << 20,
            adopted_bytes: 8 << 20,
            step_ceiling: Duration::from_micros(250),
            reserve_percent: 75,
            retire_percent: 15,
            near_percent: 5,
            far_percent: 5,
            idle_asset_bytes: 128 << 20,
            tunnel_minimum: Duration::from_millis(500),
        }
    }
}
