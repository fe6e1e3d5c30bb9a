//! The renderer: residency, fences and render passes, on one device.

use std::time::{Duration, Instant};

use glam::UVec2;
use landfall_world::{Gpu, GpuKey, GpuUsage, Upload, UploadStep};

use crate::fences::{Fences, FrameNumber};
use crate::passes::{GpuZones, Passes, ShadowMap, Target, TargetImage};
use crate::residency::{Catalog, Residency};
use crate::{AntiAliasing, Device, DeviceError, DrawLists, Overlay, Picture, Settings};

/// A frame between [`Renderer::encode`] and [`Renderer::submit`].
struct Encoded {
    commands: wgpu::CommandBuffer,
    image: Option<TargetImage>,
}

/// Keeps the world's GPU memory, which streaming fills through [`Gpu`], and draws the world.
pub struct Renderer {
    residency: Residency,
    fences: Fences,
    passes: Passes,
    zones: Option<GpuZones>,
    encoded: Option<Encoded>,
    target: Target,
    has_shadows: bool,
    gpu_wait: Duration,
    device: Device,
}

impl Renderer {
    /// Makes the pipelines, the first pages and the staging memory, which takes a while. Start Tracy first, or it gets
    /// no GPU zones.
    pub fn new(mut device: Device, settings: &Settings) -> Self {
        let fences = Fences::default();
        let residency = Residency::new(&device.device, settings, fences.current());
        let passes = Passes::new(&device, residency.pages(), settings.radii, settings.anti_aliasing);
        let (target, zones) = (Target::new(&mut device, settings.size, settings.vsync), GpuZones::new(&device));
        let (has_shadows, gpu_wait) = (settings.shadows, Duration::ZERO);
        let mut renderer =
            Self { residency, fences, passes, zones, encoded: None, target, has_shadows, gpu_wait, device };
        let (size, shadow_side) = (renderer.size(), renderer.shadow_side());
        renderer.passes.warm_up(&renderer.device, renderer.residency.pages(), size, shadow_side);
        renderer
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What is wholly uploaded, for [`DrawLists::build`].
    pub fn catalog(&self) -> &Catalog {
        self.residency.catalog()
    }

    /// The side of a shadow cascade in texels, or `None` if shadows are off.
    pub fn shadow_side(&self) -> Option<u32> {
        self.has_shadows.then(|| ShadowMap::side_for(&self.device, self.size()))
    }

    /// In pixels.
    pub fn size(&self) -> UVec2 {
        self.target.size()
    }

    /// Accepts any size. If a side is zero nothing is drawn, but uploads and fences go on.
    pub fn resize(&mut self, size: UVec2) {
        self.target.resize(size);
    }

    pub fn set_vsync(&mut self, vsync: bool) {
        self.target.set_vsync(vsync);
    }

    pub fn set_shadows(&mut self, shadows: bool) {
        self.has_shadows = shadows;
    }

    /// A change makes new pipelines, which takes longer than a frame.
    pub fn set_anti_aliasing(&mut self, anti_aliasing: AntiAliasing) {
        self.passes.set_anti_aliasing(&self.device, self.residency.pages(), anti_aliasing);
    }

    /// The latest frame that the GPU has completed by now. It never waits.
    pub fn poll_fences(&self) -> FrameNumber {
        self.fences.poll(&self.device)
    }

    /// Waits for the frame before the last and returns it, even if a later one is complete too.
    pub fn await_fences(&self) -> FrameNumber {
        self.fences.wait(&self.device)
    }

    /// Begins a frame: frees the memory that the frames up to `completed` were using.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        self.residency.reclaim(completed);
    }

    /// Records this frame's uploads and draws. `overlay` draws over the world, unless there is nowhere to draw.
    pub fn encode(&mut self, lists: &DrawLists, overlay: impl FnOnce(Overlay<'_>)) {
        // Uploads that were recorded must reach the GPU, even if the rest of their frame failed.
        self.submit();
        let since = Instant::now();
        let image = self.target.acquire(&self.device);
        self.gpu_wait = since.elapsed();

        let Self { residency, passes, zones, device, .. } = self;
        let mut recording = device.device.create_command_encoder(&Default::default());
        let encoder = &mut recording;
        zones.iter_mut().for_each(|zones| zones.begin(encoder));
        residency.record(encoder);
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if image.is_some() {
            passes.draw_shadows(device, residency.pages(), lists, encoder);
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if let Some(image) = &image {
            passes.draw_world(device, residency.pages(), lists, encoder, &image.view);
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        if let Some(TargetImage { view: target, .. }) = &image {
            overlay(Overlay {
                device: &device.device,
                queue: &device.queue,
                encoder,
                target,
                size: self.target.size(),
            });
        }
        zones.iter_mut().for_each(|zones| zones.next(encoder));
        self.encoded = Some(Encoded { commands: recording.finish(), image });
    }

    /// Submits what has been encoded, presents it, and so ends the frame.
    pub fn submit(&mut self) {
        let Some(Encoded { commands, image }) = self.encoded.take() else { return };
        let (queue, since) = (&self.device.queue, Instant::now());
        let submission = queue.submit([commands]);
        // These adapters block in `submit` until they have drawn. On the others its time is CPU work, not waiting.
        if self.device.is_software() || self.device.info.backend == wgpu::Backend::Gl {
            self.gpu_wait += since.elapsed();
        }
        self.fences.signal(queue, submission);
        self.residency.advance(self.fences.current());
        if let Some(image) = image {
            let since = Instant::now();
            image.present(&self.device);
            self.gpu_wait += since.elapsed();
        }
    }

    /// How much of the last [`Self::encode`] and [`Self::submit`] was spent waiting for the GPU or the display.
    pub fn gpu_wait(&self) -> Duration {
        self.gpu_wait
    }

    /// Draws `lists` once more, without the overlay, and waits for the result. Call it between frames, with the lists
    /// of the one just submitted. On the noop backend the picture is blank.
    pub fn picture(&mut self, lists: &DrawLists) -> Result<Picture, DeviceError> {
        let Self { residency, passes, device, .. } = self;
        Picture::take(device, self.target.size().max(UVec2::ONE), |encoder, target| {
            passes.draw_shadows(device, residency.pages(), lists, encoder);
            passes.draw_world(device, residency.pages(), lists, encoder, target);
        })
    }
}

impl Gpu for Renderer {
    fn next_step(&self, upload: Upload<'_>, bytes_max: u32) -> UploadStep {
        self.residency.next_step(upload, bytes_max)
    }

    fn step(&mut self, upload: Upload<'_>, step: UploadStep) {
        self.residency.step(upload, step);
    }

    fn holds(&self, key: GpuKey) -> bool {
        self.residency.holds(key)
    }

    fn release(&mut self, key: GpuKey) {
        self.residency.release(key);
    }

    fn usage(&self) -> GpuUsage {
        self.residency.usage()
    }
}
