//! How streaming hands a landblock's contents to the systems that keep them, and takes them back.

use landfall_archive::{ArchivedNear, Blob, Near};
use landfall_space::BlockId;

use crate::BlockMap;

/// Keeps one kind of item, such as lights or scripts, for each Near layer. Items are acquired in the archive's order
/// and released in reverse, so the number held says exactly how far either has come.
pub trait Owner {
    /// How many items this layer has for it.
    fn wanted(&self, near: &ArchivedNear) -> u32;

    fn held(&self, block: BlockId) -> u32;

    /// How many items it holds for all blocks.
    fn total(&self) -> u64;

    /// How many items it can acquire or release in one step, well within the time limit of a step.
    fn step_items(&self) -> u32;

    /// Acquires the next `count` items.
    fn acquire(&mut self, block: BlockId, near: &Blob<Near>, count: u32);

    /// Releases the last `count` items. When none remain, it keeps nothing of the block.
    fn release(&mut self, block: BlockId, count: u32);
}

/// An owner whose items are read in place from the archive. It only keeps a handle and a count, so any number of items
/// takes one short step.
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
