//! What the GPU holds for the world, and the steps by which it gets there.
//!
//! ```text
//! archive --CPU copy--> staging buffer --GPU copy--> range of a page
//! ```
//!
//! A step only plans both copies, which the same frame makes before it draws. So an upload enters the catalog, and can
//! be drawn, with its last step.
//!
//! Nothing here calls wgpu. Every decision follows from the calls made and from the frames and pages reported complete,
//! and of the adapter only from whether it takes compressed textures. So a route takes the same steps on any GPU that
//! does, and on none.

mod allocator;
mod batch;
mod catalog;
mod geometry;
mod growth;
mod looks;
mod meshes;
mod packed_lists;
mod page_kind;
mod sizes;
mod table_rows;
mod upload_data;

use landfall_space::Radii;
use landfall_world::{AssetMap, Gpu, GpuKey, GpuUsage, Upload, UploadStep};
use rustc_hash::FxHashMap;

use self::allocator::{Allocation, Allocator, Availability};
pub(crate) use self::batch::{COPIES_EXPECTED, Extent, Transfer, UPLOAD_BUFFERS, UploadBatch, WRITE_BYTES_MAX, Write};
pub use self::catalog::Catalog;
pub(crate) use self::catalog::{Lighting, TextureLayer};
pub(crate) use self::geometry::GeometryOffsets;
use self::growth::Growth;
pub(crate) use self::growth::GrowthRequest;
pub use self::growth::PageCount;
pub(crate) use self::looks::PieceRow;
pub(crate) use self::meshes::{Lod, MESHES_EXPECTED, Mesh, MeshSlot, Meshes};
pub(crate) use self::page_kind::{PageGroup, PageKind, PagePlan};
pub(crate) use self::table_rows::TableRows;
pub(crate) use self::upload_data::{OwnedUpload, UploadData};
use crate::Settings;
use crate::fences::FrameNumber;
use crate::settings::blocks_within;

/// The meshes and textures of a window of dense towns and of a full cache.
const ASSETS_EXPECTED: usize = 1 << 13;

/// A whole or partial upload.
struct Entry {
    kind: PageKind,
    allocation: Allocation,
    /// How many of `bytes` have been staged so far.
    cursor: u32,
    bytes: u32,
    rows: TableRows,
}

/// Radii bound the blocks. Nothing bounds a crowd's looks, so the map of assets must be able to grow inside a step.
struct Entries {
    blocks: FxHashMap<GpuKey, Entry>,
    assets: AssetMap<Entry>,
}

impl Entries {
    fn get(&self, key: GpuKey) -> Option<&Entry> {
        if let GpuKey::Asset(id) = key { self.assets.get(id) } else { self.blocks.get(&key) }
    }

    fn get_mut(&mut self, key: GpuKey) -> Option<&mut Entry> {
        if let GpuKey::Asset(id) = key { self.assets.shard_mut(id).get_mut(&id) } else { self.blocks.get_mut(&key) }
    }

    fn insert(&mut self, key: GpuKey, entry: Entry) {
        _ = if let GpuKey::Asset(id) = key {
            self.assets.shard_mut(id).insert(id, entry)
        } else {
            self.blocks.insert(key, entry)
        };
    }

    fn remove(&mut self, key: GpuKey) -> Option<Entry> {
        if let GpuKey::Asset(id) = key { self.assets.shard_mut(id).remove(&id) } else { self.blocks.remove(&key) }
    }
}

/// The record of what is where in GPU memory, which streaming changes through [`Gpu`]. It is plain data.
pub struct GpuResidency {
    /// One for each kind that has a page in use.
    allocators: FxHashMap<PageKind, Allocator>,
    growth: Growth,
    /// Pages that have been given back to stay within the cap, and are still to be dropped.
    removed: Vec<PagePlan>,
    batch: UploadBatch,
    entries: Entries,
    /// The sum of the entries' rows.
    rows: TableRows,
    /// Its `bytes` include what has been released in a frame that has not completed.
    counts: GpuUsage,
    catalog: Catalog,
    frame: FrameNumber,
    grown_in: FrameNumber,
    /// The last frame in which the cap refused a page that an upload needs.
    full_in: Option<FrameNumber>,
}

impl GpuResidency {
    pub(crate) fn new(settings: &Settings, first: &[PagePlan], frame: FrameNumber) -> Self {
        let mut residency = Self {
            allocators: FxHashMap::default(),
            growth: Growth::new(first, settings.radii, settings.memory_bytes),
            removed: Vec::new(),
            batch: UploadBatch::new(settings.upload_bytes),
            entries: Entries { blocks: FxHashMap::default(), assets: AssetMap::with_capacity(ASSETS_EXPECTED) },
            rows: TableRows::default(),
            counts: GpuUsage::default(),
            catalog: Catalog::default(),
            frame,
            grown_in: FrameNumber::default(),
            full_in: None,
        };
        first.iter().for_each(|page| residency.allocator(page.kind).add_page(page.number, page.units));
        residency.set_radii(settings.radii);
        residency
    }

    pub(crate) fn set_radii(&mut self, radii: Radii) {
        // Room for an old window beside a new one, so that the table does not rehash inside a step.
        let entries = 2 * (blocks_within(radii.far) + 2 * blocks_within(radii.near));
        self.entries.blocks.reserve((entries as usize).saturating_sub(self.entries.blocks.len()));
        self.growth.request_for(radii);
    }

    pub(crate) fn batch(&mut self) -> &mut UploadBatch {
        &mut self.batch
    }

    /// Returns the frame that has ended, and the pages to start making after it.
    pub(crate) fn end_frame(&mut self) -> (FrameNumber, Vec<GrowthRequest>) {
        let ended = self.frame;
        self.batch.end_frame(ended);
        self.frame.0 += 1;
        (ended, self.growth.start_next())
    }

    /// Frees the memory that no frame after `completed` uses.
    pub(crate) fn reclaim(&mut self, completed: FrameNumber) {
        for (kind, allocator) in self.allocators.iter_mut().filter(|(_, allocator)| allocator.is_retiring()) {
            self.counts.bytes -= allocator.reclaim(completed) * u64::from(kind.unit_bytes());
        }
        self.batch.reclaim(completed);
    }

    /// Asks for larger tables if what moves is about to outgrow them.
    pub(crate) fn expect_posed(&mut self, rows: TableRows) {
        self.growth.request_tables_if_low(rows);
    }

    pub(crate) fn take_removed(&mut self) -> impl Iterator<Item = PagePlan> {
        self.removed.drain(..)
    }

    /// Records that the pages that were being made have arrived.
    pub(crate) fn receive_pages(&mut self) {
        self.growth.receive();
    }

    fn allocator(&mut self, kind: PageKind) -> &mut Allocator {
        self.allocators.entry(kind).or_default()
    }

    fn count_of(&mut self, key: GpuKey) -> &mut u64 {
        match key {
            GpuKey::Terrain(_) => &mut self.counts.terrains,
            GpuKey::Parts(_) => &mut self.counts.parts,
            GpuKey::Shells(_) => &mut self.counts.shells,
            GpuKey::Asset(_) => &mut self.counts.assets,
        }
    }

    /// The next step of an upload that has no memory yet.
    fn step_towards_memory(&self, upload: Upload<'_>, data: &UploadData<'_>) -> UploadStep {
        let (growth, rows) = (&self.growth, self.rows + TableRows::of(upload));
        if !growth.tables().covers(rows) {
            return if growth.planned_tables().covers(rows) { UploadStep::Wait } else { UploadStep::RequestPage };
        }
        let (kind, units) = (data.kind, data.units());
        match self.allocators.get(&kind).map_or(Availability::NeedsPage, |allocator| allocator.availability(units)) {
            Availability::Free => UploadStep::Reserve,
            Availability::BehindFence => UploadStep::Wait,
            Availability::NeedsPage if growth.has_spare(kind, units) => {
                if self.grown_in < self.frame {
                    UploadStep::Grow
                } else {
                    UploadStep::Wait
                }
            }
            Availability::NeedsPage if growth.has_requested(kind, units) => UploadStep::Wait,
            // At the cap, one upload tries in each frame.
            Availability::NeedsPage if self.full_in == Some(self.frame) && growth.next_page(kind, units).is_none() => {
                UploadStep::Wait
            }
            Availability::NeedsPage => UploadStep::RequestPage,
        }
    }

    fn request_page(&mut self, upload: Upload<'_>, data: &UploadData<'_>) {
        let (growth, rows) = (&mut self.growth, self.rows + TableRows::of(upload));
        if !growth.tables().covers(rows) {
            return growth.request_tables_if_low(rows);
        }
        if growth.next_page(data.kind, data.units()).is_none() {
            let remove = |PagePlan { kind, number, units }| {
                self.allocators.get_mut(&kind).is_some_and(|allocator| allocator.remove_page_if_empty(number, units))
            };
            growth.remove_unused(remove, &mut self.removed);
            self.allocators.retain(|_, allocator| allocator.has_pages());
        }
        match growth.next_page(data.kind, data.units()) {
            Some(page) => growth.request(page),
            None => self.full_in = Some(self.frame),
        }
    }

    fn grow(&mut self, data: &UploadData<'_>) {
        for page in self.growth.take_spare(data.kind, data.units()) {
            let allocator = self.allocators.entry(page.kind).or_default();
            if page.kind == PageKind::Colors {
                allocator.extend(page.units)
            } else {
                allocator.add_page(page.number, page.units)
            }
        }
        self.grown_in = self.frame;
    }

    fn reserve(&mut self, upload: Upload<'_>, data: &UploadData<'_>) {
        let (key, kind, rows) = (upload.key(), data.kind, TableRows::of(upload));
        let allocator = self.allocator(kind);
        let allocation = allocator.allocate(data.units()).expect("a reservation is described only when there is room");
        let allocated_units = allocator.allocated_units();
        self.growth.request_page_if_low(kind, allocated_units);
        self.counts.bytes += u64::from(allocation.len) * u64::from(kind.unit_bytes());
        if data.bytes() == 0 {
            self.catalog.insert(upload, kind, allocation);
        }
        self.entries.insert(key, Entry { kind, allocation, cursor: 0, bytes: data.bytes(), rows });
        *self.count_of(key) += 1;
        self.rows = self.rows + rows;
        self.growth.request_tables_if_low(self.rows);
    }

    fn copy(&mut self, upload: Upload<'_>, cursor: u32, bytes: u32) {
        let entry = self.entries.get_mut(upload.key()).expect("memory is reserved before it is copied to");
        assert_eq!(entry.cursor, cursor, "a step of {:?} ran twice or out of order", upload.key());
        self.batch.push(upload, entry.kind, entry.allocation, cursor, bytes);
        entry.cursor += bytes;
        if let Upload::Parts(block, near) = upload {
            let [start, end] = [cursor, entry.cursor].map(|at| (at / entry.kind.unit_bytes()) as usize);
            self.catalog.classify(block, near, entry.allocation, start..end);
        }
        if let Upload::Asset(_, asset) = upload
            && let Some(look) = asset.look()
        {
            self.batch.replace_last(self.catalog.locate_palettes(&look.colors));
        }
        if entry.cursor == entry.bytes {
            self.catalog.insert(upload, entry.kind, entry.allocation);
        }
    }
}

impl AsRef<Catalog> for GpuResidency {
    fn as_ref(&self) -> &Catalog {
        &self.catalog
    }
}

impl Gpu for GpuResidency {
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep {
        let Some(data) = UploadData::of(upload) else { return UploadStep::Done };
        match self.entries.get(upload.key()) {
            None => self.step_towards_memory(upload, &data),
            Some(entry) if entry.cursor == entry.bytes => UploadStep::Done,
            Some(&Entry { cursor, .. }) => {
                let bytes = data.step_bytes(cursor, bytes_max.min(self.batch.step_bytes_max()));
                let has_room = self.batch.has_room(&data, cursor, bytes);
                if has_room { UploadStep::Copy { cursor, bytes } } else { UploadStep::Wait }
            }
        }
    }

    fn step(&mut self, upload: Upload<'_>, step: UploadStep) {
        let Some(data) = UploadData::of(upload) else { return };
        match step {
            UploadStep::Reserve => self.reserve(upload, &data),
            UploadStep::RequestPage => self.request_page(upload, &data),
            UploadStep::Grow => self.grow(&data),
            UploadStep::Copy { cursor, bytes } => self.copy(upload, cursor, bytes),
            UploadStep::Wait | UploadStep::Done => {}
        }
    }

    fn holds(&self, key: GpuKey) -> bool {
        self.entries.get(key).is_some()
    }

    fn release(&mut self, key: GpuKey) {
        if let Some(entry) = self.entries.remove(key) {
            self.catalog.remove(key);
            let frame = self.frame;
            self.allocator(entry.kind).retire(entry.allocation, frame);
            *self.count_of(key) -= 1;
            self.rows = self.rows - entry.rows;
        }
    }

    fn usage(&self) -> GpuUsage {
        self.counts
    }

    fn is_full(&self) -> bool {
        self.full_in.is_some_and(|frame| frame.0 + 1 >= self.frame.0)
    }
}
