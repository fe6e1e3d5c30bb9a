//! Keeps a handle to each resident landblock's archives, so that no owner drops the last one inside the frame.

use landfall_archive::{Blob, Near, Terrain};
use landfall_space::BlockId;
use landfall_world::BlockMap;

use crate::builds::Builds;
use crate::controller::Scope;

/// Terrain archives are a kilobyte or two, and go to the background to be freed in batches of this many. Even so small
/// a free could wait for a builder's heap lock, so it is not done in the frame.
const FREE_BATCH: usize = 64;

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

pub(crate) struct Archives {
    blocks: BlockMap<Layers>,
    bytes: u64,
    to_free: Vec<Blob<Terrain>>,
}

impl Default for Archives {
    fn default() -> Self {
        let (bytes, to_free) = Default::default();
        Self { blocks: BlockMap::for_window(), bytes, to_free }
    }
}

impl Archives {
    pub fn get(&self, block: BlockId) -> Option<&Layers> {
        self.blocks.get(block)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn terrain_bytes(&self) -> u64 {
        self.blocks.iter().map(|(_, layers)| layers.terrain.bytes().len() as u64).sum()
    }

    /// Takes over a build. Terrain that is already held stays, since it may be on screen.
    pub fn adopt(&mut self, block: BlockId, mut layers: Layers) {
        if let Some(earlier) = self.blocks.remove(block) {
            debug_assert!(earlier.near.is_none(), "{block} was adopted before its Near layer had retired");
            self.bytes -= earlier.bytes(Scope::Full);
            self.to_free.push(std::mem::replace(&mut layers.terrain, earlier.terrain));
        }
        self.bytes += layers.bytes(Scope::Full);
        self.blocks.insert(block, layers);
    }

    /// Releases a block's archives of that scope, to be freed in the background.
    pub fn release(&mut self, block: BlockId, scope: Scope, builds: &mut Builds) {
        let Some(held) = self.blocks.get_mut(block) else { return };
        self.bytes -= held.bytes(scope);
        held.near.take().into_iter().for_each(|near| builds.discard(near));
        if scope == Scope::Full {
            self.to_free.extend(self.blocks.remove(block).map(|layers| layers.terrain));
        }
        if self.to_free.len() >= FREE_BATCH {
            builds.discard(std::mem::replace(&mut self.to_free, Vec::with_capacity(2 * FREE_BATCH)));
        }
    }
}
