//! The buffers and texture arrays that the allocators divide up.

use wgpu::{BufferUsages, TextureUsages};

use super::page_kind::{MIP_SIDE_MIN, PageKind};

enum Page {
    Geometry(wgpu::Buffer),
    Records(wgpu::Buffer, wgpu::BindGroup),
    Textures(wgpu::Texture, wgpu::BindGroup),
}

pub(crate) struct Pages {
    device: wgpu::Device,
    pub records_layout: wgpu::BindGroupLayout,
    pub textures_layout: wgpu::BindGroupLayout,
    by_kind: [Vec<Page>; PageKind::COUNT],
}

impl Pages {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let layout = |label, visibility, ty| {
            let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries })
        };
        let records = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: true },
            has_dynamic_offset: false,
            min_binding_size: wgpu::BufferSize::new(PageKind::Records.unit_bytes().into()),
        };
        let textures = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        Self {
            device: device.clone(),
            records_layout: layout("records", wgpu::ShaderStages::VERTEX, records),
            textures_layout: layout("textures", wgpu::ShaderStages::FRAGMENT, textures),
            by_kind: Default::default(),
        }
    }

    pub(super) fn add(&mut self, kind: PageKind, units: u32) {
        let buffer = |label, usage| {
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: u64::from(units) * u64::from(kind.unit_bytes()),
                usage: usage | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        };
        let page = match kind.side() {
            None if kind == PageKind::Geometry => {
                Page::Geometry(buffer("geometry", BufferUsages::VERTEX | BufferUsages::INDEX))
            }
            None => {
                let buffer = buffer("records", BufferUsages::STORAGE);
                let binding = self.bind(&self.records_layout, buffer.as_entire_binding());
                Page::Records(buffer, binding)
            }
            Some(side) => {
                let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                    label: Some("textures"),
                    size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: units },
                    mip_level_count: (side / MIP_SIDE_MIN).ilog2() + 1,
                    sample_count: 1,
                    dimension: wgpu::TextureDimension::D2,
                    format: wgpu::TextureFormat::Rgba8Unorm,
                    usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
                    view_formats: &[],
                });
                let view = texture.create_view(&Default::default());
                Page::Textures(texture, self.bind(&self.textures_layout, wgpu::BindingResource::TextureView(&view)))
            }
        };
        self.by_kind[kind.index()].push(page);
    }

    fn bind(&self, layout: &wgpu::BindGroupLayout, resource: wgpu::BindingResource<'_>) -> wgpu::BindGroup {
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn count(&self, kind: PageKind) -> usize {
        self.by_kind[kind.index()].len()
    }

    fn page(&self, kind: PageKind, page: u8) -> &Page {
        &self.by_kind[kind.index()][usize::from(page)]
    }

    pub fn buffer(&self, kind: PageKind, page: u8) -> &wgpu::Buffer {
        match self.page(kind, page) {
            Page::Geometry(buffer) | Page::Records(buffer, _) => buffer,
            Page::Textures(..) => unreachable!("{kind:?} has no buffers"),
        }
    }

    pub(super) fn texture(&self, kind: PageKind, page: u8) -> &wgpu::Texture {
        match self.page(kind, page) {
            Page::Textures(texture, _) => texture,
            Page::Geometry(_) | Page::Records(..) => unreachable!("{kind:?} has no textures"),
        }
    }

    pub fn binding(&self, kind: PageKind, page: u8) -> &wgpu::BindGroup {
        match self.page(kind, page) {
            Page::Records(_, binding) | Page::Textures(_, binding) => binding,
            Page::Geometry(_) => unreachable!("geometry is not bound in a group"),
        }
    }
}
