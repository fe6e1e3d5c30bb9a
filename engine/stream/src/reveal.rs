//! Tracks a teleport until its destination is ready to be shown.

use std::time::Duration;

use bitflags::bitflags;
use landfall_archive::{ArchivedNear, AssetId, Generation};
use landfall_jobs::telemetry;
use landfall_space::{BlockId, CellId, LiveId, Place};
use landfall_world::{Assets, Live};

use crate::controller::{Controller, Progress};
use crate::loader::Loader;

pub const WAIT_MESSAGE: &str = "In Portal Space - Please Wait...";

/// A portal that is not ready after this long shows the [`WAIT_MESSAGE`]. The world stays hidden until it is ready.
pub const WAIT_MESSAGE_DELAY: Duration = Duration::from_secs(5);

bitflags! {
    /// The conditions of a reveal that hold. It needs all four.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Readiness: u8 {
        /// The destination's own block has collision.
        const COLLISION = 1;
        /// Every block of the window has its tier, and the live objects at the destination have been created.
        const SCENE = 1 << 1;
        /// The terrain's layers and masks are uploaded, and all else that the destination has pinned.
        const TEXTURES = 1 << 2;
        /// Player and camera have arrived.
        const PLAYER = 1 << 3;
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
    #[error(
        "this place does not fit in the GPU memory allowed: choose a lower quality, or raise `gpu_mib` in the profile"
    )]
    GpuMemory,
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
    /// The frames that it took to become ready, or has taken so far. Waiting for the tunnel's minimum time does not
    /// count.
    pub ready_frames: u32,
    /// Whether it took long enough to show the [`WAIT_MESSAGE`].
    pub wait_cue: bool,
}

pub(crate) struct Reveal {
    pub teleport: Teleport,
    frames: u32,
    /// A cursor into the window: the blocks before this index are finished. They stay so until the window changes.
    finished: u32,
    /// The live objects that were still to be created when the window was finished. Later ones are not waited for, so
    /// that a stream of missiles cannot hold a portal shut.
    arriving: Option<Vec<LiveId>>,
}

impl Reveal {
    pub fn new(generation: Generation, to: Place, began: Duration) -> Self {
        let (outcome, readiness) = (Outcome::Pending, Readiness::empty());
        let teleport = Teleport { generation, to, began, outcome, readiness, ready_frames: 0, wait_cue: false };
        Self { teleport, frames: 0, finished: 0, arriving: None }
    }

    pub fn is_pending(&self) -> bool {
        self.teleport.outcome == Outcome::Pending
    }

    pub fn block(&self) -> BlockId {
        self.teleport.to.cell.block()
    }

    pub fn window_changed(&mut self) {
        (self.finished, self.arriving) = (0, None);
    }

    /// Whether the destination needs no block but its own, which is `near`.
    pub fn has_no_way_out(&self, near: &ArchivedNear) -> Result<bool, Missing> {
        let cell = self.teleport.to.cell;
        match cell.is_indoors() {
            true if near.cells.row_of(cell).is_none() => Err(Missing::Cell(cell)),
            _ => Ok(near.has_no_way_out(cell)),
        }
    }

    pub fn has_collision(&self, controller: &Controller) -> bool {
        controller.status(self.block()).and_then(|status| status.near) == Some(Progress::Ready)
    }

    /// Brings the readiness up to date, once a frame. `player` is the generation that the player belongs to.
    pub fn update(
        &mut self,
        now: Duration,
        player: Option<Generation>,
        controller: &Controller,
        loader: &Loader,
        assets: &Assets,
        live: &Live,
    ) {
        let Some(window) = controller.window() else { return };
        let is_finished = |index| window.block_at(index).is_none_or(|block| controller.is_finished(block));
        self.finished = (self.finished..window.len()).find(|index| !is_finished(*index)).unwrap_or(window.len());

        let generation = self.teleport.generation;
        if self.finished == window.len() {
            self.arriving.get_or_insert_with(|| live.arriving().collect()).retain(|id| live.is_queued(*id));
        }
        let scene = self.arriving.as_ref().is_some_and(Vec::is_empty);
        let textures = assets.is_loaded(AssetId::REGION)
            && !assets.has_unrequested()
            && loader.ids().all(|id| assets.wanted_in(id) != Some(generation));
        let mut readiness = Readiness::empty();
        readiness.set(Readiness::COLLISION, self.has_collision(controller));
        readiness.set(Readiness::SCENE, scene);
        readiness.set(Readiness::TEXTURES, textures);
        readiness.set(Readiness::PLAYER, player == Some(generation));

        let teleport = &mut self.teleport;
        // Formatting allocates, which a settled frame must not do, so it is done only when Tracy is connected.
        for (name, _) in readiness.difference(teleport.readiness).iter_names().filter(|_| telemetry::is_connected()) {
            telemetry::message(format_args!("ready: {}", name.to_lowercase()));
        }
        self.frames += 1;
        if !(readiness.is_all() && teleport.readiness.is_all()) {
            teleport.ready_frames = self.frames;
        }
        teleport.readiness = readiness;
        teleport.wait_cue |= !readiness.is_all() && now - teleport.began >= WAIT_MESSAGE_DELAY;
    }
}
