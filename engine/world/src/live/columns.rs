//! Where live objects are kept: dense columns, cut into groups that threads can take in any order.
//!
//! ```text
//!            group 0        group 1        group 2
//! spatial   |############| |############| |#####       |   every pass
//! steering  |############| |############| |#####       |   walking
//! playheads |############| |############| |#####       |   walking, posing
//! ...
//! ```
//!
//! Only the last group has room: the last row moves into the place of one that is removed. The columns grow a group at a
//! time, so adding a row never copies the others.

use arrayvec::ArrayVec;
use glam::Quat;
use landfall_space::{BlockId, HoldingLocation, LiveId, LiveKind, ObjectDescription, ObjectState, Position};

use super::rig::Rig;
use super::scripts::ObjectScripts;
use super::steering::Steering;
use crate::motion::{MotionPlayer, MotionQueue, Playhead};
use crate::prefetch::{prefetch_row, prefetch_row_to_write};
use crate::{Buckets, Sound, prefetch_to_write};

/// Walking this many takes some five microseconds.
pub(super) const GROUP_ROWS: usize = 64;

/// A place in the columns. It holds only until the next object is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row(pub u32);

impl Row {
    pub fn new(group: usize, index: usize) -> Self {
        Self((group * GROUP_ROWS + index) as u32)
    }

    fn split(self) -> (usize, usize) {
        (self.0 as usize / GROUP_ROWS, self.0 as usize % GROUP_ROWS)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Presence {
    /// It stands in a landblock that is loaded.
    Resident,
    /// It stands in a landblock that is not loaded, and comes back with it.
    Parked,
    Held {
        holder: LiveId,
        location: HoldingLocation,
    },
    /// The player's own body, which belongs to no landblock.
    Player,
    /// It has left the world, and its memory is yet to be freed.
    Destroyed,
}

/// Where an object is, and how it takes part in the world.
#[derive(Clone, Copy)]
pub(super) struct Spatial {
    pub rotation: Quat,
    pub position: Position,
    pub scale: f32,
    /// How far from its origin it can be drawn.
    pub reach: f32,
    /// Of its body.
    pub radius: f32,
    pub presence: Presence,
    pub state: ObjectState,
    pub kind: LiveKind,
    pub is_dead: bool,
    /// The landblock that counts it as resident or parked.
    pub counted_in: BlockId,
}

impl Spatial {
    /// Whether time passes for it. For a held item, ask its holder.
    #[inline]
    pub fn is_running(&self, buckets: &Buckets) -> bool {
        buckets.is_revealed()
            && matches!(self.presence, Presence::Resident | Presence::Player)
            && buckets.has_near(self.position.block())
    }

    /// Whether it collides by the shapes of its parts, if they have any.
    #[inline]
    pub fn is_barrier(&self) -> bool {
        self.kind == LiveKind::Door || self.state.contains(ObjectState::COLLIDES_BY_PARTS)
    }

    #[inline]
    pub fn is_drawn(&self) -> bool {
        !self.state.intersects(ObjectState::NOT_DRAWN | ObjectState::HIDDEN)
    }
}

/// What only events and queries read.
pub(super) struct Details {
    pub description: ObjectDescription,
    pub health: Option<f32>,
}

macro_rules! columns {
    ($($(#[$doc:meta])* $column:ident: $type:ty,)*) => {
        /// Up to 64 live objects. Row `i` of every column is the same object.
        #[repr(align(128))]
        pub struct LiveGroup {
            $($(#[$doc])* pub(super) $column: Vec<$type>,)*
            /// The sounds that began in the last walk.
            pub(super) sounds: Vec<Sound>,
            /// One bit for each row that the last walk took into another landblock.
            pub(super) crossed: u64,
            /// One bit for each row that the last walk found to block the way near the player by its parts.
            pub(super) barriers: u64,
            /// One bit for each row whose scripts the last walk left busy, which spares posing that column.
            pub(super) scripted: u64,
            /// The holders whose hooks have asked for the default effect of an item, each with the part that holds it.
            pub(super) item_cues: ArrayVec<(LiveId, u32), 4>,
        }

        /// One row of every column.
        pub(super) struct Entry {
            $(pub $column: $type,)*
        }

        impl LiveGroup {
            fn new() -> Self {
                let (sounds, item_cues) = (Vec::with_capacity(GROUP_ROWS), ArrayVec::new());
                Self { $($column: Vec::with_capacity(GROUP_ROWS),)* sounds, crossed: 0, barriers: 0, scripted: 0, item_cues }
            }

            fn push(&mut self, entry: Entry) {
                $(self.$column.push(entry.$column);)*
            }

            fn pop(&mut self) -> Option<Entry> {
                Some(Entry { $($column: self.$column.pop()?,)* })
            }

            fn swap(&mut self, index: usize, entry: &mut Entry) {
                $(std::mem::swap(&mut self.$column[index], &mut entry.$column);)*
            }
        }
    };
}

columns! {
    ids: LiveId,
    spatial: Spatial,
    /// The squared distance from the player, or infinity unless it stands in the running world and is drawn.
    distances: f32,
    /// The object whose position it needs: its holder, its opponent or its goal.
    targets: Option<LiveId>,
    steering: Steering,
    playheads: Playhead,
    rigs: Rig,
    scripts: ObjectScripts,
    /// Touched only when a clip ends or an order comes.
    queues: MotionQueue,
    details: Details,
}

impl LiveGroup {
    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    /// Asks for what walking a row reads and changes. The row need not exist.
    #[inline]
    pub(super) fn prefetch_for_walk(&self, index: usize) {
        prefetch_row_to_write(&self.spatial, index);
        prefetch_row_to_write(&self.playheads, index);
        prefetch_row_to_write(&self.steering, index);
        prefetch_row(&self.rigs, index);
        prefetch_row(&self.scripts, index);
        prefetch_row(&self.targets, index);
    }

    /// The same for posing it.
    #[inline]
    pub(super) fn prefetch_for_pose(&self, index: usize) {
        prefetch_row(&self.spatial, index);
        prefetch_row(&self.rigs, index);
        prefetch_row(&self.playheads, index);
        prefetch_row(&self.distances, index);
    }

    /// `None` for an object without a motion table.
    pub(super) fn motion_player(&mut self, index: usize) -> Option<MotionPlayer<'_>> {
        let table = self.rigs[index].motions()?;
        Some(MotionPlayer { table, playhead: &mut self.playheads[index], queue: &mut self.queues[index] })
    }
}

#[derive(Default)]
pub(super) struct Columns {
    pub groups: Vec<LiveGroup>,
}

impl Columns {
    pub fn len(&self) -> usize {
        self.groups.last().map_or(0, |last| (self.groups.len() - 1) * GROUP_ROWS + last.len())
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row> + Clone + use<> {
        (0..self.len() as u32).map(Row)
    }

    /// The group of a row, and its index there.
    #[inline]
    pub fn at(&self, row: Row) -> (&LiveGroup, usize) {
        let (group, index) = row.split();
        (&self.groups[group], index)
    }

    pub fn at_mut(&mut self, row: Row) -> (&mut LiveGroup, usize) {
        let (group, index) = row.split();
        (&mut self.groups[group], index)
    }

    #[inline]
    pub fn spatial(&self, row: Row) -> &Spatial {
        let (group, index) = self.at(row);
        &group.spatial[index]
    }

    pub fn id(&self, row: Row) -> LiveId {
        let (group, index) = self.at(row);
        group.ids[index]
    }

    /// Asks for the columns that a position or an order changes.
    pub fn prefetch_for_event(&self, row: Row) {
        let (group, index) = self.at(row);
        prefetch_to_write(&group.spatial[index..=index]);
        prefetch_to_write(&group.steering[index..=index]);
    }

    pub fn push(&mut self, entry: Entry) -> Row {
        let row = Row(self.len() as u32);
        if row.split().1 == 0 {
            self.groups.push(LiveGroup::new());
        }
        self.at_mut(row).0.push(entry);
        row
    }

    /// Takes a row out, and moves the last one into its place.
    pub fn swap_remove(&mut self, row: Row) -> Entry {
        let mut entry = self.groups.last_mut().and_then(LiveGroup::pop).expect("the row exists");
        self.groups.pop_if(|last| last.len() == 0);
        if (row.0 as usize) < self.len() {
            let (group, index) = self.at_mut(row);
            group.swap(index, &mut entry);
        }
        entry
    }
}
