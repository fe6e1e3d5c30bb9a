//! Lays a frame's uploads out in a staging buffer. It only plans: [`Staging`](crate::Staging) moves the bytes.
//!
//! A frame fills one buffer, which is free again when the GPU has completed that frame.

use landfall_world::Upload;

use super::allocator::Allocation;
use super::page_kind::PageKind;
use super::upload_data::{OwnedUpload, Rows, UploadData, rows};
use crate::fences::FrameNumber;

/// Two earlier frames may be in flight, and one just submitted, while the steps after it fill the fourth.
pub(crate) const UPLOAD_BUFFERS: usize = 4;

/// No write is larger, so that threads can share the copying of one step.
pub(crate) const WRITE_BYTES_MAX: u32 = 64 << 10;

/// The writes, or the transfers, of a full frame of the smallest textures.
pub(crate) const COPIES_EXPECTED: usize = 2048;

/// Direct3D reads a texture's rows from such offsets. The others ask for less.
const ALIGNMENT: u32 = 512;

/// A step of the default size fits even when a frame may upload next to nothing.
const CAPACITY_MIN: u32 = 1 << 20;
/// More than a frame can copy in its time, and within every adapter's largest buffer.
const CAPACITY_MAX: u32 = 64 << 20;

/// A copy by the CPU, from an archive to the staging buffer.
pub(crate) struct Write {
    /// Keeps the archive alive until the copy has been made.
    pub upload: OwnedUpload,
    /// What to copy in place of the archive's bytes.
    pub replacement: Option<Box<[u32]>>,
    /// The range of the upload's bytes.
    pub cursor: u32,
    pub bytes: u32,
    /// Where they go in the staging buffer: in rows of `row_bytes`, which begin `pitch` apart.
    pub offset: u32,
    pub row_bytes: u32,
    pub pitch: u32,
    pub is_first_of_step: bool,
}

impl Write {
    /// What it copies, in up to two pieces.
    pub fn slices(&self) -> [&[u8]; 2] {
        if let Some(words) = &self.replacement {
            return [bytemuck::cast_slice(words), &[]];
        }
        UploadData::of(self.upload.borrow())
            .expect("only an upload with data has steps")
            .slices(self.cursor, self.bytes)
    }

    /// The offset after its last row.
    pub fn end(&self) -> u32 {
        self.offset + self.bytes / self.row_bytes * self.pitch
    }
}

/// A copy by the GPU, from the staging buffer to a page.
pub(crate) struct Transfer {
    pub offset: u32,
    pub kind: PageKind,
    pub allocation: Allocation,
    pub extent: Extent,
}

pub(crate) enum Extent {
    Bytes { cursor: u32, bytes: u32 },
    Rows(Rows),
}

pub(crate) struct UploadBatch {
    /// In the order of their steps, and so of their offsets.
    pub writes: Vec<Write>,
    pub transfers: Vec<Transfer>,
    /// The last frame that used each buffer.
    used_in: [FrameNumber; UPLOAD_BUFFERS],
    /// The buffer that this frame fills, unless the GPU may still be reading all of them.
    buffer: Option<usize>,
    completed: FrameNumber,
    capacity: u32,
    used: u32,
}

impl UploadBatch {
    /// The size of each staging buffer, for frames that upload up to `upload_bytes`.
    pub fn capacity_for(upload_bytes: u32) -> u32 {
        // An eighth more covers the padding of all but the narrowest textures.
        (upload_bytes.clamp(CAPACITY_MIN, CAPACITY_MAX) / 8 * 9).next_multiple_of(ALIGNMENT)
    }

    pub fn new(upload_bytes: u32) -> Self {
        Self {
            writes: Vec::with_capacity(COPIES_EXPECTED),
            transfers: Vec::with_capacity(COPIES_EXPECTED),
            used_in: Default::default(),
            buffer: Some(0),
            completed: FrameNumber::default(),
            capacity: Self::capacity_for(upload_bytes),
            used: 0,
        }
    }

    /// The buffer that the writes and transfers are in, if this frame has had any.
    pub fn buffer(&self) -> Option<usize> {
        self.buffer.filter(|_| self.used > 0)
    }

    /// No step may be larger, or it might never fit.
    pub(super) fn step_bytes_max(&self) -> u32 {
        self.capacity / 2
    }

    pub(super) fn has_room(&self, data: &UploadData<'_>, cursor: u32, bytes: u32) -> bool {
        let needed = match data.kind.layout() {
            Some(layout) => rows(layout, cursor, bytes).map(padded_bytes).sum(),
            None => bytes.next_multiple_of(ALIGNMENT),
        };
        self.buffer.is_some() && needed <= self.capacity - self.used
    }

    /// Adds one step, for which there [is room](Self::has_room): part of `upload`, bound for `allocation`.
    pub(super) fn push(&mut self, upload: Upload<'_>, kind: PageKind, allocation: Allocation, cursor: u32, bytes: u32) {
        let step_cursor = cursor;
        let write = |cursor, bytes, offset, row_bytes, pitch| {
            let is_first_of_step = cursor == step_cursor;
            Write {
                upload: upload.into(),
                replacement: None,
                cursor,
                bytes,
                offset,
                row_bytes,
                pitch,
                is_first_of_step,
            }
        };
        let Some(layout) = kind.layout() else {
            for done in (0..bytes).step_by(WRITE_BYTES_MAX as usize) {
                let length = WRITE_BYTES_MAX.min(bytes - done);
                self.writes.push(write(cursor + done, length, self.used + done, length, length));
            }
            self.transfers.push(Transfer {
                offset: self.used,
                kind,
                allocation,
                extent: Extent::Bytes { cursor, bytes },
            });
            self.used += bytes.next_multiple_of(ALIGNMENT);
            return;
        };
        for rows in rows(layout, cursor, bytes) {
            let (row_bytes, pitch) = (rows.row_bytes(), rows.pitch());
            let rows_max = WRITE_BYTES_MAX / pitch;
            for done in (0..rows.count).step_by(rows_max as usize) {
                let (cursor, length) = (rows.cursor + done * row_bytes, rows_max.min(rows.count - done) * row_bytes);
                self.writes.push(write(cursor, length, self.used + done * pitch, row_bytes, pitch));
            }
            self.transfers.push(Transfer { offset: self.used, kind, allocation, extent: Extent::Rows(rows) });
            self.used += padded_bytes(rows);
        }
    }

    /// Has the last step, which was a single write, copy `words` instead.
    pub(super) fn replace_last(&mut self, words: Box<[u32]>) {
        let write = self.writes.last_mut().expect("a step has just been added");
        assert_eq!(write.bytes as usize, size_of_val(&*words));
        write.replacement = Some(words);
    }

    /// Ends `frame`. Later steps fill another buffer.
    pub(super) fn end_frame(&mut self, frame: FrameNumber) {
        assert!(self.writes.is_empty(), "a frame was ended before its uploads were taken");
        if let Some(buffer) = self.buffer() {
            (self.used_in[buffer], self.used) = (frame, 0);
            self.reclaim(self.completed);
        }
    }

    /// Frees the buffers that no frame after `completed` reads.
    pub(super) fn reclaim(&mut self, completed: FrameNumber) {
        self.completed = completed;
        self.buffer = self.buffer().or_else(|| self.used_in.iter().position(|&frame| frame <= completed));
    }
}

fn padded_bytes(rows: Rows) -> u32 {
    (rows.count * rows.pitch()).next_multiple_of(ALIGNMENT)
}
