//! The one protocol by which streaming hands a landblock's contents to those who keep them.

use landfall_archive::{ArchivedNear, Blob, Near};
use landfall_space::BlockId;

use crate::BlockMap;

/// Keeps one kind of item for each Near layer. Items are taken in the archive's order and given back in reverse, so
/// the number held is an exact cursor in both directions.
pub trait Owner {
    /// How many items of this layer it has to take.
    fn wanted(&self, near: &ArchivedNear) -> u32;

    fn held(&self, block: BlockId) -> u32;

    /// What it holds for all blocks.
    fn total(&self) -> u64;

    /// How many items it can take or give back in one step, well under the ceiling.
    fn step_items(&self) -> u32;

    /// Takes the next `count` items.
    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32);

    /// Gives back the last `count` items. At none, nothing of the block is left.
    fn release(&mut self, block: BlockId, count: u32);
}

/// The owner of items that are used where they lie in the archive. Taking them is keeping the handle, so any number is
/// one short step.
pub struct BlockRefs {
    count: fn(&ArchivedNear) -> usize,
    blocks: BlockMap<(Blob<Near>, u32)>,
    total: u64,
}

impl BlockRefs {
    pub fn new(count: fn(&ArchivedNear) -> usize) -> Self {
        Self { count, blocks: BlockMap::default(), total: 0 }
    }

    /// The layer in which the block's items lie, if it has any.
    #[inline]
    pub fn get(&self, block: BlockId) -> Option<&ArchivedNear> {
        self.blocks.get(block).map(|(near, _)| &**near)
    }
}

impl Owner for BlockRefs {
    fn wanted(&self, near: &ArchivedNear) -> u32 {
        (self.count)(near) as u32
    }

    fn held(&self, block: BlockId) -> u32 {
        self.blocks.get(block).map_or(0, |(_, held)| *held)
    }

    fn total(&self) -> u64 {
        self.total
    }

    fn step_items(&self) -> u32 {
        u32::MAX
    }

    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32) {
        let (layer, held) = self.blocks.get_or_insert_with(block, || (near.clone(), 0));
        debug_assert!(layer.is(near), "{block} was published before its last layer had retired");
        *held += count;
        self.total += u64::from(count);
    }

    fn release(&mut self, block: BlockId, count: u32) {
        let (_, held) = self.blocks.get_mut(block).expect("only what is held is released");
        *held -= count;
        self.total -= u64::from(count);
        if *held == 0 {
            self.blocks.remove(block);
        }
    }
}
