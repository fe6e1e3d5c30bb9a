//! Hands draw lists to the GPU. Nothing here decides what is drawn.

mod passes;
mod picture;
mod pipelines;
mod recorder;
mod shadow_map;
mod tables;
mod target;
mod zones;

pub(crate) use self::passes::Painter;
pub use self::picture::Picture;
pub(crate) use self::shadow_map::ShadowMap;
pub(crate) use self::target::{Canvas, Target};
pub(crate) use self::zones::Zones;

/// What a caller needs to draw over the finished world, such as an interface.
#[non_exhaustive]
pub struct Overlay<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// Has one sample and the device's [colour format](crate::Device::color_format). Load it, and do not clear it.
    pub target: &'a wgpu::TextureView,
    pub size: glam::UVec2,
}
