//! The trait through which streaming uploads to the renderer.

use std::time::Duration;

use landfall_archive::{Asset, AssetId, Blob, Near, Terrain};
use landfall_space::BlockId;

/// Something that lives in GPU memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GpuKey {
    Terrain(BlockId),
    /// A block's parts, with all their draw data that does not depend on the camera.
    Parts(BlockId),
    /// The walls of a block's cells.
    Shells(BlockId),
    Asset(AssetId),
}

/// A [`GpuKey`] with its contents.
#[derive(Clone, Copy)]
pub enum Upload<'a> {
    Terrain(BlockId, &'a Blob<Terrain>),
    Parts(BlockId, &'a Blob<Near>),
    Shells(BlockId, &'a Blob<Near>),
    /// Any asset. One that the GPU has no use for is [`UploadStep::Done`] from the start.
    Asset(AssetId, &'a Blob<Asset>),
}

impl Upload<'_> {
    pub fn key(&self) -> GpuKey {
        match *self {
            Self::Terrain(block, _) => GpuKey::Terrain(block),
            Self::Parts(block, _) => GpuKey::Parts(block),
            Self::Shells(block, _) => GpuKey::Shells(block),
            Self::Asset(id, _) => GpuKey::Asset(id),
        }
    }
}

/// What the next step of an upload would be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UploadStep {
    /// Allocate its memory, and copy nothing yet.
    Reserve,
    /// No page has room, so ask for one. It is made off the frame, and the upload waits for it. At the cap this gives
    /// back the empty pages first, and may still fail.
    RequestPage,
    /// Take a spare page into use. This happens at most once a frame.
    Grow,
    /// Set staging memory aside for `bytes` more, of whole rows or records. A later job of the frame copies them.
    /// `cursor` counts the bytes of the steps before.
    Copy {
        cursor: u32,
        bytes: u32,
    },
    /// Not in this frame: staging memory is used up, or the memory that it needs is behind a fence or not made yet.
    Wait,
    Done,
}

/// How long the copy of one [`UploadStep::Copy`] took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopyTime {
    pub key: GpuKey,
    pub time: Duration,
}

/// What the GPU holds for the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuUsage {
    /// The number of keys of each kind.
    pub terrains: u64,
    pub parts: u64,
    pub shells: u64,
    pub assets: u64,
    /// Reserved for them, with what is released but still behind a fence.
    pub bytes: u64,
}

/// GPU residency. It keeps each upload's cursor, so a step can never run twice.
pub trait Gpu {
    /// Describes the next step, which copies no more than `bytes_max` unless a single row is larger.
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep;

    /// Performs the step that [`Self::next_step`] has just described.
    fn step(&mut self, upload: Upload<'_>, step: UploadStep);

    /// Whether any memory is reserved for the key.
    fn holds(&self, key: GpuKey) -> bool;

    /// Forgets a whole or partial upload. Its memory is reused once the frames in flight have completed.
    fn release(&mut self, key: GpuKey);

    fn usage(&self) -> GpuUsage;

    /// Whether an upload has found no room below the cap on GPU memory, in this frame or the last. It waits, and goes on
    /// once enough has been released.
    fn is_full(&self) -> bool;
}
