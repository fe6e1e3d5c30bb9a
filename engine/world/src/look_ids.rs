//! Gives each look an id for as long as it is among the assets.
//!
//! The numbers in the ids are small and consecutive, so the renderer finds a crowd's looks in a plain table.

use std::hash::BuildHasher;

use landfall_archive::{AssetId, AssetKey, LookRequest};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::asset_map::{AssetMap, SHARDS, shard_of};

pub(crate) struct LookIds {
    requests: AssetMap<LookRequest>,
    /// In parts, like an [`AssetMap`]. With requests as its keys, a part that grew would have to read every one again.
    by_hash: [FxHashMap<u64, AssetId>; SHARDS],
    /// The next id for each number that is free again.
    vacant: Vec<AssetId>,
    /// How many numbers have been given out.
    numbers: u32,
}

impl Default for LookIds {
    fn default() -> Self {
        let by_hash = std::array::from_fn(|_| FxHashMap::default());
        Self { requests: AssetMap::with_capacity(0), by_hash, vacant: Vec::new(), numbers: 0 }
    }
}

impl LookIds {
    pub fn request(&self, id: AssetId) -> Option<&LookRequest> {
        self.requests.get(id)
    }

    /// Equal requests get the same id, unless a different one with the same hash came between them.
    pub fn id_for(&mut self, request: LookRequest) -> AssetId {
        let hash = FxBuildHasher.hash_one(&request);
        let known = self.by_hash[shard_of(hash as u32)].entry(hash).or_default();
        if self.requests.get(*known) != Some(&request) {
            *known = self.vacant.pop().unwrap_or_else(|| {
                self.numbers += 1;
                AssetKey::Look { number: self.numbers - 1, generation: 0 }.into()
            });
            self.requests.shard_mut(*known).insert(*known, request);
        }
        *known
    }

    /// Does nothing unless `id` is that of a look.
    pub fn remove(&mut self, id: AssetId) {
        if let Some(AssetKey::Look { number, generation }) = id.key()
            && let Some(request) = self.requests.shard_mut(id).remove(&id)
        {
            let hash = FxBuildHasher.hash_one(&request);
            self.by_hash[shard_of(hash as u32)].remove(&hash);
            self.vacant.push(AssetKey::Look { number, generation: generation.wrapping_add(1) }.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use landfall_space::ModelId;

    use super::*;

    #[test]
    fn a_number_is_used_again_under_another_id() {
        let mut ids = LookIds::default();
        let request = |model| LookRequest { model: ModelId(model), appearance: Default::default() };
        let [first, second] = [1, 2].map(|model| ids.id_for(request(model)));
        ids.remove(first);
        let [third, first_again] = [3, 1].map(|model| ids.id_for(request(model)));

        assert_eq!([first, second, third, first_again].map(AssetId::look_number), [0, 1, 0, 2]);
        assert_eq!([first, third].map(|id| ids.request(id).cloned()), [None, Some(request(3))]);
    }
}
