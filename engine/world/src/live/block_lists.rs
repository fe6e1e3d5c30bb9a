//! Which live objects each landblock has.

use landfall_space::BlockId;

use crate::live_id_map::OBJECTS_MAX;

/// A row of the table of live objects.
pub(super) type Slot = u16;

/// The lists of all blocks as one sorted array, so that an object can enter a new block without an allocation.
pub(super) struct BlockLists(Vec<(BlockId, Slot)>);

impl Default for BlockLists {
    fn default() -> Self {
        Self(Vec::with_capacity(OBJECTS_MAX))
    }
}

impl BlockLists {
    pub fn all(&self) -> &[(BlockId, Slot)] {
        &self.0
    }

    pub fn of(&self, block: BlockId) -> &[(BlockId, Slot)] {
        &self.0[self.0.partition_point(|entry| entry.0 < block)..self.0.partition_point(|entry| entry.0 <= block)]
    }

    pub fn insert(&mut self, block: BlockId, slot: Slot) {
        if let Err(place) = self.0.binary_search(&(block, slot)) {
            self.0.insert(place, (block, slot));
        }
    }

    pub fn remove(&mut self, block: BlockId, slot: Slot) {
        if let Ok(place) = self.0.binary_search(&(block, slot)) {
            self.0.remove(place);
        }
    }
}
