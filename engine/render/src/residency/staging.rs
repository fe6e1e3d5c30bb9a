//! The mapped memory through which uploads reach their pages. A frame fills one buffer, and its fence returns it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::allocator::Allocation;
use super::page_kind::PageKind;
use super::pages::Pages;
use super::upload_data::{Rows, UploadData, rows};
use crate::fences::FrameNumber;

/// One is being filled while a window's two frames are in flight.
const BUFFERS: usize = 3;

/// Direct3D reads a texture's rows from such offsets. The others ask for less.
const ALIGNMENT: u32 = 512;

/// A step of the default size fits even when a frame may upload next to nothing.
const CAPACITY_MIN: u32 = 1 << 20;
/// More than a frame can copy in its time, and within every adapter's largest buffer.
const CAPACITY_MAX: u32 = 64 << 20;

/// The copies of a full frame of the smallest textures.
const COPIES_EXPECTED: usize = 2048;

struct Buffer {
    raw: wgpu::Buffer,
    used_in: FrameNumber,
    is_mapped: Arc<AtomicBool>,
}

/// From the open buffer to a page.
struct Copy {
    from: u32,
    kind: PageKind,
    allocation: Allocation,
    extent: Extent,
}

enum Extent {
    Bytes { cursor: u32, bytes: u32 },
    Rows(Rows),
}

pub(super) struct Staging {
    buffers: [Buffer; BUFFERS],
    capacity: u32,
    /// The buffer that this frame fills, if any is back.
    open: Option<usize>,
    used: u32,
    copies: Vec<Copy>,
    /// The buffer that this frame's commands read.
    closed: Option<usize>,
}

impl Staging {
    pub fn new(device: &wgpu::Device, upload_bytes: u32) -> Self {
        // An eighth more covers the padding of all but the smallest textures.
        let capacity = (upload_bytes.clamp(CAPACITY_MIN, CAPACITY_MAX) / 8 * 9).next_multiple_of(ALIGNMENT);
        let buffers = std::array::from_fn(|_| {
            let raw = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("staging"),
                size: capacity.into(),
                usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: true,
            });
            // Touching every page now keeps page faults out of the steps.
            if let Ok(mut view) = raw.get_mapped_range_mut(..) {
                view.slice(..).fill(0);
            }
            Buffer { raw, used_in: FrameNumber::default(), is_mapped: Arc::new(true.into()) }
        });
        Self { buffers, capacity, open: Some(0), used: 0, copies: Vec::with_capacity(COPIES_EXPECTED), closed: None }
    }

    /// No step may be larger, or it might never fit.
    pub fn step_bytes_max(&self) -> u32 {
        self.capacity / 2
    }

    pub fn has_room(&self, data: &UploadData<'_>, cursor: u32, bytes: u32) -> bool {
        let needed = match data.kind.side() {
            Some(side) => rows(side, cursor, bytes).map(padded_bytes).sum(),
            None => bytes.next_multiple_of(ALIGNMENT),
        };
        self.open.is_some() && needed <= self.capacity - self.used
    }

    /// Stages part of `data`, for which there [is room](Self::has_room), to be copied into `allocation`.
    pub fn write(&mut self, data: &UploadData<'_>, allocation: Allocation, cursor: u32, bytes: u32) {
        let buffer = &self.buffers[self.open.expect("a step was described without staging memory")];
        // Only a lost device refuses, and then nothing that is uploaded matters.
        let Ok(mut view) = buffer.raw.get_mapped_range_mut(..) else { return };
        let mut put = |at: u32, bytes: &[u8]| view.slice(at as usize..at as usize + bytes.len()).copy_from_slice(bytes);
        let kind = data.kind;
        let Some(side) = kind.side() else {
            let [first, second] = data.slices(cursor, bytes);
            put(self.used, first);
            put(self.used + first.len() as u32, second);
            self.copies.push(Copy { from: self.used, kind, allocation, extent: Extent::Bytes { cursor, bytes } });
            self.used += bytes.next_multiple_of(ALIGNMENT);
            return;
        };
        for rows in rows(side, cursor, bytes) {
            let [texels, _] = data.slices(rows.cursor, rows.bytes());
            if pitch(rows) == rows.row_bytes() {
                put(self.used, texels);
            } else {
                for (row, texels) in (0..).zip(texels.chunks(rows.row_bytes() as usize)) {
                    put(self.used + row * pitch(rows), texels);
                }
            }
            self.copies.push(Copy { from: self.used, kind, allocation, extent: Extent::Rows(rows) });
            self.used += padded_bytes(rows);
        }
    }

    /// Records this frame's copies. Nothing more can be staged until [`Self::reclaim`].
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, pages: &Pages, frame: FrameNumber) {
        let Some(open) = self.open.take().filter(|_| !self.copies.is_empty()) else { return };
        let buffer = &mut self.buffers[open];
        buffer.raw.unmap();
        buffer.is_mapped.store(false, Ordering::Relaxed);
        (buffer.used_in, self.used, self.closed) = (frame, 0, Some(open));
        for Copy { from, kind, allocation, extent } in self.copies.drain(..) {
            match extent {
                Extent::Bytes { cursor, bytes } => {
                    let (page, to) =
                        (pages.buffer(kind, allocation.page), allocation.start * kind.unit_bytes() + cursor);
                    encoder.copy_buffer_to_buffer(&buffer.raw, from.into(), page, to.into(), u64::from(bytes));
                }
                Extent::Rows(rows) => encoder.copy_buffer_to_texture(
                    wgpu::TexelCopyBufferInfo {
                        buffer: &buffer.raw,
                        layout: wgpu::TexelCopyBufferLayout {
                            offset: from.into(),
                            bytes_per_row: Some(pitch(rows)),
                            rows_per_image: None,
                        },
                    },
                    wgpu::TexelCopyTextureInfo {
                        texture: pages.texture(kind, allocation.page),
                        mip_level: rows.level,
                        origin: wgpu::Origin3d { x: 0, y: rows.first, z: allocation.start },
                        aspect: wgpu::TextureAspect::All,
                    },
                    wgpu::Extent3d { width: rows.side, height: rows.count, depth_or_array_layers: 1 },
                ),
            }
        }
    }

    /// Asks for the buffer back, once the commands that read it have been submitted.
    pub fn remap(&mut self) {
        if let Some(buffer) = self.closed.take().map(|closed| &self.buffers[closed]) {
            let is_mapped = Arc::clone(&buffer.is_mapped);
            // Relaxed is enough: wgpu itself synchronises access to the buffer.
            let note = move |mapping: Result<(), _>| is_mapped.store(mapping.is_ok(), Ordering::Relaxed);
            buffer.raw.map_async(wgpu::MapMode::Write, .., note);
        }
    }

    /// Opens a buffer that no frame after `completed` reads.
    pub fn reclaim(&mut self, completed: FrameNumber) {
        let is_back = |buffer: &Buffer| buffer.used_in <= completed && buffer.is_mapped.load(Ordering::Relaxed);
        self.open = self.open.or_else(|| self.buffers.iter().position(is_back));
    }
}

fn pitch(rows: Rows) -> u32 {
    rows.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

fn padded_bytes(rows: Rows) -> u32 {
    (rows.count * pitch(rows)).next_multiple_of(ALIGNMENT)
}
