//! A parallel counting sort of instances by mesh, so that all instances of one mesh are one draw.
//!
//! 1. Each [`Batch`] sorts its own instances into runs, one for each mesh. This is most of the work.
//! 2. [`Bins::merge`] counts the runs and gives each its place in the table. It never looks at an instance.
//! 3. [`Bins::read`] gathers any range of the table from those runs. The whole table exists only in the GPU's memory.
//!
//! ```text
//! batch 0   a a b c c        batch 1   b b a        table   a a a b b b c c
//! ```

use std::ops::Range;

use landfall_world::{make_room, prefetch, prefetch_to_write};

use super::batch::{Batch, Blended, DrawnIn, PlaceInRun};
use super::instance::Instance;
use crate::residency::{Catalog, MESHES_EXPECTED, MeshSlot};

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
    /// As in a [`PlaceInRun`].
    run: u32,
    run_start: u32,
}

/// The order of the table of instances.
#[repr(align(128))]
pub struct Bins {
    bins: Vec<Bin>,
    /// By group and slot, the number of a bin plus one. All zero between merges.
    bin_of: Vec<u32>,
    /// In the order of the table: those of the bins, and then one for each batch with its blended instances.
    runs: Vec<PlacedRun>,
    /// How many of them are of the bins.
    binned_runs: usize,
}

impl Bins {
    pub(super) fn with_capacity(instances: usize) -> Self {
        Self {
            bins: Vec::with_capacity(MESHES_EXPECTED),
            bin_of: Vec::with_capacity(2 * MESHES_EXPECTED),
            runs: Vec::with_capacity(instances),
            binned_runs: 0,
        }
    }

    pub(super) fn as_slice(&self) -> &[Bin] {
        &self.bins
    }

    /// The length of the table.
    pub(super) fn rows(&self) -> u32 {
        self.runs.last().map_or(0, |last| last.end_row)
    }

    /// The rows of all blended instances.
    pub(super) fn blended_rows(&self) -> Range<u32> {
        self.runs[..self.binned_runs].last().map_or(0, |last| last.end_row)..self.rows()
    }

    /// The blended instances at some of those rows, each with its row.
    pub(super) fn blended<'a>(
        &'a self,
        batches: &'a [impl Batch],
        rows: Range<u32>,
    ) -> impl Iterator<Item = (u32, &'a Blended)> {
        let runs = &self.runs[self.binned_runs..];
        let runs = &runs[runs.partition_point(|run| run.end_row <= rows.start)..];
        let all = runs.iter().flat_map(|run| {
            let blended = &batches[run.batch as usize].summary().blended;
            (run.end_row - blended.len() as u32..).zip(blended)
        });
        all.skip_while(move |(row, _)| *row < rows.start).take_while(move |(row, _)| *row < rows.end)
    }

    /// Gives every run of `batches` its place. It reserves room for a table of `instances_max`.
    pub(super) fn merge(&mut self, batches: &[impl Batch], instances_max: usize, catalog: &Catalog) {
        let slots = catalog.meshes.len();
        let index = |group: usize, slot: MeshSlot| group * slots + slot.index();
        self.bin_of.resize(2 * (usize::from(catalog.last_parts_page()) + 1) * slots, 0);
        self.bins.clear();
        batches.iter().for_each(|batch| prefetch(&batch.summary().runs));
        for &(key, length) in batches.iter().flat_map(|batch| &batch.summary().runs) {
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
            let mut run_start = 0;
            for (run, &(key, length)) in (0..).zip(&contents.summary().runs) {
                let next = &mut self.bins[self.bin_of[index(key.group(), key.slot)] as usize - 1].ends[key.passes()];
                next.row += u32::from(length);
                self.runs[next.run as usize] = PlacedRun { end_row: next.row, batch, run, run_start };
                run_start += u32::from(length);
                next.run += 1;
            }
        }
        self.bins.iter().for_each(|bin| self.bin_of[index(bin.group, bin.slot)] = 0);

        self.binned_runs = self.runs.len();
        for (batch, summary) in (0..).zip(batches.iter().map(Batch::summary)).filter(|(_, it)| !it.blended.is_empty()) {
            let end_row = self.rows() + summary.blended.len() as u32;
            self.runs.push(PlacedRun { end_row, batch, ..PlacedRun::default() });
        }
    }

    /// Fills `rows` with those of the table from `first_row` on.
    pub(super) fn read(&self, batches: &[impl Batch], first_row: u32, mut rows: &mut [Instance]) {
        let mut place = self.runs.partition_point(|run| run.end_row <= first_row);
        let mut row = first_row;
        let mut offset = first_row - self.runs[..place].last().map_or(0, |before| before.end_row);
        while !rows.is_empty() {
            let PlacedRun { end_row, batch, run, run_start } = self.runs[place];
            let batch = &batches[batch as usize];
            let of_run;
            (of_run, rows) = rows.split_at_mut(rows.len().min((end_row - row) as usize));
            if place < self.binned_runs {
                batch.read(PlaceInRun { run, run_start, offset }, of_run);
            } else {
                of_run.copy_from_slice(&batch.summary().blended_instances[offset as usize..][..of_run.len()]);
            }
            (place, row, offset) = (place + 1, end_row, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use landfall_space::GfxObjId;

    use super::*;
    use crate::lists::batch::{BinKey, InstanceBatch};
    use crate::lists::small_map::KEYS_MAX as SORT_MAX;

    #[test]
    fn every_instance_lands_in_the_bin_of_its_key_in_the_order_it_was_added() {
        let (mut rng, mut catalog) = (fastrand::Rng::with_seed(1), Catalog::default());
        // More meshes than the batch's hash table has places for, so that keys collide.
        let slots: Vec<_> = (0..6000).map(|id| catalog.meshes.slot_for(GfxObjId(id))).collect();
        let mut bins = Bins::with_capacity(0);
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
                            sorter.summary.add_blended(blended, bytemuck::cast([id, 0]));
                        }
                    }
                });
                batch
            }));
            bins.merge(&batches, 0, &catalog);
            let mut table = vec![Instance::zeroed(); bins.rows() as usize];
            table.chunks_mut(77).zip((0..).step_by(77)).for_each(|(rows, first)| bins.read(&batches, first, rows));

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
