//! The buffers and texture arrays that the allocators divide up.

use landfall_space::Radii;
use wgpu::{BufferUsages, TextureUsages};

use crate::residency::{MIP_SIDE_MIN, PageKind};

/// Indexed images take the place of textures in their group, under another number.
const INDEXED_BINDING: u32 = 1;

/// How pages are bound.
#[derive(Clone)]
pub(crate) struct PageLayouts {
    pub records: wgpu::BindGroupLayout,
    pub textures: wgpu::BindGroupLayout,
    pub indexed: wgpu::BindGroupLayout,
}

impl PageLayouts {
    fn new(device: &wgpu::Device) -> Self {
        let layout = |label, binding, visibility, ty| {
            let entries = &[wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }];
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
            records: layout("records", 0, wgpu::ShaderStages::VERTEX, records),
            textures: layout("textures", 0, wgpu::ShaderStages::FRAGMENT, textures),
            indexed: layout("indexed", INDEXED_BINDING, wgpu::ShaderStages::FRAGMENT, records),
        }
    }
}

pub(crate) enum Page {
    /// Geometry or colours.
    Unbound(wgpu::Buffer),
    /// Records or indexed images.
    Bound(wgpu::Buffer, wgpu::BindGroup),
    Textures(wgpu::Texture, wgpu::BindGroup),
}

impl Page {
    /// Makes a page, and has `encoder` zero it.
    pub fn new(
        device: &wgpu::Device,
        layouts: &PageLayouts,
        kind: PageKind,
        units: u32,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Self {
        let bind = |layout, binding, resource: wgpu::BindingResource<'_>| {
            let entries = &[wgpu::BindGroupEntry { binding, resource }];
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let bytes = u64::from(units) * u64::from(kind.unit_bytes());
        match kind.side() {
            None if kind == PageKind::Geometry => {
                Self::Unbound(zeroed_buffer(device, bytes, BufferUsages::VERTEX | BufferUsages::INDEX, encoder))
            }
            None if kind == PageKind::Colors => {
                Self::Unbound(zeroed_buffer(device, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC, encoder))
            }
            None => {
                let buffer = zeroed_buffer(device, bytes, BufferUsages::STORAGE, encoder);
                let (layout, number) =
                    if kind == PageKind::Indexed { (&layouts.indexed, INDEXED_BINDING) } else { (&layouts.records, 0) };
                let binding = bind(layout, number, buffer.as_entire_binding());
                Self::Bound(buffer, binding)
            }
            Some(side) => {
                let texture = zeroed_array(device, side, units, encoder);
                let view = texture.create_view(&Default::default());
                Self::Textures(texture, bind(&layouts.textures, 0, wgpu::BindingResource::TextureView(&view)))
            }
        }
    }
}

/// A buffer that can be copied to, and that `encoder` zeroes.
pub(crate) fn zeroed_buffer(
    device: &wgpu::Device,
    size: u64,
    usage: BufferUsages,
    encoder: &mut wgpu::CommandEncoder,
) -> wgpu::Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    encoder.clear_buffer(&buffer, 0, None);
    buffer
}

fn zeroed_array(device: &wgpu::Device, side: u32, layers: u32, encoder: &mut wgpu::CommandEncoder) -> wgpu::Texture {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("textures"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: layers },
        mip_level_count: (side / MIP_SIDE_MIN).ilog2() + 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
        view_formats: &[],
    });
    // Writing one texel of an image makes wgpu zero the rest of it, and remember that it has.
    let pitch = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT;
    let buffer = &zeroed_buffer(device, (pitch * layers).into(), BufferUsages::COPY_SRC, encoder);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: Some(1) };
    for mip_level in 0..texture.mip_level_count() {
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
        );
    }
    texture
}

/// Every page that has been made, spare ones included. Those of a kind are numbered in the order in which they came.
pub(crate) struct Pages {
    pub layouts: PageLayouts,
    by_kind: [Vec<Page>; PageKind::COUNT],
    /// A page of colours that has been replaced, and whose contents are still to be copied to the new one.
    outgrown: Option<wgpu::Buffer>,
    bytes: u64,
}

impl Pages {
    /// The first pages for `radii`, which `encoder` zeroes.
    pub fn new(device: &wgpu::Device, radii: Radii, encoder: &mut wgpu::CommandEncoder) -> Self {
        let mut pages =
            Self { layouts: PageLayouts::new(device), by_kind: Default::default(), outgrown: None, bytes: 0 };
        for kind in PageKind::all() {
            for units in kind.first_pages(radii) {
                pages.push(kind, Page::new(device, &pages.layouts, kind, units, encoder));
            }
        }
        pages
    }

    pub fn push(&mut self, kind: PageKind, page: Page) {
        self.bytes += match &page {
            Page::Unbound(buffer) | Page::Bound(buffer, _) => buffer.size(),
            Page::Textures(texture, _) => u64::from(texture.depth_or_array_layers()) * u64::from(kind.unit_bytes()),
        };
        if kind == PageKind::Colors
            && let Some(Page::Unbound(old)) = self.by_kind[kind.index()].pop()
        {
            self.bytes -= old.size();
            self.outgrown.get_or_insert(old);
        }
        self.by_kind[kind.index()].push(page);
    }

    pub fn colors(&self) -> &wgpu::Buffer {
        self.buffer(PageKind::Colors, 0)
    }

    /// Has `encoder` fill a new page of colours from the old one, which it returns. Call it before any upload.
    pub fn copy_outgrown(&mut self, encoder: &mut wgpu::CommandEncoder) -> Option<wgpu::Buffer> {
        self.outgrown.take().inspect(|old| encoder.copy_buffer_to_buffer(old, 0, self.colors(), 0, old.size()))
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn page(&self, kind: PageKind, page: u8) -> &Page {
        &self.by_kind[kind.index()][usize::from(page)]
    }

    pub fn buffer(&self, kind: PageKind, page: u8) -> &wgpu::Buffer {
        match self.page(kind, page) {
            Page::Unbound(buffer) | Page::Bound(buffer, _) => buffer,
            Page::Textures(..) => unreachable!("{kind:?} has no buffers"),
        }
    }

    pub fn texture(&self, kind: PageKind, page: u8) -> &wgpu::Texture {
        match self.page(kind, page) {
            Page::Textures(texture, _) => texture,
            Page::Unbound(_) | Page::Bound(..) => unreachable!("{kind:?} has no textures"),
        }
    }

    pub fn binding(&self, kind: PageKind, page: u8) -> &wgpu::BindGroup {
        match self.page(kind, page) {
            Page::Bound(_, binding) | Page::Textures(_, binding) => binding,
            Page::Unbound(_) => unreachable!("{kind:?} has no group of its own"),
        }
    }
}
