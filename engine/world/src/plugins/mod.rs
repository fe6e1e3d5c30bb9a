//! Plugins: code that is told what enters and leaves the world.

mod plugin;
mod slot;

use std::any::Any;

use arrayvec::ArrayVec;
use landfall_archive::{ArchivedNear, Blob, Near};
use landfall_space::{BlockId, LiveId};

use crate::Owner;
use plugin::NotifiedObjects;
use serde::{Deserialize, Serialize};
use slot::{CALLS_PER_READING, Change, PluginSlot, SlownessRule};

pub use plugin::{Plugin, Snapshot, Subject};

/// A plugin was found too slow. Real time decides that, so a recording keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Isolation {
    /// Its place in the order in which the plugins were added.
    pub plugin: usize,
    /// How many calls it had had.
    pub calls: u64,
}

/// The installed plugins.
#[derive(Default)]
pub struct Plugins {
    slots: Vec<PluginSlot>,
    projection: NotifiedObjects,
    total: u64,
    isolations: Vec<Isolation>,
}

impl Plugins {
    /// # Panics
    /// If any object is in the world already.
    pub fn add(&mut self, plugin: impl Plugin) {
        assert!(self.total == 0 && self.projection.live.is_empty(), "plugins are added before the world is loaded");
        self.slots.push(PluginSlot::new(Box::new(plugin)));
    }

    /// The plugin of type `P`, unless it has been isolated.
    pub fn get<P: Plugin>(&self) -> Option<&P> {
        self.slots.iter().find_map(|slot| (slot.plugin()? as &dyn Any).downcast_ref())
    }

    /// Those so far.
    pub fn isolations(&self) -> &[Isolation] {
        &self.isolations
    }

    /// From now on these are the only plugins that are too slow, whatever the clock says.
    pub fn give_isolations(&mut self, isolations: &[Isolation]) {
        for (plugin, slot) in self.slots.iter_mut().enumerate() {
            slot.slowness_rule =
                SlownessRule::Recording(isolations.iter().find(|it| it.plugin == plugin).map(|it| it.calls));
        }
    }

    /// Waits, for at most a second each, until the isolated plugins have had their removals.
    pub fn finish(&mut self) {
        self.slots.iter_mut().for_each(PluginSlot::finish);
    }

    /// How many live objects the plugins know of.
    pub fn live_count(&self) -> usize {
        self.projection.live.len()
    }

    pub(crate) fn spawn_live(&mut self, id: LiveId, object: Snapshot) {
        self.projection.live.insert(id, object.clone());
        self.notify(Change::Spawned, &[object]);
    }

    pub(crate) fn remove_live(&mut self, id: LiveId) {
        let object = self.projection.live.remove(&id).expect("only what has spawned is removed");
        self.notify(Change::Removed, &[object]);
    }

    /// Call it after `projection` has been updated.
    fn notify(&mut self, change: Change, objects: &[Snapshot]) {
        for (plugin, slot) in self.slots.iter_mut().enumerate() {
            self.isolations
                .extend(slot.notify(change, objects, &self.projection).map(|calls| Isolation { plugin, calls }));
        }
    }
}

impl Owner for Plugins {
    fn wanted(&self, near: &ArchivedNear) -> u32 {
        near.objects.len() as u32
    }

    fn held(&self, block: BlockId) -> u32 {
        self.projection.blocks.get(block).map_or(0, |(_, held)| *held)
    }

    fn total(&self) -> u64 {
        self.total
    }

    /// With one plugin whose calls take as long as they may, a step takes 192 microseconds.
    fn step_items(&self) -> u32 {
        64
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        for count in batches(count) {
            let (_, held) = self.projection.blocks.get_or_insert_with(block, || (near.clone(), 0));
            let objects: Batch = (*held..*held + count).map(|row| Snapshot::of_static(block, near, row)).collect();
            *held += count;
            self.total += u64::from(count);
            self.notify(Change::Spawned, &objects);
        }
    }

    fn release(&mut self, block: BlockId, count: u32) {
        for count in batches(count) {
            let (near, held) = self.projection.blocks.get_mut(block).expect("only what is held is released");
            *held -= count;
            let objects: Batch =
                (*held..*held + count).rev().map(|row| Snapshot::of_static(block, near, row)).collect();
            if *held == 0 {
                self.projection.blocks.remove(block);
            }
            self.total -= u64::from(count);
            self.notify(Change::Removed, &objects);
        }
    }
}

type Batch = ArrayVec<Snapshot, { CALLS_PER_READING as usize }>;

/// The sizes of the batches that make up `count`.
fn batches(count: u32) -> impl Iterator<Item = u32> {
    (0..count).step_by(CALLS_PER_READING as usize).map(move |done| (count - done).min(CALLS_PER_READING))
}
