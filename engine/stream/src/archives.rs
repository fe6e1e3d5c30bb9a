//! The last handle to each resident landblock's archives, so that the last one is never dropped on the frame.

use landfall_archive::{Blob, Near, Terrain};
use landfall_space::BlockId;
use landfall_world::BlockMap;

use crate::controller::Scope;

#[derive(Clone)]
pub(crate) struct Layers {
    pub terrain: Blob<Terrain>,
    pub near: Option<Blob<Near>>,
}

impl Layers {
    pub fn bytes(&self, scope: Scope) -> u64 {
        let terrain = if scope == Scope::Full { self.terrain.bytes().len() } else { 0 };
        (terrain + self.near.as_ref().map_or(0, |near| near.bytes().len())) as u64
    }
}

#[derive(Default)]
pub(crate) struct Archives {
    blocks: BlockMap<Layers>,
    bytes: u64,
}

impl Archives {
    pub fn get(&self, block: BlockId) -> Option<&Layers> {
        self.blocks.get(block)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Terrain that is already here stays, since it may be on show.
    pub fn adopt(&mut self, block: BlockId, mut layers: Layers) {
        if let Some(earlier) = self.blocks.remove(block) {
            debug_assert!(earlier.near.is_none(), "{block} was adopted before its Near layer had retired");
            self.bytes -= earlier.bytes(Scope::Full);
            layers.terrain = earlier.terrain;
        }
        self.bytes += layers.bytes(Scope::Full);
        self.blocks.insert(block, layers);
    }

    pub fn release(&mut self, block: BlockId, scope: Scope) -> Option<Layers> {
        let held = self.blocks.get_mut(block)?;
        self.bytes -= held.bytes(scope);
        match scope {
            Scope::Near => Some(Layers { terrain: held.terrain.clone(), near: held.near.take() }),
            Scope::Full => self.blocks.remove(block),
        }
    }
}
