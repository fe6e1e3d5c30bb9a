//! Reading a frame back from the GPU.

use glam::UVec2;

use super::target::attachment;
use crate::{Device, DeviceError};

/// Rows are read back in bands of this many, so that the largest picture fits in a buffer of any adapter.
const BAND_ROWS: u32 = 1024;

/// An image of the world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: UVec2,
    /// Rows from the top, with four bytes a pixel. All are opaque.
    pub rgba: Vec<u8>,
}

impl Picture {
    /// Calls `draw` with a new target, and waits for the result.
    pub(crate) fn take(
        device: &Device,
        size: UVec2,
        draw: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::TextureView),
    ) -> Result<Self, DeviceError> {
        let target = attachment(device, size, device.color_format, 1, wgpu::TextureUsages::COPY_SRC);
        let mut encoder = device.device.create_command_encoder(&Default::default());
        draw(&mut encoder, &target);
        device.queue.submit([encoder.finish()]);
        let mut rgba = Vec::with_capacity(4 * size.x as usize * size.y as usize);
        for first in (0..size.y).step_by(BAND_ROWS as usize) {
            let read = read_rows(device, target.texture(), first, BAND_ROWS.min(size.y - first), &mut rgba);
            device.failure().cloned().map_or(read, Err)?;
        }
        if device.color_format == wgpu::TextureFormat::Bgra8Unorm {
            rgba.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2));
        }
        Ok(Self { size, rgba })
    }
}

fn read_rows(
    device: &Device,
    texture: &wgpu::Texture,
    first: u32,
    count: u32,
    rgba: &mut Vec<u8>,
) -> Result<(), DeviceError> {
    let row_bytes = 4 * texture.width();
    let pitch = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = device.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("picture"),
        size: u64::from(pitch * count),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let mut encoder = device.device.create_command_encoder(&Default::default());
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(pitch), rows_per_image: None };
    encoder.copy_texture_to_buffer(
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: 0, y: first, z: 0 }, ..texture.as_image_copy() },
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        wgpu::Extent3d { height: count, ..texture.size() },
    );
    device.queue.submit([encoder.finish()]);
    // A mapping that fails shows as a range that cannot be read.
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely());
    let rows = buffer.get_mapped_range(..).map_err(|error| DeviceError::Call(error.to_string()))?;
    rows.chunks(pitch as usize).for_each(|row| rgba.extend_from_slice(&row[..row_bytes as usize]));
    Ok(())
}
