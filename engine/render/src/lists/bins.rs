//! A parallel counting sort of instances by mesh, so that all instances of one mesh are one draw.
//!
//! 1. Each [`InstanceBatch`] sorts its own instances into runs, one for each mesh. This is most of the work.
//! 2. [`Bins::merge`] counts the runs and gives each its place in the table. It never looks at an instance.
//! 3. [`Bins::scatter`] copies the runs to those places, a range of the table at a time.
//!
//! ```text
//! batch 0   a a b c c        batch 1   b b a        table   a a a b b b c c
//! ```

use std::ops::{Deref, Range};

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use landfall_world::{clear_to_refill, make_room, prefetch, prefetch_to_write};

use super::instance::Instance;
use super::stats::DrawStats;
use crate::residency::{Catalog, MESHES_EXPECTED, MeshSlot};

/// The instances of a usual batch. Making and sorting them takes some microseconds.
pub(super) const BATCH_INSTANCES: usize = 1024;
/// The most instances that are sorted at once. A batch of characters has this many, and in pieces it would make more runs.
const SORT_MAX: usize = 4096;
/// The rows that one chunk of the scatter copies.
pub(super) const SCATTER_ROWS: usize = 4096;

/// In this order within a bin, so that what is seen and what casts a shadow are each one range of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DrawnIn {
    View,
    ViewAndShadows,
    Shadows,
}

/// What instances are sorted by. It is two whole words, so that it is made and compared in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BinKey {
    slot: MeshSlot,
    /// The page of their transforms, since a draw reads only one. Below it are a bit for being beyond the exits,
    /// and two bits of [`DrawnIn`].
    page_and_passes: u32,
}

impl BinKey {
    #[inline]
    pub fn new(slot: MeshSlot, page: u16, drawn_in: DrawnIn) -> Self {
        Self { slot, page_and_passes: u32::from(page) << 3 | drawn_in as u32 }
    }

    /// With `true`, the same for something outdoors that is seen from indoors.
    #[inline]
    pub fn beyond_exits(self, is_beyond: bool) -> Self {
        Self { page_and_passes: self.page_and_passes | u32::from(is_beyond) << 2, ..self }
    }

    /// Keys of one mesh share a bin if they share this.
    fn group(self) -> usize {
        self.page_and_passes as usize >> 2
    }

    fn page(self) -> u16 {
        (self.page_and_passes >> 3) as u16
    }

    /// A [`DrawnIn`], as a number.
    fn passes(self) -> usize {
        self.page_and_passes as usize & 3
    }
}

/// An instance that gets draws of its own, in order of depth.
#[derive(Clone, Copy)]
pub(super) struct Blended {
    pub slot: MeshSlot,
    pub page: u16,
    /// The whole mesh is blended, so it is in no bin. Otherwise only its blended materials are.
    pub is_fading: bool,
    pub is_beyond_exits: bool,
    pub distance_squared: f32,
}

/// Some of a frame's instances, sorted by themselves.
#[repr(align(128))]
pub struct InstanceBatch {
    /// The runs, and then one instance for each of `blended`.
    instances: Vec<Instance>,
    /// The key and the length of each run.
    runs: Vec<(BinKey, u16)>,
    blended: Vec<(Blended, Instance)>,
    pub(super) stats: DrawStats,
}

impl Default for InstanceBatch {
    fn default() -> Self {
        Self::with_capacity(BATCH_INSTANCES)
    }
}

impl AsRef<Self> for InstanceBatch {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl InstanceBatch {
    pub(super) fn with_capacity(instances: usize) -> Self {
        Self {
            instances: Vec::with_capacity(2 * instances),
            runs: Vec::with_capacity(instances),
            blended: Vec::with_capacity(instances),
            stats: DrawStats::default(),
        }
    }

    /// Makes room for this many instances. It must then be filled again.
    pub(super) fn reserve(&mut self, instances: usize) {
        make_room(&mut self.instances, instances);
        make_room(&mut self.runs, instances);
        make_room(&mut self.blended, instances);
    }

    /// Replaces the contents with the instances that `add` gives to the sorter.
    #[inline]
    pub(super) fn fill(&mut self, add: impl FnOnce(&mut Sorter<'_>)) {
        clear_to_refill(&mut self.instances);
        clear_to_refill(&mut self.runs);
        clear_to_refill(&mut self.blended);
        self.stats = DrawStats::default();
        let (mut unsorted, mut runs, mut run_of) = (ArrayVec::new(), ArrayVec::new(), [0; 2 * SORT_MAX]);
        let mut sorter = Sorter { batch: self, unsorted: &mut unsorted, runs: &mut runs, run_of: &mut run_of };
        add(&mut sorter);
        sorter.sort();
        self.instances.extend(self.blended.iter().map(|(_, instance)| instance));
    }
}

/// Takes the instances of one batch, in any order, and sorts them [`SORT_MAX`] at a time.
pub(super) struct Sorter<'a> {
    pub batch: &'a mut InstanceBatch,
    /// Each with the number of its run.
    unsorted: &'a mut ArrayVec<(u16, Instance), SORT_MAX>,
    runs: &'a mut ArrayVec<(BinKey, u16), SORT_MAX>,
    /// A hash table with linear probing, never more than half full. It holds the number of a run plus one, or zero.
    run_of: &'a mut [u16; 2 * SORT_MAX],
}

impl Sorter<'_> {
    #[inline(always)]
    pub fn add(&mut self, key: BinKey, instance: Instance) {
        if self.unsorted.is_full() {
            self.sort();
            self.run_of.fill(0);
        }
        // Slots are small consecutive numbers, so they need no mixing.
        let mut place = (3 * key.slot.index() + key.passes()) % self.run_of.len();
        let run = loop {
            match self.run_of[place].checked_sub(1) {
                Some(run) if self.runs[usize::from(run)].0 == key => break run,
                Some(_) => place = (place + 1) % self.run_of.len(),
                None => {
                    self.runs.push((key, 0));
                    self.run_of[place] = self.runs.len() as u16;
                    break self.run_of[place] - 1;
                }
            }
        };
        self.runs[usize::from(run)].1 += 1;
        self.unsorted.push((run, instance));
    }

    #[inline]
    pub fn add_blended(&mut self, blended: Blended, instance: Instance) {
        self.batch.blended.push((blended, instance));
    }

    /// Moves what has been added to the batch, run after run.
    fn sort(&mut self) {
        let (mut next_row, mut end) = (ArrayVec::<u16, SORT_MAX>::new(), 0);
        for &(_, length) in self.runs.iter() {
            next_row.push(end);
            end += length;
        }
        let first = self.batch.instances.len();
        self.batch.instances.resize(first + usize::from(end), Instance::zeroed());
        let rows = &mut self.batch.instances[first..];
        for &(run, instance) in self.unsorted.iter() {
            let row = &mut next_row[usize::from(run)];
            rows[usize::from(*row)] = instance;
            *row += 1;
        }
        self.batch.runs.extend_from_slice(self.runs);
        self.runs.clear();
        self.unsorted.clear();
    }
}

/// All instances of one mesh on one page.
pub(super) struct Bin {
    pub slot: MeshSlot,
    pub page: u16,
    group: usize,
    /// For each [`DrawnIn`], where its rows end. A merge first uses it as a count, and then as a write cursor.
    ends: [Cursor; 3],
    start: u32,
}

/// A place in the table of instances, and in the list of runs.
#[derive(Clone, Copy, Default)]
struct Cursor {
    row: u32,
    run: u32,
}

impl Bin {
    pub fn is_beyond_exits(&self) -> bool {
        self.group & 1 == 1
    }

    /// The rows that are drawn in the view.
    pub fn visible(&self) -> Range<u32> {
        self.start..self.ends[DrawnIn::ViewAndShadows as usize].row
    }

    /// The rows that are drawn into the shadow map.
    pub fn casting(&self) -> Range<u32> {
        self.ends[DrawnIn::View as usize].row..self.ends[DrawnIn::Shadows as usize].row
    }
}

/// Where a run of a batch goes. It starts where the one before it ends.
#[derive(Clone, Copy, Default)]
struct PlacedRun {
    end_row: u32,
    batch: u32,
    /// Where it ends in the batch.
    end_in_batch: u32,
}

/// The order of the table of instances.
#[repr(align(128))]
pub(super) struct Bins {
    bins: Vec<Bin>,
    /// By group and slot, the number of a bin plus one. All zero between merges.
    bin_of: Vec<u32>,
    /// In the order of the table: those of the bins, and then one for each batch with its blended instances.
    runs: Vec<PlacedRun>,
    /// How many of them are of the bins.
    binned_runs: usize,
}

impl Bins {
    pub fn with_capacity(instances: usize) -> Self {
        Self {
            bins: Vec::with_capacity(MESHES_EXPECTED),
            bin_of: Vec::with_capacity(2 * MESHES_EXPECTED),
            runs: Vec::with_capacity(instances),
            binned_runs: 0,
        }
    }

    pub fn as_slice(&self) -> &[Bin] {
        &self.bins
    }

    /// The length of the table.
    pub fn rows(&self) -> u32 {
        self.runs.last().map_or(0, |last| last.end_row)
    }

    /// The rows of all blended instances.
    pub fn blended_rows(&self) -> Range<u32> {
        self.runs[..self.binned_runs].last().map_or(0, |last| last.end_row)..self.rows()
    }

    /// The blended instances at some of those rows, each with its row.
    pub fn blended<'a>(
        &'a self,
        batches: &'a [impl AsRef<InstanceBatch>],
        rows: Range<u32>,
    ) -> impl Iterator<Item = (u32, &'a Blended)> {
        let runs = &self.runs[self.binned_runs..];
        let runs = &runs[runs.partition_point(|run| run.end_row <= rows.start)..];
        let all = runs.iter().flat_map(|run| {
            let blended = &batches[run.batch as usize].as_ref().blended;
            (run.end_row - blended.len() as u32..).zip(blended.iter().map(|(blended, _)| blended))
        });
        all.skip_while(move |(row, _)| *row < rows.start).take_while(move |(row, _)| *row < rows.end)
    }

    /// Gives every run of `batches` its place, and `table` its length. It reserves room for a table of `instances_max`.
    pub fn merge(
        &mut self,
        batches: &[impl AsRef<InstanceBatch>],
        instances_max: usize,
        catalog: &Catalog,
        table: &mut SortedInstances,
    ) {
        let slots = catalog.meshes.len();
        let index = |group: usize, slot: MeshSlot| group * slots + slot.index();
        self.bin_of.resize(2 * (usize::from(catalog.last_parts_page()) + 1) * slots, 0);
        self.bins.clear();
        batches.iter().for_each(|batch| prefetch(&batch.as_ref().runs));
        for &(key, length) in batches.iter().flat_map(|batch| &batch.as_ref().runs) {
            let number = &mut self.bin_of[index(key.group(), key.slot)];
            if *number == 0 {
                self.bins.push(Bin {
                    slot: key.slot,
                    page: key.page(),
                    group: key.group(),
                    ends: Default::default(),
                    start: 0,
                });
                *number = self.bins.len() as u32;
            }
            let count = &mut self.bins[*number as usize - 1].ends[key.passes()];
            *count = Cursor { row: count.row + u32::from(length), run: count.run + 1 };
        }

        let mut end = Cursor::default();
        for bin in &mut self.bins {
            bin.start = end.row;
            for cursor in &mut bin.ends {
                let count = std::mem::replace(cursor, end);
                end = Cursor { row: end.row + count.row, run: end.run + count.run };
            }
        }

        make_room(&mut self.runs, instances_max);
        self.runs.resize(end.run as usize, PlacedRun::default());
        prefetch_to_write(&self.runs);
        for (batch, contents) in (0..).zip(batches) {
            let mut end_in_batch = 0;
            for &(key, length) in &contents.as_ref().runs {
                let next = &mut self.bins[self.bin_of[index(key.group(), key.slot)] as usize - 1].ends[key.passes()];
                (next.row, end_in_batch) = (next.row + u32::from(length), end_in_batch + u32::from(length));
                self.runs[next.run as usize] = PlacedRun { end_row: next.row, batch, end_in_batch };
                next.run += 1;
            }
        }
        self.bins.iter().for_each(|bin| self.bin_of[index(bin.group, bin.slot)] = 0);

        self.binned_runs = self.runs.len();
        for (batch, contents) in (0..).zip(batches.iter().map(AsRef::as_ref)).filter(|(_, it)| !it.blended.is_empty()) {
            let end_row = self.rows() + contents.blended.len() as u32;
            self.runs.push(PlacedRun { end_row, batch, end_in_batch: contents.instances.len() as u32 });
        }
        table.set_len(self.rows() as usize, instances_max);
    }

    /// Fills `rows`, which are those of the table from `first_row` on.
    pub fn scatter(&self, batches: &[impl AsRef<InstanceBatch>], first_row: usize, rows: &mut [Instance]) {
        let first_run = self.runs.partition_point(|run| run.end_row as usize <= first_row);
        let mut filled = 0;
        for run in &self.runs[first_run..] {
            let (end, left_in_run) = (run.end_in_batch as usize, run.end_row as usize - first_row - filled);
            let count = left_in_run.min(rows.len() - filled);
            let source = &batches[run.batch as usize].as_ref().instances[end - left_in_run..];
            rows[filled..][..count].copy_from_slice(&source[..count]);
            filled += count;
            if filled == rows.len() {
                break;
            }
        }
    }
}

/// The table of instances that the scatter fills.
pub struct SortedInstances {
    /// It never shrinks, so that a longer table need not be cleared before it is filled.
    rows: Vec<Instance>,
    len: usize,
}

impl SortedInstances {
    pub(super) fn with_capacity(instances: usize) -> Self {
        Self { rows: Vec::with_capacity(instances), len: 0 }
    }

    fn set_len(&mut self, len: usize, capacity: usize) {
        make_room(&mut self.rows, capacity);
        self.rows.resize(self.rows.len().max(len), Instance::zeroed());
        self.len = len;
    }
}

impl Deref for SortedInstances {
    type Target = [Instance];

    fn deref(&self) -> &[Instance] {
        &self.rows[..self.len]
    }
}

impl AsMut<[Instance]> for SortedInstances {
    fn as_mut(&mut self) -> &mut [Instance] {
        &mut self.rows[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use landfall_space::GfxObjId;

    use super::*;

    #[test]
    fn every_instance_lands_in_the_bin_of_its_key_in_the_order_it_was_added() {
        let (mut rng, mut catalog) = (fastrand::Rng::with_seed(1), Catalog::default());
        // More meshes than the batch's hash table has places for, so that keys collide.
        let slots: Vec<_> = (0..6000).map(|id| catalog.meshes.slot_for(GfxObjId(id))).collect();
        let (mut bins, mut table) = (Bins::with_capacity(0), SortedInstances::with_capacity(0));
        // The second batch has none.
        let is_blended = |id: &u32| id.is_multiple_of(7) && *id as usize / (SORT_MAX * 3 / 2) != 1;
        for (count, meshes) in [(20_000, 6000), (0, 1), (12_000, 4), (1, 1), (2 * SORT_MAX, 1)] {
            let passes = [DrawnIn::View, DrawnIn::ViewAndShadows, DrawnIn::Shadows];
            let key = |_| BinKey::new(slots[rng.usize(..meshes)], 0, passes[rng.usize(..3)]);
            let added: Vec<(BinKey, u32)> = (0..count).map(key).zip(0..).collect();
            let batches = Vec::from_iter(added.chunks(SORT_MAX * 3 / 2).map(|added| {
                let mut batch = InstanceBatch::default();
                batch.fill(|sorter| {
                    for &(key, id) in added {
                        sorter.add(key, bytemuck::cast([id, 0]));
                        if is_blended(&id) {
                            let blended = Blended {
                                slot: key.slot,
                                page: 0,
                                is_fading: false,
                                is_beyond_exits: false,
                                distance_squared: id as f32,
                            };
                            sorter.add_blended(blended, bytemuck::cast([id, 0]));
                        }
                    }
                });
                batch
            }));
            bins.merge(&batches, 0, &catalog, &mut table);
            table.as_mut().chunks_mut(77).enumerate().for_each(|(at, rows)| bins.scatter(&batches, 77 * at, rows));

            let ids = |rows: Range<u32>| rows.map(|row| bytemuck::cast::<_, [u32; 2]>(table[row as usize])[0]);
            let (blended, rows) = (Vec::from_iter((0..count as u32).filter(is_blended)), bins.blended_rows());
            assert_eq!((rows.start as usize, Vec::from_iter(ids(rows.clone()))), (count, blended));
            let middle = rows.start + rows.len() as u32 / 3..rows.end - rows.len() as u32 / 3;
            let found = bins.blended(&batches, middle.clone()).map(|(row, it)| (row, it.distance_squared as u32));
            assert!(found.eq(middle.clone().zip(ids(middle))));
            for bin in bins.as_slice() {
                let [view, both, shadows] = passes.map(|drawn_in| {
                    let wanted = BinKey::new(bin.slot, 0, drawn_in);
                    Vec::from_iter(added.iter().filter(|(key, _)| *key == wanted).map(|(_, id)| *id))
                });
                assert_eq!(Vec::from_iter(ids(bin.visible())), [&view[..], &both].concat());
                assert_eq!(Vec::from_iter(ids(bin.casting())), [both, shadows].concat());
            }
        }
    }
}
