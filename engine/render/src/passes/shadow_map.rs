//! The depth of the world as the sun sees it, with the cascades side by side.

use glam::UVec2;
use wgpu::ShaderStages;
use wgpu::util::DeviceExt;

use super::target::attachment;
use crate::Device;
use crate::lists::CASCADES;

pub(super) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth16Unorm;

pub(crate) struct ShadowMap {
    /// For drawing into the map: the number of the cascade.
    pub casting_layout: wgpu::BindGroupLayout,
    pub cascades: [wgpu::BindGroup; CASCADES],
    /// For reading it.
    pub receiving_layout: wgpu::BindGroupLayout,
    pub receiving: wgpu::BindGroup,
    pub depth: wgpu::TextureView,
}

impl ShadowMap {
    /// A cascade's side in texels, for a picture of `size`. A texel then covers a few pixels where it is first seen.
    pub fn side_for(device: &Device, size: UVec2) -> u32 {
        let side_max = device.traits.side_max / CASCADES as u32;
        (size.y * 3 / 2).next_power_of_two().clamp(512, 4096).min(side_max)
    }

    pub fn new(device: &Device) -> Self {
        let layout = |entries| {
            device.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("shadows"), entries })
        };
        let entry = |binding, visibility, ty| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let casting = [entry(2, ShaderStages::VERTEX, uniform)];
        let receiving = [entry(0, ShaderStages::FRAGMENT, texture), entry(1, ShaderStages::FRAGMENT, sampler)];
        let (casting_layout, receiving_layout) = (layout(&casting), layout(&receiving));
        let cascades = std::array::from_fn(|cascade| {
            let number = [cascade as u32; 4];
            let (contents, usage) = (bytemuck::bytes_of(&number), wgpu::BufferUsages::UNIFORM);
            let buffer =
                device.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
            let entries = &[wgpu::BindGroupEntry { binding: 2, resource: buffer.as_entire_binding() }];
            device.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &casting_layout,
                entries,
            })
        });
        let (depth, receiving) = make(device, &receiving_layout, 1);
        Self { casting_layout, cascades, receiving_layout, receiving, depth }
    }

    pub fn resize(&mut self, device: &Device, side: u32) {
        if self.depth.texture().height() != side {
            (self.depth, self.receiving) = make(device, &self.receiving_layout, side);
        }
    }
}

fn make(device: &Device, layout: &wgpu::BindGroupLayout, side: u32) -> (wgpu::TextureView, wgpu::BindGroup) {
    let size = UVec2::new(CASCADES as u32 * side, side);
    let depth = attachment(device, size, FORMAT, 1, wgpu::TextureUsages::TEXTURE_BINDING);
    let sampler = device.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(wgpu::CompareFunction::GreaterEqual),
        ..Default::default()
    });
    let entries = &[
        wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&depth) },
        wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
    ];
    let binding = device.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    (depth, binding)
}
