//! A map from assets that can grow inside a step.

use landfall_archive::AssetId;
use rustc_hash::FxHashMap;

pub(crate) const SHARDS: usize = 64;

/// A hash map in many parts. A map grows all at once, inside whichever step fills it, and a part is small enough for that.
pub struct AssetMap<T>([FxHashMap<AssetId, T>; SHARDS]);

impl<T> AssetMap<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(std::array::from_fn(|_| FxHashMap::with_capacity_and_hasher(capacity / SHARDS, Default::default())))
    }

    #[inline]
    pub fn get(&self, id: AssetId) -> Option<&T> {
        self.0[id.record() as usize % SHARDS].get(&id)
    }

    /// The part that holds `id`, or would.
    pub fn shard_mut(&mut self, id: AssetId) -> &mut FxHashMap<AssetId, T> {
        &mut self.0[id.record() as usize % SHARDS]
    }

    /// In no particular order, so nothing in a frame may depend on it.
    pub fn iter(&self) -> impl Iterator<Item = (AssetId, &T)> {
        self.0.iter().flatten().map(|(id, value)| (*id, value))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(FxHashMap::len).sum()
    }
}
