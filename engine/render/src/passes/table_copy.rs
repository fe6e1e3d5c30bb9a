//! Copies a frame's lists to mapped memory, one table after the other. Threads can share that, by ranges of bytes.

use std::ops::Range;

use bytemuck::{bytes_of, cast_slice};

use crate::device::DrawPath;
use crate::lists::{DrawArgs, FinishedLists, Instance, LightsUniform, PosedMeshRecord, ViewUniform};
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
const SHARES: usize = 8;
/// Less than this is copied faster than another thread could take it over.
const SHARE_BYTES_MIN: u64 = 48 << 10;

/// Shares begin at multiples of this. So they can be mapped, and each instance is in one of them.
const INSTANCE_BYTES: u64 = size_of::<Instance>() as u64;
const _: () = assert!(INSTANCE_BYTES.is_multiple_of(wgpu::MAP_ALIGNMENT));
const _: () = assert!(((size_of::<ViewUniform>() + size_of::<LightsUniform>()) as u64).is_multiple_of(INSTANCE_BYTES));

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
        lengths[Table::Instances as usize] = u64::from(lists.instance_count()) * INSTANCE_BYTES;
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

        let table = &self.ranges[Table::Instances as usize];
        let row_at = |byte: u64| ((byte.clamp(table.start, table.end) - table.start) / INSTANCE_BYTES) as u32;
        let mut next = table.start.clamp(range.start, range.end) as usize - range.start as usize;
        self.lists.visit_instances(row_at(range.start)..row_at(range.end), |instances| {
            let bytes: &[u8] = cast_slice(instances);
            view.slice(next..next + bytes.len()).copy_from_slice(bytes);
            next += bytes.len();
        });
        true
    }
}

/// Visits each piece of each table but the instances, with the byte of the table at which it starts.
fn for_each_piece(lists: &FinishedLists, draw_path: DrawPath, mut visit: impl FnMut(Table, u64, &[u8])) {
    let args: &[DrawArgs] = if draw_path == DrawPath::Indirect { &lists.draws.args } else { &[] };
    visit(Table::View, 0, bytes_of(&*lists.setup.uniform));
    visit(Table::Lights, 0, bytes_of(lists.lights));
    visit(Table::Draws, 0, cast_slice(&lists.draws.records));
    visit(Table::Patches, 0, cast_slice(&lists.terrain.patches));
    visit(Table::DrawArgs, 0, cast_slice(args));
    visit(Table::Openings, 0, cast_slice(&lists.terrain.corners));
    for (row, rows) in lists.posed_meshes() {
        visit(Table::PosedMeshes, (row * size_of::<PosedMeshRecord>()) as u64, cast_slice(rows));
    }
}

/// The copy of one frame's lists, as shares for threads to take. Whatever they leave undone, the encoder copies itself.
pub struct TableCopy([TableShare; SHARES]);

impl TableCopy {
    pub(super) fn new(buffer: &MappedBuffer, draw_path: DrawPath) -> Self {
        Self(std::array::from_fn(|_| TableShare { buffer: buffer.clone(), draw_path, is_copied: false }))
    }

    pub(super) fn has_filled(&self, buffer: &MappedBuffer) -> bool {
        self.0.iter().all(|share| share.is_copied && share.buffer == *buffer)
    }
}

impl AsMut<[TableShare]> for TableCopy {
    fn as_mut(&mut self) -> &mut [TableShare] {
        &mut self.0
    }
}

/// One thread's part of a [`TableCopy`].
pub struct TableShare {
    buffer: MappedBuffer,
    draw_path: DrawPath,
    is_copied: bool,
}

impl TableShare {
    /// Copies share number `number` of `lists`. This makes no call to the driver, and runs on any thread.
    pub fn copy(&mut self, number: usize, lists: &FinishedLists) {
        let bytes = TableBytes::new(lists, self.draw_path);
        let length = bytes.len().div_ceil(SHARES as u64).max(SHARE_BYTES_MIN).next_multiple_of(INSTANCE_BYTES);
        let range = number as u64 * length..bytes.len().min((number as u64 + 1) * length);
        self.is_copied = range.is_empty() || (bytes.len() <= self.buffer.bytes() && bytes.copy(&self.buffer, range));
    }
}
