//! The spatial buckets: one for each landblock that can be drawn, hit or heard. Every query starts here.

use std::ops::Range;

use glam::{IVec2, Vec3};
use landfall_archive::{ArchivedNear, ArchivedTerrain, Blob, Generation, Near, Terrain};
use landfall_space::{Aabb, BLOCK_SIDE, BlockId};

use crate::BlockMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// Terrain only.
    Far,
    /// Everything.
    Near,
}

impl Tier {
    /// A block keeps its tier for this many landblocks beyond the radius, so that walking to and fro across a border
    /// loads nothing.
    pub const MARGIN: u32 = 2;
}

enum Layers {
    /// The bounds are known and the rest is still being published.
    Reserved,
    Terrain(Blob<Terrain>),
    /// The Near layer is published, but stays out of every query until its assets are uploaded.
    Waiting(Blob<Terrain>, Blob<Near>),
    Complete(Blob<Terrain>, Blob<Near>),
}

struct Row {
    generation: Generation,
    /// Landblocks from the origin. Whole numbers keep the far corner of the map as precise as the near one.
    offset: IVec2,
    bounds: Aabb,
    layers: Layers,
}

/// A landblock of the current generation, as queries see it.
#[derive(Clone, Copy)]
pub struct Bucket<'a> {
    pub block: BlockId,
    /// In the block's own space.
    pub bounds: Aabb,
    pub terrain: &'a ArchivedTerrain,
    /// Present only when the whole layer is ready.
    pub near: Option<&'a ArchivedNear>,
    grid_position: IVec2,
}

impl Bucket<'_> {
    /// What to add to the block's coordinates to have them in those of `anchor`.
    #[inline]
    pub fn offset_from(&self, anchor: BlockId) -> Vec3 {
        ((self.grid_position - grid(anchor)).as_vec2() * BLOCK_SIDE).extend(0.0)
    }

    pub fn tier(&self) -> Tier {
        if self.near.is_some() { Tier::Near } else { Tier::Far }
    }
}

pub struct Buckets {
    /// Queries skip rows of any other generation, so changing this one field removes the whole old world from them.
    generation: Generation,
    origin: IVec2,
    revealed: Option<Generation>,
    rows: BlockMap<Row>,
    /// The blocks whose Near layer has been completed, so that a frame finds them without passing the Far ones.
    near: BlockMap<()>,
}

impl Default for Buckets {
    fn default() -> Self {
        let (generation, origin, revealed, near) = Default::default();
        Self { rows: BlockMap::for_window(), generation, origin, revealed, near }
    }
}

impl Buckets {
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Whether the world is shown and running. During a teleport nothing is drawn, ticked or heard, but queries already
    /// work on the destination, so that the player can be placed.
    pub fn is_revealed(&self) -> bool {
        self.revealed == Some(self.generation)
    }

    #[inline]
    pub fn get(&self, block: BlockId) -> Option<Bucket<'_>> {
        self.view(block, self.rows.get(block)?)
    }

    /// Whether all of the block is in the world, and not only its terrain.
    #[inline]
    pub fn has_near(&self, block: BlockId) -> bool {
        self.get(block).is_some_and(|bucket| bucket.near.is_some())
    }

    pub fn iter(&self) -> impl Iterator<Item = Bucket<'_>> {
        self.rows.iter().filter_map(|(block, row)| self.view(block, row))
    }

    /// Visits the blocks of [`Self::iter`] among some of the [held](Self::held) rows, each with its offset from `anchor`
    /// and its bounds there. Threads can divide the rows among them.
    #[inline]
    pub(crate) fn for_each_bounds(
        &self,
        rows: Range<usize>,
        anchor: BlockId,
        mut visit: impl FnMut(BlockId, Vec3, Aabb),
    ) {
        let origin = self.origin - grid(anchor);
        for (block, row) in self.rows.rows().iter().take(rows.end).skip(rows.start) {
            if row.generation == self.generation && !matches!(row.layers, Layers::Reserved) {
                let offset = ((origin + row.offset).as_vec2() * BLOCK_SIDE).extend(0.0);
                visit(*block, offset, row.bounds.translate(offset));
            }
        }
    }

    /// The length of the list of Near blocks. Some of its rows may be of an older generation.
    pub fn near_rows(&self) -> usize {
        self.near.len()
    }

    /// The block in a row of that list, if all of it is in the world.
    #[inline]
    pub fn near_at(&self, row: usize) -> Option<Bucket<'_>> {
        self.get(self.near.at(row)?.0).filter(|bucket| bucket.near.is_some())
    }

    /// A block's row in that list, until the next block leaves it.
    #[inline]
    pub fn near_row(&self, block: BlockId) -> Option<usize> {
        self.near.row(block)
    }

    #[inline]
    fn view<'a>(&self, block: BlockId, row: &'a Row) -> Option<Bucket<'a>> {
        let (terrain, near) = match &row.layers {
            _ if row.generation != self.generation => return None,
            Layers::Reserved => return None,
            Layers::Terrain(terrain) | Layers::Waiting(terrain, _) => (terrain, None),
            Layers::Complete(terrain, near) => (terrain, Some(&**near)),
        };
        Some(Bucket { block, bounds: row.bounds, terrain, near, grid_position: self.origin + row.offset })
    }

    /// The number of rows, of any generation and state.
    pub fn held(&self) -> usize {
        self.rows.len()
    }
}

/// The operations that streaming uses. Each is one step, whose cost does not depend on the block's contents.
impl Buckets {
    /// Begins a generation. Older rows stay until they are detached, but no query sees them again.
    pub fn begin(&mut self, generation: Generation, origin: BlockId) {
        self.generation = generation;
        self.origin = grid(origin);
    }

    pub fn reveal(&mut self) {
        self.revealed = Some(self.generation);
    }

    /// Sets the block's bounds. If the block has no row yet, makes one, placed relative to the `origin` of its build.
    pub fn set_bounds(&mut self, block: BlockId, generation: Generation, origin: BlockId, bounds: Aabb) {
        let offset = grid(block) - grid(origin);
        let row = self.rows.get_or_insert_with(block, || Row { generation, offset, bounds, layers: Layers::Reserved });
        debug_assert_eq!(row.generation, generation, "{block} was published before its older generation had retired");
        row.bounds = bounds;
    }

    /// Shows the terrain of a block whose [bounds are set](Self::set_bounds). Its Near layer stays hidden until
    /// [`Self::complete`].
    pub fn attach(&mut self, block: BlockId, terrain: Blob<Terrain>, near: Option<Blob<Near>>) {
        self.rows.get_mut(block).expect("bounds come before the bucket").layers = match near {
            Some(near) => Layers::Waiting(terrain, near),
            None => Layers::Terrain(terrain),
        };
    }

    /// Shows the Near layer, all of whose assets are now ready.
    pub fn complete(&mut self, block: BlockId) {
        if self.rows.contains(block) {
            self.near.insert(block, ());
        }
        self.change(block, |layers| match layers {
            Layers::Waiting(terrain, near) => Layers::Complete(terrain, near),
            other => other,
        });
    }

    /// Takes the Near layer out of the world, and leaves the terrain as it is.
    pub fn detach_near(&mut self, block: BlockId) {
        self.near.remove(block);
        self.change(block, |layers| match layers {
            Layers::Waiting(terrain, _) | Layers::Complete(terrain, _) => Layers::Terrain(terrain),
            other => other,
        });
        if let Some(Row { bounds, layers: Layers::Terrain(terrain), .. }) = self.rows.get_mut(block) {
            *bounds = *terrain.bounds;
        }
    }

    /// Takes the whole block out of the world.
    pub fn detach(&mut self, block: BlockId) {
        self.near.remove(block);
        self.rows.remove(block);
    }

    fn change(&mut self, block: BlockId, change: impl FnOnce(Layers) -> Layers) {
        if let Some(row) = self.rows.get_mut(block) {
            row.layers = change(std::mem::replace(&mut row.layers, Layers::Reserved));
        }
    }
}

fn grid(block: BlockId) -> IVec2 {
    IVec2::new(block.x().into(), block.y().into())
}
