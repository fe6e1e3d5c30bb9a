//! The part of the renderer that calls the driver in every frame.

use std::time::{Duration, Instant};

use glam::UVec2;

use crate::fences::Fences;
use crate::page_maker::{NewMemory, PageMaker};
use crate::pages::Pages;
use crate::passes::{GpuZones, Overlay, Passes, Picture, TableCopy, Target, TargetImage};
use crate::residency::{GrowthRequest, PageCount, PageKind, PagePlan, TableRows};
use crate::{AntiAliasing, Device, DeviceError, FinishedLists, Settings, Staging};

/// A frame between [`FrameEncoder::encode`] and [`FrameEncoder::submit`].
struct Encoded {
    commands: wgpu::CommandBuffer,
    image: Option<TargetImage>,
    /// The pages and tables to start making once the frame no longer needs the device.
    requests: Vec<GrowthRequest>,
}

/// Encodes and submits frames. It belongs to the thread that owns the window.
pub struct FrameEncoder {
    // Fields are dropped in this order. The background thread stops first, and a window's image goes before the window.
    pub(crate) page_maker: PageMaker,
    encoded: Option<Encoded>,
    pages: Pages,
    pub(crate) fences: Fences,
    pub(crate) passes: Passes,
    pub(crate) zones: Option<GpuZones>,
    pub(crate) target: Target,
    pub(crate) gpu_wait: Duration,
    /// The rows that all that moves could have filled in the last frame.
    pub(crate) posed_rows: TableRows,
    pub(crate) device: Device,
}

impl FrameEncoder {
    pub(crate) fn new(mut device: Device, settings: &Settings, first: &[PagePlan]) -> Self {
        let target = Target::new(&mut device, settings.size, settings.vsync);
        let mut encoder = device.device.create_command_encoder(&Default::default());
        let pages = Pages::new(&device.device, first, &mut encoder);
        let passes = Passes::new(&device, &pages, settings, target.size(), &mut encoder);
        device.queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely());
        Self {
            page_maker: PageMaker::new(&device, pages.layouts.clone(), passes.table_layout().clone()),
            encoded: None,
            pages,
            fences: Fences::default(),
            passes,
            zones: GpuZones::new(&device),
            target,
            gpu_wait: Duration::ZERO,
            posed_rows: TableRows::default(),
            device,
        }
    }

    /// The copy of this frame's lists to the GPU's memory. It can be made while they are encoded.
    pub fn table_copy(&mut self) -> TableCopy {
        self.passes.begin_table_copy()
    }

    /// Records this frame's uploads and draws. `overlay` draws over the world, unless there is nowhere to draw.
    ///
    /// # Panics
    /// Unless [`Staging::end_frame`] has been called once since the last frame was submitted.
    pub fn encode(&mut self, staging: &mut Staging, lists: &FinishedLists, overlay: impl FnOnce(Overlay<'_>)) {
        let since = Instant::now();
        // wgpu refuses to configure a window while another thread submits.
        if self.target.needs_configuring() {
            self.page_maker.wait();
        }
        let image = self.target.acquire(&self.device);
        self.gpu_wait = since.elapsed();
        self.posed_rows = lists.posed_rows;

        let Self { pages, passes, zones, device, .. } = self;
        let mut recording = device.device.create_command_encoder(&Default::default());
        let encoder = &mut recording;
        passes.counts = Default::default();
        zones.iter_mut().for_each(|zones| zones.begin(encoder));
        if let Some(old) = pages.copy_outgrown(encoder) {
            self.page_maker.discard(old);
        }
        let requests = staging.record(encoder, pages, self.fences.current());
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if image.is_some() {
            passes.draw_shadows(device, pages, lists, encoder);
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if let Some(image) = &image {
            passes.draw_world(device, pages, lists, encoder, &image.view);
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if let Some(TargetImage { view: target, .. }) = &image {
            let (size, camera) = (self.target.size(), lists.setup.camera);
            overlay(Overlay { device: &device.device, queue: &device.queue, encoder, target, size, camera });
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        self.encoded = Some(Encoded { commands: recording.finish(), image, requests });
        if let Some(archives) = staging.take_copied() {
            self.page_maker.discard(archives);
        }
    }

    /// Submits what has been encoded from `lists`, and presents it. It does what is left of `copy` first.
    pub fn submit(&mut self, copy: &TableCopy, lists: &FinishedLists) {
        let Some(Encoded { commands, image, requests }) = self.encoded.take() else { return };
        if image.is_some() {
            self.gpu_wait += self.passes.end_table_copy(&self.device, copy, lists);
        }
        let (queue, since) = (&self.device.queue, Instant::now());
        let submission = queue.submit([commands]);
        // These adapters block in `submit` until they have drawn. On the others its time is CPU work, not waiting.
        if self.device.is_software() || self.device.info.backend == wgpu::Backend::Gl {
            self.gpu_wait += since.elapsed();
        }
        self.fences.signal(queue, submission);
        if let Some(image) = image {
            let since = Instant::now();
            image.present(&self.device);
            self.gpu_wait += since.elapsed();
        }
        if !requests.is_empty() {
            self.page_maker.start(requests);
        }
    }

    /// Takes in the new pages, if `made` counts them, and says whether it did.
    pub(crate) fn receive_pages(&mut self, made: PageCount) -> bool {
        let Some(batch) = self.page_maker.receive(made, &self.device) else { return false };
        for memory in batch {
            match memory {
                NewMemory::Page(plan, page) => {
                    self.pages.insert(plan, page);
                    if plan.kind == PageKind::Colors {
                        self.passes.bind_tables(&self.device, &self.pages);
                    }
                }
                NewMemory::Tables(tables) => {
                    self.page_maker.discard(self.passes.replace_tables(*tables));
                    self.passes.bind_tables(&self.device, &self.pages);
                }
            }
        }
        true
    }

    pub(crate) fn remove_page(&mut self, plan: PagePlan) {
        self.page_maker.discard(self.pages.remove(plan));
    }

    pub(crate) fn set_anti_aliasing(&mut self, anti_aliasing: AntiAliasing) {
        self.passes.set_anti_aliasing(&self.device, &self.pages, anti_aliasing);
    }

    /// The size of all pages and tables.
    pub(crate) fn bytes(&self) -> u64 {
        self.pages.bytes() + self.passes.table_bytes()
    }

    pub(crate) fn picture(&mut self, lists: &FinishedLists) -> Result<Picture, DeviceError> {
        let Self { pages, passes, device, .. } = self;
        let copy = passes.begin_table_copy();
        Picture::take(device, self.target.size().max(UVec2::ONE), |encoder, target| {
            passes.draw_shadows(device, pages, lists, encoder);
            passes.draw_world(device, pages, lists, encoder, target);
            passes.end_table_copy(device, &copy, lists);
        })
    }
}
