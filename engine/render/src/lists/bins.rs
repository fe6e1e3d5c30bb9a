//! A counting sort of instances by mesh, so that one draw covers all the instances of a mesh.

use std::ops::Range;

use bytemuck::Zeroable;

use super::instance::Instance;
use crate::residency::{MESHES_EXPECTED, MeshSlot};

/// The passes that draw an instance. A bin is sorted in this order, so each pass draws one range of it.
#[derive(Clone, Copy)]
pub(super) enum DrawnIn {
    View,
    ViewAndShadows,
    Shadows,
}

#[derive(Clone, Copy)]
pub(super) struct BinEntry {
    pub instance: Instance,
    pub slot: MeshSlot,
    pub drawn_in: DrawnIn,
    /// Its squared distance from the eye, by which its blended surfaces are sorted. `None` draws none of those.
    pub blend_depth: Option<f32>,
}

/// The instances of one mesh, as rows of the frame's table.
pub(super) struct Bin<'a> {
    pub slot: MeshSlot,
    pub visible: Range<u32>,
    pub casting: Range<u32>,
    /// [`BinEntry::blend_depth`], for every row of the table.
    pub blend_depths: &'a [Option<f32>],
}

pub(super) struct Bins {
    entries: Vec<BinEntry>,
    /// For each slot and role, first the count of entries, and later the next row to fill. All zero between sorts.
    cursors: Vec<[u32; 3]>,
    filled: Vec<MeshSlot>,
    blend_depths: Vec<Option<f32>>,
}

impl Bins {
    pub fn with_capacity(instances: usize) -> Self {
        Self {
            entries: Vec::with_capacity(instances),
            cursors: Vec::with_capacity(MESHES_EXPECTED),
            filled: Vec::with_capacity(MESHES_EXPECTED),
            blend_depths: Vec::with_capacity(instances),
        }
    }

    #[inline]
    pub fn push(&mut self, entry: BinEntry) {
        self.entries.push(entry);
    }

    /// Moves the entries, whose slots are all below `slots`, to the end of `instances`, and visits each bin.
    pub fn drain(&mut self, slots: usize, instances: &mut Vec<Instance>, mut visit: impl FnMut(Bin<'_>)) {
        self.cursors.resize(slots, [0; 3]);
        for entry in &self.entries {
            let counts = &mut self.cursors[entry.slot.index()];
            if counts[0] | counts[1] | counts[2] == 0 {
                self.filled.push(entry.slot);
            }
            counts[entry.drawn_in as usize] += 1;
        }
        let (mut start, mut end) = (instances.len() as u32, instances.len() as u32);
        for slot in &self.filled {
            for cursor in &mut self.cursors[slot.index()] {
                end += std::mem::replace(cursor, end);
            }
        }
        instances.resize(end as usize, Instance::zeroed());
        self.blend_depths.resize(end as usize, None);
        for entry in self.entries.drain(..) {
            let row = &mut self.cursors[entry.slot.index()][entry.drawn_in as usize];
            instances[*row as usize] = entry.instance;
            self.blend_depths[*row as usize] = entry.blend_depth;
            *row += 1;
        }
        for slot in self.filled.drain(..) {
            let [visible, both, end] = std::mem::take(&mut self.cursors[slot.index()]);
            visit(Bin { slot, visible: start..both, casting: visible..end, blend_depths: &self.blend_depths });
            start = end;
        }
    }
}
