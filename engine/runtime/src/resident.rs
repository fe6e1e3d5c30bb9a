//! What is resident at one moment.

use landfall_space::Position;
use landfall_stream::RetireStage;
use landfall_world::{Gpu, Tier};

use crate::resources::Resources;

#[derive(Clone, Debug)]
pub struct ResidentCounts {
    pub position: Position,
    pub near_blocks: u64,
    /// Resident at Far only.
    pub far_blocks: u64,
    /// Stabs, scenery and cell statics.
    pub objects: u64,
    /// Each stage of retirement, with what its owner holds for landblocks.
    pub owners: [(&'static str, u64); 11],
}

impl ResidentCounts {
    pub(crate) fn take(resources: &Resources) -> Self {
        let layers = || resources.world.buckets.iter().filter_map(|bucket| bucket.near);
        let [near_blocks, far_blocks] = blocks(resources);
        Self {
            position: resources.player.position(),
            near_blocks,
            far_blocks,
            objects: layers().map(|near| u64::from(near.summary.object_count())).sum(),
            owners: RetireStage::ORDER.map(|stage| {
                (
                    stage.name(),
                    stage.total(
                        &resources.world,
                        &resources.scripts,
                        &resources.plugins,
                        resources.renderer.residency(),
                    ),
                )
            }),
        }
    }
}

/// The number of blocks that are resident at Near, and at Far only.
pub(crate) fn blocks(resources: &Resources) -> [u64; 2] {
    [Tier::Near, Tier::Far]
        .map(|tier| resources.world.buckets.iter().filter(|bucket| bucket.tier() == tier).count() as u64)
}

/// The bytes of the archives that are held, and of the GPU memory that is reserved for them.
pub(crate) fn bytes(resources: &Resources) -> [u64; 2] {
    [
        resources.streamer.diagnostics().archive_bytes() + resources.world.assets.cpu_bytes(),
        resources.renderer.residency().usage().bytes,
    ]
}
