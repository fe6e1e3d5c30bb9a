//! The buffers and texture arrays that the allocators divide up.

use landfall_archive::{TextureFormat, TextureLayout};
use wgpu::{BufferUsages, TextureUsages};

use crate::residency::{PageGroup, PageKind, PagePlan};

/// Indexed images take the place of textures in their group, under another number.
const INDEXED_BINDING: u32 = 1;

pub(crate) const TEXTURE_ARRAY: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: true },
    view_dimension: wgpu::TextureViewDimension::D2Array,
    multisampled: false,
};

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
        Self {
            records: layout("records", 0, wgpu::ShaderStages::VERTEX, records),
            textures: layout("textures", 0, wgpu::ShaderStages::FRAGMENT, TEXTURE_ARRAY),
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
        plan: PagePlan,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Self {
        let bind = |layout, binding, resource: wgpu::BindingResource<'_>| {
            let entries = &[wgpu::BindGroupEntry { binding, resource }];
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let (kind, bytes) = (plan.kind, plan.bytes());
        match kind.layout() {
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
            Some(layout) => {
                let texture = zeroed_array(device, layout, plan.units, encoder);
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

fn zeroed_array(
    device: &wgpu::Device,
    layout: TextureLayout,
    layers: u32,
    encoder: &mut wgpu::CommandEncoder,
) -> wgpu::Texture {
    let block = layout.format.block_side();
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("textures"),
        size: wgpu::Extent3d { width: layout.width, height: layout.height, depth_or_array_layers: layers },
        mip_level_count: layout.level_count(),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: match layout.format {
            TextureFormat::Rgba8 => wgpu::TextureFormat::Rgba8Unorm,
            TextureFormat::Bc1 => wgpu::TextureFormat::Bc1RgbaUnorm,
            TextureFormat::Bc3 => wgpu::TextureFormat::Bc3RgbaUnorm,
        },
        usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST,
        view_formats: &[],
    });
    // Writing one block of an image makes wgpu zero the rest of it, and remember that it has.
    let pitch = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT;
    let buffer = &zeroed_buffer(device, (pitch * layers).into(), BufferUsages::COPY_SRC, encoder);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: Some(1) };
    for mip_level in 0..texture.mip_level_count() {
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            wgpu::Extent3d { width: block, height: block, depth_or_array_layers: layers },
        );
    }
    texture
}

/// Every page that has been made and not given back, spare ones included.
pub(crate) struct Pages {
    pub layouts: PageLayouts,
    /// By group and number.
    by_group: [Vec<Option<(PagePlan, Page)>>; PageGroup::COUNT],
    /// A page of colours that has been replaced, and whose contents are still to be copied to the new one.
    outgrown: Option<wgpu::Buffer>,
    bytes: u64,
}

impl Pages {
    /// Makes the `first` pages, which `encoder` zeroes.
    pub fn new(device: &wgpu::Device, first: &[PagePlan], encoder: &mut wgpu::CommandEncoder) -> Self {
        let mut pages =
            Self { layouts: PageLayouts::new(device), by_group: Default::default(), outgrown: None, bytes: 0 };
        for &plan in first {
            pages.insert(plan, Page::new(device, &pages.layouts, plan, encoder));
        }
        pages
    }

    /// Only a page of colours takes the place of another.
    pub fn insert(&mut self, plan: PagePlan, page: Page) {
        if let Some(Page::Unbound(old)) = self.remove(plan) {
            self.outgrown.get_or_insert(old);
        }
        let (pages, number) = (&mut self.by_group[plan.kind.group() as usize], usize::from(plan.number));
        pages.resize_with(pages.len().max(number + 1), || None);
        pages[number] = Some((plan, page));
        self.bytes += plan.bytes();
    }

    /// Takes out whichever page has that group and number.
    pub fn remove(&mut self, PagePlan { kind, number, .. }: PagePlan) -> Option<Page> {
        let (plan, page) = self.by_group[kind.group() as usize].get_mut(usize::from(number))?.take()?;
        self.bytes -= plan.bytes();
        Some(page)
    }

    pub fn colors(&self) -> &wgpu::Buffer {
        self.buffer(PageGroup::Colors, 0)
    }

    /// Has `encoder` fill a new page of colours from the old one, which it returns. Call it before any upload.
    pub fn copy_outgrown(&mut self, encoder: &mut wgpu::CommandEncoder) -> Option<wgpu::Buffer> {
        self.outgrown.take().inspect(|old| encoder.copy_buffer_to_buffer(old, 0, self.colors(), 0, old.size()))
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    fn page(&self, group: PageGroup, page: u16) -> &Page {
        &self.by_group[group as usize][usize::from(page)].as_ref().expect("only an empty page is given back").1
    }

    pub fn buffer(&self, group: PageGroup, page: u16) -> &wgpu::Buffer {
        match self.page(group, page) {
            Page::Unbound(buffer) | Page::Bound(buffer, _) => buffer,
            Page::Textures(..) => unreachable!("{group:?} has no buffers"),
        }
    }

    pub fn texture(&self, group: PageGroup, page: u16) -> &wgpu::Texture {
        match self.page(group, page) {
            Page::Textures(texture, _) => texture,
            Page::Unbound(_) | Page::Bound(..) => unreachable!("{group:?} has no textures"),
        }
    }

    pub fn binding(&self, group: PageGroup, page: u16) -> &wgpu::BindGroup {
        match self.page(group, page) {
            Page::Bound(_, binding) | Page::Textures(_, binding) => binding,
            Page::Unbound(_) => unreachable!("{group:?} has no bind group of its own"),
        }
    }
}
