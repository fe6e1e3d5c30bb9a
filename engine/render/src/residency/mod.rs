//! What the GPU holds for the world, and the steps by which it gets there.
//!
//! ```text
//! archive --step--> staging buffer --frame's copy--> range of a page --last byte--> catalog --> draw lists
//! ```
//!
//! Every decision here follows from the calls made and the frames reported complete, never from the adapter. So a
//! route takes the same steps on any GPU, and on none.

mod allocator;
mod catalog;
mod geometry;
mod meshes;
mod page_kind;
mod pages;
mod staging;
mod upload_data;

use landfall_world::{Gpu, GpuKey, GpuUsage, Upload, UploadStep};
use rustc_hash::FxHashMap;

use self::allocator::{Allocation, Allocator, Availability};
pub use self::catalog::Catalog;
pub(crate) use self::catalog::{Lighting, PartRow, TextureLayer};
pub(crate) use self::geometry::GeometryOffsets;
pub(crate) use self::meshes::{Lod, MESHES_EXPECTED, Mesh, MeshSlot, Meshes};
pub(crate) use self::page_kind::PageKind;
pub(crate) use self::pages::Pages;
use self::staging::Staging;
use self::upload_data::UploadData;
use crate::Settings;
use crate::fences::FrameNumber;
use crate::settings::blocks_within;

/// The meshes and textures of a window of dense towns and of a full cache.
const ASSETS_EXPECTED: u32 = 1 << 13;

/// A whole or partial upload.
struct Entry {
    kind: PageKind,
    allocation: Allocation,
    /// The bytes staged so far, of `bytes`.
    cursor: u32,
    bytes: u32,
}

pub(crate) struct Residency {
    allocators: [Allocator; PageKind::COUNT],
    pages: Pages,
    staging: Staging,
    entries: FxHashMap<GpuKey, Entry>,
    /// All but `bytes`, which the allocators count.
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
            allocators: Default::default(),
            pages: Pages::new(device),
            staging: Staging::new(device, settings.upload_bytes),
            entries: FxHashMap::with_capacity_and_hasher(entries as usize, Default::default()),
            counts: GpuUsage::default(),
            catalog: Catalog::default(),
            frame,
            grown_in: FrameNumber::default(),
        };
        for kind in PageKind::all() {
            kind.first_pages(settings.radii).for_each(|units| residency.add_page(kind, units));
        }
        residency
    }

    fn add_page(&mut self, kind: PageKind, units: u32) {
        self.allocators[kind.index()].add_page(units);
        self.pages.add(kind, units);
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
        self.allocators.iter_mut().for_each(|allocator| allocator.reclaim(completed));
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

    fn availability(&self, data: &UploadData<'_>) -> Availability {
        if data.units() > data.kind.page_units_max() {
            return Availability::Exhausted;
        }
        self.allocators[data.kind.index()].availability(data.units())
    }

    fn reserve(&mut self, upload: Upload<'_>, data: &UploadData<'_>) {
        let (key, kind) = (upload.key(), data.kind);
        let entry = match self.allocators[kind.index()].allocate(data.units()) {
            Some(allocation) => {
                if data.bytes() == 0 {
                    self.catalog.insert(upload, kind, allocation);
                }
                Entry { kind, allocation, cursor: 0, bytes: data.bytes() }
            }
            // Waiting would keep the player in the tunnel for ever. It is left out of the catalog, so draws report it.
            None => {
                log::error!("{key:?} is left out: its {} bytes do not fit in graphics memory", data.bytes());
                Entry { kind, allocation: Allocation::default(), cursor: 0, bytes: 0 }
            }
        };
        self.entries.insert(key, entry);
        *self.count_of(key) += 1;
    }

    fn copy(&mut self, upload: Upload<'_>, data: &UploadData<'_>, cursor: u32, bytes: u32) {
        let entry = self.entries.get_mut(&upload.key()).expect("memory is reserved before it is copied to");
        assert_eq!(entry.cursor, cursor, "a step of {:?} ran twice or out of turn", upload.key());
        self.staging.write(data, entry.allocation, cursor, bytes);
        entry.cursor += bytes;
        if let Upload::Parts(block, near) = upload {
            let [start, end] = [cursor, entry.cursor].map(|at| (at / entry.kind.unit_bytes()) as usize);
            self.catalog.classify(block, near, entry.allocation, start..end);
        }
        if entry.cursor == entry.bytes {
            self.catalog.insert(upload, entry.kind, entry.allocation);
        }
    }
}

impl Gpu for Residency {
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep {
        let Some(data) = UploadData::of(upload) else { return UploadStep::Done };
        match self.entries.get(&upload.key()) {
            None => match self.availability(&data) {
                Availability::Free | Availability::Exhausted => UploadStep::Reserve,
                Availability::NeedsPage if self.grown_in < self.frame => UploadStep::Grow,
                Availability::NeedsPage | Availability::BehindFence => UploadStep::Wait,
            },
            Some(entry) if entry.cursor == entry.bytes => UploadStep::Done,
            Some(&Entry { cursor, .. }) => {
                let bytes = data.step_bytes(cursor, bytes_max.min(self.staging.step_bytes_max()));
                let has_room = self.staging.has_room(&data, cursor, bytes);
                if has_room { UploadStep::Copy { cursor, bytes } } else { UploadStep::Wait }
            }
        }
    }

    fn step(&mut self, upload: Upload<'_>, step: UploadStep) {
        let Some(data) = UploadData::of(upload) else { return };
        match step {
            UploadStep::Reserve => self.reserve(upload, &data),
            UploadStep::Grow => {
                self.add_page(data.kind, data.kind.page_units().max(data.units()));
                self.grown_in = self.frame;
            }
            UploadStep::Copy { cursor, bytes } => self.copy(upload, &data, cursor, bytes),
            UploadStep::Wait | UploadStep::Done => {}
        }
    }

    fn holds(&self, key: GpuKey) -> bool {
        self.entries.contains_key(&key)
    }

    fn release(&mut self, key: GpuKey) {
        if let Some(entry) = self.entries.remove(&key) {
            self.catalog.remove(key);
            self.allocators[entry.kind.index()].retire(entry.allocation, self.frame);
            *self.count_of(key) -= 1;
        }
    }

    fn usage(&self) -> GpuUsage {
        let bytes = |kind: PageKind| self.allocators[kind.index()].allocated_units() * u64::from(kind.unit_bytes());
        GpuUsage { bytes: PageKind::all().map(bytes).sum(), ..self.counts }
    }
}
