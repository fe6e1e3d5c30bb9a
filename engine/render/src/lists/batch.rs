//! Some of a frame's instances, sorted by one thread into runs: one for each mesh.

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use landfall_world::{clear_to_refill, make_room};

use super::instance::Instance;
use super::small_map::{KEYS_MAX, SmallMap};
use super::stats::DrawStats;
use crate::residency::{Lighting, Lod, MeshSlot};

/// The instances of a usual batch. Making and sorting them takes some microseconds.
pub(super) const BATCH_INSTANCES: usize = 1024;
/// The most instances that are sorted at once.
const SORT_MAX: usize = KEYS_MAX;

/// In this order within a bin, so that what is seen and what casts a shadow are each one range of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DrawnIn {
    View,
    ViewAndShadows,
    Shadows,
}

impl DrawnIn {
    /// For something in view. A billboard casts no shadow, because the shadow would rotate with it.
    #[inline]
    pub fn of_visible(is_near_enough: bool, lighting: Lighting, lod: Lod) -> Self {
        if is_near_enough & (lighting == Lighting::Outdoors) & (lod.billboard_mode() == 0) {
            Self::ViewAndShadows
        } else {
            Self::View
        }
    }
}

/// What instances are sorted by. It is two whole words, so that it is made and compared in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BinKey {
    pub slot: MeshSlot,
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
    pub fn group(self) -> usize {
        self.page_and_passes as usize >> 2
    }

    pub fn page(self) -> u16 {
        (self.page_and_passes >> 3) as u16
    }

    /// A [`DrawnIn`], as a number.
    pub fn passes(self) -> usize {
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

/// All that the merge and the draws need of a batch.
#[derive(Default)]
pub(super) struct BatchSummary {
    /// The key and the length of each run.
    pub runs: Vec<(BinKey, u16)>,
    pub blended: Vec<Blended>,
    /// One for each of `blended`.
    pub blended_instances: Vec<Instance>,
    pub stats: DrawStats,
}

impl BatchSummary {
    /// Makes room for this many instances. It must then be filled again.
    pub fn reserve(&mut self, instances: usize) {
        make_room(&mut self.runs, instances);
        make_room(&mut self.blended, instances);
        make_room(&mut self.blended_instances, instances);
    }

    pub fn clear(&mut self) {
        clear_to_refill(&mut self.runs);
        clear_to_refill(&mut self.blended);
        clear_to_refill(&mut self.blended_instances);
        self.stats = DrawStats::default();
    }

    #[inline]
    pub fn add_blended(&mut self, blended: Blended, instance: Instance) {
        self.blended.push(blended);
        self.blended_instances.push(instance);
    }
}

/// Names one instance of a batch.
#[derive(Clone, Copy)]
pub(super) struct PlaceInRun {
    pub run: u32,
    /// How many instances the runs before have together.
    pub run_start: u32,
    pub offset: u32,
}

/// Instances that have been sorted into runs, however they are kept.
pub(super) trait Batch {
    fn summary(&self) -> &BatchSummary;

    /// Fills `rows` with consecutive instances of one run.
    fn read(&self, from: PlaceInRun, rows: &mut [Instance]);
}

/// A batch that keeps each of its instances.
#[repr(align(128))]
pub struct InstanceBatch {
    pub(super) summary: BatchSummary,
    /// The runs, end to end.
    instances: Vec<Instance>,
}

impl Default for InstanceBatch {
    fn default() -> Self {
        Self::with_capacity(BATCH_INSTANCES)
    }
}

impl Batch for InstanceBatch {
    fn summary(&self) -> &BatchSummary {
        &self.summary
    }

    #[inline]
    fn read(&self, from: PlaceInRun, rows: &mut [Instance]) {
        rows.copy_from_slice(&self.instances[(from.run_start + from.offset) as usize..][..rows.len()]);
    }
}

impl InstanceBatch {
    pub(super) fn with_capacity(instances: usize) -> Self {
        let mut summary = BatchSummary::default();
        summary.reserve(instances);
        Self { summary, instances: Vec::with_capacity(instances) }
    }

    /// Replaces the contents with the instances that `add` gives to the sorter.
    #[inline]
    pub(super) fn fill(&mut self, add: impl FnOnce(&mut Sorter<'_>)) {
        clear_to_refill(&mut self.instances);
        self.summary.clear();
        let (mut unsorted, mut runs) = (ArrayVec::new(), SmallMap::new());
        let Self { summary, instances } = self;
        let mut sorter = Sorter { summary, sorted: instances, unsorted: &mut unsorted, runs: &mut runs };
        add(&mut sorter);
        sorter.sort();
    }
}

/// Takes the instances of one batch, in any order, and sorts them [`SORT_MAX`] at a time.
pub(super) struct Sorter<'a> {
    pub summary: &'a mut BatchSummary,
    sorted: &'a mut Vec<Instance>,
    /// Each with the number of its run.
    unsorted: &'a mut ArrayVec<(u16, Instance), SORT_MAX>,
    /// The length of each run.
    runs: &'a mut SmallMap<BinKey, u16>,
}

impl Sorter<'_> {
    #[inline(always)]
    pub fn add(&mut self, key: BinKey, instance: Instance) {
        if self.unsorted.is_full() {
            self.sort();
            self.unsorted.clear();
            self.runs.clear();
        }
        // Slots are small consecutive numbers, so they need no mixing.
        let (run, length) = self.runs.entry(key, 3 * key.slot.index() + key.passes());
        *length += 1;
        self.unsorted.push((run, instance));
    }

    /// Copies what has been added to the batch, run after run.
    fn sort(&mut self) {
        let (mut next_row, mut end) = (ArrayVec::<u16, SORT_MAX>::new(), 0);
        for &(_, length) in self.runs.as_slice() {
            next_row.push(end);
            end += length;
        }
        let first = self.sorted.len();
        self.sorted.resize(first + usize::from(end), Instance::zeroed());
        let rows = &mut self.sorted[first..];
        for &(run, instance) in self.unsorted.iter() {
            let row = &mut next_row[usize::from(run)];
            rows[usize::from(*row)] = instance;
            *row += 1;
        }
        self.summary.runs.extend_from_slice(self.runs.as_slice());
    }
}
