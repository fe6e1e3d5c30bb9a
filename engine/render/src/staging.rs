//! Moves the bytes of a frame's uploads: from their archives to mapped memory, and from there to their pages.

use std::time::Duration;

use landfall_jobs::real_time;
use landfall_world::CopyTime;

use crate::fences::FrameNumber;
use crate::mapped_buffer::MappedBuffer;
use crate::pages::Pages;
use crate::residency::{
    COPIES_EXPECTED, Extent, GpuResidency, GrowthRequest, OwnedUpload, Transfer, UPLOAD_BUFFERS, UploadBatch,
    WRITE_BYTES_MAX, Write,
};

/// A piece of many small uploads ends at this many, whatever its size.
const PIECE_WRITES_MAX: usize = 64;

/// Between 64 and 128 KiB of a frame's uploads, unless they are very small or the last. Pieces do not overlap, so
/// threads can copy them at once.
pub struct UploadPiece {
    buffer: MappedBuffer,
    /// Each with the time that copying it took.
    writes: Vec<(Write, Duration)>,
}

impl UploadPiece {
    fn new(buffer: &MappedBuffer) -> Self {
        Self { buffer: buffer.clone(), writes: Vec::with_capacity(PIECE_WRITES_MAX) }
    }

    /// Its place in the staging buffer.
    fn range(&self) -> std::ops::Range<u32> {
        let ends = self.writes.first().zip(self.writes.last());
        ends.map_or(0..0, |((first, _), (last, _))| first.offset..last.end())
    }

    fn is_full(&self) -> bool {
        self.writes.len() == PIECE_WRITES_MAX || self.range().len() >= WRITE_BYTES_MAX as usize
    }

    /// Copies it to the staging buffer. This makes no call to the driver, and runs on any thread.
    pub fn copy(&mut self) {
        let (range, mut since) = (self.range(), real_time());
        // Only a lost device refuses, and then nothing that is uploaded matters.
        let Some(mut view) = self.buffer.view(range.start.into()..range.end.into()) else { return };
        for (write, time) in &mut self.writes {
            let mut put = |at: usize, bytes: &[u8]| view.slice(at..at + bytes.len()).copy_from_slice(bytes);
            let ([first, second], at) = (write.slices(), (write.offset - range.start) as usize);
            if write.pitch == write.row_bytes {
                put(at, first);
                put(at + first.len(), second);
            } else {
                let rows = first.chunks(write.row_bytes as usize);
                rows.enumerate().for_each(|(row, texels)| put(at + row * write.pitch as usize, texels));
            }
            let now = real_time();
            *time = now - std::mem::replace(&mut since, now);
        }
    }
}

/// The staging buffers, and the uploads on their way through them. As a slice, it is the pieces that are to be copied.
pub struct Staging {
    buffers: [MappedBuffer; UPLOAD_BUFFERS],
    /// The first `piece_count` are in use. The others are empty, and kept for their memory.
    pieces: Vec<UploadPiece>,
    piece_count: usize,
    /// The buffer that `transfers` read.
    buffer: Option<usize>,
    transfers: Vec<Transfer>,
    /// For each of this frame's copy steps.
    copy_times: Vec<CopyTime>,
    /// Handles to archives that have been copied. One may be the last, and dropping that takes long.
    copied: Vec<OwnedUpload>,
    /// From [`Self::end_frame`] until it is encoded: the frame, and the pages to start making after it.
    ended: Option<(FrameNumber, Vec<GrowthRequest>)>,
}

impl Staging {
    pub(crate) fn new(device: &wgpu::Device, upload_bytes: u32) -> Self {
        let capacity = UploadBatch::capacity_for(upload_bytes);
        let buffers = std::array::from_fn(|_| MappedBuffer::new(device, capacity.into()));
        Self {
            pieces: (0..=capacity / WRITE_BYTES_MAX).map(|_| UploadPiece::new(&buffers[0])).collect(),
            piece_count: 0,
            buffers,
            buffer: None,
            transfers: Vec::with_capacity(COPIES_EXPECTED),
            copy_times: Vec::with_capacity(COPIES_EXPECTED),
            copied: Vec::new(),
            ended: None,
        }
    }

    /// Takes the copies that the steps since the last call have left, and divides them into pieces. Every piece must
    /// be [copied](UploadPiece::copy) before the next call, and before the frame is encoded.
    pub fn take_uploads(&mut self, residency: &mut GpuResidency) {
        assert!(self.ended.is_none(), "uploads were taken between the end of a frame and its encoding");
        self.clear_pieces();
        let batch = residency.batch();
        self.buffer = batch.buffer();
        let Some(buffer) = self.buffer.map(|buffer| &self.buffers[buffer]) else { return };
        self.transfers.append(&mut batch.transfers);
        for write in batch.writes.drain(..) {
            if self.pieces[..self.piece_count].last().is_none_or(UploadPiece::is_full) {
                match self.pieces.get_mut(self.piece_count) {
                    Some(piece) => piece.buffer = buffer.clone(),
                    None => self.pieces.push(UploadPiece::new(buffer)),
                }
                self.piece_count += 1;
            }
            self.pieces[self.piece_count - 1].writes.push((write, Duration::ZERO));
        }
    }

    /// Ends the frame for `residency`, whose uploads have just been taken. Call it once before each encoding. Later
    /// steps belong to the next frame, so this frame's draw lists must not be built after them.
    pub fn end_frame(&mut self, residency: &mut GpuResidency) {
        self.ended = Some(residency.end_frame());
    }

    fn clear_pieces(&mut self) {
        let pieces = &mut self.pieces[..std::mem::take(&mut self.piece_count)];
        self.copied.reserve(pieces.iter().map(|piece| piece.writes.len()).sum());
        for (write, time) in pieces.iter_mut().flat_map(|piece| piece.writes.drain(..)) {
            match self.copy_times.last_mut() {
                Some(step) if !write.is_first_of_step => step.time += time,
                _ => self.copy_times.push(CopyTime { key: write.upload.borrow().key(), time }),
            }
            self.copied.push(write.upload);
        }
    }

    /// How long the copy of each step took, in the order of the steps, since the last call.
    pub(crate) fn take_copy_times(&mut self) -> impl Iterator<Item = CopyTime> {
        self.clear_pieces();
        self.copy_times.drain(..)
    }

    /// The handles that are no longer needed, to be dropped off the frame.
    pub(crate) fn take_copied(&mut self) -> Option<Vec<OwnedUpload>> {
        self.clear_pieces();
        (!self.copied.is_empty()).then(|| std::mem::take(&mut self.copied))
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.buffers.iter().map(MappedBuffer::bytes).sum()
    }

    /// Records the transfers of `frame`, and returns the pages to start making once it is submitted.
    pub(crate) fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        pages: &Pages,
        frame: FrameNumber,
    ) -> Vec<GrowthRequest> {
        let (ended, requests) = self.ended.take().expect("a frame is ended before it is encoded");
        assert_eq!(ended, frame, "each frame is ended once");
        if let Some(buffer) = self.buffer.take() {
            self.buffers[buffer].unmap();
            let buffer = self.buffers[buffer].lend_to(encoder);
            self.transfers.drain(..).for_each(|transfer| record_transfer(encoder, buffer, pages, transfer));
        }
        requests
    }
}

impl AsMut<[UploadPiece]> for Staging {
    fn as_mut(&mut self) -> &mut [UploadPiece] {
        &mut self.pieces[..self.piece_count]
    }
}

fn record_transfer(encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer, pages: &Pages, transfer: Transfer) {
    let Transfer { offset, kind, allocation, extent } = transfer;
    match extent {
        Extent::Bytes { cursor, bytes } => {
            let (page, to) =
                (pages.buffer(kind.group(), allocation.page), allocation.start * kind.unit_bytes() + cursor);
            encoder.copy_buffer_to_buffer(buffer, offset.into(), page, to.into(), u64::from(bytes));
        }
        Extent::Rows(rows) => {
            let side = rows.layout.format.block_side();
            let layout = wgpu::TexelCopyBufferLayout {
                offset: offset.into(),
                bytes_per_row: Some(rows.pitch()),
                rows_per_image: None,
            };
            let to = wgpu::TexelCopyTextureInfo {
                texture: pages.texture(kind.group(), allocation.page),
                mip_level: rows.level,
                origin: wgpu::Origin3d { x: 0, y: rows.first * side, z: allocation.start },
                aspect: wgpu::TextureAspect::All,
            };
            let (width, height) = (rows.layout.width.next_multiple_of(side), rows.count * side);
            let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
            encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, to, size);
        }
    }
}
