//! What can be asked of streaming without changing it.

use landfall_jobs::{BackgroundSpan, Lane, LaneUse, Scheduler, Step, StepRecord};
use landfall_space::BlockId;

use crate::controller::BlockStatus;
use crate::lane_item::LaneItem;
use crate::recurring::RecurringTask;
use crate::settings::Settings;
use crate::state::State;

/// A read-only view of streaming, for reports, overlays and checks.
#[derive(Clone, Copy)]
pub struct Diagnostics<'a> {
    pub(crate) scheduler: &'a Scheduler<LaneItem>,
    pub(crate) state: &'a State,
}

impl<'a> Diagnostics<'a> {
    pub fn settings(self) -> &'a Settings {
        &self.state.settings
    }

    /// This frame's steps, in the order performed.
    pub fn steps(self) -> &'a [StepRecord] {
        self.scheduler.steps()
    }

    pub fn lane_use(self, lane: Lane) -> LaneUse {
        self.scheduler.used(lane)
    }

    /// The number of publications, asset loads and retirements in a lane, waiting ones included.
    pub fn lane_backlog(self, lane: Lane) -> usize {
        self.scheduler.backlog(lane) - RecurringTask::ALL.iter().filter(|task| task.lane() == lane).count()
    }

    pub fn builds_in_flight(self) -> usize {
        self.state.builds.in_flight()
    }

    /// The builds that ended in the time before this frame, each listed once.
    pub fn build_spans(self) -> &'a [BackgroundSpan] {
        &self.state.builds.spans
    }

    /// The blocks that the current generation wants. One whose terrain has failed is a hole.
    pub fn blocks(self) -> impl Iterator<Item = (BlockId, BlockStatus)> {
        let controller = &self.state.controller;
        controller.statuses().filter(|(_, status)| status.generation == controller.generation())
    }

    /// The blocks with an open receipt.
    pub fn retiring(self) -> impl ExactSizeIterator<Item = BlockId> {
        self.state.retirements.blocks()
    }

    /// The steps that have failed five times or more in a row, and are still being retried.
    pub fn stuck(self) -> &'a [Step] {
        &self.state.stuck
    }

    /// The size of the landblock archives that are held.
    pub fn archive_bytes(self) -> u64 {
        self.state.archives.bytes()
    }

    /// The part of that which is terrain. It looks at every block.
    pub fn terrain_archive_bytes(self) -> u64 {
        self.state.archives.terrain_bytes()
    }

    pub fn faults_injected(self) -> u64 {
        self.state.faults.injected
    }
}
