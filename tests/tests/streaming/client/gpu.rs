//! A GPU that keeps no bytes, and insists on the protocol.

use std::collections::{BTreeMap, VecDeque};

use landfall_world::{Gpu, GpuKey, GpuUsage, Upload, UploadStep};

/// Small enough that the sample world's uploads take several steps.
const ROW_BYTES: u32 = 16 << 10;
const PAGE_BYTES: u64 = 1 << 20;
const STAGING_BYTES: u64 = 1 << 20;

pub struct StrictGpu {
    /// How many frames a fence takes to come back.
    pub latency: u64,
    frame: u64,
    /// Bytes copied and bytes reserved.
    uploads: BTreeMap<GpuKey, (u32, u32)>,
    /// The frame in which each amount comes back.
    released: VecDeque<(u64, u64)>,
    staged: VecDeque<(u64, u64)>,
    used: u64,
    pub capacity: u64,
    pub capacity_max: u64,
    /// The last frame in which that refused a page.
    full_in: Option<u64>,
    last_growth: Option<u64>,
    /// The frame in which the page that was requested arrives. It stays spare until it is taken.
    page_due: Option<u64>,
    /// How many frames it takes to make a page.
    pub page_latency: u64,
}

impl StrictGpu {
    pub fn new() -> Self {
        Self {
            latency: 2,
            frame: 0,
            uploads: BTreeMap::new(),
            released: VecDeque::new(),
            staged: VecDeque::new(),
            used: 0,
            capacity: 2 * PAGE_BYTES,
            capacity_max: u64::MAX,
            full_in: None,
            last_growth: None,
            page_due: None,
            page_latency: 1,
        }
    }

    pub fn next_frame(&mut self) {
        self.frame += 1;
        while let Some((_, bytes)) = self.released.pop_front_if(|(due, _)| *due <= self.frame) {
            self.used -= bytes;
        }
        while self.staged.pop_front_if(|(due, _)| *due <= self.frame).is_some() {}
    }

    pub fn is_uploaded(&self, upload: Upload<'_>) -> bool {
        self.next_step(upload, u32::MAX) == UploadStep::Done
    }

    pub fn is_complete(&self, key: GpuKey) -> bool {
        self.uploads.get(&key).is_some_and(|(copied, size)| copied == size)
    }
}

fn size(upload: Upload<'_>) -> u32 {
    (match upload {
        Upload::Terrain(_, terrain) => terrain.bytes().len(),
        Upload::Parts(_, near) => size_of_val(&*near.parts.transforms),
        Upload::Shells(_, near) => size_of_val(&*near.shells.vertices),
        Upload::Asset(_, asset) if asset.mesh().is_some() || asset.texture().is_some() => asset.bytes().len(),
        Upload::Asset(..) => 0,
    }) as u32
}

impl Gpu for StrictGpu {
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep {
        let size = size(upload);
        match self.uploads.get(&upload.key()) {
            None if size == 0 => UploadStep::Done,
            None if self.used + u64::from(size) <= self.capacity => UploadStep::Reserve,
            None if !self.released.is_empty() => UploadStep::Wait,
            None => match self.page_due {
                None if self.full_in == Some(self.frame) => UploadStep::Wait,
                None => UploadStep::RequestPage,
                Some(due) if due <= self.frame => UploadStep::Grow,
                Some(_) => UploadStep::Wait,
            },
            Some(&(copied, _)) if copied == size => UploadStep::Done,
            Some(_) if self.staged.iter().map(|(_, bytes)| bytes).sum::<u64>() >= STAGING_BYTES => UploadStep::Wait,
            Some(&(cursor, _)) => UploadStep::Copy { cursor, bytes: (size - cursor).min(ROW_BYTES).min(bytes_max) },
        }
    }

    fn step(&mut self, upload: Upload<'_>, step: UploadStep) {
        assert_eq!(step, self.next_step(upload, u32::MAX), "{:?} took a step that was not its next", upload.key());
        match step {
            UploadStep::Reserve => {
                self.uploads.insert(upload.key(), (0, size(upload)));
                self.used += u64::from(size(upload));
            }
            UploadStep::RequestPage if self.capacity + PAGE_BYTES > self.capacity_max => {
                self.full_in = Some(self.frame)
            }
            UploadStep::RequestPage => self.page_due = Some(self.frame + self.page_latency),
            UploadStep::Grow => {
                (self.capacity, self.page_due) = (self.capacity + PAGE_BYTES, None);
                // Closing has no frames, and makes no pages either.
                assert_ne!(self.last_growth.replace(self.frame), Some(self.frame), "two pages in one frame");
            }
            UploadStep::Copy { bytes, .. } => {
                self.uploads.get_mut(&upload.key()).unwrap().0 += bytes;
                match self.staged.back_mut().filter(|(due, _)| *due == self.frame + self.latency) {
                    Some((_, staged)) => *staged += u64::from(bytes),
                    None => self.staged.push_back((self.frame + self.latency, bytes.into())),
                }
            }
            UploadStep::Wait | UploadStep::Done => panic!("{step:?} is no step"),
        }
    }

    fn holds(&self, key: GpuKey) -> bool {
        self.uploads.contains_key(&key)
    }

    fn release(&mut self, key: GpuKey) {
        let (_, size) = self.uploads.remove(&key).unwrap_or_else(|| panic!("{key:?} was released but not held"));
        self.released.push_back((self.frame + self.latency, size.into()));
    }

    fn is_full(&self) -> bool {
        self.full_in.is_some_and(|frame| frame + 1 >= self.frame)
    }

    fn usage(&self) -> GpuUsage {
        let mut usage = GpuUsage { bytes: self.used, ..GpuUsage::default() };
        for key in self.uploads.keys() {
            *match key {
                GpuKey::Terrain(_) => &mut usage.terrains,
                GpuKey::Parts(_) => &mut usage.parts,
                GpuKey::Shells(_) => &mut usage.shells,
                GpuKey::Asset(_) => &mut usage.assets,
            } += 1;
        }
        usage
    }
}
