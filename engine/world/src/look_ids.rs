//! Gives each look an id for as long as it is among the assets.
//!
//! The numbers in the ids are small and consecutive, so the renderer finds a crowd's looks in a plain table.

use std::hash::BuildHasher;

use landfall_archive::{AssetId, AssetKey, LookRequest};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::asset_map::{AssetMap, SHARDS, shard_of};

pub(crate) struct LookIds {
    requests: AssetMap<LookRequest>,
    /// In parts, like an [`AssetMap`].
    ids: [FxHashMap<LookRequest, AssetId>; SHARDS],
    /// The next id for each number that is free again.
    vacant: Vec<AssetId>,
    /// How many numbers have been given out.
    numbers: u32,
}

impl Default for LookIds {
    fn default() -> Self {
        let ids = std::array::from_fn(|_| FxHashMap::default());
        Self { requests: AssetMap::with_capacity(0), ids, vacant: Vec::new(), numbers: 0 }
    }
}

impl LookIds {
    pub fn request(&self, id: AssetId) -> Option<&LookRequest> {
        self.requests.get(id)
    }

    /// Equal requests get the same id.
    pub fn id_for(&mut self, request: LookRequest) -> AssetId {
        *self.ids[shard_for(&request)].entry(request).or_insert_with_key(|request| {
            let id = self.vacant.pop().unwrap_or_else(|| {
                self.numbers += 1;
                AssetKey::Look { number: self.numbers - 1, generation: 0 }.into()
            });
            self.requests.shard_mut(id).insert(id, request.clone());
            id
        })
    }

    /// Does nothing unless `id` is that of a look.
    pub fn remove(&mut self, id: AssetId) {
        if let Some(AssetKey::Look { number, generation }) = id.key()
            && let Some(request) = self.requests.shard_mut(id).remove(&id)
        {
            self.ids[shard_for(&request)].remove(&request);
            self.vacant.push(AssetKey::Look { number, generation: generation.wrapping_add(1) }.into());
        }
    }
}

fn shard_for(request: &LookRequest) -> usize {
    shard_of(FxBuildHasher.hash_one(request) as u32)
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
