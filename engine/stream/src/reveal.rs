//! The one readiness state of a destination.

use std::time::Duration;

use bitflags::bitflags;
use landfall_archive::{ArchivedNear, AssetId, Generation};
use landfall_jobs::telemetry;
use landfall_space::{BlockId, CellId, Place};
use landfall_world::{Assets, Live};

use crate::controller::{Controller, Progress};
use crate::loader::Loader;

pub const WAIT_CUE: &str = "In Portal Space - Please Wait...";

/// How long a portal goes without readiness before it shows the [`WAIT_CUE`]. No time-out ever reveals.
pub const WAIT_CUE_DELAY: Duration = Duration::from_secs(5);

bitflags! {
    /// The conditions of a reveal that hold. It needs all four.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Readiness: u8 {
        /// The destination's own block is solid.
        const COLLISION = 1;
        /// Every block of the window has its tier.
        const SCENE = 1 << 1;
        /// The terrain's layers and masks are uploaded, and all else that the destination has pinned.
        const TEXTURES = 1 << 2;
        /// Player and camera have arrived.
        const VIEWER = 1 << 3;
    }
}

/// Why a portal cannot finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Missing {
    #[error("this world has no landblock {0}")]
    Landblock(BlockId),
    #[error("this world has no cell {:08X}", .0.0)]
    Cell(CellId),
    #[error("landblock {0} could not be built: {1}")]
    Build(BlockId, String),
    #[error("{0} could not be built: {1}")]
    Asset(AssetId, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Revealed,
    Superseded,
    Failed(Missing),
}

/// A login or a teleport, as far as it has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Teleport {
    pub generation: Generation,
    pub to: Place,
    pub began: Duration,
    pub outcome: Outcome,
    pub readiness: Readiness,
    /// Frames up to and including the one in which it became ready, or so far. The tunnel's minimum adds none.
    pub ready_frames: u32,
    /// Whether it took long enough to show the [`WAIT_CUE`].
    pub wait_cue: bool,
}

pub(crate) struct Reveal {
    pub passage: Teleport,
    frames: u32,
    /// The places of the window before this one are finished. Within one window none ever falls back.
    finished: u32,
}

impl Reveal {
    pub fn new(generation: Generation, to: Place, began: Duration) -> Self {
        let (outcome, readiness) = (Outcome::Pending, Readiness::empty());
        let passage = Teleport { generation, to, began, outcome, readiness, ready_frames: 0, wait_cue: false };
        Self { passage, frames: 0, finished: 0 }
    }

    pub fn is_pending(&self) -> bool {
        self.passage.outcome == Outcome::Pending
    }

    pub fn block(&self) -> BlockId {
        self.passage.to.cell.block()
    }

    pub fn window_changed(&mut self) {
        self.finished = 0;
    }

    /// Reads the destination's own build: is it a dungeon?
    pub fn probe(&self, near: &ArchivedNear) -> Result<bool, Missing> {
        let cell = self.passage.to.cell;
        match cell.is_indoors() {
            true if near.cells.row_of(cell).is_none() => Err(Missing::Cell(cell)),
            indoors => Ok(indoors && near.summary.is_dungeon()),
        }
    }

    /// Brings the readiness up to date, once a frame. `viewer` is the generation that the player belongs to.
    pub fn assess(
        &mut self,
        now: Duration,
        viewer: Generation,
        controller: &Controller,
        loader: &Loader,
        assets: &Assets,
        live: &Live,
    ) {
        let Some(window) = controller.window() else { return };
        let is_finished = |place| window.block_at(place).is_none_or(|block| controller.is_finished(block));
        self.finished = (self.finished..window.places()).find(|place| !is_finished(*place)).unwrap_or(window.places());

        let (block, generation) = (self.block(), self.passage.generation);
        let scene = self.finished == window.places() && live.awaited(block, assets) == 0;
        let textures = assets.is_loaded(AssetId::REGION)
            && !assets.has_unrequested()
            && loader.ids().all(|id| assets.wanted_in(id) != Some(generation));
        let mut readiness = Readiness::empty();
        readiness.set(Readiness::COLLISION, controller.status(block).and_then(|s| s.near) == Some(Progress::Ready));
        readiness.set(Readiness::SCENE, scene);
        readiness.set(Readiness::TEXTURES, textures);
        readiness.set(Readiness::VIEWER, viewer == generation);

        let passage = &mut self.passage;
        // A frame that reveals may be settled otherwise, and must not allocate for a message that nobody reads.
        for (name, _) in readiness.difference(passage.readiness).iter_names().filter(|_| telemetry::is_connected()) {
            telemetry::message(format_args!("ready: {}", name.to_lowercase()));
        }
        self.frames += 1;
        if !(readiness.is_all() && passage.readiness.is_all()) {
            passage.ready_frames = self.frames;
        }
        passage.readiness = readiness;
        passage.wait_cue |= !readiness.is_all() && now - passage.began >= WAIT_CUE_DELAY;
    }
}
