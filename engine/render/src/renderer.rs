//! The renderer as a whole: what is done to it between frames, and its parts for the jobs of a frame.

use std::time::Duration;

use glam::UVec2;
use landfall_space::Radii;
use landfall_world::CopyTime;

use crate::fences::FrameNumber;
use crate::passes::{DrawCounts, GpuTimes, ShadowMap};
use crate::residency::PagePlan;
use crate::{
    AntiAliasing, Device, DeviceError, DrawLists, FrameEncoder, GpuResidency, PageCount, Picture, Settings, Staging,
};

/// Keeps the world's GPU memory, and draws the world.
pub struct Renderer {
    residency: GpuResidency,
    staging: Staging,
    encoder: FrameEncoder,
    has_shadows: bool,
}

impl Renderer {
    /// Makes the pipelines, the first pages and the staging memory, which takes a while. Start Tracy first, or it gets
    /// no GPU zones.
    pub fn new(device: Device, settings: &Settings) -> Self {
        let first = PagePlan::first(settings.radii, settings.memory_bytes, device.has_block_compression());
        let (staging, encoder) =
            (Staging::new(&device.device, settings.upload_bytes), FrameEncoder::new(device, settings, &first));
        let residency = GpuResidency::new(settings, &first, encoder.fences.current());
        Self { residency, staging, encoder, has_shadows: settings.shadows }
    }

    /// The three parts that the jobs of a frame use separately. The first two can be used on any thread.
    pub fn split(&mut self) -> (&mut GpuResidency, &mut Staging, &mut FrameEncoder) {
        (&mut self.residency, &mut self.staging, &mut self.encoder)
    }

    pub fn residency(&self) -> &GpuResidency {
        &self.residency
    }

    pub fn residency_mut(&mut self) -> &mut GpuResidency {
        &mut self.residency
    }

    pub fn device(&self) -> &Device {
        &self.encoder.device
    }

    /// The side of a shadow cascade in texels, or `None` if shadows are off.
    pub fn shadow_side(&self) -> Option<u32> {
        self.has_shadows.then(|| ShadowMap::side_for(self.device(), self.size()))
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        self.encoder.target.size()
    }

    /// Accepts any size. If a side is zero nothing is drawn, but uploads and fences go on.
    pub fn resize(&mut self, size: UVec2) {
        self.encoder.target.resize(size);
    }

    /// Asks for the pages and tables that these radii will need. Smaller radii give nothing back.
    pub fn set_radii(&mut self, radii: Radii) {
        self.residency.set_radii(radii);
    }

    pub fn set_vsync(&mut self, vsync: bool) {
        self.encoder.target.set_vsync(vsync);
    }

    pub fn set_shadows(&mut self, shadows: bool) {
        self.has_shadows = shadows;
    }

    /// A change makes new pipelines, which takes longer than a frame.
    pub fn set_anti_aliasing(&mut self, anti_aliasing: AntiAliasing) {
        self.encoder.set_anti_aliasing(anti_aliasing);
    }

    /// The latest frame that the GPU has completed by now. It never waits.
    pub fn poll_fences(&self) -> FrameNumber {
        self.encoder.fences.poll(self.device())
    }

    /// Waits for the frame before the last and returns it, even if a later one is complete too.
    pub fn await_fences(&self) -> FrameNumber {
        self.encoder.fences.wait(self.device())
    }

    /// Waits until `frame` is complete, as a recording says it was.
    pub fn await_frame(&self, frame: FrameNumber) {
        self.encoder.fences.wait_for(frame, self.device());
    }

    /// How many pages the background thread has made by now. It never waits.
    pub fn poll_pages(&self) -> PageCount {
        self.encoder.page_maker.poll()
    }

    /// Waits for the pages that were started after the last frame, if any were.
    pub fn await_pages(&mut self) -> PageCount {
        self.encoder.page_maker.wait()
    }

    /// Begins a frame: frees the memory that the frames up to `completed` were using.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        self.residency.reclaim(completed);
        self.residency.expect_posed(self.encoder.posed_rows);
    }

    /// Begins a frame: lets its steps use the pages that `made` counts, and no later one.
    pub fn receive_pages(&mut self, made: PageCount) {
        self.residency.take_removed().for_each(|page| self.encoder.remove_page(page));
        if self.encoder.receive_pages(made) {
            self.residency.receive_pages();
        }
    }

    /// How long the copy of each upload step took, in the order of the steps. Call it after each frame.
    pub fn take_copy_times(&mut self) -> impl Iterator<Item = CopyTime> {
        self.staging.take_copy_times()
    }

    /// How much of the last frame's encoding and submitting was spent waiting for the GPU or the display.
    pub fn gpu_wait(&self) -> Duration {
        self.encoder.gpu_wait
    }

    /// The GPU's times that were read back in the last frame, if the adapter has timestamps and any were.
    pub fn gpu_times(&self) -> Option<GpuTimes> {
        self.encoder.zones.as_ref()?.times
    }

    /// What the last frame drew.
    pub fn draw_counts(&self) -> DrawCounts {
        self.encoder.passes.counts
    }

    /// The size of all pages, spare and partly empty ones included, of the tables and of the staging buffers.
    pub fn capacity_bytes(&self) -> u64 {
        self.encoder.bytes() + self.staging.bytes()
    }

    /// Draws `lists` once more, without the overlay, and waits for the result. Call it between frames, with the lists
    /// of the one just submitted. On the noop backend the picture is blank.
    pub fn picture(&mut self, lists: &DrawLists) -> Result<Picture, DeviceError> {
        self.encoder.picture(&lists.finished())
    }
}
