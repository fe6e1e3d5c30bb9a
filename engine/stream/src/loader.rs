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

#[derive(Clone, Copy, PartialEq, Eq)]
enum AssetProgress {
    Building,
    /// A [`Load`] has it.
    Uploading,
}

/// The assets that are under way.
pub(crate) struct Loader {
    in_progress: FxHashMap<AssetId, AssetProgress>,
}

impl Default for Loader {
    fn default() -> Self {
        // Twice the builds that may be in flight, so that it does not rehash inside a step.
        Self { in_progress: FxHashMap::with_capacity_and_hasher(2 * IN_FLIGHT_MAX, Default::default()) }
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
                builds.request(Request::Asset(id), priority, faults);
            }
            (Some(_), false) => {
                self.in_progress.remove(&id);
                builds.cancel(Request::Asset(id));
                evict(id, builds, owners);
            }
            (Some(_), true) | (None, _) => {}
        }
    }

    /// Takes an asset's build, and returns the task that uploads it. A missing asset or a duplicate needs none.
    pub fn accept(&mut self, id: AssetId, product: Product, builds: &mut Builds, assets: &mut Assets) -> Option<Load> {
        match (self.in_progress.get_mut(&id), product) {
            (Some(progress @ AssetProgress::Building), Product::Asset(asset)) => {
                *progress = AssetProgress::Uploading;
                let (asset, phase) = (Some(asset), Phase::Adopting(0));
                return Some(Load { id, asset, phase, pinned: 0, pinned_in: None, work: Work::Wait });
            }
            (Some(AssetProgress::Building), _) => {
                self.in_progress.remove(&id);
                assets.settle(id, AssetState::Missing, None, 0);
            }
            (_, product) => builds.discard(product),
        }
        None
    }
}

/// Removes an asset that nothing pins.
pub(crate) fn evict(id: AssetId, builds: &mut Builds, owners: &mut Owners<'_>) {
    let asset = owners.world.assets.remove(id);
    let pinned = asset.as_ref().map_or(0, |asset| asset.needs().len());
    release(id, asset, pinned, builds, owners);
}

/// Frees an asset's memory, and unpins the first `pinned` of its needs.
fn release(id: AssetId, asset: Option<Blob<Asset>>, pinned: usize, builds: &mut Builds, owners: &mut Owners<'_>) {
    if owners.gpu.holds(GpuKey::Asset(id)) {
        owners.gpu.release(GpuKey::Asset(id));
    }
    if let Some(asset) = asset {
        asset.needs()[..pinned].iter().for_each(|need| owners.world.assets.unpin(*need));
        builds.discard(asset);
    }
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
    /// The generation that wanted it when it last pinned its needs or raised their priority.
    pinned_in: Option<Generation>,
    /// What `next` last described.
    work: Work,
}

impl Load {
    /// Whether a later teleport now waits for it, so that its needs must be given that priority too.
    fn has_become_urgent(&self, assets: &Assets) -> bool {
        self.pinned > 0 && self.pinned_in != assets.wanted_in(self.id)
    }

    pub fn next(&mut self, owners: &Owners<'_>) -> Next {
        let (Some(asset), assets) = (&self.asset, &owners.world.assets) else { return Next::Done };
        let (subject, needs) = (self.id.record(), asset.needs());
        if assets.pins(self.id) == 0 {
            return Work::Whole.describe(&kinds::ABANDON, subject);
        }
        if self.has_become_urgent(assets) {
            return Work::Items { cursor: 0, count: self.pinned }.describe(&kinds::PIN_NEEDS, subject);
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
            return release(id, self.asset.take(), self.pinned as usize, builds, owners);
        }
        let asset = self.asset.as_ref().expect("a finished load has no step");
        if self.has_become_urgent(assets) {
            self.pinned_in = assets.wanted_in(id);
            return asset.needs()[..self.pinned as usize].iter().for_each(|need| assets.prioritize(*need));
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
                self.pinned_in = assets.wanted_in(id);
            }
            Phase::Awaiting(_) => self.phase = Phase::Awaiting(self.work.skip_loaded(assets, asset.needs())),
            Phase::Uploading => self.work.upload(owners.gpu, Upload::Asset(id, asset)),
            Phase::Finishing => {
                // Nothing on the CPU reads a texture again.
                if let Some(texture) = self.asset.take_if(|asset| asset.texture().is_some()) {
                    builds.discard(texture);
                }
                assets.settle(id, AssetState::Ready, self.asset.take(), size);
                loader.in_progress.remove(&id);
            }
        }
    }
}
