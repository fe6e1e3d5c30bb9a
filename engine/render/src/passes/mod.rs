//! Encodes draw lists as render passes. Nothing here decides what is drawn.

mod order;
mod pass_encoder;
mod picture;
mod pipelines;
mod shadow_map;
mod table_copy;
mod tables;
mod target;
mod zones;

pub(crate) use self::order::Passes;
pub use self::pass_encoder::DrawCounts;
pub use self::picture::Picture;
pub(crate) use self::shadow_map::ShadowMap;
pub use self::table_copy::{TableCopy, TableShare};
pub(crate) use self::tables::{TableLayout, Tables};
pub(crate) use self::target::{Target, TargetImage};
pub(crate) use self::zones::GpuZones;
pub use self::zones::{GPU_PASSES, GpuTimes};

/// What a caller needs to draw over the finished world, such as an interface.
#[non_exhaustive]
pub struct Overlay<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// Has one sample and the device's [colour format](crate::Device::color_format). Load it, and do not clear it.
    pub target: &'a wgpu::TextureView,
    pub size: glam::UVec2,
    /// What the world was drawn through.
    pub camera: landfall_world::Camera,
}
