//! Plugins: code that is told what enters and leaves the world.

mod guest;
mod nearby;

use std::any::Any;
use std::sync::Arc;

use arrayvec::ArrayVec;
use landfall_archive::{ArchivedNear, Blob, Near, ObjectFlags};
use landfall_space::{BlockId, ModelId, Position};
use rustc_hash::FxHashMap;

use crate::{BlockMap, LiveId, LiveKind, Owner};
use guest::{CALLS_PER_READING, Guest, News};

pub use guest::{Isolation, PluginReport};
pub use nearby::{Nearby, NearbyObject};

/// Receives one [`removed`](Self::removed) for every [`spawned`](Self::spawned), whatever happens.
///
/// Calls are made inside the frame, and may take 3 microseconds on average. A plugin that takes more, or panics, is
/// isolated: it hears of nothing new, and gets its outstanding removals on a thread of its own.
///
/// ```
/// use landfall_world::{Plugin, Plugins, Snapshot};
///
/// struct Census(usize);
///
/// impl Plugin for Census {
///     fn name(&self) -> &str {
///         "census"
///     }
///     fn spawned(&mut self, _: &Snapshot) {
///         self.0 += 1;
///     }
///     fn removed(&mut self, _: &Snapshot) {
///         self.0 -= 1;
///     }
/// }
///
/// let mut plugins = Plugins::default();
/// plugins.add(Census(0));
/// assert_eq!(plugins.get::<Census>().unwrap().0, 0);
/// ```
pub trait Plugin: Any + Send + Sync {
    fn name(&self) -> &str;

    /// A landblock's statics arrive in the order of their rows.
    fn spawned(&mut self, object: &Snapshot);

    /// A landblock's statics leave in the reverse order. `object` is as it was when it spawned.
    fn removed(&mut self, object: &Snapshot);
}

/// An object as it entered the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    pub subject: Subject,
    pub model: ModelId,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Subject {
    /// Number `row` of the `count` objects of its landblock.
    Static {
        row: u32,
        count: u32,
        flags: ObjectFlags,
    },
    Live {
        id: LiveId,
        kind: LiveKind,
        name: Arc<str>,
    },
}

impl Snapshot {
    #[inline]
    fn of_static(block: BlockId, near: &ArchivedNear, row: u32) -> Self {
        let object = &near.objects[row as usize];
        let subject = Subject::Static { row, count: near.objects.len() as u32, flags: object.flags };
        Self { subject, model: object.model, position: crate::scripts::position(block, near, object) }
    }
}

/// What the plugins have been told of. Its counts never depend on how they behave.
struct Projection {
    blocks: BlockMap<(Blob<Near>, u32)>,
    live: FxHashMap<LiveId, Snapshot>,
}

impl Default for Projection {
    fn default() -> Self {
        Self { blocks: BlockMap::default(), live: crate::live::id_map() }
    }
}

/// The installed plugins.
#[derive(Default)]
pub struct Plugins {
    guests: Vec<Guest>,
    told: Projection,
    total: u64,
}

impl Plugins {
    /// # Panics
    /// If any object is in the world already.
    pub fn add(&mut self, plugin: impl Plugin) {
        assert!(self.total == 0 && self.told.live.is_empty(), "plugins are added before the world is loaded");
        self.guests.push(Guest::new(Box::new(plugin)));
    }

    /// The plugin of type `P`, unless it has been isolated.
    pub fn get<P: Plugin>(&self) -> Option<&P> {
        self.guests.iter().find_map(|guest| (guest.plugin()? as &dyn Any).downcast_ref())
    }

    pub fn reports(&self) -> impl Iterator<Item = PluginReport<'_>> {
        self.guests.iter().map(Guest::report)
    }

    /// Waits, for at most a second each, until the isolated plugins have had their removals.
    pub fn finish(&mut self) {
        self.guests.iter_mut().for_each(Guest::finish);
    }

    /// How many live objects the plugins know of.
    pub fn live_count(&self) -> usize {
        self.told.live.len()
    }

    pub(crate) fn spawn_live(&mut self, id: LiveId, object: Snapshot) {
        self.told.live.insert(id, object.clone());
        self.tell(News::Spawned, &[object]);
    }

    pub(crate) fn remove_live(&mut self, id: LiveId) {
        let object = self.told.live.remove(&id).expect("only what has spawned is removed");
        self.tell(News::Removed, &[object]);
    }

    /// `told` already includes the news.
    fn tell(&mut self, news: News, objects: &[Snapshot]) {
        self.guests.iter_mut().for_each(|guest| guest.tell(news, objects, &self.told));
    }
}

impl Owner for Plugins {
    fn wanted(&self, near: &ArchivedNear) -> u32 {
        near.objects.len() as u32
    }

    fn held(&self, block: BlockId) -> u32 {
        self.told.blocks.get(block).map_or(0, |(_, held)| *held)
    }

    fn total(&self) -> u64 {
        self.total
    }

    /// With one plugin that uses all of its allowance, a step takes 192 microseconds.
    fn step_items(&self) -> u32 {
        64
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        for count in batches(count) {
            let (_, held) = self.told.blocks.get_or_insert_with(block, || (near.clone(), 0));
            let objects: Batch = (*held..*held + count).map(|row| Snapshot::of_static(block, near, row)).collect();
            *held += count;
            self.total += u64::from(count);
            self.tell(News::Spawned, &objects);
        }
    }

    fn release(&mut self, block: BlockId, count: u32) {
        for count in batches(count) {
            let (near, held) = self.told.blocks.get_mut(block).expect("only what is held is released");
            *held -= count;
            let objects: Batch =
                (*held..*held + count).rev().map(|row| Snapshot::of_static(block, near, row)).collect();
            if *held == 0 {
                self.told.blocks.remove(block);
            }
            self.total -= u64::from(count);
            self.tell(News::Removed, &objects);
        }
    }
}

type Batch = ArrayVec<Snapshot, { CALLS_PER_READING as usize }>;

/// The sizes of the batches that make up `count`.
fn batches(count: u32) -> impl Iterator<Item = u32> {
    (0..count).step_by(CALLS_PER_READING as usize).map(move |done| (count - done).min(CALLS_PER_READING))
}
