//! Opening a GPU, and noticing when it is lost.

use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use bevy_tasks::block_on;
use serde::{Deserialize, Serialize};
use wgpu::{Backend, Backends, DeviceType, DownlevelFlags, Features, TextureFormat};

/// Floating-point depth, which reversed depth needs for its precision, and a fallback that every adapter has.
const DEPTH_FORMATS: [TextureFormat; 2] = [TextureFormat::Depth32FloatStencil8, TextureFormat::Depth24PlusStencil8];

/// Used where the adapter has them. None is required.
const OPTIONAL_FEATURES: Features = Features::INDIRECT_FIRST_INSTANCE
    .union(Features::DEPTH32FLOAT_STENCIL8)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TEXTURE_COMPRESSION_BC);

const REMEDY: &str = if cfg!(windows) {
    "install the current driver for your graphics card, with Vulkan or Direct3D 12"
} else if cfg!(target_os = "macos") {
    "Landfall needs a Mac with Metal"
} else {
    "install a Vulkan driver (on Debian and Ubuntu: sudo apt install mesa-vulkan-drivers libvulkan1)"
};

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    #[error("no usable graphics adapter: {REMEDY}")]
    NoAdapter,
    #[error("WGPU_BACKEND={0:?} leaves no usable graphics adapter: unset it, or {REMEDY}")]
    NoAdapterOnBackend(String),
    #[error("the graphics adapter {adapter} would not open ({cause}): {REMEDY}")]
    Refused { adapter: String, cause: String },
    #[error("the window cannot be drawn in ({0}): {REMEDY}")]
    Surface(String),
    /// The driver was reset or the adapter removed. A new device and renderer may succeed.
    #[error("the graphics device was lost: {0}")]
    Lost(String),
    /// Out of memory, or a fault in the renderer.
    #[error("the graphics device refused a call: {0}")]
    Call(String),
}

pub(crate) type WindowHandle = Arc<dyn wgpu::DisplayAndWindowHandle>;

/// How a run of draws reaches the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DrawPath {
    /// One call, which reads them from a buffer.
    Indirect,
    /// One call each.
    Plain,
}

/// Names an adapter on one backend. It stays the same when the adapter is opened again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdapterKey(Backend, String);

impl AdapterKey {
    fn of(info: &wgpu::AdapterInfo) -> Self {
        Self(info.backend, info.name.clone())
    }
}

/// All that a frame's steps and draw lists depend on in a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GpuTraits {
    /// The longest side of a picture or a shadow map, in pixels.
    pub side_max: u32,
    pub has_block_compression: bool,
}

/// An open GPU, and the window that it draws in if there is one.
pub struct Device {
    pub(crate) instance: wgpu::Instance,
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// `None` once the renderer has taken it.
    pub(crate) window: Option<(WindowHandle, wgpu::Surface<'static>)>,
    pub(crate) info: wgpu::AdapterInfo,
    pub(crate) color_format: TextureFormat,
    pub(crate) depth_format: TextureFormat,
    pub(crate) draw_path: DrawPath,
    pub(crate) traits: GpuTraits,
    failure: Arc<OnceLock<DeviceError>>,
}

impl Device {
    /// A device that checks and records every call, and draws nothing. It needs no driver.
    pub fn noop() -> Self {
        /// As much as any real adapter, so that it can imitate them all.
        const NOOP_SIDE_MAX: u32 = 1 << 15;
        let usual = wgpu::Limits::default();
        let traits = GpuTraits { side_max: usual.max_texture_dimension_2d, has_block_compression: true };
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = Backends::NOOP;
        descriptor.backend_options.noop.enable = true;
        descriptor.backend_options.noop.limits =
            Some(wgpu::Limits { max_texture_dimension_2d: NOOP_SIDE_MAX, ..usual });
        descriptor.backend_options.noop.features = Some(OPTIONAL_FEATURES - Features::TIMESTAMP_QUERY);
        Self { traits, ..Self::open_best(instance(descriptor), None, &[]).expect("the noop backend is compiled in") }
    }

    /// The best real adapter that opens, drawing into memory. `WGPU_BACKEND=gl` and the like narrow the choice.
    pub fn offscreen() -> Result<Self, DeviceError> {
        Self::open_best(instance(real_backends(wgpu::InstanceDescriptor::new_without_display_handle())), None, &[])
    }

    /// The best real adapter that opens and can draw in `window`. Those in `avoid` are tried last, in that order: it is
    /// for adapters that opened and then failed.
    pub fn for_window<W>(window: Arc<W>, avoid: &[AdapterKey]) -> Result<Self, DeviceError>
    where
        W: wgpu::DisplayAndWindowHandle + Debug + 'static,
    {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(Arc::clone(&window)));
        let instance = instance(real_backends(descriptor));
        let surface = instance.create_surface(Arc::clone(&window));
        let surface = surface.map_err(|error| DeviceError::Surface(error.to_string()))?;
        let device = Self::open_best(instance, Some(&surface), avoid)?;
        Ok(Self { window: Some((window, surface)), ..device })
    }

    /// Tries each adapter in turn. If none opens, the error is that of the best.
    fn open_best(
        instance: wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
        avoid: &[AdapterKey],
    ) -> Result<Self, DeviceError> {
        let mut adapters = block_on(instance.enumerate_adapters(Backends::all()));
        adapters.retain(|adapter| can_draw(adapter, surface));
        adapters.sort_by_cached_key(|adapter| preference(&adapter.get_info(), avoid));
        let mut first_error = None;
        for adapter in adapters {
            match Self::open(&instance, adapter, surface) {
                Ok(device) => {
                    first_error.inspect(|error| log::warn!("using {}, because {error}", device.name()));
                    return Ok(device);
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let no_adapter =
            || std::env::var("WGPU_BACKEND").map_or(DeviceError::NoAdapter, DeviceError::NoAdapterOnBackend);
        Err(first_error.unwrap_or_else(no_adapter))
    }

    fn open(
        instance: &wgpu::Instance,
        adapter: wgpu::Adapter,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<Self, DeviceError> {
        let (info, capabilities) = (adapter.get_info(), adapter.get_downlevel_capabilities().flags);
        let features = adapter.features() & OPTIONAL_FEATURES;
        let limits = wgpu::Limits { max_storage_buffers_per_shader_stage: 5, ..wgpu::Limits::downlevel_defaults() };
        let side_max = adapter.limits().max_texture_dimension_2d.max(landfall_archive::TextureLayout::SIDE_MAX);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: wgpu::Limits { max_texture_dimension_2d: side_max, ..limits },
            ..Default::default()
        };
        let color_format = surface.map_or(Ok(TextureFormat::Rgba8Unorm), |surface| window_format(surface, &adapter))?;
        let (device, queue) = block_on(adapter.request_device(&descriptor))
            .map_err(|error| DeviceError::Refused { adapter: info.name.clone(), cause: error.to_string() })?;

        // Shaders find their draw by the instance index. Direct3D counts that from the first instance of an indirect
        // draw only when wgpu validates the draw, which costs more than drawing plainly. On Metal wgpu
        // makes one call for each indirect draw, but that still spares it validating and recording each one.
        let is_indirect = capabilities.contains(DownlevelFlags::INDIRECT_EXECUTION)
            && features.contains(Features::INDIRECT_FIRST_INSTANCE)
            && !matches!(info.backend, Backend::Dx12 | Backend::Gl);
        Ok(Self {
            color_format,
            depth_format: DEPTH_FORMATS[usize::from(!features.contains(Features::DEPTH32FLOAT_STENCIL8))],
            draw_path: if is_indirect { DrawPath::Indirect } else { DrawPath::Plain },
            traits: GpuTraits {
                side_max: device.limits().max_texture_dimension_2d,
                // Under OpenGL wgpu ignores the padding between rows of blocks, which its own copies require.
                has_block_compression: features.contains(Features::TEXTURE_COMPRESSION_BC)
                    && info.backend != Backend::Gl,
            },
            failure: record_failures(&device),
            instance: instance.clone(),
            adapter,
            device,
            queue,
            window: None,
            info,
        })
    }

    /// The adapter and its backend, such as `llvmpipe (LLVM 15.0.6, 256 bits) (vulkan)`.
    pub fn name(&self) -> String {
        format!("{} ({})", self.info.name, self.info.backend)
    }

    pub fn traits(&self) -> GpuTraits {
        self.traits
    }

    /// Makes frames come out as on another GPU, unless this one can do less. Call it before making a renderer.
    #[must_use]
    pub fn imitate(&mut self, other: GpuTraits) -> bool {
        let is_able = other.side_max <= self.device.limits().max_texture_dimension_2d
            && (self.traits.has_block_compression || !other.has_block_compression);
        if is_able {
            self.traits = other;
        }
        is_able
    }

    pub fn adapter_key(&self) -> AdapterKey {
        AdapterKey::of(&self.info)
    }

    /// Whether the CPU does its drawing.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu && self.info.backend != Backend::Noop
    }

    /// Whether it takes compressed textures. If not, give it those of an [`Uncompressed`](landfall_archive::Uncompressed) source.
    pub fn has_block_compression(&self) -> bool {
        self.traits.has_block_compression
    }

    pub fn raw(&self) -> &wgpu::Device {
        &self.device
    }

    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The format of the target that an overlay draws in. It is never an sRGB one.
    pub fn color_format(&self) -> TextureFormat {
        self.color_format
    }

    /// The device's first failure. After it, nothing that the device draws can be trusted.
    pub fn failure(&self) -> Option<&DeviceError> {
        self.failure.get()
    }

    /// Records a failure that wgpu does not report itself.
    pub(crate) fn fail(&self, error: DeviceError) {
        self.failure.get_or_init(|| error);
    }

    /// Runs wgpu's callbacks, after waiting for the GPU if `how` says so.
    pub(crate) fn poll(&self, how: wgpu::PollType) {
        // wgpu panics if the device is lost during a poll, after it has reported the loss through the callback.
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device.poll(how)));
    }
}

/// Adapters are tried in ascending order of this. Equal ones keep wgpu's order: Vulkan, Metal, Direct3D, OpenGL.
fn preference(info: &wgpu::AdapterInfo, avoid: &[AdapterKey]) -> (Option<usize>, u8) {
    let speed = match info.device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        // OpenGL often cannot tell what kind its adapter is.
        DeviceType::Other => 2,
        DeviceType::VirtualGpu => 3,
        DeviceType::Cpu => 4,
    };
    (avoid.iter().position(|key| *key == AdapterKey::of(info)), speed)
}

fn can_draw(adapter: &wgpu::Adapter, surface: Option<&wgpu::Surface<'_>>) -> bool {
    adapter
        .get_downlevel_capabilities()
        .flags
        .contains(DownlevelFlags::VERTEX_STORAGE | DownlevelFlags::FRAGMENT_STORAGE | DownlevelFlags::BASE_VERTEX)
        && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
}

/// wgpu's own checks of indirect draws and its debug labels cost more than all the rest of a frame.
fn instance(descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::DISCARD_HAL_LABELS, ..descriptor })
}

fn real_backends(descriptor: wgpu::InstanceDescriptor) -> wgpu::InstanceDescriptor {
    wgpu::InstanceDescriptor { backends: Backends::all().with_env() - Backends::NOOP, ..descriptor }
}

/// The game's art was lit and blended without gamma correction, so the window must not apply any.
fn window_format(surface: &wgpu::Surface<'_>, adapter: &wgpu::Adapter) -> Result<TextureFormat, DeviceError> {
    let is_linear = |format: &TextureFormat| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
    let format = surface.get_capabilities(adapter).formats.into_iter().find(is_linear);
    format.ok_or_else(|| DeviceError::Surface("it has no 8-bit colour format".into()))
}

/// Records the device's first failure. Without these handlers wgpu would panic.
fn record_failures(device: &wgpu::Device) -> Arc<OnceLock<DeviceError>> {
    let failure = Arc::new(OnceLock::new());
    let (on_loss, on_error) = (Arc::clone(&failure), Arc::clone(&failure));
    device.set_device_lost_callback(move |reason, message| {
        on_loss.get_or_init(|| DeviceError::Lost(if message.is_empty() { format!("{reason:?}") } else { message }));
    });
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        on_error.get_or_init(|| {
            log::error!("{error}");
            DeviceError::Call(error.to_string())
        });
    }));
    failure
}
