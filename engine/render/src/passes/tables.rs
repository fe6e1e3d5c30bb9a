//! The buffers that hold one frame's draw lists.

use bytemuck::{bytes_of, cast_slice};
use glam::Vec3;
use landfall_space::Radii;
use wgpu::{BufferUsages, ShaderStages};

use crate::device::DrawPath;
use crate::lists::{DrawArgs, DrawRecord, Instance, LightsUniform, Patch, PosedMeshRecord, ViewUniform};
use crate::settings::blocks_within;
use crate::{Device, DrawLists};

/// In the order of their bindings. The last two are not bound in the group.
#[derive(Clone, Copy)]
pub(super) enum Table {
    View,
    Lights,
    Instances,
    Draws,
    PosedMeshes,
    Patches,
    DrawArgs,
    Entrances,
}

const COUNT: usize = 8;
const BOUND: usize = 6;

pub(super) struct Tables {
    pub layout: wgpu::BindGroupLayout,
    pub binding: wgpu::BindGroup,
    buffers: [wgpu::Buffer; COUNT],
    sampler: wgpu::Sampler,
}

impl Tables {
    pub fn new(device: &Device, radii: Radii) -> Self {
        let [near, far] = [blocks_within(radii.near), blocks_within(radii.far)].map(|blocks| blocks as usize);
        // Each is several times what the densest town needs. One that proves too small is replaced.
        let table = |rows: usize, row_bytes: usize, usage| buffer(&device.device, rows * row_bytes, usage);
        let buffers = [
            table(1, size_of::<ViewUniform>(), BufferUsages::UNIFORM),
            table(1, size_of::<LightsUniform>(), BufferUsages::UNIFORM),
            table((1 << 16) + 256 * near, size_of::<Instance>(), BufferUsages::STORAGE),
            table(1 << 15, size_of::<DrawRecord>(), BufferUsages::STORAGE),
            table(1 << 14, size_of::<PosedMeshRecord>(), BufferUsages::STORAGE),
            table(far, size_of::<Patch>(), BufferUsages::STORAGE),
            match device.draw_path {
                DrawPath::Indirect => table(1 << 15, size_of::<DrawArgs>(), BufferUsages::INDIRECT),
                DrawPath::Plain => table(1, size_of::<DrawArgs>(), BufferUsages::empty()),
            },
            table(1 << 15, size_of::<Vec3>(), BufferUsages::VERTEX),
        ];
        let sampler = device.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            // On a software adapter, anisotropic filtering would take most of a frame.
            anisotropy_clamp: if device.is_software() { 1 } else { 16 },
            ..Default::default()
        });
        let layout = layout(&device.device, &buffers);
        Self { binding: bind(&device.device, &layout, &buffers, &sampler), layout, buffers, sampler }
    }

    pub fn buffer(&self, table: Table) -> &wgpu::Buffer {
        &self.buffers[table as usize]
    }

    pub fn write(&mut self, device: &Device, lists: &DrawLists) {
        let args: &[DrawArgs] = if device.draw_path == DrawPath::Indirect { &lists.draws.sorted } else { &[] };
        let contents = [
            (Table::View, bytes_of(&*lists.view)),
            (Table::Lights, bytes_of(&*lists.lights.uniform)),
            (Table::Instances, cast_slice(&lists.objects.instances)),
            (Table::Draws, cast_slice(&lists.draws.records)),
            (Table::PosedMeshes, cast_slice(&lists.objects.posed_meshes)),
            (Table::Patches, cast_slice(&lists.terrain.patches)),
            (Table::DrawArgs, cast_slice(args)),
            (Table::Entrances, cast_slice(&lists.terrain.entrances)),
        ];
        for (table, bytes) in contents.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            if self.buffer(table).size() < bytes.len() as u64 {
                self.buffers[table as usize] = buffer(&device.device, 2 * bytes.len(), self.buffer(table).usage());
                self.binding = bind(&device.device, &self.layout, &self.buffers, &self.sampler);
            }
            device.queue.write_buffer(self.buffer(table), 0, bytes);
        }
    }
}

fn buffer(device: &wgpu::Device, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    let (size, usage) = (bytes as u64, usage | BufferUsages::COPY_DST);
    device.create_buffer(&wgpu::BufferDescriptor { label: Some("table"), size, usage, mapped_at_creation: false })
}

fn layout(device: &wgpu::Device, buffers: &[wgpu::Buffer; COUNT]) -> wgpu::BindGroupLayout {
    let entries: [_; BOUND + 1] = std::array::from_fn(|binding| {
        let buffer = |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (visibility, ty) = if binding == BOUND {
            (ShaderStages::FRAGMENT, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering))
        } else if buffers[binding].usage().contains(BufferUsages::UNIFORM) {
            (ShaderStages::VERTEX_FRAGMENT, buffer(wgpu::BufferBindingType::Uniform))
        } else {
            (ShaderStages::VERTEX, buffer(wgpu::BufferBindingType::Storage { read_only: true }))
        };
        wgpu::BindGroupLayoutEntry { binding: binding as u32, visibility, ty, count: None }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("tables"), entries: &entries })
}

fn bind(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    buffers: &[wgpu::Buffer; COUNT],
    sampler: &wgpu::Sampler,
) -> wgpu::BindGroup {
    let entries: [_; BOUND + 1] = std::array::from_fn(|binding| wgpu::BindGroupEntry {
        binding: binding as u32,
        resource: match binding {
            BOUND => wgpu::BindingResource::Sampler(sampler),
            _ => buffers[binding].as_entire_binding(),
        },
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("tables"), layout, entries: &entries })
}
