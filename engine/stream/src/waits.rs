//! Why a pending teleport is not ready yet.

use landfall_jobs::Limit;

use crate::diagnostics::Diagnostics;
use crate::lane_item::LaneItem;
use crate::lanes;
use crate::task::Task;
use crate::work::UPLOAD_STEP_BYTES;

/// What a teleport has to wait for before it can get further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The host's word, or the arrival of the player and of the objects that the host has described.
    Host,
    /// The builders, while the lane had nothing to do.
    Build,
    /// The next frame's budget of time.
    Time,
    /// The next frame's budget of bytes.
    Bytes,
    /// The retirement of an earlier copy of a block, or of enough to make room.
    Retire,
    /// GPU memory that the GPU is still using, or that is still being made.
    Fence,
}

impl Wait {
    pub const ALL: [Self; 6] = [Self::Host, Self::Build, Self::Time, Self::Bytes, Self::Retire, Self::Fence];

    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Build => "build",
            Self::Time => "time",
            Self::Bytes => "bytes",
            Self::Retire => "retire",
            Self::Fence => "fence",
        }
    }
}

impl Diagnostics<'_> {
    /// Why the frame that has just ended did no more for a pending teleport. Where several causes hold, the budget
    /// comes first, since there was work to do that the others did not hold up.
    pub fn wait(self) -> Wait {
        let budget = |lane| {
            self.lane_use(lane).stopped_by.map(|limit| if limit == Limit::Time { Wait::Time } else { Wait::Bytes })
        };
        // The staging memory is as large as the budget, so an upload finds it full before the scheduler is asked.
        let uploaded: u64 = lanes::ALL.iter().map(|&lane| self.lane_use(lane).counted[lanes::UPLOADED]).sum();
        let is_staging_full = uploaded > 0 && uploaded + u64::from(UPLOAD_STEP_BYTES) > self.settings().uploaded_bytes;
        let has_tasks = self.lane_backlog(lanes::DESTINATION) > 0;
        let awaits_retirement = |item: &LaneItem| matches!(item, LaneItem::Task(Task::Publish(it)) if self.state.retirements.must_wait(it.token.block));
        match budget(lanes::DESTINATION) {
            Some(wait) => wait,
            None if has_tasks && is_staging_full => Wait::Bytes,
            None if self.builds_in_flight() > 0 => Wait::Build,
            None if self.scheduler.queued(lanes::DESTINATION).any(|(_, item)| awaits_retirement(item)) => Wait::Retire,
            // A task waits only for a build, a retirement, GPU memory, or another task that does.
            None if has_tasks => Wait::Fence,
            None => budget(lanes::LIVE).unwrap_or(Wait::Host),
        }
    }
}
