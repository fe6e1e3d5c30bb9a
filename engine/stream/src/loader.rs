//! Shared assets: requesting the pinned ones, uploading them, and evicting those that nothing pins.
//!
//! An asset's *needs* are the other assets that it refers to, such as the meshes and textures of a model. It pins them,
//! and is ready only after they are.

use landfall_archive::{Asset, AssetId, Blob, Generation, Product, Request};
use landfall_jobs::{Next, Step};
use landfall_world::{AssetState, Assets, GpuKey, Upload};
use rustc_hash::FxHashMap;

use crate::builds::{BuildPriority, Builds, IN_FLIGHT_MAX};
use crate::faults::FaultInjector;
use crate::owners::Owners;
use crate::work::{PINS_PER_STEP, Work, adoption};
use crate::{kinds, lanes};

/// Looks are small, and go to the background to be freed in batches of this many. One at a time, a crowd that leaves
/// would fill the background's queue.
const FREE_BATCH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum AssetProgress {
    Building,
    /// A [`Load`] has it.
    Uploading,
}

/// The assets that are under way.
pub(crate) struct Loader {
    in_progress: FxHashMap<AssetId, AssetProgress>,
    /// Evicted assets, each with the number of its needs that it still pins.
    unpinning: Vec<(AssetId, Blob<Asset>, u32)>,
    looks_to_free: Vec<Blob<Asset>>,
}

impl Default for Loader {
    fn default() -> Self {
        // Twice the builds that may be in flight, so that it does not rehash inside a step.
        Self {
            in_progress: FxHashMap::with_capacity_and_hasher(2 * IN_FLIGHT_MAX, Default::default()),
            unpinning: Vec::new(),
            looks_to_free: Vec::with_capacity(FREE_BATCH),
        }
    }
}

impl Loader {
    pub fn ids(&self) -> impl Iterator<Item = AssetId> {
        self.in_progress.keys().copied()
    }

    /// Whether a [`Load`] is working on the asset. That task notices by itself when the asset is no longer wanted.
    pub fn is_uploading(&self, id: AssetId) -> bool {
        self.in_progress.get(&id) == Some(&AssetProgress::Uploading)
    }

    /// Requests an asset that has been pinned, or cancels and evicts one that has lost its last pin.
    pub fn follow_pins(
        &mut self,
        id: AssetId,
        priority: BuildPriority,
        builds: &mut Builds,
        faults: &mut FaultInjector,
        owners: &mut Owners<'_>,
    ) {
        let assets = &owners.world.assets;
        match (assets.state(id), assets.pins(id) > 0) {
            _ if self.is_uploading(id) => {}
            (Some(AssetState::Loading), true) => {
                self.in_progress.insert(id, AssetProgress::Building);
                builds.request_asset(id, assets.look_request(id), priority, faults);
            }
            (Some(_), false) => {
                self.cancel(id, builds);
                self.evict(id, builds, owners);
            }
            (Some(_), true) | (None, _) => {}
        }
    }

    /// Cancels the build of an asset that has lost its last pin.
    pub fn cancel(&mut self, id: AssetId, builds: &mut Builds) {
        self.in_progress.remove(&id);
        builds.cancel(Request::Asset(id));
    }

    /// Takes an asset's build, and returns the task that uploads it. A missing asset or a duplicate needs none.
    pub fn accept(&mut self, id: AssetId, product: Product, builds: &mut Builds, assets: &mut Assets) -> Option<Load> {
        match (self.in_progress.get_mut(&id), product) {
            (Some(progress @ AssetProgress::Building), Product::Asset(asset)) => {
                *progress = AssetProgress::Uploading;
                let (asset, phase) = (Some(asset), Phase::Adopting(0));
                return Some(Load { id, asset, phase, pinned: 0, prioritized: (None, 0), work: Work::Wait });
            }
            (Some(AssetProgress::Building), _) => {
                self.in_progress.remove(&id);
                assets.finish_loading(id, AssetState::Missing, None, 0);
            }
            (_, product) => builds.discard(product),
        }
        None
    }

    /// Removes an asset that nothing pins.
    pub fn evict(&mut self, id: AssetId, builds: &mut Builds, owners: &mut Owners<'_>) {
        let asset = owners.world.assets.remove(id);
        let pinned = asset.as_ref().map_or(0, |asset| asset.needs().len() as u32);
        self.release(id, asset, pinned, builds, owners);
    }

    /// Frees an asset's memory, and begins to unpin the first `pinned` of its needs.
    fn release(
        &mut self,
        id: AssetId,
        asset: Option<Blob<Asset>>,
        pinned: u32,
        builds: &mut Builds,
        owners: &mut Owners<'_>,
    ) {
        if owners.gpu.holds(GpuKey::Asset(id)) {
            owners.gpu.release(GpuKey::Asset(id));
        }
        if let Some(asset) = asset {
            self.unpinning.push((id, asset, pinned));
            self.unpin_needs(builds, &mut owners.world.assets);
        }
    }

    /// The step that [`Self::unpin_needs`] would take, if any is left.
    pub fn next_unpin(&self) -> Option<Step> {
        let &(id, _, pinned) = self.unpinning.last()?;
        Some(Step::new(&kinds::UNPIN_NEEDS, id.record(), pinned, pinned.min(PINS_PER_STEP)))
    }

    /// Unpins one step's worth of the needs of the asset that was evicted last.
    pub fn unpin_needs(&mut self, builds: &mut Builds, assets: &mut Assets) {
        let Some((id, asset, pinned)) = self.unpinning.pop() else { return };
        let left = pinned.saturating_sub(PINS_PER_STEP);
        asset.needs()[left as usize..pinned as usize].iter().for_each(|need| assets.unpin(*need));
        if left > 0 {
            self.unpinning.push((id, asset, left));
        } else if asset.look().is_none() {
            builds.discard(asset);
        } else {
            self.looks_to_free.push(asset);
            if self.looks_to_free.len() == FREE_BATCH {
                builds.discard(std::mem::replace(&mut self.looks_to_free, Vec::with_capacity(FREE_BATCH)));
            }
        }
    }
}

/// The step that evicts an asset.
pub(crate) fn eviction(id: AssetId, assets: &Assets) -> Step {
    let needs = assets.get(id).map_or(0, |asset| asset.needs().len() as u32);
    Step::new(&kinds::EVICT_ASSET, id.record(), 0, needs.min(PINS_PER_STEP))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// This many of its bytes have been counted against the budget.
    Adopting(u64),
    Pinning,
    /// Waiting for its needs, from this index on.
    Awaiting(u32),
    Uploading,
    Finishing,
}

/// The task that makes one built asset ready.
pub(crate) struct Load {
    pub id: AssetId,
    /// `None` once the task has finished.
    asset: Option<Blob<Asset>>,
    phase: Phase,
    /// How many of its needs it has pinned.
    pinned: u32,
    /// The generation that wants it, and how many of the pinned needs have that generation's priority.
    prioritized: (Option<Generation>, u32),
    /// What `next` last described.
    work: Work,
}

impl Load {
    /// If a later teleport now waits for this asset, the next of its needs to be given that teleport's priority.
    fn needs_to_prioritize(&self, assets: &Assets) -> Option<Work> {
        let (generation, count) = self.prioritized;
        Work::items(if generation == assets.wanted_in(self.id) { count } else { 0 }, self.pinned, PINS_PER_STEP)
    }

    pub fn next(&mut self, owners: &Owners<'_>) -> Next {
        let (Some(asset), assets) = (&self.asset, &owners.world.assets) else { return Next::Done };
        let (subject, needs) = (self.id.record(), asset.needs());
        if assets.pins(self.id) == 0 {
            return Work::Whole.describe(&kinds::ABANDON, subject);
        }
        if let Some(work) = self.needs_to_prioritize(assets) {
            return work.describe(&kinds::PIN_NEEDS, subject);
        }
        loop {
            let (work, kind, then) = match self.phase {
                Phase::Adopting(bytes) => return Next::Ready(adoption(subject, bytes, asset.bytes().len() as u64)),
                Phase::Pinning => {
                    (Work::items(self.pinned, needs.len() as u32, PINS_PER_STEP), &kinds::PIN_NEEDS, Phase::Awaiting(0))
                }
                Phase::Awaiting(cursor) => {
                    (Work::awaiting(assets, needs, cursor), &kinds::AWAIT_ASSETS, Phase::Uploading)
                }
                Phase::Uploading => {
                    (Work::uploading(owners.gpu, Upload::Asset(self.id, asset)), &kinds::UPLOAD_ASSET, Phase::Finishing)
                }
                Phase::Finishing => (Some(Work::Whole), &kinds::SETTLE_ASSET, Phase::Finishing),
            };
            match work {
                Some(work) => {
                    self.work = work;
                    return work.describe(kind, subject);
                }
                None => self.phase = then,
            }
        }
    }

    pub fn perform(&mut self, step: &Step, loader: &mut Loader, builds: &mut Builds, owners: &mut Owners<'_>) {
        let (id, assets) = (self.id, &mut owners.world.assets);
        if assets.pins(id) == 0 {
            assets.remove(id);
            loader.in_progress.remove(&id);
            return loader.release(id, self.asset.take(), self.pinned, builds, owners);
        }
        let asset = self.asset.as_ref().expect("a finished load has no step");
        if let Some(work) = self.needs_to_prioritize(assets) {
            self.prioritized = (assets.wanted_in(id), work.rows().end as u32);
            return asset.needs()[work.rows()].iter().for_each(|need| assets.prioritize(*need));
        }
        let size = asset.bytes().len() as u64;
        match self.phase {
            Phase::Adopting(bytes) => {
                let bytes = bytes + step.counted[lanes::ADOPTED];
                self.phase = if bytes < size { Phase::Adopting(bytes) } else { Phase::Pinning };
            }
            Phase::Pinning => {
                asset.needs()[self.work.rows()].iter().for_each(|need| assets.pin(*need));
                self.pinned += self.work.count();
                self.prioritized = (assets.wanted_in(id), self.pinned);
            }
            Phase::Awaiting(_) => self.phase = Phase::Awaiting(self.work.skip_loaded(assets, asset.needs())),
            Phase::Uploading => self.work.upload(owners.gpu, Upload::Asset(id, asset)),
            Phase::Finishing => {
                // Nothing on the CPU reads an image again.
                if let Some(image) = self.asset.take_if(|_| id.is_image()) {
                    builds.discard(image);
                }
                assets.finish_loading(id, AssetState::Ready, self.asset.take(), size);
                loader.in_progress.remove(&id);
            }
        }
    }
}
