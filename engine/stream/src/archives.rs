//! The last handle to each resident landblock's archives, so that the last one is never dropped on the frame.

use landfall_archive::{Blob, Near, Terrain};
use landfall_space::BlockId;
use landfall_world::BlockMap;

use crate::builds::Builds;
use crate::controller::Scope;

/// Terrain is a kilobyte or two, and is handed to the background in batches of this many. Even that little must not be
/// freed on the frame, which would wait for the lock on the heap of the builder that made it.
const SPENT_BATCH: usize = 64;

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
    spent: Vec<Blob<Terrain>>,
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
            self.spent.push(std::mem::replace(&mut layers.terrain, earlier.terrain));
        }
        self.bytes += layers.bytes(Scope::Full);
        self.blocks.insert(block, layers);
    }

    /// Lets go of a block's archives of that scope, to be freed in the background.
    pub fn release(&mut self, block: BlockId, scope: Scope, builds: &mut Builds) {
        let Some(held) = self.blocks.get_mut(block) else { return };
        self.bytes -= held.bytes(scope);
        held.near.take().into_iter().for_each(|near| builds.discard(near));
        if scope == Scope::Full {
            self.spent.extend(self.blocks.remove(block).map(|layers| layers.terrain));
        }
        if self.spent.len() >= SPENT_BATCH {
            builds.discard(std::mem::replace(&mut self.spent, Vec::with_capacity(2 * SPENT_BATCH)));
        }
    }
}
