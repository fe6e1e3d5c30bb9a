//! What a frame's lanes did.

use std::time::Duration;

use super::budget::Counted;
use super::operation::Step;
use crate::Lane;

/// A step that was performed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StepRecord {
    /// The lane that it ran in.
    pub lane: Lane,
    /// The step, as its operation described it.
    pub step: Step,
    /// The number of the frame worker that performed it, or 0 for any other thread, as in a [`JobSpan`](crate::JobSpan).
    pub thread: usize,
    /// When it began, as [`real_time`](crate::real_time).
    pub start: Duration,
    /// How long it really took, under either clock.
    pub duration: Duration,
    /// How long the work that it [deferred](Step::deferring) really took, once that has been reported.
    pub deferred: Duration,
    /// Whether it asked to be retried.
    pub failed: bool,
    /// Whether it was larger than the whole budget in some dimension, and so had that dimension to itself.
    pub alone: bool,
}

impl StepRecord {
    /// The time of the step and of the work that it deferred.
    pub fn total(&self) -> Duration {
        self.duration + self.deferred
    }
}

impl std::fmt::Display for StepRecord {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Step { kind, subject, cursor, .. } = self.step;
        let (kind, lane, micros) = (kind.name(), self.lane.name(), self.total().as_micros());
        write!(formatter, "{kind} of {subject:08X} at cursor {cursor} took {micros} us in lane {lane}")
    }
}

/// What one lane has used of this frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaneUse {
    /// Steps performed, failed ones included.
    pub steps: u64,
    /// Time charged to the budget: modelled under the virtual clock, and measured under the real one.
    pub charged: Duration,
    /// Time really spent in the lane, including the time to scan waiting operations, and its deferred work.
    pub real: Duration,
    /// The sum of its steps' counters.
    pub counted: Counted,
    /// What its latest pass ran out of. `None` if that ended because no step was ready.
    pub stopped_by: Option<Limit>,
}

/// The part of the budget that had no room for a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Time, or the number of steps.
    Time,
    /// One of the [`Counter`](super::Counter)s.
    Counter,
}

/// The outcome of [`Scheduler::move_where`](super::Scheduler::move_where).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moved {
    /// Operations that changed lanes.
    pub moved: usize,
    /// Operations that matched, but stayed where they were because the other lane was full.
    pub left_behind: usize,
}
