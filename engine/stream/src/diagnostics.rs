//! What can be asked of streaming without changing it.

use landfall_jobs::{Lane, LaneUse, Step, StepRecord};
use landfall_space::BlockId;

use crate::chores::Chore;
use crate::{BlockStatus, Settings, Streamer, lanes};

/// A read-only view of streaming, for reports, overlays and checks.
#[derive(Clone, Copy)]
pub struct Diagnostics<'a>(pub(crate) &'a Streamer);

impl<'a> Diagnostics<'a> {
    pub fn settings(self) -> &'a Settings {
        &self.0.state.settings
    }

    /// This frame's steps, in the order performed.
    pub fn steps(self) -> &'a [StepRecord] {
        self.0.scheduler.steps()
    }

    pub fn lane_use(self, lane: Lane) -> LaneUse {
        self.0.scheduler.used(lane)
    }

    /// Publications, loads and receipts in a lane, waiting ones included.
    pub fn lane_backlog(self, lane: Lane) -> usize {
        self.0.scheduler.backlog(lane) - Chore::ALL.iter().filter(|chore| chore.lane() == lane).count()
    }

    pub fn is_destination_reserved(self) -> bool {
        self.0.scheduler.is_reserved(lanes::DESTINATION)
    }

    pub fn builds_in_flight(self) -> usize {
        self.0.state.builds.in_flight()
    }

    /// The background threads that are busy now.
    pub fn builders_running(self) -> usize {
        self.0.state.builds.running()
    }

    /// The blocks that the current generation wants. One whose terrain has failed is a hole.
    pub fn blocks(self) -> impl Iterator<Item = (BlockId, BlockStatus)> {
        let controller = &self.0.state.controller;
        controller.statuses().filter(|(_, status)| status.generation == controller.generation())
    }

    /// The blocks with an open receipt.
    pub fn retiring(self) -> impl ExactSizeIterator<Item = BlockId> {
        self.0.state.ledger.blocks()
    }

    /// The steps that have failed five times or more in a row, and are still being retried.
    pub fn stuck(self) -> &'a [Step] {
        &self.0.state.stuck
    }

    /// Of the landblock archives that are held.
    pub fn archive_bytes(self) -> u64 {
        self.0.state.archives.bytes()
    }

    pub fn faults_injected(self) -> u64 {
        self.0.state.faults.injected
    }
}
