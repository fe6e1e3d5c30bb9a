//! The table of shared assets: who wants each, and how far along it is.

use std::collections::{BTreeMap, BTreeSet};

use landfall_archive::{ArchivedAsset, ArchivedRegion, Asset, AssetId, Blob, Generation};
use rustc_hash::FxHashMap;

/// Enough for a window of the densest towns and a full cache, so that the table does not rehash inside a step.
const ENTRIES_EXPECTED: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssetState {
    /// Pinned, and not yet built and uploaded.
    Loading,
    Ready,
    /// The files lack it. Whoever waited for it goes on without.
    Missing,
}

struct Entry {
    state: AssetState,
    /// What the CPU reads. A texture has nothing left here once it is uploaded.
    contents: Option<Blob<Asset>>,
    /// The size of its archive, by which the cache is bounded.
    bytes: u64,
    pins: u32,
    /// The generation of its latest pin, which decides how urgent it is.
    wanted_in: Generation,
    /// Its key in `idle`, while it has no pins.
    idle_since: u64,
}

pub struct Assets {
    entries: FxHashMap<AssetId, Entry>,
    generation: Generation,
    /// Loading assets that have gained their first pin, lost their last, or become more urgent.
    changed: BTreeSet<AssetId>,
    /// Settled assets without pins, least recently used first.
    idle: BTreeMap<u64, AssetId>,
    idle_bytes: u64,
    unpins: u64,
    cpu_bytes: u64,
}

impl Default for Assets {
    fn default() -> Self {
        Self {
            entries: FxHashMap::with_capacity_and_hasher(ENTRIES_EXPECTED, Default::default()),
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
    /// An asset that is ready, along with everything that it needs. Textures are on the GPU only.
    #[inline]
    pub fn get(&self, id: AssetId) -> Option<&ArchivedAsset> {
        self.blob(id).map(|contents| &**contents)
    }

    /// [`Self::get`], as a handle that can outlive the asset's residency.
    #[inline]
    pub fn blob(&self, id: AssetId) -> Option<&Blob<Asset>> {
        self.entries.get(&id)?.contents.as_ref()
    }

    pub fn region(&self) -> Option<&ArchivedRegion> {
        self.get(AssetId::REGION)?.region()
    }

    pub fn state(&self, id: AssetId) -> Option<AssetState> {
        self.entries.get(&id).map(|entry| entry.state)
    }

    /// Whether there is nothing more to wait for: it is ready, or missing.
    pub fn is_settled(&self, id: AssetId) -> bool {
        matches!(self.state(id), Some(AssetState::Ready | AssetState::Missing))
    }

    /// Has the asset loaded, and keeps it until the matching [`Self::unpin`].
    pub fn pin(&mut self, id: AssetId) {
        let wanted_in = self.generation;
        let loading = Entry { state: AssetState::Loading, contents: None, bytes: 0, pins: 0, wanted_in, idle_since: 0 };
        let entry = self.entries.entry(id).or_insert(loading);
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

    pub fn unpin(&mut self, id: AssetId) {
        let entry = self.entries.get_mut(&id).expect("only what is pinned is unpinned");
        entry.pins -= 1;
        if entry.pins > 0 {
            return;
        }
        // An idle model would keep all that it needs pinned, outside the cache's bound. So it goes at once.
        let pins_others = entry.contents.as_ref().is_some_and(|contents| !contents.needs().is_empty());
        if entry.state == AssetState::Loading || pins_others {
            self.changed.insert(id);
        }
        if entry.state != AssetState::Loading {
            self.rest(id);
        }
    }

    fn rest(&mut self, id: AssetId) {
        let entry = self.entries.get_mut(&id).expect("the caller has just found it");
        self.unpins += 1;
        entry.idle_since = self.unpins;
        self.idle.insert(entry.idle_since, id);
        self.idle_bytes += entry.bytes;
    }

    pub fn pins(&self, id: AssetId) -> u32 {
        self.entries.get(&id).map_or(0, |entry| entry.pins)
    }

    /// Assets in any state.
    pub fn held(&self) -> usize {
        self.entries.len()
    }

    pub fn cpu_bytes(&self) -> u64 {
        self.cpu_bytes
    }
}

/// What streaming does to the table.
impl Assets {
    /// Pins from now on belong to `generation`.
    pub fn begin(&mut self, generation: Generation) {
        self.generation = generation;
    }

    pub fn wanted_in(&self, id: AssetId) -> Option<Generation> {
        self.entries.get(&id).filter(|entry| entry.pins > 0).map(|entry| entry.wanted_in)
    }

    /// Makes an asset that is still loading as urgent as one pinned now.
    pub fn hurry(&mut self, id: AssetId) {
        if self.state(id) == Some(AssetState::Loading) && self.pins(id) > 0 {
            self.pin(id);
            self.unpin(id);
        }
    }

    /// Whether an asset that the current generation has pinned is still to be requested.
    pub fn has_unrequested(&self) -> bool {
        self.changed.iter().any(|id| self.wanted_in(*id) == Some(self.generation) && !self.is_settled(*id))
    }

    /// The lowest id that has to be requested, hurried or given up.
    pub fn changed(&self) -> Option<AssetId> {
        self.changed.first().copied()
    }

    pub fn take_changed(&mut self) -> Option<AssetId> {
        self.changed.pop_first()
    }

    /// Ends the loading of an asset, whose archive had `bytes`.
    pub fn settle(&mut self, id: AssetId, state: AssetState, contents: Option<Blob<Asset>>, bytes: u64) {
        let entry = self.entries.get_mut(&id).expect("only a pinned asset is loaded");
        debug_assert_eq!(entry.state, AssetState::Loading, "{id} was loaded twice");
        self.cpu_bytes += contents.as_ref().map_or(0, |contents| contents.bytes().len() as u64);
        (entry.state, entry.contents, entry.bytes) = (state, contents, bytes);
        if entry.pins == 0 {
            self.rest(id);
        }
    }

    /// The asset to forget next, if the idle ones hold more than `bytes_max`. At 0, that is any idle asset.
    pub fn surplus(&self, bytes_max: u64) -> Option<AssetId> {
        self.idle.first_key_value().filter(|_| self.idle_bytes > bytes_max || bytes_max == 0).map(|(_, id)| *id)
    }

    /// Forgets an asset that has no pins, and hands over its contents.
    pub fn forget(&mut self, id: AssetId) -> Option<Blob<Asset>> {
        let entry = self.entries.remove(&id)?;
        debug_assert_eq!(entry.pins, 0, "{id} was forgotten while in use");
        if entry.state != AssetState::Loading {
            self.idle.remove(&entry.idle_since);
            self.idle_bytes -= entry.bytes;
        }
        self.cpu_bytes -= entry.contents.as_ref().map_or(0, |contents| contents.bytes().len() as u64);
        entry.contents
    }
}
