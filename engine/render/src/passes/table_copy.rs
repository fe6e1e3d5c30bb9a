//! Copies a frame's lists to mapped memory, one table after the other. Threads can share that, by ranges of bytes.

use std::ops::Range;

use bytemuck::{bytes_of, cast_slice};

use crate::device::DrawPath;
use crate::lists::{DrawArgs, FinishedLists, Instance, PosedMeshRecord};
use crate::mapped_buffer::MappedBuffer;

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
    Openings,
}

pub(super) const COUNT: usize = 8;

/// A heavy frame has some hundreds of KiB to copy.
pub(super) const SHARES: usize = 8;
/// Less than this is copied faster than another thread could take it over.
const SHARE_BYTES_MIN: u64 = 48 << 10;

/// The bytes of a frame's tables, and where they go.
pub(super) struct TableBytes<'a> {
    lists: &'a FinishedLists<'a>,
    draw_path: DrawPath,
    /// The range of each table in the mapped memory.
    pub ranges: [Range<u64>; COUNT],
}

impl<'a> TableBytes<'a> {
    pub fn new(lists: &'a FinishedLists<'a>, draw_path: DrawPath) -> Self {
        let (mut lengths, mut end) = ([0; COUNT], 0);
        for_each_piece(lists, draw_path, |table, start, bytes| lengths[table as usize] = start + bytes.len() as u64);
        let ranges = lengths.map(|length| {
            end += length;
            end - length..end
        });
        Self { lists, draw_path, ranges }
    }

    pub fn len(&self) -> u64 {
        self.ranges[COUNT - 1].end
    }

    /// Copies the bytes that belong in `range` of `buffer`. Returns false if that is not mapped.
    pub fn copy(&self, buffer: &MappedBuffer, range: Range<u64>) -> bool {
        let Some(mut view) = buffer.view(range.clone()) else { return false };
        for_each_piece(self.lists, self.draw_path, |table, start, bytes| {
            let start = self.ranges[table as usize].start + start;
            let (from, to) = (start.max(range.start), (start + bytes.len() as u64).min(range.end));
            if from < to {
                let counted_from = |origin: u64| (from - origin) as usize..(to - origin) as usize;
                view.slice(counted_from(range.start)).copy_from_slice(&bytes[counted_from(start)]);
            }
        });
        true
    }
}

/// Visits each piece of each table in order, with the byte of the table at which it starts.
fn for_each_piece(lists: &FinishedLists, draw_path: DrawPath, mut visit: impl FnMut(Table, u64, &[u8])) {
    let args: &[DrawArgs] = if draw_path == DrawPath::Indirect { &lists.draws.args } else { &[] };
    visit(Table::View, 0, bytes_of(&*lists.setup.uniform));
    visit(Table::Lights, 0, bytes_of(lists.lights));
    visit(Table::Draws, 0, cast_slice(&lists.draws.records));
    visit(Table::Patches, 0, cast_slice(&lists.terrain.patches));
    visit(Table::DrawArgs, 0, cast_slice(args));
    visit(Table::Openings, 0, cast_slice(&lists.terrain.corners));
    for (row, rows) in lists.instances() {
        visit(Table::Instances, (row * size_of::<Instance>()) as u64, cast_slice(rows));
    }
    for (row, rows) in lists.posed_meshes() {
        visit(Table::PosedMeshes, (row * size_of::<PosedMeshRecord>()) as u64, cast_slice(rows));
    }
}

/// One thread's part of the copy. Whatever is left undone, the encoder copies itself.
#[derive(Clone)]
pub struct TableShare {
    buffer: MappedBuffer,
    draw_path: DrawPath,
    pub(super) is_copied: bool,
}

impl TableShare {
    pub(super) fn new(buffer: &MappedBuffer, draw_path: DrawPath) -> Self {
        Self { buffer: buffer.clone(), draw_path, is_copied: false }
    }

    /// Copies share number `number` of `lists`. This makes no call to the driver, and runs on any thread.
    pub fn copy(&mut self, number: usize, lists: &FinishedLists) {
        let bytes = TableBytes::new(lists, self.draw_path);
        let length = bytes.len().div_ceil(SHARES as u64).max(SHARE_BYTES_MIN).next_multiple_of(wgpu::MAP_ALIGNMENT);
        let range = number as u64 * length..bytes.len().min((number as u64 + 1) * length);
        self.is_copied = range.is_empty() || (bytes.len() <= self.buffer.bytes() && bytes.copy(&self.buffer, range));
    }
}
