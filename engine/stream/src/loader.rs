//! Shared assets: requesting the pinned ones, uploading them, and evicting those that nothing pins.

use landfall_archive::{Asset, AssetId, Blob, Generation, Product, Request};
use landfall_jobs::{Next, Step};
use landfall_world::{AssetState, Assets, GpuKey, Upload};
use rustc_hash::FxHashMap;

use crate::builds::Urgency;
use crate::task::{Context, State, Task};
use crate::work::{PINS_PER_STEP, Work, adoption};
use crate::{Owners, kinds, lanes};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Errand {
    Building,
    /// A [`Load`] has it.
    Uploading,
}

/// The assets that are under way.
pub(crate) struct Loader {
    errands: FxHashMap<AssetId, Errand>,
}

impl Default for Loader {
    fn default() -> Self {
        // Twice the builds that may be in flight, so that it does not rehash inside a step.
        Self { errands: FxHashMap::with_capacity_and_hasher(4096, Default::default()) }
    }
}

impl Loader {
    pub fn ids(&self) -> impl Iterator<Item = AssetId> {
        self.errands.keys().copied()
    }
}

/// Acts on a change in who pins an asset.
pub(crate) fn review(id: AssetId, Context { state, owners }: &mut Context<'_, '_>) {
    let assets = &owners.world.assets;
    match (assets.state(id), assets.pins(id) > 0, state.loader.errands.get(&id)) {
        // Its load sees for itself whether it is still wanted, but may now belong in another lane.
        (_, _, Some(Errand::Uploading)) => state.lanes_changed = true,
        (Some(AssetState::Loading), true, _) => {
            let urgency = if state.awaits_asset(id, assets) { Urgency::Destination } else { Urgency::Near };
            state.loader.errands.insert(id, Errand::Building);
            state.builds.request(Request::Asset(id), urgency, &mut state.faults);
        }
        (Some(_), false, _) => {
            state.loader.errands.remove(&id);
            state.builds.cancel(Request::Asset(id));
            evict(id, state, owners);
        }
        (Some(_), true, _) | (None, ..) => {}
    }
}

/// Takes an asset's build, unless it is a duplicate.
pub(crate) fn accept(id: AssetId, product: Product, state: &mut State, assets: &mut Assets) {
    match (state.loader.errands.get_mut(&id), product) {
        (Some(errand @ Errand::Building), Product::Asset(asset)) => {
            *errand = Errand::Uploading;
            let load = Load {
                id,
                asset: Some(asset),
                phase: Phase::Adopting(0),
                pinned: 0,
                pinned_in: None,
                work: Work::Wait,
            };
            state.outbox.push_back(Task::Load(load));
        }
        (Some(Errand::Building), _) => {
            state.loader.errands.remove(&id);
            assets.settle(id, AssetState::Missing, None, 0);
        }
        (_, product) => state.builds.discard(product),
    }
}

/// Forgets an asset that nothing pins.
pub(crate) fn evict(id: AssetId, state: &mut State, owners: &mut Owners<'_>) {
    let asset = owners.world.assets.remove(id);
    let pinned = asset.as_ref().map_or(0, |asset| asset.needs().len());
    release(id, asset, pinned, state, owners);
}

fn release(id: AssetId, asset: Option<Blob<Asset>>, pinned: usize, state: &mut State, owners: &mut Owners<'_>) {
    if owners.gpu.holds(GpuKey::Asset(id)) {
        owners.gpu.release(GpuKey::Asset(id));
    }
    if let Some(asset) = asset {
        asset.needs()[..pinned].iter().for_each(|need| owners.world.assets.unpin(*need));
        state.builds.discard(asset);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// This many bytes are adopted.
    Adopting(u64),
    Pinning,
    /// For its needs, from this one on.
    Awaiting(u32),
    Uploading,
    Settling,
}

/// One built asset on its way to being ready.
pub(crate) struct Load {
    pub id: AssetId,
    /// `None` once it has been handed on.
    asset: Option<Blob<Asset>>,
    phase: Phase,
    /// How many of its needs it has pinned.
    pinned: u32,
    /// The generation that wanted it when it last pinned or hurried them.
    pinned_in: Option<Generation>,
    /// What `next` last described.
    work: Work,
}

impl Load {
    /// Whether a later destination now waits for it, and so for its needs.
    fn has_become_urgent(&self, assets: &Assets) -> bool {
        self.pinned > 0 && self.pinned_in != assets.wanted_in(self.id)
    }

    pub fn next(&mut self, Context { owners, .. }: &Context<'_, '_>) -> Next {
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
                    (Work::uploading(owners.gpu, Upload::Asset(self.id, asset)), &kinds::UPLOAD_ASSET, Phase::Settling)
                }
                Phase::Settling => (Some(Work::Whole), &kinds::SETTLE_ASSET, Phase::Settling),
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

    pub fn perform(&mut self, step: &Step, Context { state, owners }: &mut Context<'_, '_>) {
        let (id, assets) = (self.id, &mut owners.world.assets);
        if assets.pins(id) == 0 {
            assets.remove(id);
            state.loader.errands.remove(&id);
            return release(id, self.asset.take(), self.pinned as usize, state, owners);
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
            Phase::Awaiting(_) => self.phase = Phase::Awaiting(self.work.pass_settled(assets, asset.needs())),
            Phase::Uploading => self.work.upload(owners.gpu, Upload::Asset(id, asset)),
            Phase::Settling => {
                // Nothing on the CPU reads a texture again.
                if let Some(texture) = self.asset.take_if(|asset| asset.texture().is_some()) {
                    state.builds.discard(texture);
                }
                assets.settle(id, AssetState::Ready, self.asset.take(), size);
                state.loader.errands.remove(&id);
            }
        }
    }
}
