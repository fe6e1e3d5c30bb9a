//! Where frames end up: in a window, or in memory.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use glam::UVec2;
use wgpu::CurrentSurfaceTexture;

use crate::device::WindowHandle;
use crate::{Device, DeviceError};

/// A window that is being resized may refuse to be configured for a few frames. One that refuses for this many in a
/// row, each time with a new surface, will not be drawn in by this adapter.
const CONFIGURE_ATTEMPTS_MAX: u32 = 60;

/// The image that one frame is drawn in.
pub(crate) struct TargetImage {
    pub view: wgpu::TextureView,
    /// In a window, what is presented afterwards.
    frame: Option<wgpu::SurfaceTexture>,
}

impl TargetImage {
    /// Shows it, if it belongs to a window and the device still works.
    pub fn present(mut self, device: &Device) {
        if let Some(frame) = self.frame.take_if(|_| device.failure().is_none()) {
            device.queue.present(frame);
        }
    }
}

impl Drop for TargetImage {
    /// Hands an image that was not presented back to its surface.
    fn drop(&mut self) {
        // On a lost device wgpu refuses both to present an image and to discard it, and then panics when the surface is
        // dropped with the image still out. Only while a thread unwinds does it release the image unconditionally.
        // `resume_unwind` does not call the panic hook.
        if let Some(frame) = self.frame.take() {
            // A submission that the lost device will never complete would hold the image too.
            frame.texture.destroy();
            _ = catch_unwind(AssertUnwindSafe(move || {
                let _dropped_while_unwinding = frame;
                resume_unwind(Box::new(()))
            }));
        }
    }
}

struct Window {
    handle: WindowHandle,
    surface: wgpu::Surface<'static>,
    is_configured: bool,
    /// Attempts to configure it that have failed since the last success.
    failed_attempts: u32,
}

impl Window {
    fn acquire(&mut self, device: &Device, size: UVec2, vsync: bool) -> Option<wgpu::SurfaceTexture> {
        if !self.is_configured {
            if let Err(cause) = self.configure(device, size, vsync) {
                log::debug!("the window is not ready: {cause}");
                self.failed_attempts += 1;
                if self.failed_attempts == CONFIGURE_ATTEMPTS_MAX {
                    device.fail(DeviceError::Surface(cause));
                }
                // wgpu does not say whether the surface was lost, and a new one is right for the other causes too.
                self.replace_surface(device);
                return None;
            }
            (self.is_configured, self.failed_attempts) = (true, 0);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) => return Some(frame),
            CurrentSurfaceTexture::Suboptimal(frame) => {
                self.is_configured = false;
                return Some(frame);
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => self.is_configured = false,
            CurrentSurfaceTexture::Lost => self.replace_surface(device),
        }
        None
    }

    fn configure(&self, device: &Device, size: UVec2, vsync: bool) -> Result<(), String> {
        let configuration = self.surface.get_default_config(&device.adapter, size.x, size.y);
        let configuration = wgpu::SurfaceConfiguration {
            format: device.color_format,
            present_mode: if vsync { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync },
            ..configuration.ok_or("its surface was lost")?
        };
        // The scope keeps a refusal from counting as a failure of the device.
        let scope = device.device.push_error_scope(wgpu::ErrorFilter::Validation);
        self.surface.configure(&device.device, &configuration);
        match bevy_tasks::block_on(scope.pop()) {
            // The last line of wgpu's message is the cause. Those before it name the call.
            Some(error) => Err(error.to_string().lines().last().unwrap_or_default().trim().to_owned()),
            // wgpu reports a lost device only to its callback, and panics if asked for an image after that.
            None => device.failure().map_or(Ok(()), |failure| Err(failure.to_string())),
        }
    }

    /// If that fails the old surface stays, and configuring it fails in turn.
    fn replace_surface(&mut self, device: &Device) {
        self.is_configured = false;
        if let Ok(surface) = device.instance.create_surface(WindowHandle::clone(&self.handle)) {
            self.surface = surface;
        }
    }
}

enum Backing {
    Memory(Option<wgpu::TextureView>),
    Window(Window),
}

/// A change of size or of vsync takes effect when the next frame is drawn, so many changes cost one reconfiguration.
pub(crate) struct Target {
    backing: Backing,
    size: UVec2,
    side_max: u32,
    vsync: bool,
}

impl Target {
    pub fn new(device: &mut Device, size: UVec2, vsync: bool) -> Self {
        let backing = match device.window.take() {
            Some((handle, surface)) => {
                Backing::Window(Window { handle, surface, is_configured: false, failed_attempts: 0 })
            }
            None => Backing::Memory(None),
        };
        let side_max = device.traits.side_max;
        Self { backing, size: size.min(UVec2::splat(side_max)), side_max, vsync }
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn resize(&mut self, size: UVec2) {
        let size = size.min(UVec2::splat(self.side_max));
        if std::mem::replace(&mut self.size, size) != size {
            self.invalidate();
        }
    }

    pub fn set_vsync(&mut self, vsync: bool) {
        if std::mem::replace(&mut self.vsync, vsync) != vsync {
            self.invalidate();
        }
    }

    /// Whether the next [`Self::acquire`] configures a window.
    pub fn needs_configuring(&self) -> bool {
        matches!(&self.backing, Backing::Window(window) if !window.is_configured) && self.size.min_element() > 0
    }

    fn invalidate(&mut self) {
        match &mut self.backing {
            Backing::Memory(view) => *view = None,
            Backing::Window(window) => window.is_configured = false,
        }
    }

    /// `None` when there is nowhere to draw this frame: the window has no area, is hidden, or is not ready in time.
    pub fn acquire(&mut self, device: &Device) -> Option<TargetImage> {
        if self.size.min_element() == 0 || device.failure().is_some() {
            return None;
        }
        match &mut self.backing {
            Backing::Memory(view) => {
                let make = || attachment(device, self.size, device.color_format, 1, wgpu::TextureUsages::empty());
                Some(TargetImage { view: view.get_or_insert_with(make).clone(), frame: None })
            }
            Backing::Window(window) => {
                let frame = window.acquire(device, self.size, self.vsync)?;
                Some(TargetImage { view: frame.texture.create_view(&Default::default()), frame: Some(frame) })
            }
        }
    }
}

pub(super) fn attachment(
    device: &Device,
    size: UVec2,
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureView {
    let texture = device.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("attachment"),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}
