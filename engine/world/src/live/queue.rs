//! The objects that wait to be created or dressed.
//!
//! ```text
//! event -> queued, nearest first -> loading, with its assets pinned -> ready -> in the columns
//! ```
//!
//! An object has at most one change waiting. Later events are folded into it, so their order holds, and the queue is
//! never longer than the number of objects.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use landfall_space::{Appearance, LiveId, NewObject};
use rustc_hash::FxHashMap;

use super::rig::Pins;
use crate::Assets;

/// Enough to fill the budget while the next builds are under way, and few enough that the nearest are built first.
const LOADING_MAX: usize = 512;
/// An object that has been loading for this many frames stops counting towards [`LOADING_MAX`], so that builds which
/// keep failing hold up no others.
const OVERDUE_FRAMES: u64 = 120;

pub(super) enum Change {
    Create(Arc<NewObject>),
    Dress(Option<Arc<Appearance>>),
}

/// The bits of a distance with an id, least first.
pub(super) type Order = BinaryHeap<Reverse<(u32, LiveId)>>;

struct Loading {
    change: Change,
    pins: Pins,
    /// Tells it from an earlier change to the same object.
    number: u64,
    /// The frame in which it becomes overdue, until it has.
    due: Option<u64>,
}

#[derive(Default)]
pub(super) struct Queue {
    queued: FxHashMap<LiveId, Change>,
    /// Those that are no longer queued are skipped when their turn comes.
    nearest: Order,
    loading: FxHashMap<LiveId, Loading>,
    /// Ids and numbers of what is loading, in the order in which it is checked. Outdated ones are skipped here too.
    awaited: VecDeque<(LiveId, u64)>,
    ready: VecDeque<(LiveId, u64)>,
    /// How many at the front of `awaited` are still to be checked in this frame.
    unchecked: usize,
    overdue: usize,
    requests: u64,
    frame: u64,
}

/// For events.
impl Queue {
    pub fn len(&self) -> usize {
        self.queued.len() + self.loading.len()
    }

    pub fn begin_frame(&mut self) {
        if self.loading.is_empty() {
            self.awaited.clear();
            self.ready.clear();
        }
        (self.frame, self.unchecked) = (self.frame + 1, self.awaited.len().min(LOADING_MAX));
    }

    /// Makes room for `changes` more, so that a burst grows each table once and no step grows one.
    pub fn reserve(&mut self, changes: usize) {
        self.queued.reserve(changes);
        self.nearest.reserve(changes);
        self.loading.reserve(2 * (self.queued.len() + changes).min(LOADING_MAX));
    }

    /// Queues a change for an object that has none waiting.
    pub fn push(&mut self, id: LiveId, change: Change, distance: f32) {
        self.queued.insert(id, change);
        self.nearest.push(Reverse((distance.to_bits(), id)));
    }

    /// Withdraws the change that waits for an object.
    pub fn take(&mut self, id: LiveId, assets: &mut Assets) -> Option<Change> {
        self.queued.remove(&id).or_else(|| {
            let Loading { change, pins, .. } = self.take_loading(id)?;
            pins.unpin(assets);
            Some(change)
        })
    }

    /// The object that waits to be created under this id.
    pub fn new_object(&self, id: LiveId) -> Option<&NewObject> {
        match self.queued.get(&id).or_else(|| Some(&self.loading.get(&id)?.change))? {
            Change::Create(object) => Some(object),
            Change::Dress(_) => None,
        }
    }

    pub fn new_object_mut(&mut self, id: LiveId) -> Option<&mut Arc<NewObject>> {
        match self.queued.get_mut(&id).or_else(|| Some(&mut self.loading.get_mut(&id)?.change))? {
            Change::Create(object) => Some(object),
            Change::Dress(_) => None,
        }
    }

    /// Every object that waits to be created, in no fixed order.
    pub fn new_objects(&self) -> impl Iterator<Item = (LiveId, &NewObject)> {
        let loading = self.loading.iter().map(|(id, loading)| (id, &loading.change));
        loading.chain(&self.queued).filter_map(|(&id, change)| match change {
            Change::Create(object) => Some((id, &**object)),
            Change::Dress(_) => None,
        })
    }

    /// Whether most of the order is of changes that have been withdrawn.
    pub fn is_cluttered(&self) -> bool {
        self.nearest.len() > 2 * self.queued.len() + LOADING_MAX
    }

    /// What is queued, in order of `distance`.
    pub fn sorted(&self, distance: impl Fn(LiveId, &Change) -> f32) -> Order {
        self.queued.iter().map(|(&id, change)| Reverse((distance(id, change).to_bits(), id))).collect()
    }

    pub fn set_order(&mut self, order: Order) {
        self.nearest = order;
    }

    pub fn pins(&self) -> impl Iterator<Item = Pins> {
        self.loading.values().map(|loading| loading.pins)
    }

    fn take_loading(&mut self, id: LiveId) -> Option<Loading> {
        self.loading.remove(&id).inspect(|loading| self.overdue -= usize::from(loading.due.is_none()))
    }
}

/// For the steps of the lane.
impl Queue {
    /// How many calls of [`Self::take_nearest`] may follow.
    pub fn requestable(&self) -> usize {
        let queued = if self.queued.is_empty() { 0 } else { self.nearest.len() };
        queued.min(LOADING_MAX.saturating_sub(self.loading.len() - self.overdue))
    }

    /// `None` if the nearest change has been withdrawn.
    pub fn take_nearest(&mut self) -> Option<(LiveId, Change)> {
        let Reverse((_, id)) = self.nearest.pop()?;
        self.queued.remove_entry(&id)
    }

    pub fn begin_loading(&mut self, id: LiveId, change: Change, pins: Pins, assets: &mut Assets) {
        self.requests += 1;
        let (number, due) = (self.requests, Some(self.frame + OVERDUE_FRAMES));
        self.loading.insert(id, Loading { change, pins, number, due });
        self.check(id, number, assets);
    }

    pub fn unchecked(&self) -> usize {
        self.unchecked
    }

    /// How many objects were still loading when they were last checked.
    pub fn not_ready(&self) -> usize {
        self.awaited.len()
    }

    /// Leaves the unchecked objects for the next frame, which begins with them.
    pub fn postpone_checks(&mut self) {
        self.unchecked = 0;
    }

    /// Looks whether the assets of the next object have arrived.
    pub fn check_next(&mut self, assets: &mut Assets) {
        self.unchecked -= 1;
        let (id, number) = self.awaited.pop_front().expect("what is unchecked is awaited");
        self.check(id, number, assets);
    }

    fn check(&mut self, id: LiveId, number: u64, assets: &mut Assets) {
        let Some(loading) = self.loading.get_mut(&id).filter(|loading| loading.number == number) else { return };
        if assets.is_loaded(loading.pins.look) {
            if let Change::Create(object) = &loading.change {
                loading.pins.pin_default_tables(object.description.model, assets);
            }
            if loading.pins.are_loaded(assets) {
                return self.ready.push_back((id, number));
            }
        }
        self.overdue += usize::from(loading.due.take_if(|due| *due <= self.frame).is_some());
        self.awaited.push_back((id, number));
    }

    /// What each call of [`Self::take_ready`] would give.
    pub fn ready(&self) -> impl Iterator<Item = Option<&Change>> {
        let current = |(id, number): &(LiveId, u64)| self.loading.get(id).filter(|loading| loading.number == *number);
        self.ready.iter().map(move |ticket| current(ticket).map(|loading| &loading.change))
    }

    /// The next change whose assets are loaded. `None` if it has been withdrawn.
    pub fn take_ready(&mut self) -> Option<(LiveId, Change, Pins)> {
        let (id, number) = self.ready.pop_front()?;
        self.loading.get(&id).filter(|loading| loading.number == number)?;
        self.take_loading(id).map(|loading| (id, loading.change, loading.pins))
    }
}
