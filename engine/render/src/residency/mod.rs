//! What the GPU holds for the world, and the steps by which it gets there.
//!
//! ```text
//! archive --step--> staging buffer --frame's copy--> span of a page --last byte--> catalog --> draw lists
//! ```
//!
//! Every decision here follows from the calls made and the frames reported complete, never from the adapter. So a
//! route takes the same steps on any GPU, and on none.

mod catalog;
mod geometry;
mod meshes;
mod pages;
mod pool;
mod source;
mod staging;
mod store;

use landfall_world::{Gpu, GpuKey, GpuUsage, Upload, UploadStep};
use rustc_hash::FxHashMap;

pub(crate) use self::catalog::{Catalog, Layer, Part, Realm};
pub(crate) use self::geometry::Placed;
pub(crate) use self::meshes::{Detail, MESHES_EXPECTED, Mesh, Meshes, Slot};
pub(crate) use self::pages::Pages;
use self::pool::{Pool, Room, Span};
use self::source::Source;
use self::staging::Staging;
pub(crate) use self::store::Store;
use crate::Settings;
use crate::fences::FrameNumber;
use crate::settings::blocks_within;

/// The meshes and textures of a window of dense towns and of a full cache.
const ASSETS_EXPECTED: u32 = 1 << 13;

/// A whole or partial upload.
struct Entry {
    store: Store,
    span: Span,
    /// The bytes staged so far, of `bytes`.
    cursor: u32,
    bytes: u32,
}

pub(crate) struct Residency {
    pools: [Pool; Store::COUNT],
    pages: Pages,
    staging: Staging,
    entries: FxHashMap<GpuKey, Entry>,
    /// Its `bytes` come from the pools.
    counts: GpuUsage,
    catalog: Catalog,
    frame: FrameNumber,
    grown_in: FrameNumber,
}

impl Residency {
    pub fn new(device: &wgpu::Device, settings: &Settings, frame: FrameNumber) -> Self {
        // Room for an old window beside a new one, so that the table does not rehash inside a step.
        let entries =
            ASSETS_EXPECTED + 2 * (blocks_within(settings.radii.far) + 2 * blocks_within(settings.radii.near));
        let mut residency = Self {
            pools: Default::default(),
            pages: Pages::new(device),
            staging: Staging::new(device, settings.upload_bytes),
            entries: FxHashMap::with_capacity_and_hasher(entries as usize, Default::default()),
            counts: GpuUsage::default(),
            catalog: Catalog::default(),
            frame,
            grown_in: FrameNumber::default(),
        };
        for store in Store::all() {
            store.first_pages(settings.radii).for_each(|units| residency.add_page(store, units));
        }
        residency
    }

    fn add_page(&mut self, store: Store, units: u32) {
        self.pools[store.index()].add_page(units);
        self.pages.add(store, units);
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    /// Records the copies of this frame's steps.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.staging.record(encoder, &self.pages, self.frame);
    }

    /// Moves on to `frame`, the one before having been submitted.
    pub fn advance(&mut self, frame: FrameNumber) {
        self.staging.remap();
        self.frame = frame;
    }

    /// Takes back the memory that no frame after `completed` uses.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        self.pools.iter_mut().for_each(|pool| pool.reclaim(completed));
        self.staging.reclaim(completed);
    }

    fn count_of(&mut self, key: GpuKey) -> &mut u64 {
        match key {
            GpuKey::Terrain(_) => &mut self.counts.terrains,
            GpuKey::Parts(_) => &mut self.counts.parts,
            GpuKey::Shells(_) => &mut self.counts.shells,
            GpuKey::Asset(_) => &mut self.counts.assets,
        }
    }

    fn room_for(&self, source: &Source<'_>) -> Room {
        if source.units() > source.store.page_units_max() {
            return Room::Exhausted;
        }
        self.pools[source.store.index()].room_for(source.units())
    }

    fn reserve(&mut self, upload: Upload<'_>, source: &Source<'_>) {
        let (key, store) = (upload.key(), source.store);
        let entry = match self.pools[store.index()].take(source.units()) {
            Some(span) => {
                if source.bytes() == 0 {
                    self.catalog.insert(upload, store, span);
                }
                Entry { store, span, cursor: 0, bytes: source.bytes() }
            }
            // Waiting would hold the tunnel for ever. It stays out of the catalog, so draws report it as lacking.
            None => {
                log::error!("{key:?} is left out: its {} bytes do not fit in graphics memory", source.bytes());
                Entry { store, span: Span::default(), cursor: 0, bytes: 0 }
            }
        };
        self.entries.insert(key, entry);
        *self.count_of(key) += 1;
    }

    fn copy(&mut self, upload: Upload<'_>, source: &Source<'_>, cursor: u32, bytes: u32) {
        let entry = self.entries.get_mut(&upload.key()).expect("memory is reserved before it is copied to");
        assert_eq!(entry.cursor, cursor, "a step of {:?} ran twice or out of turn", upload.key());
        self.staging.write(source, entry.span, cursor, bytes);
        entry.cursor += bytes;
        if let Upload::Parts(block, near) = upload {
            let [start, end] = [cursor, entry.cursor].map(|at| (at / entry.store.unit_bytes()) as usize);
            self.catalog.classify(block, near, entry.span, start..end);
        }
        if entry.cursor == entry.bytes {
            self.catalog.insert(upload, entry.store, entry.span);
        }
    }
}

impl Gpu for Residency {
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep {
        let Some(source) = Source::of(upload) else { return UploadStep::Done };
        match self.entries.get(&upload.key()) {
            None => match self.room_for(&source) {
                Room::Free | Room::Exhausted => UploadStep::Reserve,
                Room::NeedsPage if self.grown_in < self.frame => UploadStep::Grow,
                Room::NeedsPage | Room::BehindFence => UploadStep::Wait,
            },
            Some(entry) if entry.cursor == entry.bytes => UploadStep::Done,
            Some(&Entry { cursor, .. }) => {
                let bytes = source.step_bytes(cursor, bytes_max.min(self.staging.step_bytes_max()));
                let has_room = self.staging.has_room(&source, cursor, bytes);
                if has_room { UploadStep::Copy { cursor, bytes } } else { UploadStep::Wait }
            }
        }
    }

    fn step(&mut self, upload: Upload<'_>, step: UploadStep) {
        let Some(source) = Source::of(upload) else { return };
        match step {
            UploadStep::Reserve => self.reserve(upload, &source),
            UploadStep::Grow => {
                self.add_page(source.store, source.store.page_units().max(source.units()));
                self.grown_in = self.frame;
            }
            UploadStep::Copy { cursor, bytes } => self.copy(upload, &source, cursor, bytes),
            UploadStep::Wait | UploadStep::Done => {}
        }
    }

    fn holds(&self, key: GpuKey) -> bool {
        self.entries.contains_key(&key)
    }

    fn release(&mut self, key: GpuKey) {
        if let Some(entry) = self.entries.remove(&key) {
            self.catalog.remove(key);
            self.pools[entry.store.index()].retire(entry.span, self.frame);
            *self.count_of(key) -= 1;
        }
    }

    fn usage(&self) -> GpuUsage {
        let bytes = |store: Store| self.pools[store.index()].taken_units() * u64::from(store.unit_bytes());
        GpuUsage { bytes: Store::all().map(bytes).sum(), ..self.counts }
    }
}
