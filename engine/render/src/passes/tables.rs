//! The buffers that hold one frame's draw lists.
//!
//! The lists reach them through mapped buffers that are reused. `Queue::write_buffer` would make a buffer for each
//! table in each frame, and wait for the lock of wgpu's allocator while a page is being made.
//!
//! [`Tables::begin_copy`] picks a frame's mapped buffer. Threads then fill it, while [`Tables::record`] records the GPU's
//! copies from it. [`Tables::end_copy`] comes after both, and before the frame is submitted.

use std::time::{Duration, Instant};

use glam::Vec3;
use wgpu::{BufferUsages, ShaderStages};

use super::table_copy::{COUNT, Table, TableBytes, TableCopy};
use crate::device::DrawPath;
use crate::lists::{DrawArgs, DrawRecord, Instance, LightsUniform, Patch, PosedMeshRecord, ViewUniform};
use crate::mapped_buffer::MappedBuffer;
use crate::pages::{Pages, TEXTURE_ARRAY, zeroed_buffer};
use crate::residency::{PageGroup, TableRows};
use crate::{Device, FinishedLists};

/// The draws besides those of translucent parts: several times those of the densest town.
const OTHER_DRAWS_EXPECTED: u32 = 1 << 15;

/// One is being filled while a window's two frames are in flight.
const STAGING_BUFFERS: usize = 3;

/// The largest table that every adapter can bind.
const TABLE_BYTES_MAX: u64 = 128 << 20;

/// The tables that are in the bind group. The sampler, the page of colours and the region's textures follow them.
const BOUND: usize = 6;
const COLORS: usize = BOUND + 1;
const GROUND: usize = BOUND + 2;

/// For each [`Table`].
const USAGES: [BufferUsages; COUNT] = {
    let (uniform, storage) = (BufferUsages::UNIFORM, BufferUsages::STORAGE);
    [uniform, uniform, storage, storage, storage, storage, BufferUsages::INDIRECT, BufferUsages::VERTEX]
};

/// How tables of any size are bound.
#[derive(Clone)]
pub(crate) struct TableLayout {
    pub(super) group: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    draw_path: DrawPath,
}

impl TableLayout {
    pub(super) fn new(device: &Device) -> Self {
        let entries: [_; GROUND + 1] = std::array::from_fn(|binding| {
            let buffer = |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            let (visibility, ty) = if binding == BOUND {
                (ShaderStages::FRAGMENT, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering))
            } else if binding == COLORS {
                (ShaderStages::FRAGMENT, buffer(wgpu::BufferBindingType::Storage { read_only: true }))
            } else if binding == GROUND {
                (ShaderStages::FRAGMENT, TEXTURE_ARRAY)
            } else if USAGES[binding] == BufferUsages::UNIFORM {
                (ShaderStages::VERTEX_FRAGMENT, buffer(wgpu::BufferBindingType::Uniform))
            } else {
                (ShaderStages::VERTEX, buffer(wgpu::BufferBindingType::Storage { read_only: true }))
            };
            wgpu::BindGroupLayoutEntry { binding: binding as u32, visibility, ty, count: None }
        });
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some("tables"), entries: &entries };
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
        Self { group: device.device.create_bind_group_layout(&descriptor), sampler, draw_path: device.draw_path }
    }
}

pub(crate) struct Tables {
    pub(super) layout: TableLayout,
    buffers: [wgpu::Buffer; COUNT],
    /// Each is as large as all the tables. The first is the one being filled, and the last is the one sent most recently.
    staging: [MappedBuffer; STAGING_BUFFERS],
}

impl Tables {
    /// Makes tables with `rows` for the resident world, and has `encoder` zero them.
    pub fn new(
        device: &wgpu::Device,
        layout: &TableLayout,
        rows: TableRows,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Self {
        let draws = rows.blended_draws + OTHER_DRAWS_EXPECTED;
        let shapes = [
            (1, size_of::<ViewUniform>()),
            (1, size_of::<LightsUniform>()),
            // A blended instance has one row in its bin and one for its own draws.
            (rows.instances + rows.blended_draws + rows.posed_instances, size_of::<Instance>()),
            (draws, size_of::<DrawRecord>()),
            (rows.posed, size_of::<PosedMeshRecord>()),
            (rows.patches, size_of::<Patch>()),
            (if layout.draw_path == DrawPath::Indirect { draws } else { 1 }, size_of::<DrawArgs>()),
            (rows.entrance_corners, size_of::<Vec3>()),
        ];
        Self::with_sizes(device, layout, shapes.map(|(rows, row_bytes)| u64::from(rows) * row_bytes as u64), encoder)
    }

    fn with_sizes(
        device: &wgpu::Device,
        layout: &TableLayout,
        sizes: [u64; COUNT],
        encoder: &mut wgpu::CommandEncoder,
    ) -> Self {
        let buffers: [_; COUNT] =
            std::array::from_fn(|table| zeroed_buffer(device, sizes[table], USAGES[table], encoder));
        let staging = std::array::from_fn(|_| MappedBuffer::new(device, sizes.iter().sum()));
        Self { layout: layout.clone(), buffers, staging }
    }

    pub(super) fn bind(&self, device: &Device, pages: &Pages) -> wgpu::BindGroup {
        let ground = pages.texture(PageGroup::Ground, 0).create_view(&Default::default());
        let entries: [_; GROUND + 1] = std::array::from_fn(|binding| wgpu::BindGroupEntry {
            binding: binding as u32,
            resource: match binding {
                BOUND => wgpu::BindingResource::Sampler(&self.layout.sampler),
                COLORS => pages.colors().as_entire_binding(),
                GROUND => wgpu::BindingResource::TextureView(&ground),
                _ => self.buffers[binding].as_entire_binding(),
            },
        });
        let descriptor =
            wgpu::BindGroupDescriptor { label: Some("tables"), layout: &self.layout.group, entries: &entries };
        device.device.create_bind_group(&descriptor)
    }

    pub(super) fn buffer(&self, table: Table) -> &wgpu::Buffer {
        &self.buffers[table as usize]
    }

    pub(super) fn bytes(&self) -> u64 {
        (1 + STAGING_BUFFERS as u64) * self.staging[0].bytes()
    }

    /// The copy of the next frame's lists to mapped memory. Of the buffers that the GPU has given back, it takes the one
    /// that was used last, which may still be in the cache.
    pub(super) fn begin_copy(&mut self) -> TableCopy {
        let latest = self.staging.iter().take_while(|buffer| buffer.is_mapped()).count().saturating_sub(1);
        self.staging[..=latest].rotate_right(1);
        TableCopy::new(&self.staging[0], self.layout.draw_path)
    }

    /// Has `encoder` copy the lists from that memory to the tables. Call [`Self::end_copy`] before it is submitted.
    /// Returns whether it had to make new tables.
    pub(super) fn record(
        &mut self,
        device: &Device,
        lists: &FinishedLists,
        encoder: &mut wgpu::CommandEncoder,
    ) -> bool {
        let bytes = TableBytes::new(lists, device.draw_path);
        let lengths = bytes.ranges.each_ref().map(|range| range.end - range.start);
        // Uploads wait until the tables can hold their instances. But all other rows are only estimated, and
        // `TableRows` has a ceiling. If a view needs more, one slow frame is better than a wrong picture.
        let sizes: [_; COUNT] = std::array::from_fn(|table| (self.buffers[table].size(), lengths[table]));
        let is_outgrown = sizes.iter().any(|(size, needed)| needed > size);
        if is_outgrown {
            let sizes = sizes
                .map(|(size, needed)| if needed > size { (2 * needed).min(TABLE_BYTES_MAX).max(needed) } else { size });
            *self = Self::with_sizes(&device.device, &self.layout, sizes, encoder);
        }

        let staging = self.staging[0].lend_to(encoder);
        for table in (0..COUNT).filter(|&table| lengths[table] > 0) {
            encoder.copy_buffer_to_buffer(staging, bytes.ranges[table].start, &self.buffers[table], 0, lengths[table]);
        }
        is_outgrown
    }

    /// Copies the lists unless `copy` has, and hands the memory to the GPU. Returns how long it waited for that memory,
    /// which is back in time unless the GPU is three frames behind.
    pub(super) fn end_copy(&mut self, device: &Device, copy: &TableCopy, lists: &FinishedLists) -> Duration {
        let (staging, mut waited) = (&self.staging[0], Duration::ZERO);
        if !copy.has_filled(staging) {
            let since = Instant::now();
            for how in [wgpu::PollType::Poll, wgpu::PollType::wait_indefinitely()] {
                if !staging.is_mapped() {
                    device.poll(how);
                }
            }
            waited = since.elapsed();
            // This fails only on a lost device, which draws nothing.
            let bytes = TableBytes::new(lists, device.draw_path);
            bytes.copy(staging, 0..bytes.len());
        }
        staging.unmap();
        self.staging.rotate_left(1);
        waited
    }
}
