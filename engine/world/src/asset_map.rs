//! A map from assets that can grow inside a step.

use landfall_archive::AssetId;
use rustc_hash::FxHashMap;

pub(crate) const SHARDS: usize = 64;

/// The shard for a key. Shards of equal size would all grow in the same frame, so the last gets twice as many keys as
/// the first.
#[inline]
pub(crate) fn shard_of(key: u32) -> usize {
    // Multiplying by the golden section spreads consecutive keys evenly over the top bits.
    let spread = (key.wrapping_mul(0x9E37_79B9) >> 20) as usize;
    // As fractions of their ranges this is `x (4 - x) / 3`, whose slope halves between 0 and 1.
    spread * ((4 << 12) - spread) / ((3 << 24) / SHARDS)
}

/// A hash map in many shards. A map grows all at once, inside whichever step fills it, and a shard is small enough for that.
pub struct AssetMap<T>([FxHashMap<AssetId, T>; SHARDS]);

impl<T> AssetMap<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(std::array::from_fn(|_| FxHashMap::with_capacity_and_hasher(capacity / SHARDS, Default::default())))
    }

    #[inline]
    pub fn get(&self, id: AssetId) -> Option<&T> {
        self.0[shard_of(id.record())].get(&id)
    }

    /// The part that holds `id`, or would.
    pub fn shard_mut(&mut self, id: AssetId) -> &mut FxHashMap<AssetId, T> {
        &mut self.0[shard_of(id.record())]
    }

    /// In no particular order, so nothing in a frame may depend on it.
    pub fn iter(&self) -> impl Iterator<Item = (AssetId, &T)> {
        self.0.iter().flatten().map(|(id, value)| (*id, value))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(FxHashMap::len).sum()
    }
}

#[cfg(test)]
mod tests {
    use landfall_archive::AssetKey;

    use super::*;

    #[test]
    fn few_parts_grow_within_one_frames_worth_of_new_assets() {
        let mut map = AssetMap::with_capacity(0);
        let mut parts_grown_by = |numbers: std::ops::Range<u32>| {
            let before = map.0.each_ref().map(FxHashMap::capacity);
            for id in numbers.map(|number| AssetKey::Look { number, generation: 0 }.into()) {
                map.shard_mut(id).insert(id, ());
            }
            map.0.iter().zip(before).filter(|(part, before)| part.capacity() > *before).count()
        };
        parts_grown_by(0..8000);
        let grown = Vec::from_iter((8000..16_000).step_by(200).map(|first| parts_grown_by(first..first + 200)));
        assert!(
            grown.iter().all(|&parts| parts <= SHARDS / 8) && grown.iter().sum::<usize>() > SHARDS / 2,
            "{grown:?}"
        );
    }
}
