//! The kinds of work that one step of a stage can do.
//!
//! A stage keeps no cursor of its own: it asks its owner how many items of the block it holds. So a step cannot run
//! twice, publishing a build again adds nothing, and a half-published layer releases exactly what it acquired.

use std::ops::Range;

use landfall_archive::{ArchivedNear, AssetId};
use landfall_jobs::{Next, Step, StepKind};
use landfall_space::BlockId;
use landfall_world::{Assets, Gpu, Owner, Upload, UploadStep};

use crate::{kinds, lanes};

/// About 50 us of copying from memory that is not in cache, a fifth of the ceiling.
pub(crate) const UPLOAD_STEP_BYTES: u32 = 256 << 10;

/// A pin is a hash lookup and at worst a tree insertion: some 20 us for this many.
pub(crate) const PINS_PER_STEP: u32 = 128;

/// Parking or restoring one marks it and counts it. The search for them may pass every live object.
const LIVE_OBJECTS_PER_STEP: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// The whole stage in one step.
    Whole,
    Items {
        cursor: u32,
        count: u32,
    },
    Upload(UploadStep),
    Wait,
}

impl Work {
    /// Up to `most` of the items from `done` to `total`. `None` when the stage is finished, here and below.
    pub fn items(done: u32, total: u32, most: u32) -> Option<Self> {
        (done < total).then(|| Self::Items { cursor: done, count: (total - done).min(most) })
    }

    pub fn acquiring(owner: &impl Owner, block: BlockId, near: &ArchivedNear) -> Option<Self> {
        Self::items(owner.held(block), owner.wanted(near), owner.step_items())
    }

    /// Its cursor counts down: it is the number of items still held.
    pub fn releasing(owner: &impl Owner, block: BlockId) -> Option<Self> {
        Self::remaining(owner.held(block), owner.step_items())
    }

    pub fn remaining(left: u32, most: u32) -> Option<Self> {
        (left > 0).then(|| Self::Items { cursor: left, count: left.min(most) })
    }

    pub fn live_objects(left: u32) -> Option<Self> {
        Self::remaining(left, LIVE_OBJECTS_PER_STEP)
    }

    pub fn uploading(gpu: &dyn Gpu, upload: Upload<'_>) -> Option<Self> {
        match gpu.next_step(upload, UPLOAD_STEP_BYTES) {
            UploadStep::Done => None,
            UploadStep::Wait => Some(Self::Wait),
            step => Some(Self::Upload(step)),
        }
    }

    /// Waits for the asset at `cursor`, and then checks those after it. Waiting costs one lookup, however long the
    /// list.
    pub fn awaiting(assets: &Assets, needs: &[AssetId], cursor: u32) -> Option<Self> {
        let first = *needs.get(cursor as usize)?;
        if assets.is_loaded(first) { Self::items(cursor, needs.len() as u32, PINS_PER_STEP) } else { Some(Self::Wait) }
    }

    /// Performs an [awaiting](Self::awaiting) step, and returns the new cursor.
    pub fn skip_loaded(self, assets: &Assets, needs: &[AssetId]) -> u32 {
        let rows = self.rows();
        (rows.start + needs[rows].iter().take_while(|id| assets.is_loaded(**id)).count()) as u32
    }

    pub fn upload(self, gpu: &mut dyn Gpu, upload: Upload<'_>) {
        let Self::Upload(step) = self else { unreachable!("{self:?} is no upload") };
        gpu.step(upload, step);
    }

    pub fn count(self) -> u32 {
        self.rows().len() as u32
    }

    pub fn rows(self) -> Range<usize> {
        let Self::Items { cursor, count } = self else { unreachable!("{self:?} has no items") };
        cursor as usize..cursor as usize + count as usize
    }

    /// The work as the scheduler sees it.
    pub fn describe(self, kind: &'static StepKind, subject: u32) -> Next {
        Next::Ready(match self {
            Self::Wait => return Next::Waiting,
            Self::Items { cursor, count } => Step::new(kind, subject, cursor, count),
            Self::Upload(UploadStep::RequestPage) => Step::new(&kinds::REQUEST_PAGE, subject, 0, 0),
            Self::Upload(UploadStep::Grow) => Step::new(&kinds::GROW, subject, 0, 1).counting(lanes::GROWN, 1),
            Self::Upload(UploadStep::Copy { cursor, bytes }) => Step::new(kind, subject, cursor, bytes.div_ceil(1024))
                .counting(lanes::UPLOADED, bytes.into())
                .deferring(),
            Self::Whole | Self::Upload(_) => Step::new(kind, subject, 0, 0),
        })
    }
}

/// Adopting copies nothing: its steps only count bytes against the budget. Small steps let a lane use all of its share.
const ADOPT_STEP_BYTES: u64 = 256 << 10;

/// The next step of adopting `total` bytes, of which `done` are adopted.
pub(crate) fn adoption(subject: u32, done: u64, total: u64) -> Step {
    Step::new(&kinds::ADOPT, subject, done as u32, 0).counting(lanes::ADOPTED, (total - done).min(ADOPT_STEP_BYTES))
}
