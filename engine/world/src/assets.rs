//! The table of shared assets: the reference count and loading state of each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use landfall_archive::{
    ArchivedAsset, ArchivedModel, ArchivedRegion, Asset, AssetId, AssetKey, Blob, Generation, LookRequest,
};
use landfall_space::{Appearance, ModelId};

use crate::AssetMap;
use crate::look_ids::LookIds;

/// Enough for a window of the densest towns and a full cache.
const ENTRIES_EXPECTED: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssetState {
    /// Pinned, and not yet built and uploaded.
    Loading,
    Ready,
    /// The game files do not contain it. Whatever needed it is shown without it.
    Missing,
}

struct Entry {
    state: AssetState,
    /// The data that the CPU reads. `None` for an image, which lives only on the GPU once it is uploaded.
    contents: Option<Blob<Asset>>,
    /// The size of its archive, which counts towards the limit on idle assets.
    bytes: u64,
    pins: u32,
    /// The generation of its latest pin, which decides how urgent it is.
    wanted_in: Generation,
    /// Its key in `idle`, while it has no pins.
    idle_since: u64,
}

pub struct Assets {
    entries: AssetMap<Entry>,
    /// What each look among the entries is built from.
    looks: LookIds,
    generation: Generation,
    /// Loading assets that have gained their first pin, lost their last, or become more urgent.
    changed: BTreeSet<AssetId>,
    /// Loaded assets without pins, least recently used first.
    idle: BTreeMap<u64, AssetId>,
    idle_bytes: u64,
    unpins: u64,
    cpu_bytes: u64,
}

impl Default for Assets {
    fn default() -> Self {
        Self {
            entries: AssetMap::with_capacity(ENTRIES_EXPECTED),
            looks: LookIds::default(),
            generation: Generation::default(),
            changed: BTreeSet::new(),
            idle: BTreeMap::new(),
            idle_bytes: 0,
            unpins: 0,
            cpu_bytes: 0,
        }
    }
}

impl Assets {
    /// An asset that is ready, along with everything that it needs. Images are on the GPU only.
    #[inline]
    pub fn get(&self, id: AssetId) -> Option<&ArchivedAsset> {
        self.blob(id).map(|contents| &**contents)
    }

    /// [`Self::get`], as a handle that can outlive the asset's residency.
    #[inline]
    pub fn blob(&self, id: AssetId) -> Option<&Blob<Asset>> {
        self.entries.get(id)?.contents.as_ref()
    }

    pub(crate) fn model(&self, model: ModelId) -> Option<&ArchivedModel> {
        self.get(AssetKey::Model(model).into())?.model()
    }

    pub fn region(&self) -> Option<&ArchivedRegion> {
        self.get(AssetId::REGION)?.region()
    }

    pub fn state(&self, id: AssetId) -> Option<AssetState> {
        self.entries.get(id).map(|entry| entry.state)
    }

    /// Whether there is nothing more to wait for: it is ready, or missing.
    pub fn is_loaded(&self, id: AssetId) -> bool {
        matches!(self.state(id), Some(AssetState::Ready | AssetState::Missing))
    }

    /// Adds a reference. The asset will be loaded, and stays until the matching [`Self::unpin`].
    pub fn pin(&mut self, id: AssetId) {
        let wanted_in = self.generation;
        let loading = Entry { state: AssetState::Loading, contents: None, bytes: 0, pins: 0, wanted_in, idle_since: 0 };
        let entry = self.entries.shard_mut(id).entry(id).or_insert(loading);
        if entry.state == AssetState::Loading {
            if entry.pins == 0 || entry.wanted_in != wanted_in {
                self.changed.insert(id);
            }
        } else if entry.pins == 0 {
            self.idle.remove(&entry.idle_since);
            self.idle_bytes -= entry.bytes;
        }
        entry.pins += 1;
        entry.wanted_in = wanted_in;
    }

    /// Pins the look of `model` with `appearance`, and returns its id for [`Self::unpin`]. Equal looks share one id.
    pub fn pin_look(&mut self, model: ModelId, appearance: &Arc<Appearance>) -> AssetId {
        let id = self.looks.id_for(LookRequest { model, appearance: Arc::clone(appearance) });
        self.pin(id);
        id
    }

    pub fn unpin(&mut self, id: AssetId) {
        let entry = self.entries.shard_mut(id).get_mut(&id).expect("only what is pinned is unpinned");
        entry.pins -= 1;
        if entry.pins > 0 {
            return;
        }
        // An idle model would keep its dependencies pinned, where the limit on idle assets does not count them. Nor does
        // it count the request of a missing look. Listing them as changed has them evicted at once.
        let pins_others = entry.contents.as_ref().is_some_and(|contents| !contents.needs().is_empty());
        if entry.state == AssetState::Loading || pins_others || self.looks.request(id).is_some() {
            self.changed.insert(id);
        }
        if entry.state != AssetState::Loading {
            self.mark_idle(id);
        }
    }

    fn mark_idle(&mut self, id: AssetId) {
        let entry = self.entries.shard_mut(id).get_mut(&id).expect("the caller has just found it");
        self.unpins += 1;
        entry.idle_since = self.unpins;
        self.idle.insert(entry.idle_since, id);
        self.idle_bytes += entry.bytes;
    }

    pub fn pins(&self, id: AssetId) -> u32 {
        self.entries.get(id).map_or(0, |entry| entry.pins)
    }

    /// The number of assets, in any state.
    pub fn held(&self) -> usize {
        self.entries.count()
    }

    /// Every asset with its part of [`Self::cpu_bytes`], in no particular order.
    pub fn sizes(&self) -> impl Iterator<Item = (AssetId, u64)> {
        self.entries.iter().map(|(id, entry)| (id, entry.contents.as_ref().map_or(0, |it| it.bytes().len() as u64)))
    }

    pub fn cpu_bytes(&self) -> u64 {
        self.cpu_bytes
    }
}

/// The operations that streaming uses.
impl Assets {
    /// Pins from now on belong to `generation`.
    pub fn begin(&mut self, generation: Generation) {
        self.generation = generation;
    }

    pub fn wanted_in(&self, id: AssetId) -> Option<Generation> {
        self.entries.get(id).filter(|entry| entry.pins > 0).map(|entry| entry.wanted_in)
    }

    /// What the asset is built from, if it is a look.
    pub fn look_request(&self, id: AssetId) -> Option<&LookRequest> {
        self.looks.request(id)
    }

    /// Makes an asset that is still loading as urgent as one pinned now.
    pub fn prioritize(&mut self, id: AssetId) {
        if self.state(id) == Some(AssetState::Loading) && self.pins(id) > 0 {
            self.pin(id);
            self.unpin(id);
        }
    }

    /// Whether an asset that the current generation has pinned is still to be requested.
    pub fn has_unrequested(&self) -> bool {
        self.changed.iter().any(|id| self.wanted_in(*id) == Some(self.generation) && !self.is_loaded(*id))
    }

    /// The lowest id that has to be requested, raised in priority, cancelled or evicted.
    pub fn changed(&self) -> Option<AssetId> {
        self.changed.first().copied()
    }

    pub fn take_changed(&mut self) -> Option<AssetId> {
        self.changed.pop_first()
    }

    /// Ends the loading of an asset, whose archive had `bytes`.
    pub fn finish_loading(&mut self, id: AssetId, state: AssetState, contents: Option<Blob<Asset>>, bytes: u64) {
        let entry = self.entries.shard_mut(id).get_mut(&id).expect("only a pinned asset is loaded");
        debug_assert_eq!(entry.state, AssetState::Loading, "{id} was loaded twice");
        self.cpu_bytes += contents.as_ref().map_or(0, |contents| contents.bytes().len() as u64);
        (entry.state, entry.contents, entry.bytes) = (state, contents, bytes);
        if entry.pins == 0 {
            self.mark_idle(id);
        }
    }

    /// The asset to evict next, if the idle assets take more than `bytes_max`. With 0, every idle asset is evicted.
    pub fn next_to_evict(&self, bytes_max: u64) -> Option<AssetId> {
        self.idle.first_key_value().filter(|_| self.idle_bytes > bytes_max || bytes_max == 0).map(|(_, id)| *id)
    }

    /// Removes an asset that has no pins, and returns its contents.
    pub fn remove(&mut self, id: AssetId) -> Option<Blob<Asset>> {
        let entry = self.entries.shard_mut(id).remove(&id)?;
        debug_assert_eq!(entry.pins, 0, "{id} was removed while in use");
        self.looks.remove(id);
        if entry.state != AssetState::Loading {
            self.idle.remove(&entry.idle_since);
            self.idle_bytes -= entry.bytes;
        }
        self.cpu_bytes -= entry.contents.as_ref().map_or(0, |contents| contents.bytes().len() as u64);
        entry.contents
    }
}

#[cfg(test)]
mod tests {
    use landfall_space::PaletteId;

    use super::*;

    #[test]
    fn equal_looks_share_an_id_and_their_request_goes_with_their_last_pin() {
        let mut assets = Assets::default();
        let mut pin = |model, palette| {
            assets.pin_look(
                ModelId(model),
                &Arc::new(Appearance { base_palette: PaletteId(palette), ..Default::default() }),
            )
        };
        let [first, same, recoloured, other_model] = [pin(1, 1), pin(1, 1), pin(1, 2), pin(2, 1)];
        assert!(first == same && first != recoloured && first != other_model);
        assert_eq!(assets.look_request(other_model).map(|request| request.model), Some(ModelId(2)));

        while assets.take_changed().is_some() {}
        assets.finish_loading(first, AssetState::Missing, None, 0);
        assets.unpin(first);
        assert_eq!(assets.changed(), None);
        assets.unpin(same);
        assert_eq!(assets.take_changed(), Some(first), "it is to be evicted at once");
        assets.remove(first);
        assert_eq!(assets.look_request(first), None);
    }
}
