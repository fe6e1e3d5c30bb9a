//! Where the world's memory is. Each of these looks at everything that is resident, so none is for every frame.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use landfall_archive::AssetId;
use landfall_world::GpuKey;

use crate::view::EngineView;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssetSize {
    pub id: AssetId,
    pub cpu_bytes: u64,
    pub gpu_bytes: u64,
}

impl EngineView<'_> {
    /// They add up to [`FrameStats::cpu_bytes`](crate::FrameStats::cpu_bytes).
    pub fn cpu_bytes_by_kind(self) -> BTreeMap<&'static str, u64> {
        let (blocks, terrain) = (self.streaming().archive_bytes(), self.streaming().terrain_archive_bytes());
        let assets = self.world().assets.sizes().map(|(id, bytes)| (id.kind(), bytes));
        sums(assets.chain([("terrain", terrain), ("near block", blocks - terrain)]))
    }

    /// They add up to [`FrameStats::gpu_bytes`](crate::FrameStats::gpu_bytes). What is `released` waits for a fence.
    pub fn gpu_bytes_by_kind(self) -> BTreeMap<&'static str, u64> {
        let kind = |key| match key {
            GpuKey::Terrain(_) => "terrain",
            GpuKey::Parts(_) => "placed parts",
            GpuKey::Shells(_) => "interior walls",
            GpuKey::Asset(id) => id.kind(),
        };
        let held = sums(self.resources.renderer.residency().sizes().map(|(key, bytes)| (kind(key), bytes)));
        let released = self.stats().gpu_bytes.saturating_sub(held.values().sum());
        sums(held.into_iter().chain([("released", released)]))
    }

    /// By both kinds of memory together, the largest first.
    pub fn largest_assets(self, count: usize) -> Vec<AssetSize> {
        let residency = self.resources.renderer.residency();
        let size = |(id, cpu_bytes)| AssetSize { id, cpu_bytes, gpu_bytes: residency.size(GpuKey::Asset(id)) };
        let mut assets = Vec::from_iter(self.world().assets.sizes().map(size));
        assets.sort_unstable_by_key(|asset| (Reverse(asset.cpu_bytes + asset.gpu_bytes), asset.id));
        assets.truncate(count);
        assets
    }
}

/// Without the kinds that take nothing.
fn sums(sizes: impl Iterator<Item = (&'static str, u64)>) -> BTreeMap<&'static str, u64> {
    let mut sums = BTreeMap::new();
    sizes.filter(|(_, bytes)| *bytes > 0).for_each(|(kind, bytes)| *sums.entry(kind).or_default() += bytes);
    sums
}
