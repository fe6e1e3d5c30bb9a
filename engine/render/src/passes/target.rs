//! Where frames end up: in a window, or in memory.

use glam::UVec2;
use wgpu::CurrentSurfaceTexture;

use crate::Device;
use crate::device::WindowHandle;

/// The image that one frame is drawn in.
pub(crate) struct TargetImage {
    pub view: wgpu::TextureView,
    /// In a window, what is presented afterwards.
    pub frame: Option<wgpu::SurfaceTexture>,
}

enum Backing {
    Memory(Option<wgpu::TextureView>),
    Window { handle: WindowHandle, surface: wgpu::Surface<'static>, is_configured: bool },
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
            Some((handle, surface)) => Backing::Window { handle, surface, is_configured: false },
            None => Backing::Memory(None),
        };
        let side_max = device.device.limits().max_texture_dimension_2d;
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

    fn invalidate(&mut self) {
        match &mut self.backing {
            Backing::Memory(view) => *view = None,
            Backing::Window { is_configured, .. } => *is_configured = false,
        }
    }

    /// `None` when there is nowhere to draw this frame: the window has no area, is hidden, or is not ready in time.
    pub fn acquire(&mut self, device: &Device) -> Option<TargetImage> {
        if self.size.min_element() == 0 || device.failure().is_some() {
            return None;
        }
        let (handle, surface, is_configured) = match &mut self.backing {
            Backing::Memory(view) => {
                let make = || attachment(device, self.size, device.color_format, 1, wgpu::TextureUsages::empty());
                return Some(TargetImage { view: view.get_or_insert_with(make).clone(), frame: None });
            }
            Backing::Window { handle, surface, is_configured } => (handle, surface, is_configured),
        };
        if !*is_configured {
            let mut configuration = surface.get_default_config(&device.adapter, self.size.x, self.size.y)?;
            configuration.format = device.color_format;
            configuration.present_mode =
                if self.vsync { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
            // This fails if the window is resized again meanwhile. The device is fine, and the next frame retries.
            let scope = device.device.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(&device.device, &configuration);
            if let Some(error) = bevy_tasks::block_on(scope.pop()) {
                log::debug!("the window is not ready: {error}");
                return None;
            }
            *is_configured = true;
        }
        let frame = match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) => frame,
            CurrentSurfaceTexture::Suboptimal(frame) => {
                *is_configured = false;
                frame
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return None,
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => {
                *is_configured = false;
                return None;
            }
            CurrentSurfaceTexture::Lost => {
                *is_configured = false;
                *surface = device.instance.create_surface(WindowHandle::clone(handle)).ok()?;
                return None;
            }
        };
        Some(TargetImage { view: frame.texture.create_view(&Default::default()), frame: Some(frame) })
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
